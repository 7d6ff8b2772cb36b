#include "pipeline/sample.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>

#include "language/spatial_objects.h"
#include "pipeline/base64.h"
#include "schemas/reader.h"
#include "schemas/targets.h"
#include "support/file.h"

namespace kgen {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kIndicesToTry = 100;
constexpr std::size_t kValuesShown = 8;
constexpr const char* kRecordFile = "record.json";

std::string section(std::string_view title, std::string_view body) {
  return fmt::format("\n{:=<100}\n{}{}", fmt::format("== {} ", title), body, body.ends_with('\n') ? "" : "\n");
}

std::string values_text(const std::vector<double>& values) {
  std::string text;
  for (std::size_t i = 0; i < std::min(values.size(), kValuesShown); ++i) {
    const bool whole = values[i] == std::trunc(values[i]) && std::abs(values[i]) < 1e16;
    text += (i > 0 ? " " : "") + (whole ? fmt::format("{:.0f}", values[i]) : fmt::format("{:.5g}", values[i]));
  }
  return values.size() > kValuesShown ? fmt::format("{} ... ({} values)", text, values.size()) : text;
}

std::string example_table(const Example& example) {
  using Row = std::array<std::string, 4>;
  std::vector<Row> rows = {{"", "argument", "shape", "values"}};
  const auto add_rows = [&](const char* role, const std::vector<Argument>& arguments) {
    for (const auto& [name, shape, values, strides] : arguments) {
      rows.push_back({role, name, fmt::format("[{}]", fmt::join(shape, ", ")), values_text(values)});
    }
  };
  add_rows("in", stored_inputs(example.launch));
  add_rows("out", example.outputs);
  if (example.gradients) {
    add_rows("seed", example.gradients->seeds);
    add_rows("grad", example.gradients->expected);
  }
  std::size_t name_width = 0;
  std::size_t shape_width = 0;
  for (const Row& row : rows) {
    name_width = std::max(name_width, row[1].size());
    shape_width = std::max(shape_width, row[2].size());
  }
  std::string table;
  for (const auto& [role, name, shape, values] : rows) {
    table += fmt::format("  {:{}}  {:{}}  {:{}}  {}\n", role, example.gradients ? 4 : 3, name, name_width, shape,
                         shape_width, values);
  }
  return table;
}

struct StageFile {
  std::string_view name;
  std::optional<std::string> bytes;  // None for a stage that this sample lacks.
};

std::vector<StageFile> stage_files(const Kernel& kernel) {
  const Record& record = kernel.record;
  std::string json;
  append_record(json, record, FileFormat::Json);
  std::vector<StageFile> files = {
      {kRecordFile, json}, {"kernel.py", std::string(source_info(record.source).module_head) + record.python_source}};
  for (const TextField& field : kTextFields) {
    if (!field.belongs_to(record.source)) continue;
    std::optional<std::string> bytes = record.*field.member;
    if (bytes && field.base64) bytes = from_base64(*bytes);
    if (bytes && !field.base64 && !bytes->ends_with('\n')) *bytes += '\n';
    files.push_back({field.file_name, bytes});
  }
  files.push_back({"kernel.o", kernel.object.empty() ? std::nullopt : std::optional(kernel.object)});
  files.push_back({"examples.txt", record.examples ? std::optional(examples_table(*record.examples)) : std::nullopt});
  return files;
}

bool holds_a_sample(const fs::path& directory, Source source) {
  if (!fs::exists(directory / kRecordFile)) return false;
  const std::string record = read_file(directory / kRecordFile);
  return record.find("\"kgen_version\"") != std::string::npos && mentioned_source(record) == source;
}

}  // namespace

Kernel sample_kernel(const RecordSource& source, std::optional<std::uint64_t> index) {
  for (std::uint64_t next = 0;; ++next) {
    Kernel kernel = source.draft(index.value_or(next));
    source.finish({&kernel, 1});
    if (index || !kernel.rejection || next == kIndicesToTry) return kernel;
  }
}

std::string examples_table(const std::vector<Example>& examples) {
  std::string text;
  int number = 0;
  for (const Example& example : examples) {
    if (number > 0) text += '\n';
    const std::vector<int>& dim = example.launch.dim;
    text += fmt::format("Example {}{}\n{}", ++number,
                        dim.empty() ? "" : fmt::format(", dim [{}]", fmt::join(dim, ", ")), example_table(example));
  }
  return text;
}

std::string sample_text(const Kernel& kernel) {
  const Record& record = kernel.record;
  const Metadata& metadata = record.metadata;
  std::string text =
      fmt::format("{} ({}), seed {}, index {}\n{}\nFeatures: {}\n", metadata.kernel_name, metadata.category,
                  metadata.seed, metadata.index, metadata.description,
                  metadata.features.empty() ? "none" : fmt::to_string(fmt::join(metadata.features, ", ")));
  if (kernel.cpu.cooperative) {
    text += fmt::format("Block size {}, {} bytes of shared storage\n", metadata.block_size, metadata.shared_bytes);
  }
  text += section(source_info(record.source).program_field, record.python_source);
  if (record.specification) text += section("specification", *record.specification);
  for (const TextField& field : kTextFields) {
    const std::optional<std::string>& body = record.*field.member;
    if (!body || body->empty()) continue;
    text += section(field.name, field.base64 ? fmt::format("{} bytes", from_base64(*body).size()) : *body);
  }
  if (record.examples) text += section("examples", examples_table(*record.examples));
  if (const auto& why = kernel.no_gradients) text += fmt::format("\nNo gradients ({}): {}\n", why->reason, why->detail);
  return text;
}

std::vector<std::string> write_sample(const Kernel& kernel, const std::string& directory) {
  const std::vector<StageFile> files = stage_files(kernel);
  make_directory(directory);
  const bool replacing = holds_a_sample(directory, kernel.record.source);
  for (const StageFile& file : files) {
    if (const fs::path path = fs::path(directory) / file.name; !replacing && fs::exists(path)) {
      throw UsageError(fmt::format("{} is not from an earlier sample: move it, or name another folder", path.string()));
    }
  }
  std::vector<std::string> written;
  for (const StageFile& file : files) {
    const fs::path path = fs::path(directory) / file.name;
    if (file.bytes) {
      write_file(written.emplace_back(path), *file.bytes);
    } else {
      fs::remove(path);
    }
  }
  return written;
}

void require_record(const Kernel& kernel) {
  if (!kernel.rejection) return;
  throw Error(fmt::format("the kernel at index {} is rejected ({}), so a batch has no record there:\n{}",
                          kernel.record.metadata.index, kernel.rejection->reason, kernel.rejection->detail));
}

}  // namespace kgen
