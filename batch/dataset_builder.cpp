#include "batch/dataset_builder.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "support/version.h"

namespace kgen {
namespace {

std::optional<Manifest> earlier_manifest(const std::string& directory) {
  try {
    return read_manifest(directory);
  } catch (const Error&) {
    return std::nullopt;  // Someone else's, and so refused as a foreign file.
  }
}

Manifest start_dataset(const std::string& directory, DatasetKind kind, const Settings& settings, std::string command) {
  const std::optional<Manifest> earlier = earlier_manifest(directory);
  if (!earlier) {
    require_no_foreign_files(directory);
  } else if (earlier->complete || earlier->kind != kind) {
    throw UsageError(fmt::format("{} already holds a dataset: remove it, or name another directory", directory));
  }
  Manifest manifest{kind, false, {std::string(kgen_version())}, std::move(command), settings};
  write_description(directory, manifest);
  remove_unlisted(directory, manifest);
  return manifest;
}

}  // namespace

DatasetBuilder::DatasetBuilder(const std::string& directory, DatasetKind kind, const Settings& settings,
                               std::string command)
    : directory_(directory),
      lock_(directory),
      writer_(directory, start_dataset(directory, kind, settings, std::move(command))) {}

bool DatasetBuilder::add(Record record) {
  if (!ids_.insert(record.id).second) {
    ++writer_.manifest().duplicates;
    return false;
  }
  Metadata& metadata = record.metadata;
  metadata.index = writer_.records();
  std::string text;
  append_record(text, record, writer_.manifest().settings.layout);
  writer_.add_record(text, metadata.index, metadata.structure, metadata.category);
  return true;
}

void DatasetBuilder::refuse(RefusedKernel refused) {
  ++writer_.manifest().rejects[refused.reason];
  writer_.manifest().refusals.push_back(std::move(refused));
}

Manifest DatasetBuilder::finish() {
  sync_files(directory_, writer_.flush());
  writer_.manifest().complete = true;
  write_description(directory_, writer_.manifest());
  return writer_.manifest();
}

std::string shell_word(std::string_view word) {
  const auto plain = [](unsigned char character) {
    return std::isalnum(character) || std::string_view("_-+=,.:/@%").find(character) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, plain)) return std::string(word);
  std::string quoted = "'";
  for (const char character : word) quoted += character == '\'' ? std::string("'\\''") : std::string(1, character);
  return quoted + "'";
}

std::string real_kernel_flags(const Settings& settings, const std::string& license) {
  std::string flags = license.empty() ? "" : " --license " + shell_word(license);
  for (const SettingText& setting : describe(settings)) {
    for (const std::string_view name : {"emit", "opt", "verify", "arch", "format", "split", "warp-version"}) {
      if (setting.name == name) flags += fmt::format(" --{} {}", name, shell_word(setting.value));
    }
  }
  return settings.backward ? flags + " --backward" : flags;
}

}  // namespace kgen
