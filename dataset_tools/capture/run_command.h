// Runs the user's command with kgen's hooks in every Python that it starts.
#pragma once

#include <string>
#include <vector>

namespace kgen::capture {

// Removed with all that is in it.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

// Unpacks the hooks in `scratch`, and waits for the command, which shares kgen's input and output. Ctrl-C and SIGTERM
// end only the command. Gives its exit status, or 128 plus the signal that ended it. Throws Error if it cannot start.
int run_command(const std::vector<std::string>& command, const std::string& scratch, const std::string& spool,
                int example_values);

}  // namespace kgen::capture
