#include "tensor/check/test_case.h"

#include <algorithm>
#include <cmath>

#include "language/diagnostics.h"
#include "tensor/check/rounding.h"
#include "tensor/check/sizes.h"

namespace kgen::tensor {
namespace {

constexpr int kLooksAtAProgram = 12;

// Bell-shaped with a deviation of 1, and of so few bits that it prints short.
double bell(RandomStream& random) {
  const std::uint64_t bits = random.next();
  return std::round((static_cast<double>((bits & 0xffff) + (bits >> 16 & 0xffff) + (bits >> 32 & 0xffff)) / 32768 - 3) *
                    1000) /
         1000;
}

double draw_real(Domain domain, Values values, double scale, RandomStream& random) {
  const bool is_coarse = values == Values::Coarse;
  if (domain == Domain::Probability) return is_coarse ? random.between(1, 3) / 4.0 : random.between(10, 990) / 1000.0;
  if (domain == Domain::Positive)
    return (is_coarse ? random.between(1, 4) / 2.0 : random.between(100, 2500) / 1000.0) * scale;
  return (is_coarse ? random.between(-4, 4) / 2.0 : bell(random)) * scale;
}

double draw_whole(Domain domain, Values values, Type type, RandomStream& random) {
  // An int64 must not fit in 32 bits, and an int32 in 16 or in a float.
  const double wide = type == Type::Int64 ? 0x1p33 : 0x1p25;
  const double size = values == Values::Large ? std::floor(random.uniform(0, random.chance(0.6) ? wide : 300))
                                              : random.between(0, values == Values::Coarse ? 3 : 40);
  return domain == Domain::Positive ? size + 1 : random.chance(0.5) ? size : 0 - size;
}

double typical_size(const Array& array) {
  std::vector<double> sizes;
  for (std::size_t at = 0; at < array.values.size(); ++at) {
    if (array.values[at] != 0 && std::isfinite(array.errors[at])) sizes.push_back(std::abs(array.values[at]));
  }
  if (sizes.empty()) return 0;
  std::ranges::nth_element(sizes, sizes.begin() + std::ssize(sizes) / 2);
  return sizes[sizes.size() / 2];
}

bool arrays_differ(const Array& one, const Array& other) {
  for (std::size_t at = 0; at < std::min(one.values.size(), other.values.size()); ++at) {
    if (std::abs(one.values[at] - other.values[at]) > one.errors[at] + other.errors[at]) return true;
  }
  return false;
}

}  // namespace

double TestCase::share_within(double precision) const {
  double least = 1;
  for (const Array& output : outputs) {
    const double typical = typical_size(output);
    double within = 0;
    for (std::size_t at = 0; at < output.values.size(); ++at)
      within += output.errors[at] <= precision * std::max({std::abs(output.values[at]), typical, 1e-2}) ? 1 : 0;
    least = std::min(least, within / static_cast<double>(output.values.size()));
  }
  return least;
}

bool TestCase::differs_from(const TestCase& other) const {
  return !std::ranges::equal(outputs, other.outputs, std::not_fn(arrays_differ));
}

Array draw_input(const Program& program, const Port& input, const Sizes& sizes, Values values, RandomStream& random) {
  const Node& node = program.graph[input.node];
  if (node.is(Primitive::Position)) return {{}, {1.0 * sizes.at(input.name)}, {0}};
  Array array{shape_at(node.shape, sizes)};
  // Extremes go to the data. Weights and numbers mostly stay ordinary, or nothing would get through.
  const bool is_extreme = !node.is_number && (&input == &program.inputs.front() || random.chance(0.3));
  double scale = values == Values::Mild && !node.is_number && node.shape.size() > 1 ? 0.25 : 1;
  if (is_extreme && values == Values::Large) scale = node.type == Type::Float16 ? 16 : 64;
  if (is_extreme && values == Values::Tiny) scale = 0x1p-9;
  const int bound = input.domain == Domain::Index ? static_cast<int>(value_of(input.bound, sizes)) : 0;
  const double share_true = random.pick({0.35, 0.6, 0.8});
  for (std::int64_t left = count_of(array.shape); left > 0; --left) {
    double value = 0;
    if (node.type == Type::Bool) {
      value = random.chance(share_true) ? 1 : 0;
    } else if (input.domain == Domain::Index) {
      value = random.between(0, bound - 1);
    } else if (input.domain == Domain::Sign) {
      value = random.pick({-1, 1});
    } else {
      value = is_float(node.type) ? draw_real(input.domain, values, scale, random)
                                  : draw_whole(input.domain, values, node.type, random);
      if (input.domain == Domain::Any && is_extreme && values >= Values::Positive)
        value = (std::abs(value) + (values == Values::FarBelow ? 250 : 1)) * (values == Values::Positive ? 1 : -1);
    }
    array.values.push_back(rounded_to(node.type, value));
  }
  array.errors.resize(array.values.size());
  return array;
}

TestCase test_case_of(const Program& program, Sizes sizes, std::vector<Array> inputs) {
  std::vector<Array> outputs = evaluate_outputs(program, sizes, inputs);
  for (std::size_t which = 0; which < outputs.size(); ++which) {
    Array& output = outputs[which];
    const bool is_real = is_float(program.graph[program.outputs[which].node].type);
    const double floor = is_real ? 1e-6 * typical_size(output) : 0;
    for (std::size_t at = 0; at < output.values.size(); ++at) {
      double& error = output.errors[at];
      if (is_real) error = 2 * error + 2e-6 * std::abs(output.values[at]) + floor;
      if (!std::isfinite(error)) std::tie(output.values[at], error) = std::pair(0, HUGE_VAL);
    }
  }
  return {std::move(sizes), std::move(inputs), std::move(outputs)};
}

TestCase draw_test_case(const Program& program, Sizes sizes, Values values, RandomStream& random) {
  std::vector<Array> inputs;
  inputs.reserve(program.inputs.size());
  for (const Port& input : program.inputs) inputs.push_back(draw_input(program, input, sizes, values, random));
  return test_case_of(program, std::move(sizes), std::move(inputs));
}

double useful_precision(const Program& program) {
  return std::ranges::count(program.graph.nodes, Type::Float16, &Node::type) > 0 ? 4e-2 : 2e-3;
}

void refuse_poor_problem(const Program& program, RandomStream& random) {
  std::vector<bool> matters;
  matters.reserve(program.inputs.size());
  for (const Port& input : program.inputs) matters.push_back(program.graph[input.node].is(Primitive::Position));
  std::vector<bool> varies(program.outputs.size());
  const auto all = [](const std::vector<bool>& flags) { return std::count(flags.begin(), flags.end(), false) == 0; };
  bool is_precise = false;
  for (int look = 0; look < kLooksAtAProgram && !(is_precise && all(matters) && all(varies)); ++look) {
    const Values values = look % 2 == 0 ? Values::Ordinary : Values::Mild;
    const TestCase base = draw_test_case(program, small_sizes(program, random), values, random);
    is_precise = is_precise || base.share_within(useful_precision(program)) >= 0.9;
    for (std::size_t which = 0; which < matters.size(); ++which) {
      if (matters[which] && all(varies)) continue;
      std::vector<Array> inputs = base.inputs;
      inputs[which] = draw_input(program, program.inputs[which], base.sizes, values, random);
      const TestCase other = test_case_of(program, base.sizes, std::move(inputs));
      matters[which] = matters[which] || other.differs_from(base);
      for (std::size_t output = 0; output < varies.size(); ++output)
        varies[output] = varies[output] || arrays_differ(base.outputs[output], other.outputs[output]);
    }
  }
  if (!is_precise) throw Refusal("loose_tolerance", "rounding could hide a mistake in its outputs");
  if (!all(varies)) throw Refusal("constant_output", "an output does not change with the inputs");
  for (std::size_t which = 0; which < matters.size(); ++which) {
    if (!matters[which]) throw Refusal("ignores_input", "no output changes with `" + program.inputs[which].name + "`");
  }
}

}  // namespace kgen::tensor
