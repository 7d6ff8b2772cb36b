// The request `score`.
#pragma once

#include <nlohmann/json.hpp>

#include "tasks/problem.h"
#include "tools/serve/recent.h"

namespace kgen::serve {

class Scoring {
 public:
  // The verdicts, and as `obstacle` why this machine runs no answer for their target. A request without a problem
  // checks the options.
  std::string score(const nlohmann::json& request);

 private:
  struct Prepared {
    Prepared(const std::string& text, const AssignmentOptions& options, const eval::JudgeOptions& limits,
             eval::Sandbox& sandbox);

    Assignment assignment;
    Scorer score;
  };

  std::string reply(const std::vector<std::string>& verdicts, const Assignment& assignment);

  eval::Sandbox sandbox_;
  Recent<Prepared, 16> prepared_;
};

}  // namespace kgen::serve
