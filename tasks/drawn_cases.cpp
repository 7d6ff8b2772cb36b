#include "tasks/drawn_cases.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <nlohmann/json.hpp>

#include "extractor/run/storage_type.h"
#include "pipeline/base64.h"
#include "tensor/check/trial.h"

namespace kgen {
namespace {

using nlohmann::json;

constexpr char kArbitraryByte = 0x7b;  // A large number in every type, and neither true nor false.

Scalar scalar_named(const std::string& name) {
  for (int number = 0; number <= static_cast<int>(Scalar::Float64); ++number) {
    if (scalar_name(static_cast<Scalar>(number)) == name) return static_cast<Scalar>(number);
  }
  throw Error(fmt::format("cases: unknown type '{}'", name));
}

DrawnArgument parse_argument(const json& given) {
  DrawnArgument argument{given.at("name"), scalar_named(given.at("type"))};
  if (given.contains("shape")) argument.shape = given["shape"].get<std::vector<int>>();
  if (given.contains("before")) argument.before = from_base64(given["before"].get_ref<const std::string&>());
  if (given.contains("after")) argument.after = from_base64(given["after"].get_ref<const std::string&>());
  double size = size_in_bytes(argument.type);
  for (const int extent : argument.shape.value_or(std::vector<int>())) size *= extent < 0 ? NAN : extent;
  const auto fits = [&](const auto& bytes) { return !bytes || static_cast<double>(bytes->size()) == size; };
  if (!fits(argument.before) || !fits(argument.after) || (!argument.before && (!argument.after || !argument.shape)))
    throw Error(fmt::format("cases: the bytes of '{}' do not fit its shape", argument.name));
  return argument;
}

std::size_t size_of(const DrawnCase& each) {
  std::size_t size = 0;
  for (const DrawnArgument& argument : each.arguments)
    size += (argument.before ? argument.before : argument.after)->size();
  return size;
}

}  // namespace

std::vector<double> DrawnArgument::values_in(std::string_view bytes) const {
  return run::with_storage_type(type, [&]<typename T>(T value) {
    std::vector<double> values;
    for (; bytes.size() >= sizeof(T); bytes.remove_prefix(sizeof(T))) {
      bytes.copy(reinterpret_cast<char*>(&value), sizeof(T));
      values.push_back(static_cast<double>(value));
    }
    return values;
  });
}

std::string DrawnArgument::bytes_of(const std::vector<double>& values) const {
  return run::with_storage_type(type, [&]<typename T>(T) {
    const std::vector<T> stored(values.begin(), values.end());
    return std::string(reinterpret_cast<const char*>(stored.data()), stored.size() * sizeof(T));
  });
}

cuda::Value DrawnArgument::for_program() const {
  if (shape) return cuda::Value::array(before ? *before : std::string(after->size(), kArbitraryByte));
  if (is_float(type)) return cuda::Value::real(values_in(*before).front());
  if (size_in_bytes(type) < 8) return cuda::Value::integer(static_cast<std::int64_t>(values_in(*before).front()));
  cuda::Value value{is_unsigned(type) ? cuda::Value::Kind::Unsigned : cuda::Value::Kind::Integer};
  std::memcpy(&value.bits, before->data(), sizeof(value.bits));
  return value;
}

bool DrawnCase::changes_an_array() const {
  return std::ranges::any_of(arguments, [](const DrawnArgument& argument) { return argument.after.has_value(); });
}

std::vector<cuda::Value> DrawnCase::for_program() const {
  std::vector<cuda::Value> values;
  values.reserve(arguments.size());
  for (const DrawnArgument& argument : arguments) values.push_back(argument.for_program());
  return values;
}

std::vector<DrawnCase> DrawnCases::set(std::size_t number) const {
  std::vector<std::size_t> places;
  for (std::size_t place = number; place < all.size(); place += kSets) places.push_back(place);
  std::ranges::sort(places, {}, [&](std::size_t place) { return std::pair(size_of(all[place]), place); });
  std::vector<DrawnCase> cases;
  cases.reserve(places.size());
  for (const std::size_t place : places) cases.push_back(all[place]);
  return cases;
}

std::vector<DrawnCase> DrawnCases::set_for(const eval::JudgeOptions& options) const {
  return set(options.practice ? kSets - 1 : options.seed % (kSets - 1));
}

std::string cases_json(const DrawnCases& cases) {
  json whole = {{"cases", json::array()}, {"allows_host_work", cases.allows_host_work}};
  if (cases.tolerance) whole["tolerance"] = *cases.tolerance;
  for (const DrawnCase& each : cases.all) {
    json arguments = json::array();
    for (const auto& [name, type, shape, before, after] : each.arguments) {
      json& argument = arguments.emplace_back(json{{"name", name}, {"type", scalar_name(type)}});
      if (shape) argument["shape"] = *shape;
      if (before) argument["before"] = to_base64(*before);
      if (after) argument["after"] = to_base64(*after);
    }
    whole["cases"].push_back({{"dim", each.dim}, {"arguments", std::move(arguments)}});
  }
  return whole.dump();
}

DrawnCases parse_cases(std::string_view text) try {
  const json whole = json::parse(text);
  DrawnCases cases{.allows_host_work = whole.value("allows_host_work", false)};
  if (whole.contains("tolerance")) cases.tolerance = whole["tolerance"].get<double>();
  for (const json& given : whole.at("cases")) {
    DrawnCase& each = cases.all.emplace_back(DrawnCase{given.at("dim")});
    for (const json& argument : given.at("arguments")) each.arguments.push_back(parse_argument(argument));
    if (!std::ranges::equal(each.arguments, cases.all.front().arguments, {}, &DrawnArgument::name,
                            &DrawnArgument::name))
      throw Error("cases: their arguments have different names");
  }
  if (cases.all.size() < DrawnCases::kSets) throw Error("cases: there are too few");
  return cases;
} catch (const json::exception& error) {
  throw Error(fmt::format("cases: {}", error.what()));
}

DrawnCases cases_in(const TaskColumns& columns) {
  const auto column = columns.find(kCustomColumns.front());
  if (column == columns.end()) throw UsageError("the task custom is only for the rows that kgen.Problem makes");
  return parse_cases(column->second);
}

std::optional<Rejection> host_work_in(const cuda::Run& run) {
  if (run.cost.launches == 0) return Rejection{tensor::kComputesOnHost, "it launches no kernel"};
  return tensor::host_fault(run.cost);
}

void refuse_to_pose(PromptOptions&) { throw UsageError("only kgen.Problem makes rows of the task custom"); }

PromptOptions no_options_for(const eval::Language&) {
  PromptOptions options;
  refuse_to_pose(options);
}

}  // namespace kgen
