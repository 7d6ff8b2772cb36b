#include "tools/export/description.h"

#include <fmt/core.h>
#include <simdjson.h>

#include "schemas/json_writer.h"
#include "support/version.h"

namespace kgen::exporting {
namespace {

constexpr int kExportVersion = 1;

std::string features_yaml(const RowOptions& rows) {
  const Form form = rows.form;
  const auto text = [](std::string_view name) { return fmt::format("  - {{name: {}, dtype: string}}\n", name); };
  const auto messages = [&](std::string_view name) {
    return fmt::format("  - name: {}\n    list:\n  {}  {}", name, text("role"), text("content"));
  };
  const std::string extra =
      fmt::format("  - {{name: chars, dtype: int64}}\n{}  - {{name: features, sequence: string}}\n{}",
                  rows.tokenizer.empty() ? "" : "  - {name: tokens, dtype: int64}\n", text("difficulty"));
  std::string own;
  for (const std::string_view name : task_named(rows.prompts.task).column_names) own += text(name);
  return text("id") + text("category") +
         (form == Form::Messages ? messages("messages")
          : form == Form::Chat   ? messages("prompt") + messages("completion")
                                 : text("prompt") + text("completion")) +
         own + (rows.extra_columns ? extra : "") + (rows.with_record ? text("record") : "");
}

std::string kernelbench_card(const std::string& counts) {
  return fmt::format(
      "# Tensor programs as KernelBench problems\n\nExported by kgen {}. Each folder of `data/` is a split, and a "
      "`base_path` for KernelBench's loader. Its levels 1 to 3 hold the easy, medium and hard programs. `{}` has the "
      "source and the filters.\n\n| split | problems |\n| --- | ---: |\n{}",
      kgen_version(), kExportFile, counts);
}

void write_filter(JsonWriter& json, const FilterOptions& filter) {
  json.begin_object();
  json.key("categories").strings(filter.categories);
  json.key("without_categories").strings(filter.without_categories);
  json.key("features").strings(filter.features);
  json.key("without_features").strings(filter.without_features);
  json.key("without_structures_of").strings(filter.without_structures_of);
  if (filter.difficulty) json.key("difficulty").string(kgen::name_of(*filter.difficulty));
  for (const auto& [name, bound] : {std::pair{"min_lines", filter.lines.low},
                                    {"max_lines", filter.lines.high},
                                    {"min_chars", filter.chars.low},
                                    {"max_chars", filter.chars.high},
                                    {"min_tokens", filter.tokens.low},
                                    {"max_tokens", filter.tokens.high}}) {
    if (bound) json.key(name).count(*bound);
  }
  json.end_object();
}

}  // namespace

std::uint64_t ExportResult::rows() const { return rows(Split::Train) + rows(Split::Validation) + rows(Split::Test); }

std::uint64_t ExportResult::rows(Split split) const {
  std::uint64_t rows = 0;
  for (const ExportedFile& file : files) rows += file.split == split ? file.rows : 0;
  return rows;
}

// No text of the user's goes into the card: export.json holds that.
// The library caches by the folder's last name and the card's header, not by the data. Without the checksum there it
// would serve the rows of an earlier export.
std::string export_card(const ExportOptions& options, const ExportResult& result) {
  std::string data_files;
  std::string counts;
  for (const Split split : kSplits) {
    counts += fmt::format("| {} | {} |\n", kgen::name_of(split), result.rows(split));
    if (result.rows(split) == 0) continue;  // The library refuses a pattern that matches no file.
    data_files +=
        fmt::format("  - split: {0}\n    path: data/{0}-*.{1}\n", kgen::name_of(split), name_of(options.format));
  }
  const RowOptions& rows = options.rows;
  if (rows.form == Form::KernelBench) return kernelbench_card(counts);
  const SourceInfo& source = source_info(result.prompts.source);
  return fmt::format(
      "---\npretty_name: {title} from {from} to {to}\ntask_categories:\n- text-generation\n"
      "tags:\n- code\n- compilers\n- {tag}\n- trl\n"
      "configs:\n- config_name: default\n  description: rows {checksum:016x}\n"
      "  data_files:\n{data_files}dataset_info:\n  features:\n{features}---\n\n"
      "# {title} from {from} to {to}\n\n"
      "Rows for TRL in the `{form}` form, exported by kgen {version}. Each `id` is that of a record in the source "
      "dataset, against which `kgen eval` scores completions. `{description}` has the source, the filters and the "
      "prompt's template.\n\n| split | rows |\n| --- | ---: |\n{counts}",
      fmt::arg("title", source.title), fmt::arg("tag", source.tag), fmt::arg("from", result.prompts.from),
      fmt::arg("to", *result.prompts.to), fmt::arg("data_files", data_files), fmt::arg("features", features_yaml(rows)),
      fmt::arg("form", name_of(rows.form)), fmt::arg("version", kgen_version()), fmt::arg("description", kExportFile),
      fmt::arg("counts", counts), fmt::arg("checksum", result.checksum));
}

std::string export_json(const ExportOptions& options, const ExportResult& result) {
  const RowOptions& rows = options.rows;
  std::string text;
  JsonWriter json(text, true);
  json.begin_object();
  json.key("kgen_export").integer(kExportVersion);
  json.key("kgen_version").string(kgen_version());
  json.key("dataset").string(options.path);
  json.key("dataset_command").string(result.dataset_command);
  json.key("licenses").strings(result.licenses);
  json.key("from").string(result.prompts.from);
  json.key("to").string(*result.prompts.to);
  json.key("form").string(name_of(rows.form));
  json.key("format").string(name_of(options.format));
  if (rows.form == Form::KernelBench) json.key("elements").count(options.elements.value_or(kMostElements));
  json.key("prompt").string(*result.prompts.prompt);
  json.key("system").string(rows.system);
  json.key("quoted_python").string(*result.prompts.strip_quoted_python ? "strip" : "keep");
  json.key("drop_unpredictable").boolean(result.prompts.drop_unpredictable);
  json.key("with_support").boolean(result.prompts.with_support);
  json.key("self_contained").boolean(result.prompts.self_contained);
  json.key("with_record").boolean(rows.with_record);
  json.key("tokenizer").string(rows.tokenizer);
  write_filter(json.key("filter"), options.filter);
  json.key("filtered").counts(result.filtered);
  json.key("files").begin_array();
  for (const ExportedFile& file : result.files) {
    json.begin_object();
    json.key("path").string(file.path);
    json.key("split").string(kgen::name_of(file.split));
    json.key("rows").count(file.rows);
    json.key("bytes").count(file.bytes);
    json.end_object();
  }
  json.end_array();
  json.end_object();
  return text + '\n';
}

std::string export_summary(const ExportOptions& options, const ExportResult& result) {
  std::uint64_t bytes = 0;
  for (const ExportedFile& file : result.files) bytes += file.bytes;
  const char* plural = result.rows() == 1 ? "" : "s";
  const std::string kind = options.rows.form == Form::KernelBench
                               ? fmt::format("KernelBench problem{}", plural)
                               : fmt::format("row{} from {} to {}", plural, result.prompts.from, *result.prompts.to);
  std::string text = fmt::format("{} {}, {:.1f} MB, in {}\n", result.rows(), kind,
                                 static_cast<double>(bytes) / kMegabyte, options.output);
  text += fmt::format("  splits      train {}, validation {}, test {}\n", result.rows(Split::Train),
                      result.rows(Split::Validation), result.rows(Split::Test));
  for (const auto& [flag, records] : result.filtered) text += fmt::format("  left out    {} by {}\n", records, flag);
  return text;
}

std::set<std::string> files_listed_in(const std::string& export_json) {
  simdjson::dom::parser parser;
  simdjson::dom::element root;
  simdjson::dom::array files;
  std::set<std::string> paths;
  if (parser.parse(export_json).get(root) || !root["kgen_export"].is_number() || root["files"].get(files)) return paths;
  for (const simdjson::dom::element file : files) {
    if (std::string_view path; !file["path"].get(path)) paths.emplace(path);
  }
  return paths;
}

}  // namespace kgen::exporting
