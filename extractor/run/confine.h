// Limits that a worker puts on itself. None of them can be lifted again.
#pragma once

#include <cstddef>
#include <cstdint>

namespace kgen::run {

enum class MemoryKind : std::uint8_t {
  Writable,      // Leaves room for wide guards.
  AddressSpace,  // Holds even against code that maps memory for itself.
};

// Lets the process grow by `bytes` from its present size, and turns off core dumps.
void limit_memory(MemoryKind kind, std::size_t bytes);

// For the process's whole life. It gets SIGXCPU then, and SIGKILL a second later.
void limit_cpu_time(int seconds);

enum class OnForbiddenCall : std::uint8_t {
  Fail,  // The call returns EPERM, which libraries cope with.
  Trap,  // It raises SIGSYS.
};

enum class Trust : std::uint8_t {
  Worker,
  // It cannot make more code, reads and writes only the standard streams, and uses a socket only by send and recv.
  None,
};

// Leaves the process its memory and the descriptors that it holds. It cannot open or inspect files, make sockets,
// start processes or signal others. False if the system has no seccomp.
bool forbid_system_calls(OnForbiddenCall action, Trust trust = Trust::Worker);

}  // namespace kgen::run
