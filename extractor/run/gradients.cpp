#include "extractor/run/gradients.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "extractor/adjoint_kernel.h"
#include "extractor/run/compare.h"
#include "extractor/run/examples.h"
#include "extractor/run/finite_differences.h"
#include "extractor/run/job.h"
#include "extractor/run/rejected.h"
#include "support/ranges.h"

namespace kgen::run {
namespace {

bool holds_floats(const ArgumentLayout& layout, std::string_view name) {
  const auto field = std::ranges::find(layout.fields, name, &Field::name);
  return field != layout.fields.end() && field->array >= 0 && is_float(field->scalar);
}

bool is_zero(double value) { return value == 0; }

// A backward function that only clears the seeds shows nothing.
bool reaches_an_input(const Gradients& gradients) {
  return std::ranges::any_of(gradients.expected, [&](const Argument& gradient) {
    const Argument* seed = find_argument(gradients.seeds, gradient.name);
    for (std::size_t at = 0; at < gradient.values.size(); ++at) {
      if (!is_zero(gradient.values[at]) && (seed == nullptr || gradient.values[at] != seed->values[at])) return true;
    }
    return false;
  });
}

struct BackwardRun {
  std::optional<Rejection> flaw;
  Example adjoint;               // Of the adjoint kernel, with the gradients.
  Gradients on_original_inputs;  // Had the forward launch left every array alone.
};

// Throws Rejected.
void run_backward(Executor& executor, const Example& example, BackwardRun& run) {
  const ArgumentLayout& layout = executor.layout();
  const std::vector<Argument>& seeds = example.gradients->seeds;
  if (seeds.empty()) throw Rejected(reason::kNoFloatOutput, "the kernel changes no array of floats");
  const Launch launch = adjoint_launch(layout, example, seeds);
  const std::vector<Argument> outputs = executor.run_guarded(launch);
  const Gradients gradients{seeds, gradients_among(layout, outputs)};
  for (const Argument& gradient : gradients.expected) {
    if (!std::ranges::all_of(gradient.values, [](double value) { return std::isfinite(value); }))
      throw Rejected(reason::kNotFinite, fmt::format("the gradient of {} is not finite", gradient.name));
  }
  run.adjoint = {launch, outputs, gradients};
  if (!is_sound(executor, launch))
    run.flaw = {reason::kUnstable, "the gradients depend on rounding, or on the order of threads"};
  try {
    const Launch original = adjoint_launch(layout, {example.launch}, seeds);
    run.on_original_inputs = {seeds, gradients_among(layout, executor.run(original, {}).outputs)};
  } catch (const Rejected&) {
    run.on_original_inputs = gradients;
  }
}

std::optional<Rejection> find_flaw(Executor& executor, const Launch& launch, const BackwardRun& run) {
  if (!run.adjoint.gradients) return run.flaw;
  const Gradients& gradients = *run.adjoint.gradients;
  std::optional<Rejection> flaw = compare_with_finite_differences(executor, launch, gradients);
  if (flaw && run.on_original_inputs != gradients &&
      !compare_with_finite_differences(executor, launch, run.on_original_inputs))
    flaw->reason = reason::kOverwritesInput;
  if (flaw) return flaw;
  if (!reaches_an_input(gradients)) return Rejection{reason::kZeroGradient, "the seeds reach no input"};
  return run.flaw;
}

}  // namespace

const Argument* find_argument(const std::vector<Argument>& arguments, std::string_view name) {
  return find_by(arguments, name, &Argument::name);
}

std::vector<Argument> draw_seeds(const ArgumentLayout& layout, const std::vector<Argument>& outputs,
                                 RandomStream& random) {
  std::vector<Argument> seeds;
  for (const Argument& output : outputs) {
    if (!holds_floats(layout, output.name)) continue;
    for (double& value : seeds.emplace_back(output).values) {
      const double size = static_cast<double>(random.between(4, 16)) / 16;
      value = random.chance(0.5) ? size : -size;
    }
  }
  return seeds;
}

Launch adjoint_launch(const ArgumentLayout& adjoint_layout, const Example& example,
                      const std::vector<Argument>& seeds) {
  Launch launch = example.launch;
  for (const Argument& input : example.launch.inputs) {
    const std::string name = std::string(kGradientPrefix) + input.name;
    if (!contains(adjoint_layout.fields, name, &Field::name)) continue;
    launch.inputs.push_back({name, input.shape, final_gradient(input, {seeds}), input.strides});
  }
  for (Argument& input : launch.inputs) {
    if (const Argument* output = find_argument(example.outputs, input.name)) input.values = output->values;
  }
  for (const Argument& seed : seeds) {
    if (!holds_floats(adjoint_layout, std::string(kGradientPrefix) + seed.name))
      throw Rejected(reason::kBadLaunch, fmt::format("the seed '{}' is not an array of floats", seed.name));
  }
  return normalized(adjoint_layout, std::move(launch));
}

std::vector<Argument> gradients_among(const ArgumentLayout& adjoint_layout, const std::vector<Argument>& outputs) {
  std::vector<Argument> gradients;
  for (const Argument& output : outputs) {
    if (output.name.starts_with(kGradientPrefix) && holds_floats(adjoint_layout, output.name))
      gradients.emplace_back(output).name.erase(0, kGradientPrefix.size());
  }
  return gradients;
}

std::vector<double> final_gradient(const Argument& input, const Gradients& gradients) {
  for (const auto* list : {&gradients.expected, &gradients.seeds}) {
    if (const Argument* found = find_argument(*list, input.name)) return found->values;
  }
  return std::vector<double>(input.values.size());
}

Reply find_gradients(Executor& executor, const Job& job) {
  const std::vector<Example>& examples = job.adjoint->examples;
  std::vector<BackwardRun> runs(examples.size());
  executor.load(job.adjoint->code, job.adjoint->layout, {.verify = false, .keeps_library = true});
  for (std::size_t index = 0; index < examples.size(); ++index) {
    try {
      run_backward(executor, examples[index], runs[index]);
    } catch (const Rejected& rejected) {
      if (executor.damaged()) throw;
      runs[index].flaw = rejected.rejection();
    }
  }
  if (std::ranges::any_of(runs, [](const BackwardRun& run) { return run.adjoint.gradients.has_value(); }))
    executor.load(job.code, job.layout, {.verify = false});
  Reply reply;
  for (std::size_t index = 0; index < examples.size(); ++index) {
    const std::optional<Rejection> flaw = find_flaw(executor, examples[index].launch, runs[index]);
    if (!reply.outcome.rejection) reply.outcome.rejection = flaw;
    reply.outcome.examples.push_back(flaw ? Example() : std::move(runs[index].adjoint));
  }
  return reply;
}

}  // namespace kgen::run
