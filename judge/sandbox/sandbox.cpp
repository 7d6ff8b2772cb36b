#include "judge/sandbox/sandbox.h"

#include <sys/wait.h>

#include <csignal>
#include <utility>

#include "extractor/run/rejected.h"

namespace kgen::eval {
namespace {

// Outputs are no larger than inputs. Tests are made by the record's own code, and have sizes of their own.
constexpr std::size_t kReplyBytesPerRequestByte = 2;
constexpr std::size_t kExtraReplyBytes = 4 << 20;
constexpr std::size_t kMostTestBytes = 512 << 20;

template <typename Report>
std::optional<Report> receive(const run::Channel& channel, std::size_t max_bytes) {
  const std::optional<std::string> message = channel.receive(max_bytes);
  try {
    if (message) return run::decode<Report>(*message);
  } catch (const run::GarbledMessage&) {
    return std::nullopt;
  }
  return std::nullopt;
}

}  // namespace

TrialOutcome Sandbox::run(Trial trial) {
  const std::vector<Launch> own = std::exchange(trial.launches, {});
  LentLaunches launches;
  for (const Launch& launch : own) launches.push_back(&launch);
  return run(std::move(trial), launches);
}

TrialOutcome Sandbox::run(Trial trial, const LentLaunches& launches, const KnowsCode& knows) {
  if (language_named(trial.target).toolchain.needs_real_gpu()) {
    for (const Launch* launch : launches) trial.launches.push_back(*launch);
    return ptx_bench_.run(trial);
  }
  trial.launch_axes = launches.empty() ? 0 : static_cast<int>(launches.front()->dim.size());
  int status = 0;
  for (int attempt = 0; attempt < run::kMostAttempts; ++attempt) {
    if (auto outcome = try_on(attempt > 0 ? pool_.start() : pool_.borrow(), trial, launches, knows, status))
      return std::move(*outcome);
  }
  throw Error("a worker has gone: " + run::explain_death(status).detail);
}

std::optional<std::string> Sandbox::obstacle_to(const Toolchain& toolchain) {
  const auto problem = toolchain.needs_real_gpu() ? ptx_bench_.gpu_problem() : std::nullopt;
  return problem ? std::optional("PTX runs only on a GPU: " + *problem) : std::nullopt;
}

// Nothing if the worker or its copy was killed from outside, which is no fault of the trial's.
std::optional<TrialOutcome> Sandbox::try_on(std::unique_ptr<run::Worker> worker, const Trial& trial,
                                            const LentLaunches& launches, const KnowsCode& knows, int& status) {
  worker->channel().send(run::encode(Toolset{trial.warp_version, trial.gpu ? Device::Cuda : Device::Cpu}));
  // Anything but an empty reply says what the worker lacks.
  if (const auto problem = worker->channel().receive(); problem != "") {
    if (problem) throw Error(*problem);
    status = worker->stop();
    return std::nullopt;
  }
  auto [channel, trial_end] = run::Channel::connected_pair();
  worker->channel().send_channel(trial_end);
  trial_end.close();
  // The process cannot sleep, so its limit on CPU time ends each of these waits.
  channel.send(run::encode(trial));
  std::string fingerprint = channel.receive(kExtraReplyBytes).value_or("");
  const bool is_repeat = knows && !fingerprint.empty() && knows(fingerprint);
  const std::string inputs = is_repeat ? "" : run::encode(launches);
  if (!is_repeat) channel.send(inputs);
  channel.finish_sending();

  const std::size_t max_bytes =
      trial.test_order ? kMostTestBytes : inputs.size() * kReplyBytesPerRequestByte + kExtraReplyBytes;
  const std::optional<BuildReport> build = receive<BuildReport>(channel, max_bytes);
  const bool built = build && !build->rejection && !build->needs_block;
  std::optional<RunReport> report = built ? receive<RunReport>(channel, max_bytes) : std::nullopt;
  channel.close();
  const std::optional<std::string> ending = worker->channel().receive();
  status = ending ? run::decode<int>(*ending) : worker->stop();
  if (!ending) return std::nullopt;
  pool_.give_back(std::move(worker));

  if (is_repeat) return TrialOutcome();
  if (build && !build->confined) {
    throw Error("this system has no seccomp filters, and kgen runs no completion without them");
  }
  if (build && build->needs_block) {
    Trial in_blocks = trial;
    in_blocks.gpu.emplace();
    return run(std::move(in_blocks), launches, knows);
  }
  if (build && !built) return TrialOutcome{build->compiled, false, {.rejection = build->rejection}};
  if (report) return TrialOutcome{true, true, std::move(*report), std::move(fingerprint)};
  if (!built && WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL) return std::nullopt;
  Rejection death = run::explain_death(status);
  if (!built) death.detail = "while it is compiled, " + death.detail;
  return TrialOutcome{built, built, {.rejection = std::move(death)}};
}

}  // namespace kgen::eval
