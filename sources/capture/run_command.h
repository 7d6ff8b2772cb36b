// Runs the user's command with kgen's hooks in every Python that it starts.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace kgen::capture {

// Removed with all that is in it, unless it is kept.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::string& path() const { return path_; }
  void keep() { is_kept_ = true; }

 private:
  std::string path_;
  bool is_kept_ = false;
};

struct CommandEnd {
  int status = 0;                   // Its exit status, or 128 plus the signal that ended it.
  std::optional<std::string> loss;  // Why the hooks could not save all that they saw.
};

// Waits for the command, which shares kgen's input and output. Ctrl-C and SIGTERM end only the command. Throws Error if
// it cannot start.
CommandEnd run_command(const std::vector<std::string>& command, const std::string& spool, int example_values);

}  // namespace kgen::capture
