#include "cuda/verdict.h"

#include "extractor/run/rejected.h"

namespace kgen::cuda {
namespace {

// Beside the usual huge number: zero, and NaN or -1.
constexpr std::byte kOtherFills[] = {std::byte{0}, std::byte{0xff}};

// A program without arrays has only what it prints. One with arrays may print the time.
bool same_result(const Run& one, const Run& other) {
  if (one.reason != other.reason || one.arrays != other.arrays) return false;
  return !one.ok() || !one.arrays.empty() || one.output == other.output;
}

const Suspect* unset_read_that_matters(const Attempter& attempt, const Attempt& first) {
  if (first.unset_reads.empty()) return nullptr;
  for (const std::byte fill : kOtherFills) {
    if (same_result(first.run, attempt({{fill}}).run)) continue;
    for (const Suspect& suspect : first.unset_reads) {
      if (first.unset_reads.size() == 1) break;
      if (!same_result(first.run, attempt({{fill, suspect.source}}).run)) return &suspect;
    }
    return &first.unset_reads.front();
  }
  return nullptr;
}

Run with_fault(Run run, const std::string& reason, const std::string& detail) {
  return {reason, detail, std::move(run.output), {}, run.cost};
}

}  // namespace

Run reach_verdict(const Attempter& attempt) {
  Attempt first = attempt({});
  // A read that comes too early finds nothing set, but the race is the cause.
  if (first.run.reason == run::reason::kRace) return std::move(first.run);
  if (!first.doubtful_race.empty() &&
      !(first.run.ok() && same_result(first.run, attempt({.order = run::ThreadOrder::Reverse}).run))) {
    return with_fault(first.run, run::reason::kRace, first.doubtful_race);
  }
  if (const Suspect* suspect = unset_read_that_matters(attempt, first)) {
    return with_fault(first.run, suspect->reason, suspect->detail);
  }
  return std::move(first.run);
}

}  // namespace kgen::cuda
