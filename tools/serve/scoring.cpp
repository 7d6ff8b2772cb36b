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
  constexpr std::array kNames = {"task", "target", "seed", "self_contained", "fresh_inputs", "timeout", "memory_mb"};
  for (const auto& item : given.items()) {
    if (std::ranges::count(kNames, item.key()) == 0)
      throw UsageError(fmt::format("unknown option '{}': choose from {}", item.key(), fmt::join(kNames, ", ")));
  }
}

AssignmentOptions assignment_options(const json& given) {
  AssignmentOptions options{.self_contained = flag_keyword(given, "self_contained")};
  if (const auto task = text_keyword(given, "task")) options.task = &task_named(*task);
  if (const auto target = text_keyword(given, "target")) options.target = &eval::language_named(*target);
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

Scoring::Prepared::Prepared(const std::string& text, const AssignmentOptions& options, const eval::JudgeOptions& limits,
                            eval::Sandbox& sandbox) {
  const Problem problem = parse_problem(text);
  assignment = problem.assignment_under(options);
  score = assignment.prepare(problem.record, limits, sandbox);
}

std::string Scoring::score(const json& request) {
  const json& given = request.at("options");
  check_names(given);
  const AssignmentOptions assignment = assignment_options(given);
  const eval::JudgeOptions limits = judge_options(given);
  if (!request.contains("problem")) return reply({}, assignment.with_defaults(false));

  std::vector<std::string> texts;
  std::map<std::string, std::string> verdicts;  // So that a repeated completion is judged once.
  for (const json& completion : request.at("completions"))
    verdicts[texts.emplace_back(eval::completion_text(completion).value_or(""))];

  const std::string problem = request.at("problem");
  const Prepared& prepared = prepared_.get(given.dump() + problem, problem, assignment, limits, sandbox_);
  tbb::parallel_for_each(verdicts,
                         [&](auto& entry) { entry.second = eval::verdict_json(prepared.score(entry.first)); });
  for (std::string& text : texts) text = verdicts.at(text);
  return reply(texts, prepared.assignment);
}

std::string Scoring::reply(const std::vector<std::string>& verdicts, const Assignment& assignment) {
  const auto problem = assignment.target ? sandbox_.obstacle_to(assignment.target->toolchain) : std::nullopt;
  const json obstacle = problem ? json(*problem) : json();
  return fmt::format(R"({{"verdicts":[{}],"obstacle":{}}})", fmt::join(verdicts, ","),
                     obstacle.dump(-1, ' ', false, json::error_handler_t::replace));
}

}  // namespace kgen::serve
