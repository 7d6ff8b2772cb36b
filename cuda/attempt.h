// One run of a compiled program, in two fresh and confined processes: one for its host code, and one for the device and
// the checks. Its values go straight between kgen and the second, so the process that forks them keeps no trace.
#pragma once

#include <optional>
#include <vector>

#include "cuda/checks/unset_values.h"
#include "cuda/machine/executable.h"
#include "cuda/run.h"
#include "extractor/run/channel.h"
#include "extractor/run/thread_order.h"

namespace kgen::cuda {

// What a GPU leaves to chance.
struct Chances {
  Filling filling;
  run::ThreadOrder order = run::ThreadOrder::Forward;
};

struct Attempt {
  Run run;
  std::vector<Suspect> unset_reads;
  std::string doubtful_race;  // The detail of one that may be harmless.
};

// For kgen. Nothing if the session has ended.
std::optional<Attempt> attempt(const run::Channel& session, const std::vector<Value>& arguments, Chances chances);

// For the other end, until kgen closes the session.
void serve_attempts(const run::Channel& session, const Executable& executable, const Limits& limits);

}  // namespace kgen::cuda
