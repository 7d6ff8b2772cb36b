#include "support/python.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <system_error>
#include <utility>

#include "support/environment.h"
#include "support/error.h"
#include "support/file.h"
#include "support/utf8.h"

namespace kgen {
namespace {

namespace fs = std::filesystem;

// With -c the working directory comes first, where a user's own json.py would hide the real one.
constexpr std::string_view kPreamble = "import sys; sys.path[:] = filter(None, sys.path)\n";

std::vector<std::string> candidate_pythons() {
  if (const auto chosen = environment("KGEN_PYTHON")) return {*chosen};
  std::vector<std::string> pythons;
  for (const std::string& root : python_environments()) {
    if (access((root + "/bin/python").c_str(), X_OK) == 0) pythons.push_back(root + "/bin/python");
  }
  pythons.emplace_back("python3");
  return pythons;
}

}  // namespace

std::vector<std::string> python_environments() {
  const fs::path prefix = install_prefix();
  std::vector<std::string> roots = {prefix / ".venv"};
  // From a wheel, the prefix is ROOT/lib/pythonX/site-packages/kgen/native.
  if (const fs::path packages = prefix.parent_path().parent_path(); packages.filename() == "site-packages")
    roots = {packages.parent_path().parent_path().parent_path()};
  for (const char* variable : {"VIRTUAL_ENV", "CONDA_PREFIX"}) {
    if (const auto root = environment(variable)) roots.push_back(*root);
  }
  return roots;
}

std::string find_python(const std::string& module, std::string_view user) {
  std::string tried;
  for (const std::string& python : candidate_pythons()) {
    try {
      PythonScript(python, "import " + module, {}, python).wait();
      return python;
    } catch (const Error& error) {
      tried += fmt::format("\n  {}", error.what());
    }
  }
  throw Error(fmt::format(
      "{0} needs a Python with {1}. Run `pip install {1}`, or set KGEN_PYTHON to a Python that has it. Tried:{2}", user,
      module, tried));
}

PythonScript::PythonScript(const std::string& python, std::string_view script,
                           const std::vector<std::string>& arguments, std::string task)
    : task_(std::move(task)), errors_(fdopen(memfd_create("errors", MFD_CLOEXEC), "r"), std::fclose) {
  const std::string code = std::string(kPreamble).append(script);
  std::vector<const char*> words = {python.c_str(), "-c", code.c_str()};
  for (const std::string& argument : arguments) words.push_back(argument.c_str());
  words.push_back(nullptr);

  int ends[2];
  if (!errors_ || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    fail(std::generic_category().message(errno));
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO}) posix_spawn_file_actions_adddup2(&actions, ends[1], stream);
  posix_spawn_file_actions_adddup2(&actions, fileno(errors_.get()), STDERR_FILENO);
  const int error =
      posix_spawnp(&process_, python.c_str(), &actions, nullptr, const_cast<char**>(words.data()), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  socket_ = ends[0];
  if (error == 0) return;
  close(socket_);
  fail(std::generic_category().message(error));
}

PythonScript::~PythonScript() {
  close(socket_);
  if (process_ == 0) return;
  kill(process_, SIGKILL);
  TEMP_FAILURE_RETRY(waitpid(process_, nullptr, 0));
}

void PythonScript::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL));
    if (count < 0) return;  // It has ended, and read() says why.
    bytes.remove_prefix(count);
  }
}

std::size_t PythonScript::read(std::span<char> buffer) {
  const ssize_t count = TEMP_FAILURE_RETRY(recv(socket_, buffer.data(), buffer.size(), 0));
  if (count > 0) return count;
  int status = 0;
  if (const pid_t process = std::exchange(process_, 0)) TEMP_FAILURE_RETRY(waitpid(process, &status, 0));
  if (status == 0) return 0;
  if (WIFSIGNALED(status)) fail(fmt::format("it was ended by signal {}", WTERMSIG(status)));
  const std::string errors(python_strip(read_file(fmt::format("/proc/self/fd/{}", fileno(errors_.get())))));
  fail(errors.empty() ? fmt::format("exit status {}", WEXITSTATUS(status)) : errors.substr(errors.rfind('\n') + 1));
}

void PythonScript::wait() {
  shutdown(socket_, SHUT_WR);
  for (char block[4096]; read(block) > 0;) {
  }
}

void PythonScript::fail(std::string_view cause) const { throw Error(fmt::format("{}: {}", task_, cause)); }

}  // namespace kgen
