#include "tools/serve/scoring.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <tbb/parallel_for_each.h>

#include <algorithm>
#include <array>
#include <map>

#include "tools/eval/messages.h"
#include "tools/eval/scores.h"
#include "tools/serve/keywords.h"

namespace kgen::serve {
namespace {

using nlohmann::json;

void check_names(const json& given) {
  constexpr std::array kNames = {"target", "seed", "self_contained", "fresh_inputs", "timeout", "memory_mb"};
  for (const auto& item : given.items()) {
    if (std::ranges::count(kNames, item.key()) == 0)
      throw UsageError(fmt::format("unknown option '{}': choose from {}", item.key(), fmt::join(kNames, ", ")));
  }
}

TaskOptions task_options(const json& given) {
  TaskOptions options{.self_contained = flag_keyword(given, "self_contained")};
  if (const auto target = text_keyword(given, "target")) options.target = eval::language_named(*target);
  return options;
}

eval::JudgeOptions judge_options(const json& given) {
  eval::JudgeOptions options;
  const auto read = [&](const char* name, int& value, eval::Range range) {
    value = static_cast<int>(count_keyword(given, name, range.low, range.high).value_or(value));
  };
  options.seed = count_keyword(given, "seed", 0).value_or(options.seed);
  read("fresh_inputs", options.fresh_inputs, eval::kFreshInputsRange);
  read("timeout", options.cpu_seconds, eval::kCpuSecondsRange);
  read("memory_mb", options.memory_mb, eval::kMemoryRange);
  return options;
}

}  // namespace

std::string Scorer::score(const json& request) {
  const json& given = request.at("options");
  check_names(given);
  const TaskOptions task = task_options(given);
  const eval::JudgeOptions limits = judge_options(given);
  if (!request.contains("problem")) return reply({}, task.with_defaults(false).target);

  std::vector<std::string> texts;
  std::map<std::string, std::string> verdicts;  // So that a repeated completion is judged once.
  for (const json& completion : request.at("completions"))
    verdicts[texts.emplace_back(eval::completion_text(completion).value_or(""))];

  const std::string problem = request.at("problem");
  const Prepared& prepared = prepared_.get(given.dump() + problem, problem, task, limits, sandbox_);
  tbb::parallel_for_each(verdicts,
                         [&](auto& entry) { entry.second = eval::verdict_json(prepared.judge.judge(entry.first)); });
  for (std::string& text : texts) text = verdicts.at(text);
  return reply(texts, prepared.options.target);
}

std::string Scorer::reply(const std::vector<std::string>& verdicts, eval::Language target) {
  const auto problem = target == eval::Language::Ptx ? sandbox_.ptx_bench().gpu_problem() : std::nullopt;
  const json obstacle = problem ? json("PTX runs only on a GPU: " + *problem) : json();
  return fmt::format(R"({{"verdicts":[{}],"obstacle":{}}})", fmt::join(verdicts, ","),
                     obstacle.dump(-1, ' ', false, json::error_handler_t::replace));
}

}  // namespace kgen::serve
