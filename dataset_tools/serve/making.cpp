#include "dataset_tools/serve/making.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <tbb/parallel_for.h>

#include <algorithm>

#include "dataset_tools/eval/language.h"
#include "dataset_tools/export/filter.h"
#include "extractor/project/script.h"
#include "pipeline/default_version.h"
#include "schemas/json_writer.h"
#include "schemas/manifest.h"
#include "support/hash.h"

namespace kgen::serve {
namespace {

using nlohmann::json;

Settings settings_of(const json& request, Settings settings) {
  settings.warp_version.clear();
  apply_config_text(settings, request.at("settings").dump());
  if (settings.warp_version.empty()) settings.warp_version = default_warp_version();
  return settings;
}

std::string record_json(const Record& record) {
  std::string text;
  append_record(text, record);
  text.pop_back();
  return text;
}

// A JSON list of what `describe` makes of the kernel at each of the request's indices.
std::string for_each_index(const json& request, const auto& describe) {
  const std::vector<std::uint64_t> indices = request.at("indices");
  std::vector<std::string> items(indices.size());
  tbb::parallel_for(std::size_t{0}, indices.size(), [&](std::size_t at) { items[at] = describe(indices[at]); });
  return fmt::format("[{}]", fmt::join(items, ","));
}

// The structure is given even without a value, since a rejected kernel still makes a later one a duplicate.
std::string item_json(const Kernel& kernel, const std::string& value) {
  const std::string structure = kernel.translated ? hex64(kernel.record.metadata.structure) : "";
  return fmt::format(R"({{"structure":"{}","value":{}}})", structure, value.empty() ? "null" : value);
}

template <typename Choice, std::size_t Count>
Choice choice_named(std::string_view what, const std::array<std::string_view, Count>& names, const std::string& name) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end())
    throw UsageError(fmt::format("{}: unknown '{}': choose from {}", what, name, fmt::join(names, ", ")));
  return static_cast<Choice>(found - names.begin());
}

// The least that the target can be judged with.
Settings settings_for_judging(eval::Language target, std::optional<Difficulty> difficulty) {
  Settings settings{.emit = {Target::Cpp},
                    .opt_level = target == eval::Language::Llvm || target == eval::Language::Ptx ? 2 : 0};
  if (target == eval::Language::Cuda) settings.emit = {Target::Cpp, Target::Cuda};
  if (target == eval::Language::Llvm) settings.emit = {Target::Cpp, Target::Llvm};
  if (target == eval::Language::Ptx) settings.emit = {Target::Cpp, Target::Ptx};
  settings.backward = target == eval::Language::Backward;
  if (difficulty == Difficulty::Easy) settings.generator.size = KernelSize::Small;
  return settings;
}

exporting::RowOptions row_options(const json& given, eval::Language target) {
  exporting::RowOptions options;
  options.to = eval::language_name(target);
  options.from = target == eval::Language::Python ? "specification" : "python";
  options.form = given.at("chat") ? exporting::Form::Chat : exporting::Form::PromptCompletion;
  options.self_contained = target == eval::Language::Cpp || target == eval::Language::Cuda;
  options.drop_unpredictable = true;
  options.strip_quoted_python = !given.at("quoted_python");
  options.extra_columns = true;
  options.tokenizer = given.at("tokenizer");
  return options;
}

}  // namespace

const Pipeline& Maker::pipeline_for(const Settings& settings) {
  return pipelines_.get(command_flags(settings), settings);
}

std::string Maker::generate(const json& request) {
  const Pipeline& pipeline = pipeline_for(settings_of(request, {}));
  return for_each_index(request, [&](std::uint64_t index) {
    Kernel kernel = pipeline.draft(index);
    pipeline.finish({&kernel, 1});
    return item_json(kernel, kernel.rejection ? "" : record_json(kernel.record));
  });
}

std::string Maker::lower(const json& request) {
  const Settings settings = settings_of(request, {.verify = Verify::Compile});
  if (settings.verify == Verify::Run)
    throw UsageError("verify must be none or compile: kgen does not know what inputs the kernel expects");
  const std::string script = request.at("source");
  Kernel kernel = extracted_kernel(project::standalone_source(script, request.value("kernel", ""), settings.dialect()),
                                   {"kernel.py", 1});
  pipelines_.get("lower " + command_flags(settings), settings, PipelineExtras{.any_size = true}).process(kernel);
  if (kernel.rejection) throw Refusal(kernel.rejection->reason, kernel.rejection->detail);
  return record_json(kernel.record);
}

std::string Maker::problems(const json& request) {
  const json& given = request.at("options");
  const eval::Language target = eval::language_named(given.at("target").get<std::string>());
  exporting::FilterOptions filter;
  if (!given.at("difficulty").is_null())
    filter.difficulty = choice_named<Difficulty>("difficulty", kDifficultyNames, given["difficulty"]);
  if (!given.at("max_tokens").is_null()) filter.tokens.high = given["max_tokens"].get<std::uint64_t>();
  const exporting::RowOptions options = row_options(given, target);
  exporting::check_bounds(filter, options);
  const exporting::RowMaker& rows = row_makers_.get(given.dump(), options);
  const Pipeline& pipeline = pipeline_for(settings_of(request, settings_for_judging(target, filter.difficulty)));

  return for_each_index(request, [&](std::uint64_t index) {
    Kernel kernel = pipeline.draft(index);
    if (kernel.rejection || exporting::excluding_flag(filter, kernel.record, std::nullopt))
      return item_json(kernel, "");
    // A draft has its C++, so a long one need not be compiled.
    if (target == eval::Language::Cpp && filter.tokens.is_set() &&
        exporting::excluding_flag(filter, rows.make(kernel.record)))
      return item_json(kernel, "");
    pipeline.finish({&kernel, 1});
    if (kernel.rejection || (target == eval::Language::Backward && !has_gradients(kernel.record)))
      return item_json(kernel, "");
    exporting::Row row = rows.make(kernel.record);
    if (exporting::excluding_flag(filter, row)) return item_json(kernel, "");
    // As text, which every table and collator passes on untouched.
    row.json.replace(row.json.rfind('}'), std::string::npos, R"(,"record":)");
    append_json_string(row.json, record_json(kernel.record));
    return item_json(kernel, row.json + '}');
  });
}

}  // namespace kgen::serve
