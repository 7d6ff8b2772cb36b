// The request `score`.
#pragma once

#include <nlohmann/json.hpp>

#include "judge/judge.h"
#include "tasks/task.h"
#include "tools/eval/evaluate.h"
#include "tools/serve/recent.h"

namespace kgen::serve {

class Scorer {
 public:
  // The verdicts, and as `obstacle` why this machine runs no answer for their target. A request without a problem
  // checks the options.
  std::string score(const nlohmann::json& request);

 private:
  struct Prepared {
    Prepared(const std::string& text, const TaskOptions& task_options, const eval::JudgeOptions& limits,
             eval::Sandbox& sandbox)
        : problem(parse_problem(text)),
          options(eval::for_task(limits, problem.task_under(task_options))),
          judge(problem.record, options, sandbox) {}

    Problem problem;
    eval::JudgeOptions options;
    eval::Judge judge;
  };

  std::string reply(const std::vector<std::string>& verdicts, eval::Language target);

  eval::Sandbox sandbox_;
  Recent<Prepared, 16> prepared_;
};

}  // namespace kgen::serve
