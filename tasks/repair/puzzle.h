// What the repair tasks of all sources share: finding a fault that shows, and scoring a repair.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "tasks/repair/fault.h"
#include "tasks/task.h"

namespace kgen::repair {

inline constexpr std::string_view kBroken = "broken";
inline constexpr std::string_view kFault = "fault";
inline constexpr std::array kColumnNames = {kBroken, kFault};
inline constexpr std::string_view kNoFault = "having no fault that tests would show";

struct Puzzle {
  const Fault* fault = nullptr;
  std::string broken;
  eval::Verdict verdict;  // On the broken code.

  TaskColumns columns() const { return {{kBroken, broken}, {kFault, std::string(fault->name)}}; }
};

// Throws UsageError unless the template of a prompt shows the code, and what it should do.
void check_template(std::string_view prompt);

// The tests that a puzzle is made with. They are not those of any seed that a user would choose.
eval::JudgeOptions witness_options(const eval::Language& target);

struct Examiner {
  // Quick, and may be left out. False where the edit makes no fair puzzle, whatever the tests would say.
  std::function<bool(const Fault&, const Edit&, const std::string& broken)> admits;
  std::function<eval::Verdict(const Fault&, const std::string& broken)> judge;  // With the witness options.
};

// Tries faults in an order that depends on the code alone, until one fails as it should. None if the code itself fails.
std::optional<Puzzle> find_puzzle(std::string_view code, std::span<const Fault> faults, const Scorer& score,
                                  const Examiner& examiner);

// Gives 1 for a right answer and 0 for any other, since the broken code passes some tests already. Where the options'
// own tests miss the fault, an answer must pass the witness's too. Without a broken code nothing was asked.
Scorer repair_scorer(const TaskColumns& columns, const eval::JudgeOptions& options,
                     std::function<Scorer(const eval::JudgeOptions&)> scorer_under);

}  // namespace kgen::repair
