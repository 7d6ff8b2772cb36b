#include "cuda/attempt.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <exception>
#include <iostream>

#include "cuda/checks/all_checks.h"
#include "cuda/machine/host_calls.h"
#include "cuda/messages.h"
#include "extractor/run/confine.h"
#include "extractor/run/worker_pool.h"

namespace kgen::cuda {

auto members(run::Is<Suspect> auto& it) { return std::tie(it.source, it.reason, it.detail); }
auto members(run::Is<Attempt> auto& it) { return std::tie(it.run, it.unset_reads, it.doubtful_race); }

namespace {

constexpr std::size_t kMaxOutputBytes = 1 << 20;
constexpr std::size_t kSignalStackBytes = 256 << 10;

void on_signal(int number, siginfo_t* details, void*) {
  Device& device = Device::current();
  if (number == SIGXCPU) device.fail(reason::kTimeout, "needs more CPU time than allowed");
  if (number == SIGSYS && details->si_syscall == SYS_tgkill) device.fail(reason::kCrash, "aborts");
  if (number == SIGSYS) {
    device.fail(reason::kForbiddenCall, fmt::format("makes system call {}, which is not allowed", details->si_syscall));
  }
  if (number == SIGFPE) device.fail(reason::kCrash, "divides by zero or overflows");
  if (number == SIGILL || number == SIGTRAP) device.fail(reason::kCrash, "reaches a trap");
  explain_invalid_address(device, reinterpret_cast<Address>(details->si_addr));
}

void confine(const Limits& limits, int output) {
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  // With a buffer of its own, the C library does not ask the system about the file.
  static std::array<char, BUFSIZ> buffer;
  std::setvbuf(stdout, buffer.data(), _IOFBF, buffer.size());
  const rlimit size{kMaxOutputBytes, kMaxOutputBytes};
  setrlimit(RLIMIT_FSIZE, &size);
  std::signal(SIGXFSZ, SIG_IGN);

  static std::array<std::byte, kSignalStackBytes> signal_stack;
  const stack_t stack{.ss_sp = signal_stack.data(), .ss_size = signal_stack.size()};
  sigaltstack(&stack, nullptr);
  struct sigaction action{};
  action.sa_sigaction = on_signal;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  for (const int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGXCPU})
    sigaction(number, &action, nullptr);
  std::set_new_handler([] {
    std::set_new_handler([] { _exit(run::kOutOfMemoryStatus); });
    Device::current().fail(reason::kMemory, "needs more memory than allowed");
  });
  std::set_terminate([] { Device::current().fail(reason::kCrash, "throws an exception that nothing catches"); });

  run::limit_cpu_time(limits.cpu_seconds);
  if (!run::forbid_system_calls(run::OnForbiddenCall::Trap)) {
    Device::current().end(reason::kUnsupported, "this system has no seccomp, without which kgen runs no host code");
  }
}

[[noreturn]] void run_here(const Trial& trial, Chances chances, const run::Channel& channel, int output) {
  Device device(trial.executable, trial.limits, chances.order);
  const AllChecks& checks = start_checks(device, chances.filling);

  std::vector<const Region*> arrays;
  std::vector<EntryValue> values;
  device.on_end([&](std::string reason, std::string detail) {
    std::cout.flush();
    std::fflush(stdout);
    Attempt result{
        {std::move(reason), std::move(detail)}, checks.part<UnsetValues>().suspects(), checks.part<Races>().doubtful()};
    result.run.cost = checks.part<CostCounter>().total();
    for (const Region* array : arrays) {
      if (result.run.ok()) result.run.arrays.emplace_back(reinterpret_cast<const char*>(array->data), array->size);
    }
    channel.send(run::encode(result));
    _exit(0);
  });
  for (const Value& argument : trial.arguments) {
    values.push_back({static_cast<int>(argument.kind), argument.bits});
    if (argument.kind == Value::Kind::SameArray) values.back() = values.at(argument.bits);
    if (argument.kind != Value::Kind::Array) continue;
    arrays.push_back(&device.memory().add_argument(argument.bytes, values.size()));
    values.back().bits = arrays.back()->start;
  }
  confine(trial.limits, output);
  run_host_code(device, values);
}

std::string read_output(int file) {
  std::string text(lseek(file, 0, SEEK_END), '\0');
  text.resize(std::max<ssize_t>(0, pread(file, text.data(), text.size(), 0)));
  return text;
}

// The program may have overwritten its reply.
bool is_plausible(const Run& run, const std::vector<Value>& arguments) {
  std::size_t index = 0;
  for (const Value& argument : arguments) {
    if (argument.kind != Value::Kind::Array || !run.ok()) continue;
    if (index == run.arrays.size() || run.arrays[index].size() != argument.bytes.size()) return false;
    ++index;
  }
  return index == run.arrays.size();
}

}  // namespace

Attempt attempt(const Trial& trial, Chances chances) {
  auto [ours, theirs] = run::Channel::connected_pair();
  const int output = memfd_create("output", 0);
  const pid_t parent = getpid();
  const pid_t child = output < 0 ? -1 : fork();
  if (child < 0) throw run::Rejected(reason::kMemory, "the system cannot start a process for it");
  if (child == 0) {
    run::die_with(parent);
    close(trial.private_channel.descriptor());
    ours.close();
    run_here(trial, chances, theirs, output);
  }
  theirs.close();
  ours.finish_sending();
  const std::optional<std::string> reply = ours.receive(kMaxMessageBytes);
  ours.close();
  if (reply) kill(child, SIGKILL);
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(child, &status, 0));

  Attempt result;
  try {
    if (reply) result = run::decode<Attempt>(*reply);
    if (reply && !is_plausible(result.run, trial.arguments)) throw run::GarbledMessage();
  } catch (const run::GarbledMessage&) {
    result = {{reason::kCrash, "it overwrites memory that is not its own"}};
  }
  if (!reply) {
    const Rejection death = run::explain_death(status);
    result.run = {death.reason, death.detail};
  }
  result.run.output = read_output(output);
  close(output);
  return result;
}

}  // namespace kgen::cuda
