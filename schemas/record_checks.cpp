#include "schemas/record_checks.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "schemas/json_schema.h"

namespace kgen {
namespace {

constexpr std::size_t kLongestTree = 16 * kMegabyte;

bool fills_its_shape(const Argument& argument) {
  double elements = 1;  // A double, which cannot overflow here.
  for (const int extent : argument.shape) elements *= extent;
  if (elements == 0 || argument.values.empty()) return elements == 0 && argument.values.empty();
  return std::fmod(static_cast<double>(argument.values.size()), elements) == 0;
}

void check_example(const Example& example, std::size_t number, std::vector<std::string>& faults) {
  const auto fault = [&](std::string_view list, const Argument& argument, std::string_view problem) {
    faults.push_back(fmt::format("examples[{}].{}: '{}' {}", number, list, argument.name, problem));
  };
  const std::vector<Argument>& inputs = example.launch.inputs;
  for (const Argument& input : inputs) {
    if (!fills_its_shape(input)) fault("inputs", input, "has a number of values that does not fit its shape");
  }
  const auto check_like_inputs = [&](std::string_view list, const std::vector<Argument>& arguments) {
    for (const Argument& argument : arguments) {
      const auto input = std::ranges::find(inputs, argument.name, &Argument::name);
      if (input == inputs.end()) {
        fault(list, argument, "is not one of the inputs");
      } else if (input->shape != argument.shape || input->values.size() != argument.values.size()) {
        fault(list, argument, "does not have the size of its input");
      }
    }
  };
  check_like_inputs("outputs", example.outputs);
  if (!example.gradients) return;
  check_like_inputs("gradients.seeds", example.gradients->seeds);
  check_like_inputs("gradients.expected", example.gradients->expected);
}

void check_content(const Record& record, std::vector<std::string>& faults) {
  if (const std::string id = record_id(record.python_source); record.id != id) {
    faults.push_back(fmt::format("id: is {}, but python_source gives {}", record.id, id));
  }
  if ((record.metadata.verified == name_of(Verify::Run)) != (record.examples && !record.examples->empty())) {
    faults.emplace_back("examples: must be there if metadata.verified is run, and only then");
  }
  for (std::size_t number = 0; record.examples && number < record.examples->size(); ++number) {
    check_example((*record.examples)[number], number, faults);
  }
  if (has_gradients(record) != (record.metadata.backward == kHasGradients))
    faults.emplace_back("metadata.backward: must be gradients if an example has them, and only then");
}

}  // namespace

CheckedRecord check_record(std::string_view json, Strictness strictness) {
  CheckedRecord checked;
  std::string unreadable;
  try {
    checked.record = parse_record(json);
  } catch (const Error& error) {
    unreadable = error.what();
  }
  // As a tree it would take thirty times its size, and nlohmann::json aborts if memory runs out as it is freed.
  if (json.size() > kLongestTree) {
    checked.record ? check_content(*checked.record, checked.faults) : checked.faults.push_back(unreadable);
    return checked;
  }
  const bool is_older =
      checked.record ? checked.record->is_converted() : json.find("\"kgen_version\"") == std::string_view::npos;
  try {
    checked.faults =
        record_faults(is_older ? Schema::LegacyRecord : Schema::Record, json, strictness == Strictness::AsSaved);
  } catch (const Error& error) {
    checked.faults = {error.what()};
  }
  if (checked.record) check_content(*checked.record, checked.faults);
  if (!checked.record && checked.faults.empty()) checked.faults = {unreadable};
  return checked;
}

RecordShape shape_of(const Record& record) {
  return {targets_of(record), record.examples.has_value(), std::nullopt, record.is_converted(),
          record.metadata.backward.has_value()};
}

RecordShape shape_of(const Manifest& manifest) {
  return {manifest.settings.emit, manifest.settings.verify == Verify::Run,
          manifest.kind == DatasetKind::Joined ? std::nullopt : std::optional(manifest.kind == DatasetKind::Extracted),
          false, manifest.settings.backward};
}

void check_shape(const Record& record, const RecordShape& expected, std::vector<std::string>& faults) {
  const auto expect = [&](std::string_view field, bool present, bool wanted) {
    if (present == wanted) return;
    faults.push_back(
        fmt::format("{}: is {}, unlike in the rest of the dataset", field, present ? "present" : "missing"));
  };
  expect("id", !record.is_converted(), !expected.converted);
  if (record.is_converted() || expected.converted) return;
  for (const TextField& field : kTextFields) {
    expect(field.name, (record.*field.member).has_value(), field.is_in(expected.targets, expected.backward));
  }
  // Real kernels have a list even where none was asked for, except in datasets of kgen 0.1.0.
  if (expected.examples || !record.metadata.origin) expect("examples", record.examples.has_value(), expected.examples);
  expect("metadata.backward", record.metadata.backward.has_value(), expected.backward);
  if (expected.origin) expect("metadata.file", record.metadata.origin.has_value(), *expected.origin);
}

}  // namespace kgen
