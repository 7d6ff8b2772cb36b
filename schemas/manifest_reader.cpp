#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "schemas/json_schema.h"
#include "schemas/manifest.h"
#include "schemas/manifest_format.h"
#include "support/checksum.h"
#include "support/file.h"

namespace kgen {
namespace {

using nlohmann::json;

// A setting as the command line would give it: ["cpp", "llvm"] is "cpp,llvm", and {"math": 2} is "math=2".
std::string setting_text(const json& value) {
  if (value.is_string()) return value.get<std::string>();
  if (!value.is_structured()) return value.dump();
  std::string list;
  for (const auto& item : value.items()) {
    list += (list.empty() ? "" : ",") + (value.is_object() ? item.key() + "=" : "") + setting_text(item.value());
  }
  return list;
}

void apply_settings(Settings& settings, const json& object) {
  if (!object.is_object()) throw UsageError(R"(expected an object, such as {"size": "small"})");
  if (object.contains("source")) apply_setting(settings, "source", setting_text(object["source"]));
  for (const auto& item : object.items()) {
    std::string name = item.key();
    std::ranges::replace(name, '_', '-');
    apply_setting(settings, name, setting_text(item.value()));
  }
}

// The first release kept the version beside the settings only.
void apply_manifest_settings(Settings& settings, const json& document) {
  if (document.contains("warp_version"))
    apply_setting(settings, "warp-version", setting_text(document["warp_version"]));
  apply_settings(settings, document.at("settings"));
}

// Nor did its commands name one, and today they would take the user's.
void name_version(std::string& command, const std::string& version) {
  command.insert(std::min({command.find(" --shard "), command.find(" --checkpoint "), command.size()}),
                 " --warp-version " + version);
}

void check_format(Schema schema, const json& document) {
  if (document.contains("format_version")) {
    if (const json& version = document["format_version"]; version.is_number_integer() && version > kFormatVersion) {
      throw NewerFormat(fmt::format("it has format version {}, and this kgen reads up to {}: use a newer kgen",
                                    version.dump(), kFormatVersion));
    }
  }
  if (const auto faults = schema_faults(schema, document); !faults.empty()) throw Error(faults.front());
}

std::uint64_t parse_checksum(const json& digits) { return parse_hex64(digits.get<std::string>()).value(); }

DataFile parse_data_file(const json& entry) {
  DataFile file{entry.at("path"),        find_split(entry.value("split", "train")).value(),
                entry.at("records"),     entry.at("bytes"),
                entry.at("first_index"), parse_checksum(entry.at("xxh3"))};
  if (entry.contains("split") && !file.path.starts_with(fmt::format("data/{}-", name_of(file.split)))) {
    throw Error(fmt::format("files: {} is listed in the {} split", file.path, name_of(file.split)));
  }
  return file;
}

void check_totals(const Manifest& manifest, const json& counts) {
  const auto check = [](std::string_view field, std::uint64_t stated, std::uint64_t sum) {
    if (stated != sum) throw Error(fmt::format("counts.{}: is {}, but its parts add up to {}", field, stated, sum));
  };
  check("records", counts.at("records"), manifest.records());
  check("bytes", counts.at("bytes"), manifest.bytes());
  check("rejected", counts.at("rejected"), manifest.rejected());
  for (const Split split : kSplits) {
    const std::string name(name_of(split));
    check("splits." + name, counts.at("splits").at(name), manifest.records(split));
  }
  if (manifest.shard.index >= manifest.shard.count) throw Error("shard.index: must be below shard.count");
  const std::uint64_t next_index = manifest.shard.index + manifest.attempts() * manifest.shard.count;
  if (manifest.kind == DatasetKind::Generated && manifest.next_index != next_index) {
    throw Error(fmt::format("next_index: is {}, but the counts lead to {}", manifest.next_index, next_index));
  }
}

Manifest parse_manifest(const json& document) {
  check_format(Schema::Manifest, document);
  Manifest manifest;
  const std::string kind = document.at("kind");
  manifest.kind = static_cast<DatasetKind>(std::ranges::find(kKindNames, kind) - kKindNames);
  manifest.complete = document.at("complete");
  document.at("kgen_versions").get_to(manifest.kgen_versions);
  apply_manifest_settings(manifest.settings, document);
  manifest.command = document.at("command");
  if (takes_setting(manifest.settings.source, "warp-version") && !document.at("settings").contains("warp_version")) {
    if (manifest.settings.warp_version.empty()) throw Error("warp_version: missing");
    name_version(manifest.command, manifest.settings.warp_version);
  }
  const json& goal = document.at("goal");
  manifest.goal = {goal.value("records", std::uint64_t{0}), goal.value("bytes", std::uint64_t{0})};
  manifest.shard = {document.at("shard").at("index"), document.at("shard").at("count")};
  manifest.next_index = document.at("next_index");
  const json& counts = document.at("counts");
  manifest.duplicates = counts.at("duplicates");
  counts.at("categories").get_to(manifest.categories);
  document.at("rejects").get_to(manifest.rejects);
  for (const json& entry : document.at("files")) manifest.files.push_back(parse_data_file(entry));
  if (document.contains("rejects_file")) manifest.rejects_file = parse_data_file(document["rejects_file"]);
  for (const json& entry : document.value("refusals", json::array())) {
    manifest.refusals.push_back(
        {entry.at("file"), entry.at("line"), entry.at("kernel"), entry.at("reason"), entry.at("message")});
  }
  check_totals(manifest, counts);
  return manifest;
}

Checkpoint parse_checkpoint(std::string_view text) {
  const json document = parse_json(text);
  check_format(Schema::Checkpoint, document);
  if (parse_checksum(document.at("checksum")) != checkpoint_checksum(text)) throw Error("its checksum is wrong");
  const json& structures = document.at("structures");
  return {parse_manifest(document.at("manifest")), document.at("output"), structures.at("count"),
          parse_checksum(structures.at("xxh3")), document.at("modified")};
}

template <typename Parse>
auto read_if_present(const std::string& path, Parse parse) -> std::optional<decltype(parse(""))> {
  if (access(path.c_str(), F_OK) != 0) return std::nullopt;
  const std::string text = read_file(path);
  try {
    return parse(text);
  } catch (const NewerFormat& error) {
    throw NewerFormat(path + ": " + error.what());
  } catch (const Error& error) {
    throw Error(path + ": " + error.what());
  }
}

}  // namespace

std::optional<Manifest> read_manifest(const std::string& directory) {
  return read_if_present(directory + "/" + kManifestFile,
                         [](std::string_view text) { return parse_manifest(parse_json(text)); });
}

std::optional<Checkpoint> read_checkpoint(const std::string& directory) {
  return read_if_present(directory + "/" + kCheckpointFile, parse_checkpoint);
}

void apply_config_text(Settings& settings, std::string_view text) {
  const json document = parse_json(text, true);
  document.contains("settings") ? apply_manifest_settings(settings, document) : apply_settings(settings, document);
}

void apply_config(Settings& settings, const std::string& path) {
  try {
    const std::string text = read_file(path, 64 * kMegabyte);
    if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) throw Error("it is UTF-16: save it as UTF-8");
    apply_config_text(settings, text);
  } catch (const Error& error) {
    throw UsageError(fmt::format("--config {}: {}", path, error.what()));
  }
}

}  // namespace kgen
