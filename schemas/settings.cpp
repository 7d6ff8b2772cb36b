#include "schemas/settings.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <span>

#include "support/error.h"

namespace kgen {
namespace {

constexpr std::string_view kVerifyNames[] = {"none", "compile", "run"};
constexpr std::string_view kSplitNames[] = {"train", "validation", "test"};
constexpr std::string_view kLayoutNames[] = {"jsonl", "json"};
constexpr std::string_view kSizeNames[] = {"small", "mixed", "large"};
constexpr std::string_view kOptNames[] = {"O0", "O1", "O2", "O3"};
constexpr std::string_view kSwitchNames[] = {"false", "true"};
constexpr std::string_view kCpuArch = "x86-64";

std::string_view trimmed(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

// The items between commas, without empty ones.
std::vector<std::string_view> items_of(std::string_view list) {
  std::vector<std::string_view> items;
  while (!list.empty()) {
    const std::size_t end = std::min(list.find(','), list.size());
    if (const std::string_view item = trimmed(list.substr(0, end)); !item.empty()) items.push_back(item);
    list.remove_prefix(std::min(end + 1, list.size()));
  }
  return items;
}

template <typename Choice>
Choice parse_choice(std::string_view text, std::span<const std::string_view> names) {
  const auto found = std::find(names.begin(), names.end(), text);
  if (found == names.end()) throw UsageError(fmt::format("'{}' is not one of {}", text, fmt::join(names, ", ")));
  return static_cast<Choice>(found - names.begin());
}

template <typename Number>
std::optional<Number> parse_number(std::string_view text) {
  Number value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

// Arrow reads integers as signed 64-bit.
std::uint64_t parse_whole(std::string_view text, std::int64_t low,
                          std::int64_t high = std::numeric_limits<std::int64_t>::max()) {
  const auto value = parse_number<std::int64_t>(text);
  if (!value || *value < low || *value > high) {
    throw UsageError(fmt::format("'{}' is not a whole number from {} to {}", text, low, high));
  }
  return *value;
}

double parse_share(std::string_view text) {
  const double value = parse_number<double>(text).value_or(-1);
  if (std::isnan(value) || value < 0 || value > 1e15) {
    throw UsageError(fmt::format("'{}' is not a number from 0 to 1e15", text));
  }
  return value;
}

// Sorted, so that the order in which they were given does not change the kernels.
std::vector<Weight> parse_weights(std::string_view list) {
  std::vector<Weight> weights;
  for (const std::string_view item : items_of(list)) {
    const std::size_t sign = item.find_first_of("=:");
    const double weight = sign == std::string_view::npos ? 1 : parse_share(trimmed(item.substr(sign + 1)));
    weights.push_back({std::string(trimmed(item.substr(0, sign))), weight});
  }
  std::ranges::sort(weights, {}, &Weight::name);
  if (const auto twice = std::ranges::adjacent_find(weights, {}, &Weight::name); twice != weights.end()) {
    throw UsageError(fmt::format("'{}' is named twice", twice->name));
  }
  return weights;
}

std::string weights_text(const std::vector<Weight>& weights) {
  std::vector<std::string> items;
  items.reserve(weights.size());
  for (const auto& [name, weight] : weights) items.push_back(weight == 1 ? name : fmt::format("{}={}", name, weight));
  return fmt::to_string(fmt::join(items, ","));
}

Targets parse_targets(std::string_view list) {
  std::vector<std::string_view> names;
  for (const TargetInfo& info : kTargets) names.push_back(info.name);
  Targets targets;
  for (const std::string_view item : items_of(list)) targets.insert(parse_choice<Target>(item, names));
  if (targets.empty()) throw UsageError(fmt::format("name at least one of {}", fmt::join(names, ", ")));
  return targets;
}

std::string targets_text(const Targets& targets) {
  std::vector<std::string_view> names;
  for (const Target target : targets) names.push_back(target_info(target).name);
  return fmt::to_string(fmt::join(names, ","));
}

void apply_architectures(Settings& settings, std::string_view list) {
  std::vector<const std::string*> named;
  for (const std::string_view item : items_of(list)) {
    if (item == kCpuArch) continue;
    const bool plain = item.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-") == std::string_view::npos;
    if (!plain || (!item.starts_with("sm_") && !item.starts_with("gfx"))) {
      throw UsageError(fmt::format("unknown architecture '{}': use a name such as sm_80 or gfx90a", item));
    }
    std::string& arch = item.starts_with("sm_") ? settings.nvidia_arch : settings.amd_arch;
    if (std::ranges::count(named, &arch)) throw UsageError("name at most one NVIDIA and one AMD architecture");
    named.push_back(&arch);
    arch = item;
  }
}

SplitShares parse_split(std::string_view list) {
  const std::vector<std::string_view> items = items_of(list);
  if (items.size() != 3) throw UsageError("give three shares, for train, validation and test, such as 98,1,1");
  SplitShares shares{};
  std::ranges::transform(items, shares.begin(), parse_share);
  if (shares == SplitShares{}) throw UsageError("at least one share must be above zero");
  return shares;
}

// What a source takes.
struct SourceRules {
  Targets usual;
  Targets always = {};
  std::vector<std::string_view> lacks = {};  // Settings.
};

const SourceRules& rules_of(Source source) {
  static const SourceRules kRules[] = {
      {.usual = Settings().emit},
      {.usual = {Target::Cuda}, .always = {Target::Cuda}, .lacks = {"features", "warp-version", "backward"}}};
  return kRules[static_cast<int>(source)];
}

void apply_targets(Settings& settings, Targets targets) {
  const Targets& always = rules_of(settings.source).always;
  targets.insert(always.begin(), always.end());
  settings.emit = std::move(targets);
}

void apply_source(Settings& settings, std::string_view name) {
  std::vector<std::string_view> names;
  names.reserve(kSources.size());
  for (const SourceInfo& info : kSources) names.push_back(info.name);
  const bool has_usual_targets = settings.emit == rules_of(settings.source).usual;
  settings.source = parse_choice<Source>(name, names);
  apply_targets(settings, has_usual_targets ? rules_of(settings.source).usual : settings.emit);
}

struct Setting {
  std::string_view name;
  std::string (*get)(const Settings&);
  void (*set)(Settings&, std::string_view);
  bool is_switch = false;  // A flag with no value, which is off by default.
};

constexpr Setting kSettings[] = {
    {"source", [](const Settings& s) { return std::string(name_of(s.source)); }, apply_source},
    {"seed", [](const Settings& s) { return fmt::to_string(s.seed); },
     [](Settings& s, std::string_view text) { s.seed = parse_whole(text, 0); }},
    {"categories", [](const Settings& s) { return weights_text(s.generator.categories); },
     [](Settings& s, std::string_view text) { s.generator.categories = parse_weights(text); }},
    {"features", [](const Settings& s) { return weights_text(s.generator.features); },
     [](Settings& s, std::string_view text) { s.generator.features = parse_weights(text); }},
    {"size", [](const Settings& s) { return std::string(name_of(s.generator.size)); },
     [](Settings& s, std::string_view text) { s.generator.size = parse_choice<KernelSize>(text, kSizeNames); }},
    {"emit", [](const Settings& s) { return targets_text(s.emit); },
     [](Settings& s, std::string_view text) { apply_targets(s, parse_targets(text)); }},
    {"opt", [](const Settings& s) { return std::string(opt_level_name(s.opt_level)); },
     [](Settings& s, std::string_view text) {
       s.opt_level = parse_choice<int>(text.size() == 1 ? "O" + std::string(text) : std::string(text), kOptNames);
     }},
    {"verify", [](const Settings& s) { return std::string(name_of(s.verify)); },
     [](Settings& s, std::string_view text) { s.verify = parse_choice<Verify>(text, kVerifyNames); }},
    {"arch", [](const Settings& s) { return s.nvidia_arch + "," + s.amd_arch; }, apply_architectures},
    {"format", [](const Settings& s) { return std::string(name_of(s.layout)); },
     [](Settings& s, std::string_view text) { s.layout = parse_choice<FileFormat>(text, kLayoutNames); }},
    {"split", [](const Settings& s) { return fmt::to_string(fmt::join(s.split, ",")); },
     [](Settings& s, std::string_view text) { s.split = parse_split(text); }},
    {"file-bytes", [](const Settings& s) { return fmt::to_string(s.file_bytes); },
     [](Settings& s, std::string_view text) { s.file_bytes = parse_whole(text, 1); }},
    {"folder-records", [](const Settings& s) { return fmt::to_string(s.folder_records); },
     [](Settings& s, std::string_view text) { s.folder_records = parse_whole(text, 1, 10'000); }},
    {"warp-version", [](const Settings& s) { return s.warp_version; },
     [](Settings& s, std::string_view text) {
       if (text.empty()) throw UsageError("name one of " + supported_versions());
       s.warp_version = text;
     }},
    {"backward", [](const Settings& s) { return std::string(kSwitchNames[s.backward ? 1 : 0]); },
     [](Settings& s, std::string_view text) { s.backward = parse_choice<bool>(text, kSwitchNames); }, true},
};

}  // namespace

const Dialect& Settings::dialect() const {
  try {
    return dialect_for(warp_version);
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
}

bool Settings::emits_for(Processor processor) const {
  return std::ranges::any_of(emit, [&](Target target) { return target_info(target).processor == processor; });
}

Settings default_settings(Source source) { return {.emit = rules_of(source).usual, .source = source}; }

bool takes_setting(Source source, std::string_view name) { return !std::ranges::count(rules_of(source).lacks, name); }

void check_suits_source(const Settings& settings) {
  const Source source = settings.source;
  for (const Setting& setting : kSettings) {
    if (!takes_setting(source, setting.name) && setting.get(settings) != setting.get({}))
      throw UsageError(fmt::format("--{} does not apply to --source {}: leave it out", setting.name, name_of(source)));
  }
  Targets known;
  for (const TextField& field : kTextFields) {
    if (field.belongs_to(source)) known.insert(field.target);
  }
  for (const Target target : settings.emit) {
    if (known.contains(target)) continue;
    throw UsageError(fmt::format("--emit: --source {} has no {}: choose from {}", name_of(source),
                                 target_info(target).name, targets_text(known)));
  }
}

std::string_view name_of(Verify verify) { return kVerifyNames[static_cast<int>(verify)]; }
std::string_view name_of(Split split) { return kSplitNames[static_cast<int>(split)]; }
std::string_view name_of(FileFormat layout) { return kLayoutNames[static_cast<int>(layout)]; }
std::string_view name_of(KernelSize size) { return kSizeNames[static_cast<int>(size)]; }
std::string_view opt_level_name(int level) { return kOptNames[level]; }

std::optional<Split> find_split(std::string_view name) {
  const auto* found = std::ranges::find(kSplitNames, name);
  return found == std::end(kSplitNames) ? std::nullopt : std::optional(kSplits[found - kSplitNames]);
}

Split split_of(std::uint64_t structure, const SplitShares& shares) {
  const double fraction = std::ldexp(static_cast<double>(structure >> 32), -32);
  const double position = fraction * (shares[0] + shares[1] + shares[2]);
  if (position < shares[0]) return Split::Train;
  return position < shares[0] + shares[1] ? Split::Validation : Split::Test;
}

std::vector<SettingText> describe(const Settings& settings) {
  std::vector<SettingText> texts;
  for (const Setting& setting : kSettings) {
    std::string value = setting.get(settings);
    if ((setting.is_switch || setting.name == "source") && value == setting.get({})) continue;
    if (takes_setting(settings.source, setting.name)) texts.push_back({setting.name, std::move(value)});
  }
  return texts;
}

void apply_setting(Settings& settings, std::string_view name, std::string_view value) {
  std::vector<std::string_view> names;
  for (const Setting& setting : kSettings) names.push_back(setting.name);
  const Setting& setting = kSettings[parse_choice<int>(name, names)];
  try {
    setting.set(settings, trimmed(value));
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("--{}: {}", name, error.what()));
  }
}

std::uint64_t parse_count(std::string_view flag, std::string_view text, std::int64_t low) {
  try {
    return parse_whole(text, low);
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("{}: {}", flag, error.what()));
  }
}

std::string describe_differences(const Settings& actual, const Settings& wanted) {
  const auto shown = [](const std::string& value) { return value.empty() ? "''" : value; };
  std::vector<std::string> differences;
  for (const Setting& setting : kSettings) {
    const std::string is = setting.get(actual);
    const std::string should_be = setting.get(wanted);
    if (is == should_be) continue;
    differences.push_back(setting.is_switch
                              ? fmt::format("{}--{}", is == setting.get({}) ? "no " : "", setting.name)
                              : fmt::format("--{} {} (not {})", setting.name, shown(is), shown(should_be)));
    if (setting.name == "source") break;  // The others follow from it.
  }
  return fmt::to_string(fmt::join(differences, ", "));
}

std::string command_flags(const Settings& settings) {
  std::string flags;
  for (const Setting& setting : kSettings) {
    const std::string value = setting.get(settings);
    const bool always = setting.name == "seed" || setting.name == "warp-version";
    const Settings usual = setting.name == "source" ? Settings() : default_settings(settings.source);
    if (!takes_setting(settings.source, setting.name) || (!always && value == setting.get(usual))) continue;
    flags += fmt::format(" --{}{}", setting.name, setting.is_switch ? "" : " " + value);
  }
  return flags;
}

std::string architectures(const Settings& settings) {
  const auto depends_on = [&](Processor processor) {
    return std::ranges::any_of(settings.emit, [&](Target target) {
      return target_info(target).processor == processor && target_info(target).depends_on_arch;
    });
  };
  std::vector<std::string_view> names;
  const bool checks_cpu_code = settings.verify != Verify::None && rules_of(settings.source).usual.contains(Target::Cpp);
  if (settings.emits_for(Processor::Cpu) || checks_cpu_code) names.push_back(kCpuArch);
  if (depends_on(Processor::Nvidia)) names.push_back(settings.nvidia_arch);
  if (depends_on(Processor::Amd)) names.push_back(settings.amd_arch);
  return fmt::to_string(fmt::join(names, ","));
}

}  // namespace kgen
