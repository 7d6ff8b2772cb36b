#include "extractor/run/confine.h"

#include <linux/futex.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <fstream>

#include "support/error.h"

namespace kgen::run {
namespace {

constexpr int kAllowedCalls[] = {
    SCMP_SYS(sendto),         SCMP_SYS(recvfrom),     SCMP_SYS(close),           SCMP_SYS(brk),
    SCMP_SYS(munmap),         SCMP_SYS(mremap),
    SCMP_SYS(getcpu),  // mimalloc asks, on a machine with several memory nodes.

    SCMP_SYS(rt_sigprocmask), SCMP_SYS(rt_sigreturn), SCMP_SYS(sigaltstack),     SCMP_SYS(setitimer),
    SCMP_SYS(getpid),         SCMP_SYS(gettid),       SCMP_SYS(clock_gettime),   SCMP_SYS(getrandom),
    SCMP_SYS(exit),           SCMP_SYS(exit_group),   SCMP_SYS(restart_syscall),
};

void lower_limit(int resource, rlim_t value, rlim_t grace = 0) {
  rlimit limit{};
  getrlimit(resource, &limit);
  limit = {std::min(limit.rlim_cur, value), std::min(limit.rlim_max, value + grace)};
  if (setrlimit(resource, &limit) != 0) throw Error("cannot set a resource limit");
}

}  // namespace

void limit_memory(MemoryKind kind, std::size_t bytes) {
  std::size_t total_pages = 0;
  std::size_t data_pages = 0;
  std::size_t other = 0;
  if (!(std::ifstream("/proc/self/statm") >> total_pages >> other >> other >> other >> other >> data_pages)) {
    throw Error("cannot read /proc/self/statm");
  }
  const bool writable = kind == MemoryKind::Writable;
  lower_limit(writable ? RLIMIT_DATA : RLIMIT_AS, (writable ? data_pages : total_pages) * getpagesize() + bytes);
  lower_limit(RLIMIT_CORE, 0);
}

void limit_cpu_time(int seconds) { lower_limit(RLIMIT_CPU, seconds, 1); }

bool forbid_system_calls(OnForbiddenCall action, Trust trust) {
  static bool confined_before = false;
  const bool trap = action == OnForbiddenCall::Trap;
  scmp_filter_ctx filter = seccomp_init(trap ? SCMP_ACT_TRAP : SCMP_ACT_ERRNO(EPERM));
  if (filter == nullptr) return false;
  // The first filter has already given up new privileges, and forbids the call that does so.
  bool ok = seccomp_attr_set(filter, SCMP_FLTATR_CTL_NNP, confined_before ? 0 : 1) == 0;
  for (const int call : kAllowedCalls) ok = ok && seccomp_rule_add(filter, SCMP_ACT_ALLOW, call, 0) == 0;
  const unsigned conditions = trust == Trust::None ? 1 : 0;
  const scmp_arg_cmp standard{.arg = 0, .op = SCMP_CMP_LE, .datum_a = STDERR_FILENO};
  const scmp_arg_cmp only_data{.arg = 2, .op = SCMP_CMP_MASKED_EQ, .datum_a = PROT_EXEC, .datum_b = 0};
  for (const int call : {SCMP_SYS(read), SCMP_SYS(write)})
    ok = ok && seccomp_rule_add_array(filter, SCMP_ACT_ALLOW, call, conditions, &standard) == 0;
  for (const int call : {SCMP_SYS(mmap), SCMP_SYS(mprotect)})
    ok = ok && seccomp_rule_add_array(filter, SCMP_ACT_ALLOW, call, conditions, &only_data) == 0;
  // One thread never waits for a lock, so the process has no way to sleep, and its CPU time is all the time it has.
  const scmp_arg_cmp wakes{.arg = 1, .op = SCMP_CMP_EQ, .datum_a = FUTEX_WAKE_PRIVATE};
  ok = ok && seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(futex), 1, wakes) == 0;
  // Allocators give harmless advice. The higher numbers include some that let root take memory out of service.
  const scmp_arg_cmp harmless{.arg = 2, .op = SCMP_CMP_LE, .datum_a = MADV_DODUMP};
  ok = ok && seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(madvise), 1, harmless) == 0;
  // A further filter can only forbid more.
  if (!trap) ok = ok && seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(seccomp), 0) == 0;
  ok = ok && seccomp_load(filter) == 0;
  seccomp_release(filter);
  confined_before = confined_before || ok;
  return ok;
}

}  // namespace kgen::run
