// The reasons for which running a kernel rejects it. Manifests count by these names.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include "support/error.h"

namespace kgen::run {

namespace reason {
inline constexpr const char* kBadIr = "bad_ir";
inline constexpr const char* kUndefinedSymbol = "undefined_symbol";
inline constexpr const char* kBadLaunch = "bad_launch";
inline constexpr const char* kCrash = "crash";
inline constexpr const char* kOutOfBounds = "out_of_bounds";
inline constexpr const char* kTimeout = "timeout";
inline constexpr const char* kMemory = "memory";
inline constexpr const char* kForbiddenCall = "forbidden_call";
inline constexpr const char* kUninitialized = "uninitialized";
inline constexpr const char* kOrderDependent = "order_dependent";
inline constexpr const char* kRace = "race";
inline constexpr const char* kDeadlock = "deadlock";
inline constexpr const char* kUnsupported = "unsupported";  // Valid on a GPU, but unknown to the runner.
inline constexpr const char* kNotFinite = "not_finite";
inline constexpr const char* kNotExact = "not_exact";
inline constexpr const char* kChangesNoArray = "changes_no_array";
inline constexpr const char* kUnstable = "unstable";
inline constexpr const char* kIndependentOfInputs = "independent_of_inputs";
inline constexpr const char* kNoSmallLaunch = "no_small_launch";
inline constexpr const char* kUnsound = "unsound";
inline constexpr const char* kWrongOutput = "wrong_output";
inline constexpr const char* kBlockTooSmall = "block_too_small";
inline constexpr const char* kGpuUnavailable = "gpu_unavailable";  // Busy, full or failing.
inline constexpr const char* kGpuUnsuitable = "gpu_unsuitable";    // Another GPU or driver may run the code.
}  // namespace reason

// Whether the fault is kgen's or the machine's, so that the code may yet be right.
inline bool leaves_unjudged(std::string_view name) {
  return name == reason::kUnsupported || name == reason::kGpuUnavailable || name == reason::kGpuUnsuitable;
}

// Carries a rejection up to the code that reports it.
class Rejected : public std::runtime_error {
 public:
  Rejected(std::string name, const std::string& detail) : std::runtime_error(detail), reason_(std::move(name)) {}
  Rejection rejection() const { return {reason_, what()}; }

 private:
  std::string reason_;
};

}  // namespace kgen::run
