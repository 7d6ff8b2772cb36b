// Why kgen refuses a kernel, and where Warp does not do what the Python says.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "support/error.h"

namespace kgen {

struct SourceLocation {
  int line = 0;    // From 1; 0 if unknown.
  int column = 0;  // In bytes, from 0.
};

// Manifests count by these names, so they never change. docs/extract.md explains each.
namespace reason {
inline constexpr std::string_view kSyntaxError = "syntax_error";
inline constexpr std::string_view kUnsupportedSyntax = "unsupported_syntax";
inline constexpr std::string_view kUnsupportedFeature = "unsupported_feature";
inline constexpr std::string_view kUndefinedName = "undefined_name";
inline constexpr std::string_view kTypeError = "type_error";
inline constexpr std::string_view kNoOverload = "no_overload";
inline constexpr std::string_view kConstantMutated = "constant_mutated";
inline constexpr std::string_view kJumpOutsideLoop = "jump_outside_loop";
inline constexpr std::string_view kRecursion = "recursion";
inline constexpr std::string_view kHashSeedDependent = "hash_seed_dependent";
inline constexpr std::string_view kNeedsInterpreter = "needs_interpreter";
inline constexpr std::string_view kGenericKernel = "generic_kernel";
inline constexpr std::string_view kWarpLibraryFunction = "warp_library_function";
inline constexpr std::string_view kLimitExceeded = "limit_exceeded";
inline constexpr std::string_view kNoKernel = "no_kernel";
inline constexpr std::string_view kRunTimeClosure = "run_time_closure";
inline constexpr std::string_view kForeignLibrary = "foreign_library";
inline constexpr std::string_view kAmbiguousName = "ambiguous_name";
inline constexpr std::string_view kAmbiguousOption = "ambiguous_option";
inline constexpr std::string_view kNameConflict = "name_conflict";
inline constexpr std::string_view kUnreadableFile = "unreadable_file";
}  // namespace reason

// kgen will not lower this source: Warp would reject it, or kgen cannot be sure what Warp would print.
class Refusal : public Error {
 public:
  Refusal(std::string_view reason, const std::string& message, SourceLocation location = {})
      : Error(message), reason_(reason), location_(location) {}

  std::string_view reason() const { return reason_; }
  SourceLocation location() const { return location_; }

  // True if Python, Warp or the C++ compiler after it is sure to reject the source. If false, it may be valid Warp.
  // Only the reason decides, so give one of these reasons only where that is sure.
  bool warp_rejects() const {
    using namespace reason;
    return reason_ == kSyntaxError || reason_ == kUnsupportedSyntax || reason_ == kUndefinedName ||
           reason_ == kTypeError || reason_ == kNoOverload || reason_ == kConstantMutated ||
           reason_ == kJumpOutsideLoop || reason_ == kRecursion || reason_ == kNoKernel;
  }

 private:
  std::string_view reason_;
  SourceLocation location_;
};

// The pair is true, but the C++ does not do what a reader of the Python would expect.
struct Warning {
  std::string_view name;
  std::string message;
  SourceLocation location;
};

}  // namespace kgen
