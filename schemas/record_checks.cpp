#include "schemas/record_checks.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "schemas/json_schema.h"
#include "schemas/reader.h"

namespace kgen {
namespace {

constexpr std::size_t kLongestTree = 16 * kMegabyte;

// An element of a launch's array may be a vector.
bool fills_its_shape(const Argument& argument, bool is_launched) {
  double elements = 1;  // A double, which cannot overflow here.
  for (const int extent : argument.shape) elements *= extent;
  if (!is_launched) return elements == static_cast<double>(argument.values.size());
  if (elements == 0 || argument.values.empty()) return elements == 0 && argument.values.empty();
  return std::fmod(static_cast<double>(argument.values.size()), elements) == 0;
}

void check_example(const Example& example, std::size_t number, bool is_launched, std::vector<std::string>& faults) {
  const auto fault = [&](std::string_view list, const Argument& argument, std::string_view problem) {
    faults.push_back(fmt::format("examples[{}].{}: '{}' {}", number, list, argument.name, problem));
  };
  const std::vector<Argument>& inputs = example.launch.inputs;
  const auto check_shapes = [&](std::string_view list, const std::vector<Argument>& arguments) {
    for (const Argument& it : arguments) {
      if (!fills_its_shape(it, is_launched)) fault(list, it, "has a number of values that does not fit its shape");
    }
  };
  check_shapes("inputs", inputs);
  if (!is_launched) return check_shapes("outputs", example.outputs);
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
  const SourceInfo& source = source_info(record.source);
  if (const std::string id = record_id(record.python_source); record.id != id) {
    faults.push_back(fmt::format("id: is {}, but {} gives {}", record.id, source.program_field, id));
  }
  if ((record.metadata.verified == name_of(Verify::Run)) != (record.examples && !record.examples->empty())) {
    faults.emplace_back("examples: must be there if metadata.verified is run, and only then");
  }
  for (std::size_t number = 0; record.examples && number < record.examples->size(); ++number) {
    check_example((*record.examples)[number], number, source.is_launched, faults);
  }
  if (has_gradients(record) != (record.metadata.backward == kHasGradients))
    faults.emplace_back("metadata.backward: must be gradients if an example has them, and only then");
}

Schema schema_for(const std::optional<Record>& record, std::string_view json) {
  if ((record ? record->source : mentioned_source(json)) == Source::Tensor) return Schema::TensorRecord;
  const bool is_older = record ? record->is_converted() : json.find("\"kgen_version\"") == std::string_view::npos;
  return is_older ? Schema::LegacyRecord : Schema::Record;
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
  try {
    checked.faults = record_faults(schema_for(checked.record, json), json, strictness == Strictness::AsSaved);
  } catch (const Error& error) {
    checked.faults = {error.what()};
  }
  if (checked.record) check_content(*checked.record, checked.faults);
  if (!checked.record && checked.faults.empty()) checked.faults = {unreadable};
  return checked;
}

RecordShape shape_of(const Record& record) {
  return {targets_of(record),    record.examples.has_value(),          std::nullopt,
          record.is_converted(), record.metadata.backward.has_value(), record.source};
}

RecordShape shape_of(const Manifest& manifest) {
  return {manifest.settings.emit,
          manifest.settings.verify == Verify::Run,
          manifest.kind == DatasetKind::Joined ? std::nullopt : std::optional(manifest.kind == DatasetKind::Extracted),
          false,
          manifest.settings.backward,
          manifest.settings.source};
}

void check_shape(const Record& record, const RecordShape& expected, std::vector<std::string>& faults) {
  const auto expect = [&](std::string_view field, bool present, bool wanted) {
    if (present == wanted) return;
    faults.push_back(
        fmt::format("{}: is {}, unlike in the rest of the dataset", field, present ? "present" : "missing"));
  };
  if (record.source != expected.source) return expect(source_info(expected.source).program_field, false, true);
  expect("id", !record.is_converted(), !expected.converted);
  if (record.is_converted() || expected.converted) return;
  for (const TextField& field : kTextFields) {
    expect(field.name, (record.*field.member).has_value(),
           field.is_in(expected.source, expected.targets, expected.backward));
  }
  // Real kernels have a list even where none was asked for, except in datasets of kgen 0.1.0.
  if (expected.examples || !record.metadata.origin) expect("examples", record.examples.has_value(), expected.examples);
  expect("metadata.backward", record.metadata.backward.has_value(), expected.backward);
  if (expected.origin) expect("metadata.file", record.metadata.origin.has_value(), *expected.origin);
}

}  // namespace kgen
