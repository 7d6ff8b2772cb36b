// A user's own problem whose answer is a whole CUDA program. The record holds no more of a reference than its cases.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <span>

#include "extractor/run/compare.h"
#include "extractor/run/rejected.h"
#include "judge/program_verdict.h"
#include "tasks/drawn_cases.h"
#include "tensor/check/trial.h"

namespace kgen {
namespace {

constexpr std::size_t kFewestForAMedian = 8;
constexpr std::size_t kMostValuesListed = 16;

double usual_tolerance(Scalar type) { return type == Scalar::Float16 ? 1e-2 : type == Scalar::Float32 ? 1e-4 : 1e-9; }

// Of the values that the reference writes.
void add_written_sizes(const DrawnArgument& argument, std::vector<double>& sizes) {
  if (!argument.after) return;
  const std::vector<double> before = argument.values_in(argument.before.value_or(""));
  const std::vector<double> after = argument.values_in(*argument.after);
  for (std::size_t at = 0; at < after.size(); ++at) {
    if (std::isfinite(after[at]) && after[at] != 0 && (before.empty() || before[at] != after[at]))
      sizes.push_back(std::abs(after[at]));
  }
}

std::string element_at(const DrawnArgument& argument, std::size_t place) {
  std::vector<std::size_t> indices(argument.shape->size());
  for (std::size_t axis = indices.size(); axis-- > 0; place /= (*argument.shape)[axis])
    indices[axis] = place % (*argument.shape)[axis];
  return indices.empty() ? '*' + argument.name : fmt::format("{}[{}]", argument.name, fmt::join(indices, ", "));
}

std::string inputs_of(const DrawnCase& drawn) {
  std::vector<std::string> parts;
  for (const DrawnArgument& argument : drawn.arguments) {
    if (!argument.before) continue;
    std::vector<std::string> values;
    for (const double value : argument.values_in(*argument.before)) {
      if (values.size() > kMostValuesListed) break;
      values.push_back(values.size() == kMostValuesListed ? "..." : run::show_value(argument.type, value));
    }
    parts.push_back(argument.shape ? fmt::format("{} of shape ({}) = [{}]", argument.name,
                                                 fmt::join(*argument.shape, ", "), fmt::join(values, ", "))
                                   : fmt::format("{} = {}", argument.name, values.front()));
  }
  return fmt::to_string(fmt::join(parts, "; "));
}

class ProgramExam {
 public:
  ProgramExam(const DrawnCases& cases, const eval::JudgeOptions& options)
      : cases_(cases.set_for(options)), tolerance_(cases.tolerance), allows_host_work_(cases.allows_host_work) {}

  int size() const { return static_cast<int>(cases_.size()); }

  tensor::Marks mark(cuda::Program answer) const {
    if (!answer.compiled().ok()) return {.failure = Rejection{answer.compiled().reason, answer.compiled().detail}};
    tensor::Marks marks{.compiled = true};
    int earned = 0;
    for (const DrawnCase& drawn : cases_) {
      const cuda::Run run = answer.run(drawn.for_program());
      // The arguments do not fit the parameters.
      if (run.reason == cuda::reason::kCompileError) return {.failure = Rejection{run.reason, run.detail}};
      std::optional<Rejection> failure = failure_of(run, drawn);
      marks.cost = run.cost;
      marks.passed += failure ? 0 : 1;
      earned += !failure && drawn.changes_an_array() ? 1 : 0;
      if (!failure) continue;
      const bool ends = failure->reason != run::reason::kWrongOutput;
      if (!marks.failure) marks.failure = {failure->reason, failure->detail + ", for " + inputs_of(drawn)};
      if (failure->reason == tensor::kComputesOnHost) return {true, marks.failure, marks.passed};
      if (ends) break;
    }
    // One right result may have been copied from a counterexample.
    if (earned > 1)
      marks.earned = earned / static_cast<double>(std::ranges::count_if(cases_, &DrawnCase::changes_an_array));
    return marks;
  }

