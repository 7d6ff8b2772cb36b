#include "dataset_tools/export/parquet.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <optional>
#include <vector>

#include "extractor/installed/files.h"
#include "support/error.h"
#include "support/file.h"
#include "support/utf8.h"

namespace kgen::exporting {
namespace {

namespace fs = std::filesystem;

constexpr const char* kScript =
#include "to_parquet.py.inc"
    ;

// Best first.
std::vector<std::string> candidate_pythons() {
  if (const auto chosen = environment("KGEN_PYTHON")) return {*chosen};
  std::error_code ignored;
  const fs::path checkout = fs::path(program_folder()).parent_path();
  std::vector<fs::path> roots = {checkout / ".venv"};
  for (const char* variable : {"VIRTUAL_ENV", "CONDA_PREFIX"}) {
    if (const auto root = environment(variable)) roots.emplace_back(*root);
  }
  std::vector<std::string> pythons;
  for (const fs::path& root : roots) {
    if (fs::exists(root / "bin/python", ignored)) pythons.push_back(root / "bin/python");
  }
  pythons.emplace_back("python3");
  return pythons;
}

std::string read_to_end(int descriptor) {
  std::string text;
  char block[4096];
  for (ssize_t count = 0; (count = TEMP_FAILURE_RETRY(read(descriptor, block, sizeof block))) > 0;) {
    text.append(block, count);
  }
  return text;
}

// Runs the script, with no shell. Returns why it failed: the last line that it printed.
std::optional<std::string> run_script(const std::string& python, const std::vector<std::string>& paths) {
  std::vector<const char*> arguments = {python.c_str(), "-c", kScript};
  for (const std::string& path : paths) arguments.push_back(path.c_str());
  arguments.push_back(nullptr);

  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) throw_file_error("start", python);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) posix_spawn_file_actions_adddup2(&actions, ends[1], stream);
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, python.c_str(), &actions, nullptr, const_cast<char**>(arguments.data()), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  const std::string output(python_strip(read_to_end(ends[0])));
  close(ends[0]);
  if (error != 0) return std::generic_category().message(error);

  int status = 0;
  if (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0) throw_file_error("wait for", python);
  if (status == 0) return std::nullopt;
  if (WIFSIGNALED(status)) return fmt::format("it was ended by signal {}", WTERMSIG(status));
  return output.empty() ? fmt::format("exit status {}", WEXITSTATUS(status)) : output.substr(output.rfind('\n') + 1);
}

}  // namespace

ParquetConverter::ParquetConverter() {
  std::string tried;
  for (const std::string& python : candidate_pythons()) {
    const std::optional<std::string> failure = run_script(python, {});
    if (!failure) {
      python_ = python;
      return;
    }
    tried += fmt::format("\n  {}: {}", python, *failure);
  }
  throw Error(
      "--format parquet needs a Python with pyarrow. Run `pip install pyarrow`, or set KGEN_PYTHON to a Python that "
      "has it, or use --format jsonl.zst, which needs no Python. Tried:" +
      tried);
}

void ParquetConverter::convert(const std::string& jsonl_path, const std::string& parquet_path) const {
  if (const auto failure = run_script(python_, {jsonl_path, parquet_path})) {
    throw Error(fmt::format("cannot write {} with {}: {}", parquet_path, python_, *failure));
  }
}

}  // namespace kgen::exporting
