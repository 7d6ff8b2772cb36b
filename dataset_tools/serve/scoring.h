// The request `score`.
#pragma once

#include <nlohmann/json.hpp>

#include "dataset_tools/eval/judge.h"
#include "dataset_tools/serve/recent.h"

namespace kgen::serve {

class Scorer {
 public:
  std::string score(const nlohmann::json& request);

 private:
  struct Problem {
    Problem(const std::string& text, const eval::JudgeOptions& chosen, eval::Sandbox& sandbox)
        : record(parse_record(text)), options(chosen), judge(record, options, sandbox) {}

    Record record;
    eval::JudgeOptions options;
    eval::Judge judge;
  };

  eval::Sandbox sandbox_;
  Recent<Problem, 16> problems_;
};

}  // namespace kgen::serve
