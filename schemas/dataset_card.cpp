// The card's YAML header is what makes datasets.load_dataset(DIR) find the splits and the types.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <regex>

#include "schemas/edited_card.h"
#include "schemas/manifest.h"
#include "support/hash.h"

namespace kgen {
namespace {

constexpr std::string_view kFingerprintKey = "description: data ";

constexpr std::string_view kArgumentFeatures = R"(      list:
      - {name: name, dtype: string}
      - {name: shape, sequence: int64}
      - {name: values, sequence: float64}
)";

constexpr std::string_view kGradientFeatures = R"(    - name: gradients
      struct:
      - name: seeds
        list: [{name: name, dtype: string}, {name: shape, sequence: int64}, {name: values, sequence: float64}]
      - name: expected
        list: [{name: name, dtype: string}, {name: shape, sequence: int64}, {name: values, sequence: float64}]
)";

constexpr std::string_view kMetadataFeatures = R"(  - name: metadata
    struct:
    - {name: kernel_name, dtype: string}
    - {name: category, dtype: string}
    - {name: description, dtype: string}
    - {name: device, dtype: string}
    - {name: seed, dtype: int64}
    - {name: index, dtype: int64}
    - {name: verified, dtype: string}
    - {name: structure, dtype: string}
    - {name: features, sequence: string}
)";

constexpr std::string_view kTensorMetadataFeatures = R"(    - {name: kgen_version, dtype: string}
    - {name: llvm_version, dtype: string}
    - {name: target, dtype: string}
    - {name: opt, dtype: string}
)";

constexpr std::string_view kWarpMetadataFeatures = R"(    - {name: block_size, dtype: int64}
    - {name: shared_bytes, dtype: int64}
    - {name: kgen_version, dtype: string}
    - {name: warp_version, dtype: string}
    - {name: llvm_version, dtype: string}
    - {name: target, dtype: string}
    - {name: opt, dtype: string}
    - {name: file, dtype: string}
    - {name: line, dtype: int64}
    - {name: license, dtype: string}
    - {name: project, dtype: string}
)";

std::string_view size_category(std::uint64_t records) {
  constexpr std::string_view kNames[] = {"n<1K",     "1K<n<10K",   "10K<n<100K", "100K<n<1M",
                                         "1M<n<10M", "10M<n<100M", "100M<n<1B",  "1B<n<10B"};
  std::size_t step = 0;
  for (records /= 1000; records > 0; records /= 10) ++step;
  return kNames[std::min(step, std::size(kNames) - 1)];
}

// The library keys its cache on the folder's name and this header, and never looks at the data. Without this in the
// header it would serve the old rows of an extended dataset, or those of another folder of the same name.
std::string fingerprint(const Manifest& manifest) {
  std::string files;
  for (const DataFile& file : manifest.files) files += file.path + hex64(file.checksum);
  return hex64(hash64(files));
}

// An empty split is left out: the library refuses a pattern that matches no file. Without this block it finds the
// splits by their files' names and notices each change, which suits files that a job may still be adding to.
std::string configs_yaml(const Manifest& manifest) {
  if (manifest.records() == 0 || !manifest.complete) return "";
  std::string yaml =
      fmt::format("configs:\n- config_name: default\n  {}{}\n  data_files:\n", kFingerprintKey, fingerprint(manifest));
  for (const Split split : kSplits) {
    if (manifest.records(split) == 0) continue;
    yaml += fmt::format("  - split: {0}\n    path: data/{0}-*{1}\n", name_of(split),
                        manifest.settings.layout == FileFormat::Json ? "/*.json" : ".jsonl");
  }
  return yaml;
}

std::string features_yaml(const Manifest& manifest) {
  const SourceInfo& source = source_info(manifest.settings.source);
  const bool is_warp = source.source == Source::Warp;
  std::string yaml =
      fmt::format("  - {{name: id, dtype: string}}\n  - {{name: {}, dtype: string}}\n", source.program_field);
  if (is_warp) yaml += "  - {name: specification, dtype: string}\n";
  for (const TextField& field : kTextFields) {
    if (manifest.settings.has_field(field)) yaml += fmt::format("  - {{name: {}, dtype: string}}\n", field.name);
  }
  if (manifest.settings.verify == Verify::Run || manifest.kind == DatasetKind::Extracted) {
    yaml += "  - name: examples\n    list:\n";
    if (source.is_launched) yaml += "    - {name: dim, sequence: int64}\n";
    yaml += fmt::format("    - name: inputs\n{0}    - name: outputs\n{0}", kArgumentFeatures);
    if (manifest.settings.backward) yaml += kGradientFeatures;
  }
  yaml += kMetadataFeatures;
  yaml += is_warp ? kWarpMetadataFeatures : kTensorMetadataFeatures;
  if (manifest.settings.backward) yaml += "    - {name: backward, dtype: string}\n";
  return "dataset_info:\n  features:\n" + yaml;
}

