// An elementwise kernel that reads along one axis and writes along another turns each tile around in shared memory.
#include <fmt/core.h>

#include <algorithm>

#include "tensor/print/writer.h"

namespace kgen::tensor {
namespace {

// A float value that every output needs, and whose neighbours in memory differ in another variable than theirs.
std::optional<Use> crosswise_value(const KernelWriter& writer, const Use& use, NodeId root) {
  const Node& node = writer.graph[use.node];
  const Indices& outer = writer.kernel.outer;
  const Indices at = variables_of(use.at);
  if (!at.empty() && std::ranges::count(outer.begin(), outer.end() - 1, at.back()) > 0 && is_float(node.type) &&
      variables_in(at).contains(c_text(outer.back())) && !at.back().atom()->left.constant())
    return use;
  if (writer.whole.plan.stored.contains(use.node) && use.node != root) return std::nullopt;
  if (node.is(Primitive::View) && node.guards.empty())
    return crosswise_value(writer, {node.operands[0], substituted(node.at, use.at)}, root);
  for (const NodeId operand : node.is(Primitive::Map) ? node.operands : std::vector<NodeId>()) {
    if (auto found = crosswise_value(writer, {operand, broadcast_position(writer.graph[operand].shape, use.at)}, root))
      return found;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Launching> write_transpose(KernelWriter& writer) {
  const Kernel& kernel = writer.kernel;
  const Root& root = kernel.roots[0];
  if (!writer.whole.style.policy.fuses || kernel.roots.size() > 1 || root.sink != Sink::Store ||
      !kernel.folds.empty() || kernel.outer.size() < 2 || kernel.outer.back().atom()->left.constant())
    return std::nullopt;
  const std::optional<Use> staged = crosswise_value(writer, {root.node, root.at}, root.node);
  if (!staged) return std::nullopt;
  writer.whole.features.insert("transposing_tiles");

  Code& code = writer.code;
  const Index row = variables_of(staged->at).back();
  const Index& column = kernel.outer.back();
  const std::string tile = code.claim("tile");
  if (writer.whole.style.has_comments) code.line("// The extra column keeps a tile's rows in different banks.");
  code.line(fmt::format("__shared__ float {}[32][33];", tile));
  const BlockPlace place = place_block(writer, row, column, without(kernel.outer, {row, column}), "32");
  code.line("const int lane = threadIdx.x % 32;");
  const Index line = code.new_variable("line", 32);
  for (const bool is_reading : {true, false}) {
    code.open_loop(line, "threadIdx.x / 32", writer.whole.constant("warps_per_block"));
    code.keep_values_here();
    const std::string down = is_reading ? "lane" : c_text(line);
    const std::string across = is_reading ? c_text(line) : "lane";
    std::string inside = define_position(code, row, place.first_row + " + " + down);
    inside += " && " + define_position(code, column, place.first_column + " + " + across);
    code.open(fmt::format("if ({})", inside));
    const std::string element = fmt::format("{}[{}][{}]", tile, down, across);
    if (is_reading) {
      code.line(fmt::format("{} = {};", element, value_of(writer, *staged).text));
    } else {
      code.remember(key_of(*staged), {element});
      write_root(writer, root);
    }
    code.close();
    code.close();
    if (is_reading) code.line("__syncthreads();");
  }
  return Launching{place.blocks, writer.whole.constant("block_size"),
                   "Each block turns a tile around, so that both its reads and its writes coalesce."};
}

}  // namespace kgen::tensor
