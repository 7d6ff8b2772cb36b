// The tests of a user's own problem: arguments that the user drew, and what the reference made of them.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cuda/run.h"
#include "tasks/task.h"

namespace kgen {

inline constexpr std::string_view kCustomTask = "custom";
inline constexpr std::array<std::string_view, 1> kCustomColumns = {"cases"};

struct DrawnArgument {
  std::string name;
  Scalar type = Scalar::Float32;
  std::optional<std::vector<int>> shape;  // None for a value.
  std::optional<std::string> before;      // Its bytes. None for an output that starts with arbitrary contents.
  std::optional<std::string> after;       // If the reference changes it.

  std::vector<double> values_in(std::string_view bytes) const;
  std::string bytes_of(const std::vector<double>& values) const;
  cuda::Value for_program() const;
};

struct DrawnCase {
  std::vector<int> dim;  // For a Warp kernel.
  std::vector<DrawnArgument> arguments;

  bool changes_an_array() const;
  std::vector<cuda::Value> for_program() const;
};

struct DrawnCases {
  // One is for practice, and the seed picks one of the others. So no verdict on one shows a case of another.
  static constexpr std::size_t kSets = 3;

  std::vector<DrawnCase> all;
  std::optional<double> tolerance;  // In the place of each type's own.
  bool allows_host_work = false;    // The reference does some.

  std::vector<DrawnCase> set(std::size_t number) const;  // The smallest first.
  std::vector<DrawnCase> set_for(const eval::JudgeOptions& options) const;
};

// As JSON, with bytes in base64, which takes a third of the room of an example's numbers and keeps NaN.
std::string cases_json(const DrawnCases& cases);
DrawnCases parse_cases(std::string_view json);  // Throws Error.
DrawnCases cases_in(const TaskColumns& columns);

// Why a run that changes an array cannot have done that on the GPU, if it cannot.
std::optional<Rejection> host_work_in(const cuda::Run& run);

// Task::settle and Task::options_for of a task whose rows only kgen.Problem makes. They throw UsageError.
[[noreturn]] void refuse_to_pose(PromptOptions&);
PromptOptions no_options_for(const eval::Language&);

}  // namespace kgen
