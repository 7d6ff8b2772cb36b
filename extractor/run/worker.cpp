#include "extractor/run/worker.h"

#include <sys/time.h>

#include <cmath>

#include "extractor/run/compare.h"
#include "extractor/run/confine.h"
#include "extractor/run/examples.h"
#include "extractor/run/gradients.h"
#include "extractor/run/job.h"
#include "extractor/run/observed.h"
#include "extractor/run/rejected.h"
#include "extractor/run/worker_pool.h"

namespace kgen::run {
namespace {

// Bounds whatever LLVM keeps from one module to the next.
constexpr int kJobsPerWorker = 5000;

// SIGPROF ends the process. The timer counts CPU time, so a busy machine does not bring it closer.
void restart_cpu_timer(double seconds) {
  const auto microseconds = std::llround(seconds * 1e6);
  const itimerval timer{.it_value = {microseconds / 1'000'000, microseconds % 1'000'000}};
  setitimer(ITIMER_PROF, &timer, nullptr);
}

void require_same_in_other_orders(Executor& executor, const Launch& launch, const std::vector<Argument>& outputs) {
  for (const ThreadOrder order : {ThreadOrder::Reverse, ThreadOrder::Scattered}) {
    const Execution other = executor.run(launch, {.order = order});
    if (const auto difference =
            first_difference(executor.layout(), launch, outputs, other.outputs, Tolerance::ByType)) {
      throw Rejected(reason::kOrderDependent, "with the threads in another order " + *difference);
    }
  }
}

Reply run_job(Executor& executor, const Job& job) {
  Reply reply;
  try {
    if (job.task == Task::FindGradients) return find_gradients(executor, job);
    const bool choosing = job.task != Task::RunAll;
    executor.load(job.code, job.layout, {.verify = !choosing, .coverage = choosing, .gpu = job.gpu});
    if (job.task == Task::PickObserved) return {pick_observed(executor, job.observed)};
    if (choosing) {
      Choice choice = choose_examples(executor, job.launches);
      return {std::move(choice.outcome), choice.more_launches_may_help};
    }
    for (const Launch& launch : job.launches) {
      std::vector<Argument> outputs = executor.run_guarded(launch);
      if (job.gpu || !launch.objects.empty()) require_same_in_other_orders(executor, launch, outputs);
      reply.outcome.examples.push_back({{}, std::move(outputs)});
    }
  } catch (const Rejected& rejected) {
    reply.outcome.rejection = rejected.rejection();
    reply.retire = reply.outcome.rejection->reason == reason::kBadIr;  // LLVM may have stopped halfway.
  }
  return reply;
}

void serve(const Channel& channel) {
#ifndef __x86_64__
  throw Error("records hold x86-64 code, which this machine cannot run; use --verify compile");
#endif
  Executor executor(Guards::Wide);
  announce_ready(channel);
  for (int count = 1; const std::optional<std::string> message = channel.receive(); ++count) {
    const Job job = decode<Job>(*message);
    if (count == 1) {
      limit_memory(MemoryKind::Writable, std::size_t{1024} * 1024 * job.limits.memory_mb);
      // The IR may come from someone else's dataset. Where seccomp is missing, kgen's own kernels must still run.
      forbid_system_calls(OnForbiddenCall::Fail);
    }
    restart_cpu_timer(job.limits.cpu_seconds);
    Reply reply = run_job(executor, job);
    reply.retire = reply.retire || executor.damaged() || count == kJobsPerWorker;
    channel.send(encode(reply));
  }
}

}  // namespace
}  // namespace kgen::run

void kgen::serve_if_worker(int argc, char** argv) {
  run::serve_role(argc, argv, run::kKernelRole, run::serve);
  run::serve_role(argc, argv, run::kCudaRole, run::serve_cuda);
}
