#include "cuda/machine/confinement.h"

#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <exception>

#include "extractor/run/confine.h"
#include "extractor/run/rejected.h"
#include "extractor/run/worker_pool.h"

namespace kgen::cuda {
namespace {

constexpr std::size_t kMaxOutputBytes = 1 << 20;
constexpr std::size_t kSignalStackBytes = 256 << 10;

Endings ways_out;

void on_signal(int number, siginfo_t* details, void*) {
  if (number == SIGXCPU) ways_out.fail(run::reason::kTimeout, "needs more CPU time than allowed");
  if (number == SIGSYS && details->si_syscall == SYS_tgkill) ways_out.fail(run::reason::kCrash, "aborts");
  if (number == SIGSYS) {
    ways_out.fail(run::reason::kForbiddenCall,
                  fmt::format("makes system call {}, which is not allowed", details->si_syscall));
  }
  if (number == SIGFPE) ways_out.fail(run::reason::kCrash, "divides by zero or overflows");
  if (number == SIGILL || number == SIGTRAP) ways_out.fail(run::reason::kCrash, "reaches a trap");
  ways_out.fault(reinterpret_cast<Address>(details->si_addr));
}

[[noreturn]] void run_out_of_memory() {
  std::set_new_handler([] { _exit(run::kOutOfMemoryStatus); });
  ways_out.fail(run::reason::kMemory, "needs more memory than allowed");
  std::abort();
}

void on_terminate() {
  try {
    if (std::current_exception()) throw;
  } catch (const std::bad_alloc&) {
    run_out_of_memory();
  } catch (...) {  // NOLINT(bugprone-empty-catch): it is reported below.
  }
  ways_out.fail(run::reason::kCrash, "throws an exception that nothing catches");
}

}  // namespace

void confine(const Limits& limits, int output, Endings endings) {
  ways_out = endings;
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  close(output);
  // With buffers of its own, the C library does not ask the system about the files.
  static std::array<std::array<char, BUFSIZ>, 2> buffers;
  std::setvbuf(stdin, buffers[0].data(), _IOFBF, BUFSIZ);
  std::setvbuf(stdout, buffers[1].data(), _IOFBF, BUFSIZ);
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
  std::set_new_handler(run_out_of_memory);
  std::set_terminate(on_terminate);

  run::limit_cpu_time(limits.cpu_seconds);
  if (!run::forbid_system_calls(run::OnForbiddenCall::Trap, run::Trust::None))
    endings.fail(run::reason::kUnsupported, "needs seccomp, which this system lacks");
}

}  // namespace kgen::cuda
