// What a source defines once Python has imported it: its constants, types, helpers and kernel.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "extractor/lower/evaluator.h"

namespace kgen::lower {

// Lines above python_source in the module that Warp sees: `import warp as wp` and an empty one.
inline constexpr int kPreambleLines = 2;

// The file that holds a function, and the names that it sees there.
struct Home {
  const syntax::Tree* tree = nullptr;
  Globals globals;
  std::string_view path = "kernel.py";  // As Warp's comments give it.
  int lines_above = kPreambleLines;
};

struct Definition {
  const Node* node = nullptr;
  const Home* home = nullptr;
  std::string key;  // Its qualified name.
  std::string native_name;
  std::vector<NamedType> parameters;
  std::vector<std::uint64_t> python_types;        // One per parameter, as in ir::Variable.
  std::vector<bool> by_reference;                 // One per parameter.
  std::vector<std::optional<Constant>> defaults;  // One per parameter.
  std::optional<Type> declared_result;            // A tuple for several.
  std::optional<ir::NativeSnippets> snippets;
  ir::Inlining inlining = ir::Inlining::Default;
  bool is_instance = false;  // Made for certain types or functions. Warp numbers its lines from 0.
  Names given_functions;     // What its wp.Function parameters stand for.

  ir::Role role = ir::Role::Plain;
  Definition* custom_gradient = nullptr;
  Definition* custom_replay = nullptr;

  // The wp.static() calls that Warp evaluates where the function is defined. The rest wait for lowering.
  std::unordered_map<const Node*, Object> folded;

  bool is_being_lowered = false;
  ir::Function* lowered = nullptr;
  std::vector<Type> results;  // What a call gives, once lowered: as declared, or else as returned.
};

// The helpers that share a name, in the order in which Warp tries them.
struct Overloads {
  std::vector<Definition*> concrete;
  std::vector<Definition*> generic;
  const Definition* first = nullptr;

  void add(Definition& definition);
};

struct Program {
  const Dialect* dialect = nullptr;
  Home home;
  Definition* kernel = nullptr;
  int max_unroll = 16;
  ir::CudaOptions cuda;
  bool module_enables_backward = true;
  std::optional<bool> kernel_enables_backward;

  std::deque<Definition> definitions;
  std::deque<Overloads> overload_sets;
  std::map<std::string_view, Home> warp_files;  // Those that have been needed, by path.
  std::deque<Home> closures;
};

// Goes through the statements in order, as importing would. Throws Refusal.
void read_program(const syntax::Tree& tree, Program& program);

// The same, but `attempt` calls `read` for each statement, and may go on after a refusal. Applies no options.
void read_program_leniently(
    const syntax::Tree& tree, Program& program,
    const std::function<void(const Node& statement, const std::function<void()>& read)>& attempt);

// Whether an enum's member is `NAME = auto()`, whose value follows from the members before it.
bool counts_on(const Node& member);

// Python's truth of the expression, after a source that defines what it needs. Throws Refusal.
// Adds to `reads` the numbers of the watched parts that this reads.
bool is_true_after(std::string_view definitions, std::string_view expression, const Dialect& dialect,
                   std::set<int>& reads);

// lower.cpp
// Lowers the source, only to add to `reads`. Throws Refusal.
void find_reads(std::string_view source, int block_size, const Dialect& dialect, std::set<int>& reads);

// signature.cpp
Definition& read_signature(const Node& function, const Home& home, const Evaluator& defaults, Program& program);

// warp_functions.cpp
// Reads Warp's files now, for a process that may not open any later. Throws Error.
void load_warp_functions(const Dialect& dialect);
// The helpers that calling the object tries, be they the user's or Warp's. Null for any other object.
Overloads* helpers_of(const Object& callee, Program& program, const Node& at);
// How many of the numbers in helpers' names Warp's own functions of this name take.
int count_warp_definitions(std::string_view name);

// struct_type.cpp
Type make_struct_type(const std::string& name, std::vector<NamedType> fields, const Node& at);

// kernel_options.cpp
// True for a module's option that cannot change its kernels' forward code.
bool is_option_without_effect(std::string_view name);
void apply_options(const std::vector<Object>& module_options, const Evaluator::Arguments& kernel_options,
                   const Node& at, Program& program);

// static_expression.cpp
// What a dotted name means where no local variable hides it: a global, else part of Warp, else Python's builtin.
std::optional<Object> resolve_global_path(const Globals& globals, const Node& path);
bool is_static_call(const Globals& globals, const Node& node);
Object evaluate_static(const Evaluator& evaluator, const Node& call, const syntax::Tree& tree);
void fold_static_calls(Definition& definition);

}  // namespace kgen::lower
