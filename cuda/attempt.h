// One run of a compiled program, in a confined process of its own.
#pragma once

#include <vector>

#include "cuda/checks/unset_values.h"
#include "cuda/machine/executable.h"
#include "cuda/run.h"
#include "extractor/run/channel.h"
#include "extractor/run/thread_order.h"

namespace kgen::cuda {

struct Trial {
  const Executable& executable;
  std::vector<Value> arguments;
  Limits limits;
  const run::Channel& private_channel;  // The program must not inherit it.
};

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

Attempt attempt(const Trial& trial, Chances chances);

}  // namespace kgen::cuda
