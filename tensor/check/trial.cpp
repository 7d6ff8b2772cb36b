#include "tensor/check/trial.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "extractor/run/rejected.h"

namespace kgen::tensor {
namespace {

constexpr std::size_t kMostValuesShown = 48;

// Enough for a few calls of CUB and for launches in a loop, but not to touch each element of a large test.
constexpr std::uint64_t kHostWorkAllowed = 10'000;
constexpr std::uint64_t kHostWorkForALaunch = 50;
constexpr std::uint64_t kMostLaunchesCredited = 300;

template <typename Visit>
auto with_storage(Type type, Visit visit) {
  switch (type) {
    case Type::Bool: return visit(std::uint8_t());
    case Type::Int32: return visit(std::int32_t());
    case Type::Int64: return visit(std::int64_t());
    case Type::Float16: return visit(_Float16());
    default: return visit(float());
  }
}

std::string bytes_of(Type type, const std::vector<double>& values) {
  return with_storage(type, [&]<typename T>(T) {
    const std::vector<T> stored(values.begin(), values.end());
    return std::string(reinterpret_cast<const char*>(stored.data()), stored.size() * sizeof(T));
  });
}

std::vector<double> values_of(Type type, const std::string& bytes) {
  return with_storage(type, [&]<typename T>(T) {
    std::vector<T> stored(bytes.size() / sizeof(T));
    std::memcpy(stored.data(), bytes.data(), stored.size() * sizeof(T));
    return std::vector<double>(stored.begin(), stored.end());
  });
}

// They tell nothing of the expected values, and are no start for a sum or a maximum.
std::vector<double> leftovers(Type type, std::size_t count) {
  std::vector<double> values(count);
  for (std::size_t at = 0; at < count; ++at) {
    const double value = static_cast<double>(7776 + 8 * (at % 97)) * (at % 2 == 0 ? 1 : -1);
    values[at] = type != Type::Bool ? value : at % 3 == 0 ? 1 : 0;
  }
  return values;
}

std::string place_text(const std::vector<int>& shape, std::size_t place) {
  std::vector<std::size_t> position(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0; place /= shape[axis]) position[axis] = place % shape[axis];
  return shape.empty() ? "" : fmt::format("[{}]", fmt::join(position, ", "));
}

std::string inputs_text(const Program& program, const TestCase& test) {
  std::vector<std::string> parts;
  parts.reserve(program.sizes.size() + program.inputs.size());
  for (const std::string& size : program.sizes) parts.push_back(fmt::format("{} = {}", size, test.sizes.at(size)));
  std::size_t count = 0;
  for (const Array& input : test.inputs) count += input.values.size();
  for (std::size_t which = 0; which < test.inputs.size(); ++which) {
    const Node& node = program.graph[program.inputs[which].node];
    const std::vector<double>& values = test.inputs[which].values;
    const auto [lowest, highest] = std::ranges::minmax(values);
    if (node.is(Primitive::Position)) continue;
    if (node.is_number) {
      parts.push_back(fmt::format("{} = {:.7g}", node.name, values[0]));
    } else if (count <= kMostValuesShown) {
      parts.push_back(fmt::format("{} = [{:.{}g}]", node.name, fmt::join(values, ", "), is_float(node.type) ? 7 : 17));
    } else {
      parts.push_back(fmt::format("{} from {:.4g} to {:.4g}", node.name, lowest, highest));
    }
  }
  return fmt::format("{}", fmt::join(parts, "; "));
}

std::optional<std::string> first_wrong_value(const Port& output, Type type, const Array& expected,
                                             const std::string& bytes, const std::string& bytes_before) {
  const std::vector<double> got = values_of(type, bytes);
  if (got.size() != expected.values.size()) return output.name + " has another size";
  for (std::size_t at = 0; at < got.size(); ++at) {
    if (std::isinf(expected.errors[at]) || std::abs(got[at] - expected.values[at]) <= expected.errors[at]) continue;
    const int digits = is_float(type) ? 7 : 17;
    const bool is_untouched = got[at] == values_of(type, bytes_before)[at] && type != Type::Bool;
    return fmt::format("{}{} is {}, not {:.{}g}", output.name, place_text(expected.shape, at),
                       is_untouched ? "left as it was" : fmt::format("{:.{}g}", got[at], digits), expected.values[at],
                       digits);
  }
  return std::nullopt;
}

std::vector<cuda::Value> arguments_for(const Program& program, const TestCase& test) {
  std::vector<cuda::Value> arguments;
  auto output = test.outputs.begin();
  for (const auto& [parameter, id] : program.parameters()) {
    const Type type = *find_type(parameter.type);
    const auto input = std::ranges::find(program.inputs, parameter.name, &Port::name) - program.inputs.begin();
    if (parameter.role == Parameter::Role::Input) {
      arguments.push_back(cuda::Value::array(bytes_of(type, test.inputs[input].values)));
    } else if (parameter.role == Parameter::Role::Output) {
      arguments.push_back(cuda::Value::array(bytes_of(type, leftovers(type, (output++)->values.size()))));
    } else {
      arguments.push_back(is_float(type) ? cuda::Value::real(test.inputs[input].values[0])
                                         : cuda::Value::integer(test.sizes.at(parameter.name)));
    }
  }
  return arguments;
}

std::optional<Rejection> fault_of(const Program& program, const TestCase& test,
                                  const std::vector<cuda::Value>& arguments, const cuda::Run& run) {
  if (!run.ok()) return Rejection{run.reason, run.detail};
  if (std::optional<Rejection> fault = host_fault(run.cost)) return fault;
  std::size_t array = 0;
  for (const Port& input : program.inputs) {
    if (program.graph[input.node].is_number) continue;
    if (run.arrays.at(array) != arguments[array].bytes)
      return Rejection{run::reason::kWrongOutput, "it changes " + input.name};
    ++array;
  }
  for (std::size_t which = 0; which < program.outputs.size(); ++which, ++array) {
    const Port& output = program.outputs[which];
    const Type type = program.graph[output.node].type;
    if (auto wrong = first_wrong_value(output, type, test.outputs[which], run.arrays.at(array), arguments[array].bytes))
      return Rejection{run::reason::kWrongOutput, *wrong};
  }
  if (run.cost.launches == 0) return Rejection{kComputesOnHost, "it launches no kernel"};
  return std::nullopt;
}

}  // namespace

std::optional<Rejection> host_fault(const cuda::Cost& cost) {
  if (cost.host_work <= kHostWorkAllowed + kHostWorkForALaunch * std::min(cost.launches, kMostLaunchesCredited))
    return std::nullopt;
  return Rejection{kComputesOnHost, fmt::format("its host code takes {} operations", cost.host_work)};
}

Trial try_on(const Program& program, const TestCase& test, cuda::Program& answer) {
  const std::vector<cuda::Value> arguments = arguments_for(program, test);
  const cuda::Run run = answer.run(arguments);
  Trial trial{fault_of(program, test, arguments, run), run.cost};
  if (trial.failure && trial.failure->reason != cuda::reason::kCompileError)
    trial.failure->detail += ", for " + inputs_text(program, test);
  return trial;
}

}  // namespace kgen::tensor
