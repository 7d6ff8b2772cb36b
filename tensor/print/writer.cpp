#include "tensor/print/writer.h"

#include <fmt/core.h>

#include <algorithm>

namespace kgen::tensor {
namespace {

Names loop_names(const Kernel& kernel) {
  Names names;
  for (const Root& root : kernel.roots) names.merge(variables_in(root.variables));
  return names;
}

}  // namespace

std::string ProgramWriter::constant(std::string_view words) const {
  std::string name = style.shouts_constants ? "" : "k";
  for (std::size_t at = 0; at < words.size(); ++at) {
    const bool is_capital = style.shouts_constants || at == 0 || words[at - 1] == '_';
    if (style.shouts_constants || words[at] != '_')
      name += is_capital ? static_cast<char>(std::toupper(words[at])) : words[at];
  }
  return name;
}

std::string ProgramWriter::cast(std::string_view type, const Expression& value) const {
  return style.c_casts ? fmt::format("({}){}", type, value.operand(Binding::Prefix))
                       : fmt::format("static_cast<{}>({})", type, value.text);
}

std::string ProgramWriter::blocks_for(const Index& count, const std::string& per_block) const {
  if (style.has_ceil_div) return fmt::format("ceil_div({}, {})", c_text(count), per_block);
  const bool is_name = per_block.find(' ') == std::string::npos;
  return fmt::format("({} + {} - 1) / {}", c_text(count), per_block, is_name ? per_block : "(" + per_block + ")");
}

// Scratch keeps all the bits that were computed.
Type ProgramWriter::storage_type(NodeId buffer) const {
  const Type type = plan.graph[buffer].type;
  return type == Type::Float16 && std::ranges::count(plan.scratch, buffer) > 0 ? Type::Float32 : type;
}

void ProgramWriter::need(const std::string& function) {
  if (std::ranges::count(functions, function) == 0) functions.push_back(function);
}

KernelWriter::KernelWriter(ProgramWriter& writer, const Kernel& planned)
    : whole(writer), kernel(planned), graph(writer.plan.graph), code(writer.plan.names, loop_names(planned)) {}

// The declaration and the name of each buffer, number and size that the body mentions.
std::vector<std::pair<std::string, std::string>> parameters_of(const KernelWriter& writer, std::string_view body) {
  const ProgramWriter& whole = writer.whole;
  std::vector<std::pair<std::string, std::string>> parameters;
  const auto add = [&](const std::string& type, const std::string& name) {
    if (count_mentions(body, name) > 0) parameters.emplace_back(type + " " + name, name);
  };
  const auto add_buffer = [&](const char* qualifier, NodeId id) {
    add(fmt::format("{}{}*{}", qualifier, stored_type(whole.storage_type(id)),
                    whole.style.restricts ? " __restrict__" : ""),
        whole.plan.buffers.at(id));
  };
  for (const NodeId id : writer.kernel.loads) {
    if (!writer.graph[id].is_number) add_buffer("const ", id);
  }
  for (const Root& root : writer.kernel.roots) add_buffer("", root.node);
  for (const NodeId id : writer.kernel.loads) {
    if (writer.graph[id].is_number) add("float", writer.graph[id].name);
  }
  for (const std::string& size : whole.program.sizes) add("int", size);
  for (const DerivedSize& size : writer.graph.derived_sizes) add("int", size.name);
  return parameters;
}

}  // namespace kgen::tensor