std::string fields_table(const Settings& settings) {
  const SourceInfo& source = source_info(settings.source);
  std::string table = fmt::format("| field | content |\n| --- | --- |\n| `id` | A hash of `{0}` |\n| `{0}` | {1} |\n",
                                  source.program_field, source.program_description);
  if (source.source == Source::Warp) table += "| `specification` | The same kernel in words and mathematics |\n";
  for (const TextField& field : kTextFields) {
    if (settings.has_field(field)) table += fmt::format("| `{}` | {} |\n", field.name, field.description);
  }
  if (settings.verify == Verify::Run) {
    table += fmt::format("| `examples` | {} |\n", source.is_launched
                                                      ? "Launch sizes, inputs, and the arrays that changed"
                                                      : "The arguments of `solve`, and the outputs that it gives");
  }
  if (settings.verify == Verify::Run && settings.backward) {
    table +=
        "| `examples[i].gradients` | Seeds, and the gradients that the backward function makes of them. Null unless "
        "finite differences agree; `metadata.backward` says why a record has none |\n";
  }
  return table + "| `metadata` | Name, category, description, features, and what made the record |\n";
}

std::string counts_table(std::string_view title, std::string_view heading, const Counts& counts) {
  if (counts.empty()) return "";
  std::string table = fmt::format("\n## {}\n\n| {} | kernels |\n| --- | ---: |\n", title, heading);
  for (const auto& [name, count] : counts) table += fmt::format("| `{}` | {} |\n", name, count);
  return table;
}

std::string settings_table(const Manifest& manifest) {
  constexpr std::string_view kForGenerating[] = {"seed", "categories", "features", "size"};
  std::string table = "| setting | value |\n| --- | --- |\n";
  for (const auto& [name, value] : describe(manifest.settings)) {
    if (manifest.kind >= DatasetKind::Extracted && std::ranges::count(kForGenerating, name)) continue;
    if (manifest.kind == DatasetKind::Joined && name == "verify") continue;
    table += fmt::format("| {} | {} |\n", name, value.empty() ? "default" : "`" + value + "`");
  }
  return table;
}

// Indented, not fenced, so that no path in the command can end the block.
std::string code_block(std::string_view text) {
  std::string block = "    ";
  for (const char character : text) {
    block += character == '\n' || character == '\r' ? std::string("\n    ") : std::string(1, character);
  }
  return block + "\n";
}

std::string counts_tables(const Manifest& manifest) {
  std::string tables = "\n| split | records |\n| --- | ---: |\n";
  for (const Split split : kSplits) tables += fmt::format("| {} | {} |\n", name_of(split), manifest.records(split));
  Counts dropped = manifest.rejects;
  if (manifest.duplicates > 0) dropped["duplicate"] += manifest.duplicates;
  return tables + counts_table("Categories", "category", manifest.categories) +
         counts_table("Left out", "reason", dropped);
}

std::string summary(const Manifest& manifest) {
  const std::string_view programs = source_info(manifest.settings.source).long_title;
  if (!manifest.complete) {
    return fmt::format(
        "**The job that writes this dataset has not finished.** Its last records may be torn: run its command "
        "again.\n\n{:c}{}",
        std::toupper(programs[0]), programs.substr(1));
  }
  return fmt::format("{} {} {} ({:.1f} MB)", manifest.records(),
                     manifest.kind == DatasetKind::Extracted ? "real"
                     : manifest.kind == DatasetKind::Joined  ? "merged"
                                                             : "generated",
                     programs, static_cast<double>(manifest.bytes()) / kMegabyte);
}

}  // namespace

std::string refreshed_card(std::string card, const Manifest& manifest) {
  const std::string current = fingerprint(manifest);
  const std::size_t key = card.find(kFingerprintKey);
  if (key == std::string::npos || (manifest.complete && card.substr(key + kFingerprintKey.size()).starts_with(current)))
    return card;
  static const std::regex own_block(
      R"(configs:\r?\n- config_name: default\r?\n  description: data [0-9a-f]{16}\r?\n  data_files:\r?\n)"
      R"((  - split: (train|validation|test)\r?\n    path: data/\2-\*(\.jsonl|/\*\.json)\r?\n){1,3}(?=---|\w))");
  static const std::regex own_fingerprint(fmt::format("{}[0-9a-f]{{16}}", kFingerprintKey));
  // A block that the user has changed stays, so it needs the new fingerprint.
  return std::regex_replace(std::regex_replace(card, own_block, ""), own_fingerprint,
                            std::string(kFingerprintKey) + current);
}

// A job that is killed leaves more in its files than it has counted, so the card of an unfinished one gives no figures.
std::string dataset_card(const Manifest& manifest) {
  const SourceInfo& source = source_info(manifest.settings.source);
  const std::string& warp = manifest.settings.warp_version;
  std::string card = fmt::format(
      "---\npretty_name: {0} and their compiled forms\ntask_categories:\n- text-generation\n"
      "tags:\n- code\n- compilers\n- {1}\n{2}{3}{4}---\n\n"
      "# {0} and their compiled forms\n\n",
      source.title, source.tag,
      manifest.complete ? fmt::format("size_categories:\n- {}\n", size_category(manifest.records())) : "",
      configs_yaml(manifest), features_yaml(manifest));
  card += fmt::format("{}, each paired with {}. Made by kgen {}{}.\n\n", summary(manifest), source.paired_with,
                      fmt::join(manifest.kgen_versions, ", "), warp.empty() ? "" : " for Warp " + warp);
  card += code_block("from datasets import load_dataset\ndataset = load_dataset(\"path/to/this/folder\")");
  card += "\n## Fields\n\n" + fields_table(manifest.settings);
  card += "\n## Splits\n\nA kernel's structure decides its split, so no structure is in two of them.\n";
  if (manifest.complete) card += counts_tables(manifest);
  card += "\n## Settings\n\n" + settings_table(manifest);
  return card + "\nThis remakes the dataset:\n\n" + code_block(manifest.command);
}

}  // namespace kgen
