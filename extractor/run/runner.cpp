#include "extractor/run/runner.h"

#include <fmt/core.h>
#include <sys/wait.h>

#include <csignal>

#include "extractor/run/compare.h"
#include "extractor/run/job.h"
#include "extractor/run/rejected.h"
#include "extractor/run/worker_pool.h"

namespace kgen {
namespace {

// Nearly every kernel is settled by the first round.
constexpr std::size_t kLaunchesByRound[] = {8, 32};

}  // namespace

struct Runner::State {
  RunLimits limits;
  run::WorkerPool pool{run::kKernelRole};

  // A worker may die of an earlier kernel or of someone's `kill`, so only a second death, in a new one, is a verdict.
  run::Reply perform(const run::Job& job) {
    const std::string request = run::encode(job);
    int status = 0;
    for (const bool again : {false, true}) {
      std::unique_ptr<run::Worker> worker = again ? pool.start() : pool.borrow();
      if (const auto message = worker->channel().send(request) ? worker->channel().receive() : std::nullopt) {
        try {
          auto reply = run::decode<run::Reply>(*message);
          if (!reply.retire) pool.give_back(std::move(worker));
          return reply;
        } catch (const run::GarbledMessage& garbled) {
          return {{Rejection{run::reason::kCrash, garbled.what()}}};
        }
      }
      status = worker->stop();
    }
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL) {
      throw Error("something keeps killing kgen's worker processes; the machine may be out of memory");
    }
    return {{run::explain_death(status)}};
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
      reply = state_->perform(job);
      if (!reply.more_launches_may_help) break;
    }
    return std::move(reply.outcome);
  } catch (const run::Rejected& rejected) {
    return {rejected.rejection()};
  }
}

std::optional<Rejection> Runner::check_examples(std::string_view llvm_ir, const KernelSignature& signature,
                                                const std::vector<Example>& examples) {
  try {
    run::Job job{run::Task::RunAll, state_->limits, std::string(llvm_ir), run::lay_out(signature)};
    for (const Example& example : examples) job.launches.push_back(run::normalized(job.layout, example).launch);
    const RunOutcome outcome = state_->perform(job).outcome;
    for (std::size_t index = 0; index < examples.size(); ++index) {
      if (index >= outcome.examples.size()) {
        return outcome.rejection.value_or(Rejection{run::reason::kCrash, run::GarbledMessage().what()});
      }
      const auto difference = run::first_difference(job.layout, job.launches[index], examples[index].outputs,
                                                    outcome.examples[index].outputs, run::Tolerance::ByType);
      if (difference)
        return Rejection{run::reason::kWrongOutput, fmt::format("example {}: {}", index + 1, *difference)};
    }
    return outcome.rejection;
  } catch (const run::Rejected& rejected) {
    return rejected.rejection();
  }
}

}  // namespace kgen
