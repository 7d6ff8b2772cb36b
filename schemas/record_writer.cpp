#include "language/spatial_objects.h"
#include "schemas/json_writer.h"
#include "schemas/record.h"
#include "schemas/rejected_kernel.h"
#include "schemas/targets.h"
#include "support/hash.h"

namespace kgen {
namespace {

void write_arguments(JsonWriter& json, const std::vector<Argument>& arguments) {
  json.begin_array();
  for (const Argument& argument : arguments) {
    json.begin_object();
    json.key("name").string(argument.name);
    json.key("shape").integers(argument.shape);
    json.key("values").reals(argument.values);
    json.end_object();
  }
  json.end_array();
}

void write_gradients(JsonWriter& json, const std::optional<Gradients>& gradients) {
  if (!gradients) return json.null();
  json.begin_object();
  write_arguments(json.key("seeds"), gradients->seeds);
  write_arguments(json.key("expected"), gradients->expected);
  json.end_object();
}

void write_examples(JsonWriter& json, const Record& record) {
  json.begin_array();
  for (const Example& example : *record.examples) {
    json.begin_object();
    if (source_info(record.source).is_launched) json.key("dim").integers(example.launch.dim);
    const Launch& launch = example.launch;
    json.key("inputs");
    launch.objects.empty() ? write_arguments(json, launch.inputs) : write_arguments(json, stored_inputs(launch));
    write_arguments(json.key("outputs"), example.outputs);
    if (record.metadata.backward) write_gradients(json.key("gradients"), example.gradients);
    json.end_object();
  }
  json.end_array();
}

void write_metadata(JsonWriter& json, const Metadata& metadata, Source source) {
  const bool is_warp = source == Source::Warp;
  json.begin_object();
  json.key("kernel_name").string(metadata.kernel_name);
  json.key("category").string(metadata.category);
  json.key("description").string(metadata.description);
  json.key("device").string(metadata.device);
  json.key("seed").count(metadata.seed);
  json.key("index").count(metadata.index);
  json.key("verified").string(metadata.verified);
  json.key("structure").string(hex64(metadata.structure));
  json.key("features").strings(metadata.features);
  if (is_warp) json.key("block_size").integer(metadata.block_size);
  if (is_warp) json.key("shared_bytes").integer(metadata.shared_bytes);
  json.key("kgen_version").string(metadata.kgen_version);
  if (is_warp) json.key("warp_version").string(metadata.warp_version);
  json.key("llvm_version").string(metadata.llvm_version);
  json.key("target").string(metadata.target);
  json.key("opt").string(metadata.opt);
  if (!is_warp) return json.end_object();
  const Origin origin = metadata.origin.value_or(Origin{});
  json.key("file").string(origin.file);
  json.key("line").integer(origin.line);
  json.key("license").string(origin.license);
  json.key("project").string(origin.project());
  if (metadata.backward) json.key("backward").string(*metadata.backward);
  json.end_object();
}

}  // namespace

std::string Origin::project() const {
  const std::size_t slash = file.find('/');
  return file.substr(0, slash == std::string::npos && file.ends_with(".py") ? file.size() - 3 : slash);
}

std::string record_id(std::string_view python_source) { return hex64(hash64(python_source)); }

void append_record(std::string& out, const Record& record, FileFormat layout) {
  JsonWriter json(out, layout == FileFormat::Json);
  json.begin_object();
  json.key("id").string(record.id);
  json.key(source_info(record.source).program_field).string(record.python_source);
  if (record.specification) json.key("specification").string(*record.specification);
  for (const TextField& field : kTextFields) {
    if (const auto& text = record.*field.member) json.key(field.name).string(*text);
  }
  if (record.examples) write_examples(json.key("examples"), record);
  write_metadata(json.key("metadata"), record.metadata, record.source);
  json.end_object();
  out += '\n';
}

void append_rejected_kernel(std::string& out, const RejectedKernel& kernel) {
  JsonWriter json(out);
  json.begin_object();
  json.key("index").count(kernel.index);
  json.key("reason").string(kernel.rejection.reason);
  json.key("detail").string(kernel.rejection.detail);
  json.key("category").string(kernel.category);
  json.key("structure").string(kernel.structure ? hex64(*kernel.structure) : "");
  json.key("python_source").string(kernel.python_source);
  json.end_object();
  out += '\n';
}

}  // namespace kgen
