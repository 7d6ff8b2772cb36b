#include "cuda/attempt.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "cuda/checks/all_checks.h"
#include "cuda/host/runtime.h"
#include "cuda/machine/confinement.h"
#include "cuda/machine/driver.h"
#include "cuda/machine/requests.h"
#include "cuda/messages.h"
#include "extractor/run/worker_pool.h"

namespace kgen::cuda {

// The bytes of its arrays follow it, as those of an Attempt that is ok do.
struct Trial {
  Chances chances;
  std::vector<EntryValue> values;  // An array has its size.
};

auto members(run::Is<Filling> auto& it) { return std::tie(it.fill, it.source); }
auto members(run::Is<Chances> auto& it) { return std::tie(it.filling, it.order); }
auto members(run::Is<EntryValue> auto& it) { return std::tie(it.kind, it.bits); }
auto members(run::Is<Trial> auto& it) { return std::tie(it.chances, it.values); }
auto members(run::Is<Suspect> auto& it) { return std::tie(it.source, it.reason, it.detail); }
auto members(run::Is<Attempt> auto& it) { return std::tie(it.run, it.unset_reads, it.doubtful_race); }

namespace {

using run::Channel;

[[noreturn]] void run_device(const Executable& executable, const Limits& limits, const Channel& kgen,
                             const Channel& host, int output) {
  const std::optional<std::string> message = kgen.receive();
  if (!message) _exit(1);
  auto trial = run::decode<Trial>(*message);
  Device device(executable, limits, trial.chances.order);
  const AllChecks& checks = start_checks(device, trial.chances.filling);
  std::vector<const Region*> arrays;
  for (std::size_t index = 0; index < trial.values.size(); ++index) {
    EntryValue& value = trial.values[index];
    if (value.kind == static_cast<int>(Value::Kind::SameArray)) {
      value = trial.values.at(value.bits);
    } else if (value.kind == static_cast<int>(Value::Kind::Array)) {
      arrays.push_back(&device.memory().add_argument(value.bits, index + 1));
      if (!receive_bytes(kgen, arrays.back()->data, value.bits)) _exit(1);
      value.bits = arrays.back()->start;
    }
  }
  device.on_end([&](std::string reason, std::string detail) {
    std::fflush(stdout);
    Attempt result{
        {std::move(reason), std::move(detail)}, checks.part<UnsetValues>().suspects(), checks.part<Races>().doubtful()};
    result.run.cost = checks.part<CostCounter>().total();
    kgen.send(run::encode(result));
    for (const Region* array : arrays) {
      if (result.run.ok()) send_bytes(kgen, array->data, array->size);
    }
    _exit(0);
  });
  host.send({reinterpret_cast<const char*>(trial.values.data()), trial.values.size() * sizeof(EntryValue)});
  confine(limits, output,
          {[](const char* reason, std::string_view deed) { Device::current().fail(reason, deed); },
           [](Address address) { Device::current().tell(&Observer::fault, address); }});
  serve_host(device, host);
}

// Returns the status of the device's process.
int run_both(const Channel& session, Channel kgen, const Channel& output, const Executable& executable,
             const Limits& limits) {
  std::pair<Channel, Channel> ends = Channel::connected_pair();
  const int memory = common::create(limits);
  const pid_t parent = getpid();
  const auto start = [&](const auto& work) {
    const pid_t child = memory < 0 ? -1 : fork();
    if (child != 0) return child;
    run::die_with(parent);
    close(session.descriptor());
    common::map(memory, limits);
    work();
    _exit(1);
  };
  const pid_t host = start([&] {
    kgen.close();
    ends.second.close();
    host::run_code(executable, limits, ends.first, output.descriptor());
  });
  ends.first.close();
  const pid_t device =
      host < 0 ? -1 : start([&] { run_device(executable, limits, kgen, ends.second, output.descriptor()); });
  ends.second.close();
  kgen.close();
  close(memory);
  int status = W_EXITCODE(run::kOutOfMemoryStatus, 0);
  if (device > 0) TEMP_FAILURE_RETRY(waitpid(device, &status, 0));
  if (host > 0 && kill(host, SIGKILL) == 0) TEMP_FAILURE_RETRY(waitpid(host, nullptr, 0));
  return status;
}

std::optional<Attempt> exchange(const Channel& device, const std::vector<Value>& arguments, Chances chances) {
  Trial trial{chances};
  for (const Value& argument : arguments) {
    const bool is_array = argument.kind == Value::Kind::Array;
    trial.values.push_back({static_cast<int>(argument.kind), is_array ? argument.bytes.size() : argument.bits});
  }
  device.send(run::encode(trial));
  for (const Value& argument : arguments) {
    if (argument.kind == Value::Kind::Array) send_bytes(device, argument.bytes.data(), argument.bytes.size());
  }
  const std::optional<std::string> reply = device.receive();
  if (!reply) return std::nullopt;
  auto result = run::decode<Attempt>(*reply);
  for (const Value& argument : arguments) {
    if (argument.kind != Value::Kind::Array || !result.run.ok()) continue;
    std::string& bytes = result.run.arrays.emplace_back(argument.bytes.size(), '\0');
    if (!receive_bytes(device, bytes.data(), bytes.size())) return std::nullopt;
  }
  return result;
}

std::string read_output(int file) {
  std::string text(std::max<off_t>(0, lseek(file, 0, SEEK_END)), '\0');
  text.resize(std::max<ssize_t>(0, pread(file, text.data(), text.size(), 0)));
  return text;
}

}  // namespace

std::optional<Attempt> attempt(const Channel& session, const std::vector<Value>& arguments, Chances chances) {
  auto [ours, theirs] = Channel::connected_pair();
  const Channel output(memfd_create("output", MFD_CLOEXEC));  // A file, which travels as a channel does.
  if (output.descriptor() < 0) throw Error("cannot make a file for what the program prints");
  if (!session.send_channel(theirs) || !session.send_channel(output)) return std::nullopt;
  theirs.close();
  std::optional<Attempt> result = exchange(ours, arguments, chances);
  const std::optional<std::string> status = session.receive();
  if (!status) return std::nullopt;
  if (!result) {
    const Rejection death = run::explain_death(run::decode<int>(*status));
    result = Attempt{{death.reason, death.detail}};
  }
  result->run.output = read_output(output.descriptor());
  return result;
}

void serve_attempts(const Channel& session, const Executable& executable, const Limits& limits) {
  while (std::optional<Channel> kgen = session.receive_channel()) {
    const std::optional<Channel> output = session.receive_channel();
    if (!output) return;
    session.send(run::encode(run_both(session, std::move(*kgen), *output, executable, limits)));
  }
}

}  // namespace kgen::cuda
