#pragma once

#include <string>
#include <string_view>

#include "support/error.h"

namespace kgen {

struct SourceLocation {
  int line = 0;    // From 1; 0 if unknown.
  int column = 0;  // In bytes, from 0.
};

// kgen will not lower this source: Warp would reject it, or kgen cannot be sure what Warp would print.
class Refusal : public Error {
 public:
  Refusal(std::string_view reason, const std::string& message, SourceLocation location)
      : Error(message), reason_(reason), location_(location) {}

  std::string_view reason() const { return reason_; }  // A stable snake_case name.
  SourceLocation location() const { return location_; }

 private:
  std::string_view reason_;
  SourceLocation location_;
};

}  // namespace kgen
