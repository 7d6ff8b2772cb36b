#include "tools/serve/settings.h"

#include <fmt/core.h>

#include <algorithm>
#include <initializer_list>
#include <nlohmann/json.hpp>

#include "pipeline/default_version.h"
#include "pipeline/pipeline.h"
#include "schemas/manifest.h"

namespace kgen::serve {
namespace {

using nlohmann::json;

void refuse(const json& given, std::initializer_list<std::string_view> names, std::string_view why) {
  for (const auto& item : given.items()) {
    std::string name = item.key();
    std::ranges::replace(name, '-', '_');
    if (std::ranges::count(names, name) > 0) throw UsageError(fmt::format("{} cannot be honoured: {}", name, why));
  }
}

Settings applied(const json& given, Settings settings) {
  refuse(given, {"format", "file_bytes", "folder_records"}, "only `kgen batch` writes files");
  // Inside "settings", as in a manifest, so that a keyword of that name cannot hide the others.
  apply_config_text(settings, json{{"settings", given}}.dump());
  complete_settings(settings);
  return settings;
}

}  // namespace

Source source_named_in(const json& given) {
  Settings settings;
  if (given.contains("source")) apply_config_text(settings, json{{"source", given["source"]}}.dump());
  return settings.source;
}

Settings settings_to_generate(const json& given) {
  refuse(given, {"split"}, "generate() gives the records of all splits, and problems() those of one");
  return applied(given, {});
}

Settings settings_to_lower(const json& given) {
  refuse(given, {"source", "seed", "categories", "features", "size", "split"}, "lower() draws no kernel");
  Settings settings = applied(given, {.verify = Verify::Compile});
  if (settings.verify == Verify::Run)
    throw UsageError("verify must be none or compile: kgen does not know what inputs the kernel expects");
  return settings;
}

Settings settings_for_problems(const json& given, const exporting::Stage& target,
                               std::optional<Difficulty> difficulty) {
  // The least that the target can be judged with.
  const TextField* field = std::ranges::find(kTextFields, target.code, &TextField::member);
  const auto needed = field == std::end(kTextFields) ? std::nullopt : std::optional(field->target);
  Settings least = text_only(default_settings(source_named_in(given)));
  if (needed) least.emit.insert(*needed);
  least.verify = Verify::Run;
  least.opt_level = target.is_compiled() ? 2 : 0;
  least.backward = target.is_backward;
  if (difficulty == Difficulty::Easy) least.generator.size = KernelSize::Small;

  Settings settings = applied(given, least);
  if (needed && !settings.emit.contains(*needed)) {
    throw UsageError(fmt::format("emit must include {} for the target {}", target_info(*needed).name, target.name));
  }
  if (least.backward && (!settings.backward || settings.verify != Verify::Run))
    throw UsageError(R"(the target backward needs checked gradients, and so backward=True and verify="run")");
  return settings;
}

}  // namespace kgen::serve
