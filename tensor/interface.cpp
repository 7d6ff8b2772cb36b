#include "tensor/interface.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tensor/check/sizes.h"
#include "tensor/fuse/plan.h"
#include "tensor/print/program_text.h"
#include "tensor/read/read.h"

namespace kgen::tensor {
namespace {

// A point for each reduction, scan or scatter, more for a product of matrices, and more for one of windows.
Difficulty difficulty_of_answer(const Program& program) {
  const Plan plan = make_plan(program, {});
  std::size_t points = 0;
  for (const Kernel& kernel : plan.kernels) {
    points += kernel.folds.size() + (kernel.roots[0].sink == Sink::Scatter ? 1 : 0);
    if (kernel.team == Team::Tile) points += plan.graph[kernel.product->node].axes.size() > 1 ? 2 : 1;
    if (kernel.roots[0].sink == Sink::Total || &kernel != &plan.kernels.front()) ++points;
  }
  return points <= 1 ? Difficulty::Easy : points <= 5 ? Difficulty::Medium : Difficulty::Hard;
}

}  // namespace

Interface interface_of(std::string_view torch_source) {
  const Program program = read_program(torch_source);
  Interface interface{.difficulty = difficulty_of_answer(program)};
  for (const auto& [parameter, node] : program.parameters()) {
    interface.parameters.push_back(parameter);
    if (parameter.role == Parameter::Role::Output) interface.declaration += "// " + declaration_of(parameter) + "\n";
  }
  interface.declaration += solve_signature(program) + ";\n";
  return interface;
}

std::map<std::string, int> sizes_for(std::string_view torch_source, std::int64_t elements) {
  const Program program = read_program(torch_source);
  Sizes sizes = doubled_up_to(program, elements);
  for (const DerivedSize& derived : program.graph.derived_sizes) sizes.erase(derived.name);
  return sizes;
}

}  // namespace kgen::tensor
