#include "dataset_tools/serve/scoring.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <tbb/parallel_for_each.h>

#include <algorithm>
#include <array>
#include <map>

#include "dataset_tools/eval/completions.h"
#include "dataset_tools/eval/scores.h"

namespace kgen::serve {
namespace {

using nlohmann::json;

eval::JudgeOptions judge_options(const json& given) {
  constexpr std::array kNames = {"target", "seed", "self_contained", "fresh_inputs", "timeout", "memory_mb"};
  for (const auto& item : given.items()) {
    if (std::ranges::count(kNames, item.key()) == 0)
      throw UsageError(fmt::format("unknown option '{}': choose from {}", item.key(), fmt::join(kNames, ", ")));
  }
  eval::JudgeOptions options;
  const auto read = [&](const char* name, int& value, eval::Range range) {
    value = given.value(name, value);
    if (value < range.low || value > range.high)
      throw UsageError(fmt::format("{} must be from {} to {}", name, range.low, range.high));
  };
  options.target = eval::language_named(given.value("target", "cpp"));
  options.seed = given.value("seed", options.seed);
  options.self_contained = given.value("self_contained", false);
  read("fresh_inputs", options.fresh_inputs, eval::kFreshInputsRange);
  read("timeout", options.cpu_seconds, eval::kCpuSecondsRange);
  read("memory_mb", options.memory_mb, eval::kMemoryRange);
  return options;
}

}  // namespace

std::string Scorer::score(const json& request) {
  const eval::JudgeOptions options = judge_options(request.at("options"));
  std::vector<std::string> texts;
  std::map<std::string, std::string> verdicts;  // So that a repeated completion is judged once.
  for (const json& completion : request.at("completions")) {
    const std::optional<std::string> text = eval::completion_text(completion);
    if (!text) throw UsageError(fmt::format("completion {} is neither a string nor a list of messages", texts.size()));
    verdicts[texts.emplace_back(*text)];
  }
  if (texts.empty()) return "[]";

  const std::string record = request.at("record");
  const eval::Judge& judge = problems_.get(request.at("options").dump() + record, record, options, sandbox_).judge;
  tbb::parallel_for_each(verdicts, [&](auto& entry) { entry.second = eval::verdict_json(judge.judge(entry.first)); });
  for (std::string& text : texts) text = verdicts.at(text);
  return fmt::format("[{}]", fmt::join(texts, ","));
}

}  // namespace kgen::serve
