#include "sources/capture/run_command.h"

#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <filesystem>
#include <map>
#include <string_view>

#include "support/environment.h"
#include "support/file.h"

namespace kgen::capture {
namespace {

namespace fs = std::filesystem;

constexpr std::pair<std::string_view, std::string_view> kAgentFiles[] = {
#include "agent_files.inc"
};

constexpr std::array kStopSignals = {SIGINT, SIGQUIT, SIGTERM, SIGHUP};

std::atomic<pid_t> running_command = 0;

// A terminal signals the command itself, since it is in kgen's process group.
void pass_on(int signal, siginfo_t* info, void* /*context*/) {
  if (info->si_code != SI_KERNEL && running_command > 0) kill(running_command, signal);
}

// While it lives, the signals that would stop kgen go to the command.
class SignalRelay {
 public:
  SignalRelay() {
    struct sigaction relay = {};
    relay.sa_sigaction = pass_on;
    relay.sa_flags = SA_SIGINFO;
    for (std::size_t index = 0; index < kStopSignals.size(); ++index) {
      sigaction(kStopSignals[index], nullptr, &before_[index]);
      if (before_[index].sa_handler != SIG_IGN) sigaction(kStopSignals[index], &relay, nullptr);
    }
  }
  SignalRelay(const SignalRelay&) = delete;
  SignalRelay& operator=(const SignalRelay&) = delete;
  ~SignalRelay() {
    running_command = 0;
    for (std::size_t index = 0; index < kStopSignals.size(); ++index)
      sigaction(kStopSignals[index], &before_[index], nullptr);
  }

 private:
  std::array<struct sigaction, kStopSignals.size()> before_{};
};

void unpack_agent(const fs::path& folder) {
  for (const auto& [path, text] : kAgentFiles) {
    make_directory((folder / path).parent_path());
    write_file(folder / path, text);
  }
}

std::vector<std::string> environment_with(const std::map<std::string_view, std::string>& changes) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (!changes.contains(text.substr(0, text.find('=')))) entries.emplace_back(text);
  }
  for (const auto& [name, value] : changes) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

std::vector<char*> c_strings(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  std::ranges::transform(strings, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

// Hooks that lose something remove this file, which needs no room, and try to leave a link to the cause in its place.
std::optional<std::string> loss_told_by(const fs::path& seal) {
  const fs::file_status status = fs::symlink_status(seal);
  if (fs::is_regular_file(status)) return std::nullopt;
  return fs::is_symlink(status) ? fs::read_symlink(seal).string() : "the disk may be full";
}

}  // namespace

TemporaryFolder::TemporaryFolder() : path_(fs::absolute(fs::temp_directory_path()) / "kgen-capture-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) throw_file_error("create", path_);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  if (!is_kept_) fs::remove_all(path_, ignored);
}

CommandEnd run_command(const std::vector<std::string>& command, const std::string& spool, int example_values) {
  const TemporaryFolder scratch;
  const std::string agent = scratch.path() + "/python";
  unpack_agent(agent);
  const std::string seal = scratch.path() + "/seal";
  write_file(seal, "");
  const auto python_path = environment("PYTHONPATH");
  std::vector<std::string> variables =
      environment_with({{"PYTHONPATH", python_path ? agent + ":" + *python_path : agent},
                        {"KGEN_CAPTURE_SPOOL", spool},
                        {"KGEN_CAPTURE_SEAL", seal},
                        {"KGEN_CAPTURE_EXAMPLE_VALUES", std::to_string(example_values)}});
  std::vector<std::string> words = command;

  const SignalRelay relay;
  pid_t child = 0;
  errno =
      posix_spawnp(&child, words[0].c_str(), nullptr, nullptr, c_strings(words).data(), c_strings(variables).data());
  if (errno != 0) throw_file_error("run", words[0]);
  running_command = child;
  int status = 0;
  if (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0) throw_file_error("wait for", words[0]);
  return {WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status), loss_told_by(seal)};
}

}  // namespace kgen::capture
