#include "dataset_tools/eval/sandbox.h"

#include "extractor/run/rejected.h"

namespace kgen::eval {
namespace {

// Outputs are no larger than inputs, and a test holds inputs, outputs and their spread.
constexpr std::size_t kReplyBytesPerRequestByte = 16;
constexpr std::size_t kExtraReplyBytes = 4 << 20;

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

TrialOutcome Sandbox::run(const Trial& trial) {
  if (trial.language == Language::Ptx) return ptx_bench_.run(trial);
  std::unique_ptr<run::Worker> worker = pool_.borrow();
  worker->channel().send(run::encode(Toolset{trial.warp_version, trial.gpu ? Device::Cuda : Device::Cpu}));
  // Anything but an empty reply says what the worker lacks.
  if (const auto problem = worker->channel().receive(); problem != "") {
    throw Error(problem ? *problem : "a worker has gone: " + run::explain_death(worker->stop()).detail);
  }
  auto [channel, trial_end] = run::Channel::connected_pair();
  worker->channel().send_channel(trial_end);
  trial_end.close();
  const std::string request = run::encode(trial);
  channel.send(request);
  channel.finish_sending();

  // The process cannot sleep, so its limit on CPU time ends each of these waits.
  const std::size_t max_bytes = request.size() * kReplyBytesPerRequestByte + kExtraReplyBytes;
  const std::optional<BuildReport> build = receive<BuildReport>(channel, max_bytes);
  const bool built = build && !build->rejection;
  std::optional<RunReport> report = built ? receive<RunReport>(channel, max_bytes) : std::nullopt;
  channel.close();
  const std::optional<std::string> status = worker->channel().receive();
  if (!status) throw Error("a worker has gone: " + run::explain_death(worker->stop()).detail);
  pool_.give_back(std::move(worker));

  if (build && !build->confined) {
    throw Error("this system has no seccomp filters, and kgen runs no completion without them");
  }
  if (build && !built) {
    const bool is_unknown = !build->compiled && build->rejection->reason == run::reason::kUnsupported;
    return {is_unknown ? std::nullopt : std::optional(build->compiled), false, {.rejection = build->rejection}};
  }
  if (report) return {true, true, std::move(*report)};
  Rejection death = run::explain_death(run::decode<int>(*status));
  if (!built) death.detail = "while it is compiled, " + death.detail;
  return {built, built, {.rejection = std::move(death)}};
}

}  // namespace kgen::eval
