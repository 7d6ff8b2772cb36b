// Takes one function of the typed IR, whose variables are mutable, to SSA form with structured control flow.
//
// Every leaf of every variable has a slot that holds its current value. A branch merges the slots and a loop carries
// those that it changes. `break`, `continue` and `return` set flags, which are slots too, and guard what follows.
#pragma once

#include "extractor/lower/ir.h"
#include "extractor/mlir/convert/leaves.h"
#include "extractor/mlir/ssa/arithmetic.h"

namespace kgen::mlir {

class Converter {
 public:
  Converter(Builder& builder, const ir::Function& function, const Dialect& dialect, int depth = 0);

  void convert_kernel(int launch_rank);
  Values convert_helper(Arguments arguments);

  // The source line that it has reached, as Warp counts it.
  int line() const { return line_; }

 private:
  using Variable = ir::Variable;
  using Statements = std::span<const ir::Statement>;
  using Fill = Builder::Fill;

  // The slots that come before the variables'.
  enum Slot : std::uint8_t {
    kJumped,    // The rest of the iteration or function is skipped.
    kBroke,     // Out of the innermost loop.
    kReturned,  //
    kGoesOn,    // The condition of a loop.
    kFirstResult,
  };

  // What a pointer points at. Pointers never flow through loops or calls, so this is known while converting.
  struct Reference {
    int first_slot = -1;  // Of a local variable's leaves; else it points into memory.
    Values memrefs;
    Values positions;
    Values inner;    // The position within a vector or matrix, if it points at a component or row.
    int offset = 0;  // Where the part starts, if it points into a transform.
    Type type;
    bool is_shape = false;  // Of the first memref.
  };

  struct Changes {
    std::vector<int> slots;
    bool breaks = false;
    bool returns = false;
  };

  // variables.cpp
  void declare(const Variable& variable);
  const std::vector<Leaf>& leaves(const Variable& variable);
  int slot_of(const Variable& variable);
  Values read(const Variable* variable);
  Value read_one(const Variable* variable) { return read(variable).at(0); }
  Values read_all(std::span<const Variable* const> variables);
  Value read_slot(int slot, const Ty& type);
  Value truth_of(const Variable* variable);
  Value constant(const ir::Constant& constant, const Type& type);
  Values zero_of(const Type& type);
  void write(const Variable* variable, Arguments values);
  Arguments write_all(std::span<const Variable* const> variables, Arguments values);
  void name_after_slot(Value value, int slot);
  void inherit_name(const Variable* merged, const Variable* first, const Variable* second);
  void convert(const ir::Compare& comparison);
  void convert(const ir::Move& move);
  void convert(const ir::SetConstant& set);

  // control_flow.cpp
  void convert(Statements statements);
  bool convert_if(Statements& rest);
  void branch(Value condition, const Fill& if_true, const Fill& if_false, bool flatten = false);
  void convert(const ir::For& loop);
  void convert(const ir::CountedFor& loop);
  void convert(const ir::While& loop);
  void convert(const ir::Jump& jump);
  void convert(const ir::Return& statement);
  void find_changes(Statements statements, bool in_inner_loop, Changes& changes);
  void note_change(const Variable* variable, Changes& changes);
  Values enter_loop(Changes& changes);
  void set_slots(const Changes& changes, const Values& values);
  void iterate(Statements body, const Changes& changes, Values& carried);
  void loop_upwards(const Values& range, Changes changes, const Fill& before_body, Statements body);
  void loop_over(const Values& range, int counter, std::string_view name, Changes changes, const Fill& before_body,
                 Statements body);
  void loop_while(Changes changes, const std::function<Value()>& test, const Fill& before_body, Statements body);
  Value merged(Value condition, Value if_true, Value if_false);

  // memory.cpp
  void convert_access(const ir::Call& call);
  Reference reference_to(const Variable* variable);
  Reference element_of(const Variable* array, std::span<const Variable* const> indices);
  void narrow_to_field(Reference& reference, std::string_view field);
  void narrow_to_component(Reference& reference, Arguments indices);
  Values load(const Reference& reference);
  void store(const Reference& reference, Arguments values);
  void convert(const ir::FieldAddress& address);
  Reference part_of(const ir::ElementPart& part);
  void convert(const ir::PartAddress& address);
  void convert(const ir::PartWrite& write);

  // calls.cpp
  void convert(const ir::Call& call);
  Values results_of(const ir::Call& call);
  Values choose(const ir::Call& call);
  Values make_range(const ir::Call& call);
  void compute(const ir::Call& call);
  Values call_helper(const ir::Call& call);
  Values extract(const ir::Call& call);
  Values part_positions(Value whole, std::span<const Variable* const> indices);
  void update_part(const ir::Call& call);

  Builder& builder_;
  const ir::Function& function_;
  const Dialect& dialect_;
  int depth_;
  int line_;
  long work_ = 0;

  struct SlotRange {
    int first_slot;
    std::vector<Leaf> leaves;
  };
  std::unordered_map<const Variable*, SlotRange> layouts_;
  Values slots_;
  std::vector<Ty> slot_types_;
  std::vector<std::string> slot_names_;
  std::unordered_map<const Variable*, std::string_view> inherited_names_;
  std::unordered_map<const Variable*, Reference> references_;
  std::unordered_map<const Variable*, const Variable*> pointer_sources_;
  int result_count_ = 0;
  const Variable* fresh_range_ = nullptr;  // Made, and not yet run over.
  Value counter_;                          // What iter_next gives.
  Values thread_index_;
};

}  // namespace kgen::mlir
