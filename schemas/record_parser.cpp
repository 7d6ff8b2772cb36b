#include <simdjson.h>

#include <algorithm>
#include <limits>

#include "language/diagnostics.h"
#include "language/source_profile.h"
#include "language/spatial_objects.h"
#include "schemas/record.h"
#include "schemas/rejected_kernel.h"
#include "schemas/settings.h"
#include "schemas/targets.h"
#include "support/checksum.h"
#include "support/error.h"
#include "support/hash.h"

namespace kgen {
namespace {

using simdjson::dom::element;

// An object, with the name that errors give it.
class Fields {
 public:
  Fields(element value, std::string_view prefix) : prefix_(prefix) {
    if (value.get(object_)) throw Error(std::string(prefix.empty() ? "the record" : prefix) + ": expected an object");
  }

  // A table that was saved from records has nulls for the keys that some lack.
  bool has(std::string_view key) const {
    const auto value = object_.at_key(key);
    return value.error() == simdjson::SUCCESS && !value.is_null();
  }
  bool has_text(std::string_view key) const { return object_.at_key(key).is_string(); }

  element at(std::string_view key) const {
    element value;
    if (object_.at_key(key).get(value)) fail(key, "missing");
    return value;
  }

  std::string text(std::string_view key) const { return std::string(as<std::string_view>(at(key), key, "a string")); }
  std::uint64_t count(std::string_view key) const { return as<std::uint64_t>(at(key), key, "a whole number"); }
  int small_count(std::string_view key) const { return as_small_count(at(key), key); }
  simdjson::dom::array list(std::string_view key) const { return as<simdjson::dom::array>(at(key), key, "a list"); }

  std::vector<int> extents(std::string_view key) const {
    std::vector<int> result;
    for (const element item : list(key)) result.push_back(as_small_count(item, key));
    return result;
  }

  template <typename T>
  T as(element value, std::string_view key, const char* expected) const {
    T result{};
    if (value.get(result)) fail(key, std::string("expected ") + expected);
    return result;
  }

  [[noreturn]] void fail(std::string_view key, const std::string& problem) const {
    throw Error(std::string(prefix_) + (prefix_.empty() ? "" : ".") + std::string(key) + ": " + problem);
  }

 private:
  int as_small_count(element value, std::string_view key) const {
    const auto count = as<std::uint64_t>(value, key, "a whole number");
    if (count > std::numeric_limits<int>::max()) fail(key, "too large");
    return static_cast<int>(count);
  }

