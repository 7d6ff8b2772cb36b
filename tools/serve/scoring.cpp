#include "tools/serve/scoring.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <nlohmann/json.hpp>
#include <utility>

#include "schemas/json_writer.h"
#include "tasks/problem.h"
#include "tools/eval/messages.h"
#include "tools/eval/scores.h"
#include "tools/serve/keywords.h"

namespace kgen::serve {
namespace {

using nlohmann::json;

void check_names(const json& given) {
  constexpr std::array kNames = {"task",    "target",    "seed",     "self_contained", "fresh_inputs",
                                 "timeout", "memory_mb", "practice", "cost_weight"};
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
  options.practice = flag_keyword(given, "practice").value_or(false);
  options.cost_weight = number_keyword(given, "cost_weight", eval::kMostCostWeight);
  read("fresh_inputs", options.fresh_inputs, eval::kFreshInputsRange);
  read("timeout", options.cpu_seconds, eval::kCpuSecondsRange);
  read("memory_mb", options.memory_mb, eval::kMemoryRange);
  return options;
}

}  // namespace

// A problem and its tests. The first request to need them makes them, and others leave their work without waiting.
class Scoring::Prepared {
 public:
  struct Ready {
    Assignment assignment;
    Scorer score;
  };
  using Work = std::function<void(const std::shared_ptr<const Ready>&)>;

  void use(Request& request, const std::function<Ready()>& make, Work work) {
    std::unique_lock lock(mutex_);
    waiting_.emplace_back(request.shared_from_this(), std::move(work));
    if (waiting_.size() > 1) return;
    std::exception_ptr error;
    if (!ready_) {
      lock.unlock();
      std::shared_ptr<const Ready> made;
      try {
        made = std::make_shared<Ready>(make());
      } catch (...) {
        error = std::current_exception();  // It is not kept, as its cause may pass.
      }
      lock.lock();
      ready_ = std::move(made);
    }
    const auto waiting = std::exchange(waiting_, {});
    const std::shared_ptr<const Ready> ready = ready_;
    lock.unlock();
    for (const auto& [waiter, its_work] : waiting) error ? waiter->fail(error) : its_work(ready);
  }

 private:
  std::mutex mutex_;
  std::shared_ptr<const Ready> ready_;
  std::vector<std::pair<std::shared_ptr<Request>, Work>> waiting_;
};

struct Scoring::Group {
  std::string options;  // As JSON.
  AssignmentOptions asked;
  eval::JudgeOptions limits;
  std::string problem;
  std::map<std::string, eval::Verdict> verdicts;  // By text, so that a repeated completion is judged once.
  std::vector<const eval::Verdict*> in_order;
  Assignment assignment;
};

void Scoring::score(const json& fields, Request& request) {
  const json& given = fields.at("options");
  check_names(given);
  const Group blank{given.dump(), assignment_options(given), judge_options(given)};
  std::vector<std::shared_ptr<Group>> groups;
  for (const json& each : fields.at("groups")) {
    Group& group = *groups.emplace_back(std::make_shared<Group>(blank));
    if (!each.contains("problem")) {
      group.assignment = group.asked.with_defaults(false);
      continue;
    }
    group.problem = each.at("problem");
    for (const json& completion : each.at("completions"))
      group.in_order.push_back(&group.verdicts[eval::completion_text(completion).value_or("")]);
  }
  request.set_result([this, groups] { return reply(groups); });
  for (std::size_t index = groups.size(); index-- > 0;) {
    if (groups[index]->assignment.task == nullptr)
      request.add_step([this, group = groups[index], &request] { start(group, request); });
  }
}

void Scoring::start(const std::shared_ptr<Group>& group, Request& request) {
  const auto prepare = [&] {
    const Problem problem = parse_problem(group->problem);
    const Assignment assignment = problem.assignment_under(group->asked);
    return Prepared::Ready{assignment, assignment.prepare(problem.record, group->limits, sandbox_)};
  };
  const auto score_each = [group, &request](const std::shared_ptr<const Prepared::Ready>& ready) {
    group->assignment = ready->assignment;
    for (auto& entry : group->verdicts) request.add_step([ready, &entry] { entry.second = ready->score(entry.first); });
  };
  prepared_.get(group->options + group->problem)->use(request, prepare, score_each);
}

std::string Scoring::reply(const std::vector<std::shared_ptr<Group>>& groups) {
  std::string text;
  JsonWriter out(text);
  out.begin_array();
  for (const std::shared_ptr<Group>& group : groups) {
    out.begin_object();
    out.key("verdicts").begin_array();
    for (const eval::Verdict* verdict : group->in_order) out.raw(eval::verdict_json(*verdict));
    out.end_array();
    const eval::Language* target = group->assignment.target;
    if (const auto problem = target ? sandbox_.obstacle_to(target->toolchain) : std::nullopt)
      out.key("obstacle").string(*problem);
    out.end_object();
  }
  out.end_array();
  return text;
}

}  // namespace kgen::serve
