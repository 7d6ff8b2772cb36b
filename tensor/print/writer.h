// What the printers of one program share, and the parts that print a kernel.
#pragma once

#include "tensor/print/code.h"
#include "tensor/print/style.h"

namespace kgen::tensor {

struct ProgramWriter {
  const Program& program;
  const Plan& plan;
  Style style;
  std::vector<int> uses;               // Of each node, by others and as an output.
  std::vector<std::string> functions;  // In the order in which they need each other.
  Names features;

  std::string constant(std::string_view words) const;  // "block_size" gives kBlockSize or BLOCK_SIZE.
  std::string cast(std::string_view type, const Expression& value) const;
  std::string blocks_for(const Index& count, const std::string& per_block) const;
  Type storage_type(NodeId buffer) const;
  void need(const std::string& function);
};

struct KernelWriter {
  KernelWriter(ProgramWriter& writer, const Kernel& planned);

  ProgramWriter& whole;
  const Kernel& kernel;
  const Graph& graph;
  Code code;
  std::set<NodeId> computed;
  std::map<NodeId, std::string> totals;  // What a thread has summed for each root of Sink::Total.
  std::string last_collective;
  std::string rank = "threadIdx.x";  // Of a thread in its team.

  // While a function of single elements is written: its position, and the names of the elements that it takes.
  std::optional<Index> element;
  std::map<NodeId, std::string> streamed;
  Names element_names;
};

struct Launching {
  std::string blocks;
  std::string threads;
  std::string comment;  // On how the work is shared.
};

// spelling.cpp
std::string_view c_type(Type type);       // In which a value is computed.
std::string_view stored_type(Type type);  // In which it lies in memory.
Expression literal(Type type, double value);
Expression spell(ProgramWriter& writer, Op op, Type type, Type operand_type, const std::vector<Expression>& operands);
std::string parameter_list(std::string head, const std::vector<std::string>& parameters);

// values.cpp
std::string key_of(const Use& use);
Expression value_of(KernelWriter& writer, const Use& use);
Expression root_value(KernelWriter& writer, const Root& root);
Expression choose(KernelWriter& writer, Type type, const std::string& wanted, const std::string& condition,
                  const std::function<Expression()>& if_so, const std::function<Expression()>& if_not);
Expression kept(KernelWriter& writer, Type type, const std::string& name, const Expression& value,
                Inlining inlining = Inlining::Never);
std::string local_name(const KernelWriter& writer, NodeId id, std::string_view otherwise);

// folds.cpp
void write_reductions(KernelWriter& writer, std::span<const Use> reductions, Team team);
void write_team_loop(KernelWriter& writer, const Indices& variables, Team team, const std::function<void()>& body);
void write_scan_loop(KernelWriter& writer, const Index& variable, const std::function<void()>& write_roots);

// collectives.cpp. The first two add their device functions to the program, and give a call and a name.
std::string reduced_by_team(KernelWriter& writer, Team team, Op op, Type type, const std::string& value);
std::string team_scan(ProgramWriter& writer, Team team, Op op, Type type);
std::string accumulation(ProgramWriter& writer, Op op, Type type, const std::string& total, const Expression& term);
Expression identity_of(Op op, Type type);
std::string_view noun_for(Op fold);

// sinks.cpp
void declare_totals(KernelWriter& writer);
void write_root(KernelWriter& writer, const Root& root);
void flush_totals(KernelWriter& writer);

// tiles.cpp
struct BlockPlace {
  std::string blocks;  // How many the launch needs.
  std::string first_row;
  std::string first_column;
};
BlockPlace place_block(KernelWriter& writer, const Index& row, const Index& column, const Indices& batch,
                       const std::string& size);
std::string define_position(Code& code, const Index& flat, const std::string& value);  // Gives the test of its range.

// Each writes a whole body, in the file of its name. The last two apply only to some kernels.
Launching write_rows(KernelWriter& writer);
Launching write_tiles(KernelWriter& writer);
std::optional<Launching> write_transpose(KernelWriter& writer);
std::optional<Launching> write_vectors(KernelWriter& writer);

// writer.cpp
std::vector<std::pair<std::string, std::string>> parameters_of(const KernelWriter& writer, std::string_view body);

}  // namespace kgen::tensor
