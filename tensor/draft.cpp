#include "tensor/draft.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "support/hash.h"
#include "tensor/check/test_case.h"
#include "tensor/draw/module_text.h"
#include "tensor/print/program_text.h"
#include "tensor/programs/grammar.h"
#include "tensor/read/numpy_text.h"
#include "tensor/read/read.h"

namespace kgen::tensor {
namespace {

// In the order of kCategories.
constexpr std::array<double, kCategories.size()> kUsualShares = {8, 11, 7, 10, 17, 8, 20, 10, 9};
constexpr double kShareOfFloat16 = 0.14;
constexpr int kMostSketches = 40;

std::string_view draw_category(const std::vector<std::string>& wanted, RandomStream& random) {
  std::array weights = kUsualShares;
  for (std::size_t which = 0; which < weights.size(); ++which) {
    if (!wanted.empty() && std::ranges::count(wanted, kCategories[which]) == 0) weights[which] = 0;
  }
  return kCategories[random.weighted(weights)];
}

// Likely structures would soon repeat, so a program is drawn again until it is unlikely enough. Short ones are few.
Sketch draw_rare_sketch(std::string_view category, KernelSize size, RandomStream& random) {
  Type real_type = random.chance(kShareOfFloat16) ? Type::Float16 : Type::Float32;
  const bool is_short = size == KernelSize::Small || (size == KernelSize::Mixed && random.chance(0.01));
  const double least_bits = is_short ? 0 : size == KernelSize::Large ? 26 : 18;
  std::optional<Sketch> best;
  for (int attempt = 0; attempt < kMostSketches || !best; ++attempt) {
    const double fullness = is_short ? 0.5 : (size == KernelSize::Large ? 3 : 1) + 0.1 * attempt;
    Sketch sketch = draw_sketch(category, real_type, fullness, random);
    if (undoes_a_step(sketch.words)) continue;
    // Each reduction widens the tolerance, and that of float16 starts wide.
    const auto reductions = std::ranges::count(sketch.program.graph.nodes, Primitive::Reduce, &Node::primitive);
    if (real_type == Type::Float16 && reductions > (category == "attention" ? 4 : 2)) {
      real_type = Type::Float32;
      continue;
    }
    if (is_short ? sketch.statements.size() <= 3 : sketch.bits >= least_bits) return sketch;
    if (!best || (is_short ? sketch.statements.size() < best->statements.size() : sketch.bits > best->bits))
      best = std::move(sketch);
  }
  return std::move(*best);
}

// Of the live nodes, with sizes by their number and without float constants.
std::uint64_t structure_of(const Program& program) {
  const Graph& graph = program.graph;
  const auto key = [&](const Index& index) {
    const auto numbered = [&](const Atom& atom) -> std::optional<Index> {
      if (atom.kind != Atom::Kind::Size) return std::nullopt;
      return Index::size("s" + std::to_string(std::ranges::find(program.sizes, atom.key) - program.sizes.begin()));
    };
    return graph.expanded(index).substituted(numbered).key() + ",";
  };
  std::vector<std::uint64_t> hashes;
  for (const Node& node : graph.nodes) {
    std::string text = fmt::format("{} {} {} {};", static_cast<int>(node.primitive), static_cast<int>(node.op),
                                   name_of(node.type), node.axes);
    for (const Index& index : node.shape) text += key(index);
    for (const Index& index : node.at) text += key(index);
    for (const Condition& guard : node.guards)
      text += key(guard.left - guard.right) + std::to_string(static_cast<int>(guard.op));
    for (const NodeId operand : node.operands) text += hex64(hashes[operand]);
    hashes.push_back(hash64(text));
  }
  std::string outputs;
  for (const Port& output : program.outputs) outputs += hex64(hashes[output.node]);
  return hash64(outputs);
}

std::vector<std::string> features_of(const Program& program, std::set<std::string> features) {
  features.insert(program.operators.begin(), program.operators.end());
  for (const auto& [parameter, node] : program.parameters()) {
    if (parameter.role <= Parameter::Role::Output) features.insert(parameter.type);
  }
  return {features.begin(), features.end()};
}

}  // namespace

Draft draw_program(std::uint64_t seed, std::uint64_t index, const std::vector<std::string>& categories,
                   KernelSize size) {
  RandomStream random(seed, index, "tensor program");
  Draft draft{.category = std::string(draw_category(categories, random))};
  const Sketch sketch = draw_rare_sketch(draft.category, size, random);
  draft.name = title_of(sketch);
  draft.description = description_of(sketch);
  draft.torch_source = module_text(sketch, random);

  // From here on the text alone counts, as it does for the judge.
  const Program program = read_program(draft.torch_source);
  refuse_poor_problem(program, random);
  draft.structure = structure_of(program);
  draft.numpy_source = numpy_text(program, draft.torch_source);
  const Style style = fused_style(random);
  CudaText fused = print_cuda(program, style, draft.name);
  draft.cuda_source = std::move(fused.source);
  draft.cuda_unfused = print_cuda(program, unfused_style(style), draft.name).source;
  draft.features = features_of(program, std::move(fused.features));
  return draft;
}

}  // namespace kgen::tensor
