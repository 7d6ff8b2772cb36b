#include "extractor/run/runner.h"

#include "extractor/adjoint_kernel.h"
#include "extractor/run/compare.h"
#include "extractor/run/job.h"
#include "extractor/run/rejected.h"

namespace kgen {
namespace {

// Nearly every kernel is settled by the first round.
constexpr std::size_t kLaunchesByRound[] = {8, 32};

}  // namespace

struct Runner::State {
  RunLimits limits;
  run::WorkerPool pool{run::kKernelRole};

  auto performer() {
    return [this](const run::Job& job) { return run::perform(pool, job).outcome; };
  }
};

Runner::Runner(RunLimits limits) : state_(std::make_unique<State>()) { state_->limits = limits; }
Runner::~Runner() = default;

RunOutcome Runner::make_examples(std::string_view llvm_ir, const KernelSignature& signature,
                                 const std::function<Launch(RandomStream&)>& draw_launch, RandomStream random) {
  try {
    run::Job job{run::Task::ChooseExamples, state_->limits, std::string(llvm_ir), run::lay_out(signature)};
    run::Reply reply;
    for (const std::size_t count : kLaunchesByRound) {
      while (job.launches.size() < count) job.launches.push_back(run::normalized(job.layout, draw_launch(random)));
      reply = run::perform(state_->pool, job);
      if (!reply.more_launches_may_help) break;
    }
    return std::move(reply.outcome);
  } catch (const run::Rejected& rejected) {
    return {rejected.rejection()};
  }
}

RunOutcome Runner::pick_observed(std::string_view llvm_ir, const KernelSignature& signature,
                                 std::vector<Example> observed) {
  if (observed.empty()) return {Rejection{run::reason::kNoSmallLaunch}};
  try {
    run::Job job{run::Task::PickObserved, state_->limits, std::string(llvm_ir), run::lay_out(signature)};
    for (Example& example : observed) job.observed.push_back(run::normalized(job.layout, std::move(example)));
    return run::perform(state_->pool, job).outcome;
  } catch (const run::Rejected& rejected) {
    return {rejected.rejection()};
  }
}

std::optional<Rejection> Runner::check_examples(std::string_view llvm_ir, const KernelSignature& signature,
                                                const std::vector<Example>& examples) {
  return run::replay(state_->performer(), {run::Task::RunAll, state_->limits, std::string(llvm_ir)}, signature,
                     examples);
}

std::optional<Rejection> Runner::check_gpu_examples(std::string_view nvvm_ir, const Translation& cuda,
                                                    const std::vector<Example>& examples) {
  run::Job job{.limits = state_->limits,
               .code = std::string(nvvm_ir),
               .gpu = run::GpuKernel{cuda.cooperative, cuda.shared_bytes}};
  return run::replay(state_->performer(), std::move(job), cuda.signature, examples);
}

RunOutcome Runner::find_gradients(std::string_view llvm_ir, std::string_view adjoint_ir,
                                  const KernelSignature& signature, const std::vector<Example>& examples) {
  try {
    run::Job job{run::Task::FindGradients, state_->limits, std::string(llvm_ir), run::lay_out(signature)};
    job.adjoint = {std::string(adjoint_ir), run::lay_out(adjoint_signature(signature))};
    for (const Example& example : examples) job.adjoint->examples.push_back(run::normalized(job.layout, example));
    return run::perform(state_->pool, job).outcome;
  } catch (const run::Rejected& rejected) {
    return {rejected.rejection()};
  }
}

}  // namespace kgen