 private:
  std::optional<Rejection> failure_of(const cuda::Run& run, const DrawnCase& drawn) const {
    if (!run.ok()) return Rejection{run.reason, run.detail};
    auto array = run.arrays.begin();
    for (std::size_t index = 0; index < drawn.arguments.size(); ++index) {
      if (!drawn.arguments[index].shape) continue;
      if (array == run.arrays.end()) return Rejection{run::reason::kCrash, "it gives no outputs"};
      if (auto wrong = first_wrong_value(drawn, index, *array++)) return Rejection{run::reason::kWrongOutput, *wrong};
    }
    return allows_host_work_ || !drawn.changes_an_array() ? std::nullopt : host_work_in(run);
  }

  std::optional<std::string> first_wrong_value(const DrawnCase& drawn, std::size_t index,
                                               std::string_view bytes) const {
    const DrawnArgument& argument = drawn.arguments[index];
    const std::string_view expected = argument.after ? *argument.after : *argument.before;
    if (bytes == expected) return std::nullopt;
    if (bytes.size() != expected.size()) return argument.name + " has another size";
    const std::vector<double> wanted = argument.values_in(expected);
    const std::vector<double> got = argument.values_in(bytes);
    const double share = tolerance_.value_or(usual_tolerance(argument.type));
    const double typical = typical_size(drawn, index);
    const std::size_t width = size_in_bytes(argument.type);
    for (std::size_t at = 0; at < wanted.size(); ++at) {
      if (bytes.substr(at * width, width) == expected.substr(at * width, width)) continue;
      const bool is_near = std::isfinite(wanted[at])
                               ? std::abs(got[at] - wanted[at]) <= share * (std::abs(wanted[at]) + typical)
                               : std::isnan(wanted[at]) && std::isnan(got[at]);
      if (is_float(argument.type) && is_near) continue;
      return fmt::format("{} is {}, not {}", element_at(argument, at), run::show_value(argument.type, got[at]),
                         run::show_value(argument.type, wanted[at]));
    }
    return std::nullopt;
  }

  // A sum that happens to cancel is rounded at the size of its terms, which only other results hint at.
  double typical_size(const DrawnCase& drawn, std::size_t index) const {
    std::vector<double> sizes;
    add_written_sizes(drawn.arguments[index], sizes);
    if (sizes.empty()) return 0;
    if (sizes.size() < kFewestForAMedian) {
      sizes.clear();
      for (const DrawnCase& other : cases_) add_written_sizes(other.arguments[index], sizes);
    }
    const auto middle = sizes.begin() + (std::ssize(sizes) - 1) / 2;
    std::ranges::nth_element(sizes, middle);
    return *middle;
  }

  std::vector<DrawnCase> cases_;
  std::optional<double> tolerance_;
  bool allows_host_work_;
};

Scorer prepare_program(const Record& record, const TaskColumns& columns, const eval::JudgeOptions& options,
                       eval::Sandbox& sandbox) {
  return [exam = std::make_shared<ProgramExam>(cases_in(columns), options), reference = record.cuda_source.value(),
          limits = eval::program_limits(options), &runner = sandbox.programs()](std::string_view completion) {
    eval::Verdict verdict = eval::judge_program(completion, reference, [&](std::string_view program) {
      return exam->mark(runner.compile({.text = std::string(program), .limits = limits}));
    });
    verdict.stored_examples = exam->size();
    return verdict;
  };
}

}  // namespace

extern const Task custom_program_task{.name = kCustomTask,
                                      .source = Source::Tensor,
                                      .default_target = "cuda",
                                      .has_one_target = true,
                                      .column_names = kCustomColumns,
                                      .options_for = no_options_for,
                                      .settle = refuse_to_pose,
                                      .prepare = prepare_program};

}  // namespace kgen
