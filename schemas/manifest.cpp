// A manifest's totals, and writing manifests and checkpoints. manifest_reader.cpp reads them.
#include "schemas/manifest.h"

#include "schemas/json_writer.h"
#include "schemas/manifest_format.h"
#include "support/hash.h"

namespace kgen {
namespace {

void write_weights(JsonWriter& json, const std::vector<Weight>& weights) {
  json.begin_object();
  for (const auto& [name, weight] : weights) json.key(name).real(weight);
  json.end_object();
}

void write_settings(JsonWriter& json, const Settings& settings) {
  json.begin_object();
  if (settings.source != Settings().source) json.key("source").string(name_of(settings.source));
  json.key("seed").count(settings.seed);
  write_weights(json.key("categories"), settings.generator.categories);
  write_weights(json.key("features"), settings.generator.features);
  json.key("size").string(name_of(settings.generator.size));
  json.key("emit").begin_array();
  for (const Target target : settings.emit) json.string(target_info(target).name);
  json.end_array();
  json.key("opt").string(opt_level_name(settings.opt_level));
  json.key("verify").string(name_of(settings.verify));
  json.key("arch").strings(std::array{settings.nvidia_arch, settings.amd_arch});
  json.key("format").string(name_of(settings.layout));
  json.key("split").reals(settings.split);
  json.key("file_bytes").count(settings.file_bytes);
  json.key("folder_records").count(settings.folder_records);
  // Here too, so that a kgen without this setting refuses to add records of its own version.
  if (!settings.warp_version.empty()) json.key("warp_version").string(settings.warp_version);
  if (settings.backward) json.key("backward").boolean(true);
  json.end_object();
}

void write_totals(JsonWriter& json, const Manifest& manifest) {
  json.begin_object();
  json.key("records").count(manifest.records());
  json.key("bytes").count(manifest.bytes());
  json.key("duplicates").count(manifest.duplicates);
  json.key("rejected").count(manifest.rejected());
  json.key("splits").begin_object();
  for (const Split split : kSplits) json.key(name_of(split)).count(manifest.records(split));
  json.end_object();
  json.key("categories").counts(manifest.categories);
  json.end_object();
}

void write_data_file(JsonWriter& json, const DataFile& file) {
  json.begin_object();
  json.key("path").string(file.path);
  if (file.path != kRejectsFile) json.key("split").string(name_of(file.split));
  json.key("records").count(file.records);
  json.key("bytes").count(file.bytes);
  json.key("first_index").count(file.first_index);
  json.key("xxh3").string(hex64(file.checksum));
  json.end_object();
}

void write_refusals(JsonWriter& json, const std::vector<RefusedKernel>& refusals) {
  json.begin_array();
  for (const RefusedKernel& refused : refusals) {
    json.begin_object();
    json.key("file").string(refused.file);
    json.key("line").integer(refused.line);
    json.key("kernel").string(refused.kernel);
    json.key("reason").string(refused.reason);
    json.key("message").string(refused.message);
    json.end_object();
  }
  json.end_array();
}

void write_manifest(JsonWriter& json, const Manifest& manifest) {
  json.begin_object();
  json.key("format_version").integer(kFormatVersion);
  json.key("kind").string(kKindNames[static_cast<int>(manifest.kind)]);
  json.key("complete").boolean(manifest.complete);
  json.key("kgen_versions").strings(manifest.kgen_versions);
  if (!manifest.settings.warp_version.empty()) json.key("warp_version").string(manifest.settings.warp_version);
  json.key("command").string(manifest.command);
  write_settings(json.key("settings"), manifest.settings);
  json.key("goal").begin_object();
  if (manifest.goal.records) json.key("records").count(manifest.goal.records);
  if (manifest.goal.bytes) json.key("bytes").count(manifest.goal.bytes);
  json.end_object();
  json.key("shard").begin_object();
  json.key("index").count(manifest.shard.index);
  json.key("count").count(manifest.shard.count);
  json.end_object();
  json.key("next_index").count(manifest.next_index);
  write_totals(json.key("counts"), manifest);
  json.key("rejects").counts(manifest.rejects);
  json.key("files").begin_array();
  for (const DataFile& file : manifest.files) write_data_file(json, file);
  json.end_array();
  if (manifest.rejects_file) write_data_file(json.key("rejects_file"), *manifest.rejects_file);
  if (manifest.kind == DatasetKind::Extracted) write_refusals(json.key("refusals"), manifest.refusals);
  json.end_object();
}

}  // namespace

std::uint64_t Manifest::records() const {
  return records(Split::Train) + records(Split::Validation) + records(Split::Test);
}

std::uint64_t Manifest::records(Split split) const {
  std::uint64_t total = 0;
  for (const DataFile& file : files) total += file.split == split ? file.records : 0;
  return total;
}

std::uint64_t Manifest::bytes() const {
  std::uint64_t total = 0;
  for (const DataFile& file : files) total += file.bytes;
  return total;
}

std::uint64_t Manifest::rejected() const {
  std::uint64_t total = 0;
  for (const auto& [reason, count] : rejects) total += count;
  return total;
}

std::vector<DataFile> Manifest::all_files() const {
  std::vector<DataFile> all = files;
  if (rejects_file) all.push_back(*rejects_file);
  return all;
}

std::string to_json(const Manifest& manifest) {
  std::string text;
  JsonWriter json(text, true);
  write_manifest(json, manifest);
  return text + '\n';
}

std::string to_json(const Checkpoint& checkpoint) {
  std::string text;
  JsonWriter json(text, true);
  json.begin_object();
  json.key("format_version").integer(kFormatVersion);
  json.key("output").string(checkpoint.output);
  json.key("structures").begin_object();
  json.key("count").count(checkpoint.structures);
  json.key("xxh3").string(hex64(checkpoint.structures_checksum));
  json.end_object();
  json.key("modified").begin_object();
  for (const auto& [path, time] : checkpoint.modified) json.key(path).integer(time);
  json.end_object();
  write_manifest(json.key("manifest"), checkpoint.manifest);
  json.key("checksum");
  json.string(hex64(checkpoint_checksum(text)));
  json.end_object();
  return text + '\n';
}

}  // namespace kgen
