// Runs the reference, to see whether a launch is a fair test, and how far rounding moves its results.
#pragma once

#include <optional>
#include <set>
#include <string>

#include "judge/draw/probe.h"

namespace kgen::eval {

struct ProbedRun : run::Execution {
  Trace trace;

  // In numbers moved and operations done, which are the same on any machine.
  std::int64_t work = 0;
};

// Only workers hold one. The executor holds the reference's code, with probes, and watches for races.
class Reference {
 public:
  explicit Reference(run::Executor& executor) : executor_(executor) {}

  const run::ArgumentLayout& layout() const { return executor_.layout(); }
  void limit_steps(std::uint64_t steps) { executor_.limit_steps(steps); }

  // Of all runs so far.
  std::int64_t work_done() const { return work_done_; }

  // No value if the run faults.
  std::optional<ProbedRun> run(const Launch& launch, const ProbeSettings& settings = {},
                               run::RunStyle style = {.finds_races = false});

  // The record vouches for a stored launch, so others may have its hazards and races too. Throws Rejected.
  ProbedRun vouch_for(const Launch& launch);
  Test stored_test(const Launch& launch, const ProbedRun& baseline);

  // For a record without examples: what all of these launches have is the kernel's way, and no fault of a guess.
  void excuse_what_is_common(std::span<const Launch> guesses);

  bool has_hazards(const ProbedRun& run) const { return (run.trace.hazards & ~excused_hazards_) != 0; }

  // No value unless any right answer gives these outputs, whatever its style and the order of its threads.
  std::optional<Test> fair_test(const Launch& launch, const ProbedRun& baseline);

  // Whether the launch gives exactly these outputs, with huge numbers in unset memory and between rows and elements.
  bool gives(const Launch& launch, const std::vector<Argument>& outputs);

 private:
  std::optional<ProbedRun> run_in_reverse(const Launch& launch);
  bool is_sound(const Launch& launch, const ProbedRun& baseline, const ProbedRun& reversed);
  bool measure_spread(Test& test, const ProbedRun& baseline, const std::optional<ProbedRun>& reversed, bool is_broad);

  run::Executor& executor_;
  std::uint32_t excused_hazards_ = 0;
  std::set<std::string> excused_races_;  // By the memory that they are in.
  Rejection last_fault_;
  std::int64_t work_done_ = 0;
};

// What one kind of test may cost to make. A costly kernel gets the first of them that fit.
class Budget {
 public:
  Budget(const Reference& reference, std::int64_t work) : reference_(reference), end_(reference.work_done() + work) {}
  bool is_spent() const { return reference_.work_done() > end_; }

 private:
  const Reference& reference_;
  std::int64_t end_;
};

}  // namespace kgen::eval
