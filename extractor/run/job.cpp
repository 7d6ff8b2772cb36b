#include "extractor/run/job.h"

#include <fmt/core.h>
#include <sys/wait.h>

#include <csignal>

#include "extractor/run/compare.h"
#include "extractor/run/rejected.h"

namespace kgen::run {

// A worker may die of an earlier kernel or of someone's `kill`, so only a second death, in a new one, is a verdict.
Reply perform(WorkerPool& pool, const Job& job) {
  const std::string request = encode(job);
  int status = 0;
  // A kernel's own crash is believed the second time.
  const auto was_killed = [&] { return WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL; };
  for (int attempt = 0; attempt < (was_killed() ? kMostAttempts : 2); ++attempt) {
    std::unique_ptr<Worker> worker = attempt > 0 ? pool.start() : pool.borrow();
    if (const auto message = worker->channel().send(request) ? worker->channel().receive() : std::nullopt) {
      try {
        auto reply = decode<Reply>(*message);
        if (!reply.retire) pool.give_back(std::move(worker));
        return reply;
      } catch (const GarbledMessage& garbled) {
        return {{Rejection{reason::kCrash, garbled.what()}}};
      }
    }
    status = worker->stop();
  }
  if (was_killed()) {
    throw Error("something keeps killing kgen's worker processes; the machine may be out of memory");
  }
  return {{explain_death(status)}};
}

std::optional<Rejection> replay(const std::function<RunOutcome(const Job&)>& run, Job job,
                                const KernelSignature& signature, const std::vector<Example>& examples) {
  try {
    job.layout = lay_out(signature);
    for (const Example& example : examples) job.launches.push_back(normalized(job.layout, example).launch);
  } catch (const Rejected& rejected) {
    return rejected.rejection();
  }
  const RunOutcome outcome = run(job);
  for (std::size_t index = 0; index < examples.size(); ++index) {
    if (index >= outcome.examples.size()) {
      return outcome.rejection.value_or(Rejection{reason::kCrash, GarbledMessage().what()});
    }
    const auto difference = first_difference(job.layout, job.launches[index], examples[index].outputs,
                                             outcome.examples[index].outputs, Tolerance::ByType);
    if (difference) return Rejection{reason::kWrongOutput, fmt::format("example {}: {}", index + 1, *difference)};
  }
  return outcome.rejection;
}

}  // namespace kgen::run
