// Measures how far the reference's results depend on rounding, by running it with noise in its arithmetic.
#pragma once

#include "dataset_tools/eval/probe.h"
#include "dataset_tools/eval/tolerance.h"
#include "extractor/run/executor.h"

namespace kgen::eval {

struct ProbedRun {
  std::vector<Argument> outputs;
  Trace trace;
};

// The executor holds the reference, with probes. No value if the run faults.
std::optional<ProbedRun> run_probed(run::Executor& executor, const Launch& launch, const Disturbance& disturbance = {},
                                    run::ThreadOrder order = run::ThreadOrder::Forward);

struct MeasuredTest {
  Test test;
  bool fair = true;  // Rounding decides no branch that matters, and no integer, and no output rests on an infinity.
};

MeasuredTest measure_spread(run::Executor& executor, const Launch& launch, const ProbedRun& baseline);

}  // namespace kgen::eval
