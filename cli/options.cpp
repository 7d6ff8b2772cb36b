#include "cli/options.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "generators/generator.h"
#include "pipeline/default_version.h"
#include "schemas/manifest.h"
#include "tensor/draft.h"

namespace kgen::cli {
namespace {

struct SettingFlag {
  std::string_view name;
  const char* spelling;
  const char* placeholder;
  std::string help;
  bool list = false;  // Repeating the flag adds to it. Otherwise the last one counts.
};

std::vector<SettingFlag> setting_flags() {
  std::vector<std::string_view> targets;
  for (const TargetInfo& info : kTargets) targets.push_back(info.name);
  return {
      {"source", "--source", "warp|tensor",
       "Warp kernels with their compiled forms, or PyTorch with fused CUDA [warp]"},
      {"seed", "-s,--seed", "N", "The same seed and settings give the same records"},
      {"categories", "-c,--categories", "NAME[=WEIGHT],...",
       fmt::format("From {}. The default is all, weighted like real code. With --source tensor, from {}",
                   fmt::join(category_names(), ", "), fmt::join(tensor::kCategories, ", ")),
       true},
      {"features", "--features", "NAME=FACTOR,...", "Make a feature more or less common; 0 rules it out", true},
      {"size", "--size", "small|mixed|large", "How long and difficult kernels are"},
      {"emit", "--emit", "TARGET,...",
       fmt::format("From {}. --source tensor has cuda, and may add nvvm and ptx", fmt::join(targets, ", ")), true},
      {"opt", "--opt", "O0|O1|O2|O3", "Clang's optimisation level"},
      {"verify", "--verify", "none|compile|run", "What a kernel must pass; run also stores examples"},
      {"arch", "--arch", "ARCH,...", "An NVIDIA architecture, an AMD one, or one of each", true},
      {"format", "--format", "jsonl|json", "JSONL files, or one indented file per record"},
      {"split", "--split", "A,B,C", "Shares of train, validation and test"},
      {"file-bytes", "--file-bytes", "N", "Start a new JSONL file after this many bytes"},
      {"folder-records", "--folder-records", "N", "With --format json, start a new folder after this many"},
      {"warp-version", "--warp-version", "VERSION",
       fmt::format("From {} [that of your Warp, or else the newest]", supported_versions())},
  };
}

}  // namespace

void SettingFlags::add(CLI::App& command, std::initializer_list<std::string_view> names, const Settings& defaults) {
  defaults_ = defaults;
  const std::vector<SettingText> texts = describe(defaults_);
  for (const SettingFlag& flag : setting_flags()) {
    if (!std::ranges::count(names, flag.name)) continue;
    const auto text = std::ranges::find(texts, flag.name, &SettingText::name);
    const std::string value = text == texts.end() ? "" : text->value;
    std::vector<std::string>& values = values_[flag.name];
    const auto store = [&values](const CLI::results_t& given) {
      values = given;
      return true;
    };
    command.add_option(flag.spelling, store, value.empty() ? flag.help : fmt::format("{} [{}]", flag.help, value))
        ->type_name(flag.placeholder)
        ->multi_option_policy(flag.list ? CLI::MultiOptionPolicy::TakeAll : CLI::MultiOptionPolicy::TakeLast);
  }
  if (!std::ranges::count(names, "backward")) return;
  command.add_flag_callback(
      "--backward", [this] { values_["backward"] = {"true"}; },
      "Add Warp's backward code; with --verify run, also gradients that finite differences confirm");
}

void SettingFlags::add_for_generating(CLI::App& command) {
  add(command, {"source", "seed", "categories", "features", "size", "emit", "opt", "verify", "arch", "warp-version",
                "backward"});
  command.add_option("--config", config_, "Settings from a JSON file, or from a manifest.json. Flags override them")
      ->type_name("FILE");
}

Settings SettingFlags::settings(const std::optional<std::string>& resumed_version) const {
  Settings settings = defaults_;
  if (!config_.empty()) apply_config(settings, config_);
  for (const bool is_source : {true, false}) {
    for (const auto& [name, values] : values_) {
      if (!values.empty() && is_source == (name == "source"))
        apply_setting(settings, name, fmt::to_string(fmt::join(values, ",")));
    }
  }
  complete_settings(settings, resumed_version);
  return settings;
}

void add_jobs_option(CLI::App& command, int& jobs) {
  command.add_option("-j,--jobs", jobs, "Threads [every core]")
      ->type_name("N")
      ->check(CLI::Range(1, 4096).description(""));
}

}  // namespace kgen::cli
