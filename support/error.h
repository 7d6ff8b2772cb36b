#pragma once

#include <stdexcept>
#include <string>

namespace kgen {

// Bad data or a failed job: exit status 1. The message names the cause and the place.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A command line or configuration that cannot work: exit status 2.
class UsageError : public Error {
 public:
  using Error::Error;
};

// A bug in kgen, never the user's fault.
class InternalError : public std::logic_error {
 public:
  explicit InternalError(const std::string& message) : std::logic_error("internal error: " + message) {}
};

// Why one kernel did not become a record. The job goes on.
struct Rejection {
  std::string reason;  // A stable snake_case name, by which manifests count.
  std::string detail;  // The diagnostic, for people.
};

}  // namespace kgen
