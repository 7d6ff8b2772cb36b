// What goes into a run of a CUDA program, and what comes out.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "support/error.h"

namespace kgen::cuda {

// Those that extractor/run/rejected.h lacks.
namespace reason {
inline constexpr const char* kOk = "ok";
inline constexpr const char* kCompileError = "compile_error";
inline constexpr const char* kMisaligned = "misaligned";
inline constexpr const char* kUseAfterFree = "use_after_free";
inline constexpr const char* kHostReadsDevice = "host_reads_device";
inline constexpr const char* kBarrierDivergence = "barrier_divergence";
inline constexpr const char* kBadShuffleMask = "bad_shuffle_mask";
inline constexpr const char* kInvalidLaunch = "invalid_launch";
}  // namespace reason

// A number takes the type of its parameter. An array is copied to device memory.
struct Value {
  enum class Kind : std::uint8_t { Integer, Unsigned, Real, Array, SameArray };
  Kind kind = Kind::Integer;
  std::uint64_t bits = 0;  // Of an int64, a uint64 or a double. For the same array again, the index of its first Value.
  std::string bytes;

  static Value integer(std::int64_t number) { return {Kind::Integer, static_cast<std::uint64_t>(number)}; }
  static Value real(double number) { return {Kind::Real, __builtin_bit_cast(std::uint64_t, number)}; }
  static Value array(std::string bytes) { return {Kind::Array, 0, std::move(bytes)}; }
};

// Counts that are the same on every machine. docs/cuda.md defines them.
struct Cost {
  std::uint64_t launches = 0;
  std::uint64_t sectors_read = 0;
  std::uint64_t sectors_written = 0;
  std::uint64_t shared_accesses = 0;
  std::uint64_t bank_conflicts = 0;
  std::uint64_t atomics = 0;
  std::uint64_t arithmetic = 0;
  std::uint64_t instructions = 0;
  std::uint64_t barriers = 0;
  std::uint64_t divergent_branches = 0;
  std::uint64_t host_work = 0;

  double estimate() const;
  std::vector<std::pair<const char*, std::uint64_t>> counts() const;  // With their names.
};

struct Run {
  std::string reason = reason::kOk;
  std::string detail;               // Starts with "line N: " where a line is to blame.
  std::string output;               // What the program printed.
  std::vector<std::string> arrays;  // The array arguments as the program left them, if it is ok.
  Cost cost;

  bool ok() const { return reason == reason::kOk; }
};

struct Limits {
  std::uint64_t steps = 1 << 29;  // For each block, and for the host. A turn of a loop is one, and an access four.
  int cpu_seconds = 120;
  int memory_mb = 8192;
};

struct DeviceTarget {
  std::string arch;
  int opt_level = 2;
};

struct DeviceCode {
  std::optional<Rejection> rejection;
  std::string nvvm_ir;  // It calls libdevice, which the PTX has linked in.
  std::string ptx;
};

struct Source {
  std::string text;
  std::string entry = "solve";
  bool optimize = false;  // Takes longer to compile and less time to run. The results are the same.
  Limits limits;
  std::optional<DeviceTarget> emitted_for;  // Then it cannot run, and the detail of compiling holds its IR and PTX.
};

}  // namespace kgen::cuda