  simdjson::dom::object object_;
  std::string_view prefix_;
};

std::vector<Argument> parse_arguments(simdjson::dom::array list, std::string_view prefix) {
  std::vector<Argument> arguments;
  for (const element item : list) {
    const Fields fields(item, prefix);
    Argument argument{fields.text("name"), fields.extents("shape")};
    const simdjson::dom::array values = fields.list("values");
    argument.values.reserve(values.size());
    for (const element value : values) argument.values.push_back(fields.as<double>(value, "values", "numbers"));
    arguments.push_back(std::move(argument));
  }
  return arguments;
}

std::vector<Example> parse_examples(simdjson::dom::array list, Source source) {
  std::vector<Example> examples;
  for (const element item : list) {
    const Fields fields(item, "examples");
    std::vector<Argument> inputs = parse_arguments(fields.list("inputs"), "examples.inputs");
    examples.push_back({source_info(source).is_launched ? launch_from_stored(fields.extents("dim"), std::move(inputs))
                                                        : Launch{.inputs = std::move(inputs)},
                        parse_arguments(fields.list("outputs"), "examples.outputs")});
    if (!fields.has("gradients")) continue;
    const Fields gradients(fields.at("gradients"), "examples.gradients");
    examples.back().gradients = {parse_arguments(gradients.list("seeds"), "examples.gradients.seeds"),
                                 parse_arguments(gradients.list("expected"), "examples.gradients.expected")};
  }
  return examples;
}

// The older Python pipeline wrote no id or structure, and kept the code for either device in cpp_forward.
Record convert_legacy(const Fields& fields, const Fields& given) {
  Record record{.python_source = fields.text("python_source")};
  record.id = record_id(record.python_source);
  Metadata& metadata = record.metadata;
  metadata.kernel_name = given.text("kernel_name");
  metadata.category = given.has("category") ? given.text("category") : kUnknownCategory;
  metadata.device = given.text("device");
  metadata.opt = opt_level_name(Settings().opt_level);  // At which kgen compiles its source.
  if (given.has_text("description")) metadata.description = given.text("description");
  (metadata.device.starts_with("cuda") ? record.cuda_forward : record.cpp_forward) = fields.text("cpp_forward");
  try {
    SourceProfile profile = profile_source(record.python_source);
    metadata.structure = profile.structure;
    metadata.features = std::move(profile.features);
  } catch (const Refusal&) {
    metadata.structure = hash64(record.python_source);
  }
  return record;
}

Metadata parse_metadata(const Fields& fields, Source source) {
  Metadata metadata;
  metadata.kernel_name = fields.text("kernel_name");
  metadata.category = fields.text("category");
  metadata.device = fields.text("device");
  metadata.description = fields.text("description");
  metadata.seed = fields.count("seed");
  metadata.index = fields.count("index");
  metadata.verified = fields.text("verified");
  const std::optional<std::uint64_t> structure = parse_hex64(fields.text("structure"));
  if (!structure) fields.fail("structure", "expected 16 hex digits");
  metadata.structure = *structure;
  for (const element feature : fields.list("features")) {
    metadata.features.emplace_back(fields.as<std::string_view>(feature, "features", "strings"));
  }
  metadata.kgen_version = fields.text("kgen_version");
  if (metadata.kgen_version.empty()) fields.fail("kgen_version", "is empty");
  metadata.llvm_version = fields.text("llvm_version");
  metadata.target = fields.text("target");
  metadata.opt = fields.text("opt");
  if (source != Source::Warp) return metadata;
  metadata.block_size = fields.small_count("block_size");
  metadata.shared_bytes = fields.small_count("shared_bytes");
  metadata.warp_version = fields.text("warp_version");
  if (fields.has("backward")) metadata.backward = fields.text("backward");
  if (fields.has("file") && !fields.text("file").empty())
    metadata.origin = {fields.text("file"), fields.small_count("line"), fields.text("license")};
  return metadata;
}

// Valid until this thread's next call.
Fields parse_object(std::string_view json) {
  thread_local simdjson::dom::parser parser;
  element root;
  if (const simdjson::error_code error = parser.parse(json.data(), json.size()).get(root)) {
    if (error == simdjson::MEMALLOC) throw Error("there is not enough memory to read it");
    throw Error(std::string("not valid JSON: ") + simdjson::error_message(error));
  }
  return {root, ""};
}

}  // namespace

const Dialect& dialect_of(const Record& record) {
  return record.is_converted() ? oldest_dialect() : dialect_for(record.metadata.warp_version);
}

bool has_gradients(const Record& record) {
  return record.examples &&
         std::ranges::any_of(*record.examples, [](const Example& example) { return example.gradients.has_value(); });
}

Record parse_record(std::string_view json) {
  const Fields fields = parse_object(json);
  const auto source =
      std::ranges::find_if(kSources, [&](const SourceInfo& it) { return fields.has(it.program_field); });
  if (source == kSources.end() && !fields.has("metadata") && !fields.has("id"))
    throw NotARecord("python_source: missing, as is every other field of a record");
  Record record;
  if (source != kSources.end()) record.source = source->source;
  record.python_source = fields.text(source_info(record.source).program_field);
  const Fields metadata(fields.at("metadata"), "metadata");
  if (record.source == Source::Warp && !fields.has("id") && !metadata.has("kgen_version"))
    return convert_legacy(fields, metadata);
  record.metadata = parse_metadata(metadata, record.source);
  record.id = fields.text("id");
  if (fields.has_text("specification")) record.specification = fields.text("specification");
  for (const TextField& field : kTextFields) {
    const bool is_required = field.only == Source::Tensor && record.source == Source::Tensor;
    if (is_required || (field.belongs_to(record.source) && fields.has(field.name)))
      record.*field.member = fields.text(field.name);
  }
  if (fields.has("examples")) record.examples = parse_examples(fields.list("examples"), record.source);
  return record;
}

RejectedKernel parse_rejected_kernel(std::string_view json) {
  const Fields fields = parse_object(json);
  return {fields.count("index"),
          {fields.text("reason"), fields.text("detail")},
          fields.text("category"),
          parse_hex64(fields.text("structure")),
          fields.text("python_source")};
}

}  // namespace kgen
