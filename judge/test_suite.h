// The tests for one record, and how a run does on them.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "extractor/translate.h"
#include "judge/sandbox/sandbox.h"
#include "schemas/record.h"

namespace kgen::eval {

struct JudgeOptions {
  const Language* target = nullptr;
  std::uint64_t seed = 0;
  int fresh_inputs = 64;  // At most, for each record. Those that do not suit the reference are dropped.
  int cpu_seconds = 10;
  int memory_mb = 1024;
  bool self_contained = false;        // A C++ or CUDA answer must define the kernel's helpers too.
  bool practice = false;              // The model will read the verdict, and answer again.
  std::optional<double> cost_weight;  // For whole programs. Without a value, the task has its own.
};

struct Range {
  int low;
  int high;
};
inline constexpr Range kFreshInputsRange = {0, 1000};
inline constexpr Range kCpuSecondsRange = {1, 3600};
inline constexpr double kMostCostWeight = 100;
inline constexpr Range kMemoryRange = {256, 65536};

struct Marks {
  int passed = 0;
  double earned = 0;  // The share that it passes of the tests that doing nothing would fail.
  std::optional<Rejection> first_failure;
};

struct Attempt {
  std::optional<bool> compiled;  // No value if the machine lacks the compiler.
  std::optional<Marks> marks;    // If it ran.
  std::optional<Rejection> rejection;
};

class TestSuite {
 public:
  // Runs the reference, whose text for the target is given.
  TestSuite(const Record& record, const std::string& reference, const JudgeOptions& options, Sandbox& sandbox);

  // Why outputs cannot be judged. There are then no tests.
  const std::optional<Rejection>& obstacle() const { return obstacle_; }
  int stored_count() const { return stored_count_; }
  double branches_reached() const;
  int size() const { return static_cast<int>(cases_.size()); }

  // Runs code in the target's language on all the tests. Safe to call from many threads at once.
  Attempt attempt(std::string code, Sandbox& sandbox) const;
  Marks mark(const RunReport& report) const;

 private:
  struct Case {
    Test test;
    std::set<std::string> excused;  // The memories in which the reference itself races.
    bool needs_work = true;         // Doing nothing fails it.
  };

  void prepare(const Record& record, const std::string& reference, Sandbox& sandbox);
  void prepare_blocks(const Record& record, const Translation& translation, const std::string& reference,
                      Sandbox& sandbox);
  void prepare_cases(const Record& record, const Translation& translation, const std::string& reference,
                     Sandbox& sandbox);
  void make_cases(const Record& record, const Translation& translation, Sandbox& sandbox);
  void turn_backward(const Record& record, const std::string& reference, Sandbox& sandbox);
  void order_tests(Trial trial, const std::vector<Example>& examples, Sandbox& sandbox);
  void keep_cases_passed_by(Trial trial, bool excuses_races, Sandbox& sandbox);
  Trial reference_trial(const Language& language, std::string support, std::string text) const;
  Trial trial_of(std::string code) const;
  TrialOutcome run_cases(Trial trial, Sandbox& sandbox, const KnowsCode& knows = nullptr) const;
  std::string place_of(int index) const;
  std::string smallest_counterexample(const RunReport& report) const;
  std::optional<Rejection> failure_at(int index, const RunReport& report, bool minds_races) const;

  const JudgeOptions& options_;
  Trial blank_;                                // All of a trial but its text and launches.
  std::vector<Case> cases_;                    // The stored examples, then the fresh ones.
  std::optional<Translation> differentiated_;  // For a backward answer.
  int stored_count_ = 0;
  std::optional<Rejection> obstacle_;
  // By fingerprint, since the answers in a group often differ only in their comments and names.
  mutable std::map<std::string, Marks> known_marks_;
  mutable std::mutex known_marks_mutex_;
};

}  // namespace kgen::eval
