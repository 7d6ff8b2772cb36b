// The request `score`.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "judge/sandbox/sandbox.h"
#include "tools/serve/recent.h"
#include "tools/serve/request.h"

namespace kgen::serve {

class Scoring {
 public:
  // For each of the `groups`, the verdicts on its completions, and as `obstacle` why this machine runs no answer for
  // its target. A group without a problem checks the options.
  void score(const nlohmann::json& fields, Request& request);

 private:
  class Prepared;
  struct Group;

  void start(const std::shared_ptr<Group>& group, Request& request);
  std::string reply(const std::vector<std::shared_ptr<Group>>& groups);

  eval::Sandbox sandbox_;
  Recent<Prepared, 128> prepared_;
};

}  // namespace kgen::serve
