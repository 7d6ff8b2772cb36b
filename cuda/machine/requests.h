// What the host's process asks of the device's. The device trusts none of it: a forged request is only another call of
// CUDA's runtime. Each is answered with a Reply, after any bytes that go with it.
#pragma once

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <variant>

#include "cuda/machine/device.h"
#include "extractor/run/channel.h"

namespace kgen::cuda {

namespace request {

// The rows of a copy or a fill, and when it happens.
struct Transfer {
  std::size_t bytes = 0;
  std::size_t rows = 1;
  Stream stream = 0;
  int waits = 0;  // Whether the host waits for it.
};

struct Allocate {
  std::size_t bytes;
  int mapped;
};

struct Release {
  Address address;
};

// The rows go over the channel to or from a side that is the host's own.
struct Copy {
  Address to;
  std::size_t to_pitch;
  Address from;
  std::size_t from_pitch;
  Transfer transfer;
};

struct Fill {
  Address to;
  std::size_t pitch;
  int value;
  Transfer transfer;
};

// Gives a cudaMemoryType and a size.
struct Describe {
  Address address;
};

// The parameters follow.
struct Start {
  std::size_t kernel;  // In the Executable's order.
  run::simt::Dim3 grid;
  run::simt::Dim3 block;
  std::size_t shared_bytes;
  std::size_t allowed_shared_bytes;
  Stream stream;
  int cooperative;
};

inline constexpr std::array<std::string_view, 8> kReasons = {
    reason::kOk,          reason::kCrash,        reason::kTimeout,      reason::kMemory, reason::kForbiddenCall,
    reason::kUnsupported, reason::kCompileError, reason::kInvalidLaunch};

// These two end the run.
struct End {
  std::size_t reason;  // In kReasons.
  std::size_t bytes;   // Of the detail, which follows, without its line.
};

struct Fault {
  Address address;
};

}  // namespace request

using Request = std::variant<request::Allocate, request::Release, request::Copy, request::Fill, request::Describe,
                             request::Start, StreamStep, request::End, request::Fault>;
static_assert(std::is_trivially_copyable_v<Request>);
using Reply = std::array<std::uint64_t, 2>;

inline bool is_on_device(Address address) { return address >= Memory::kFirstWindow || common::holds(address); }

// Bytes with no frame and no copy. These need no heap, which host code may have spoilt.
template <auto call, typename Byte>
bool move_bytes(const run::Channel& channel, Byte* next, std::size_t bytes) {
  while (bytes > 0) {
    const ssize_t count = TEMP_FAILURE_RETRY(call(channel.descriptor(), next, bytes, MSG_NOSIGNAL));
    if (count <= 0) return false;
    next += count;
    bytes -= count;
  }
  return true;
}

inline bool send_bytes(const run::Channel& channel, const void* from, std::size_t bytes) {
  return move_bytes<send>(channel, static_cast<const char*>(from), bytes);
}

inline bool receive_bytes(const run::Channel& channel, void* to, std::size_t bytes) {
  return move_bytes<recv>(channel, static_cast<char*>(to), bytes);
}

}  // namespace kgen::cuda
