#include "judge/sandbox/ptx_bench.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstring>

#include "extractor/compile/target.h"
#include "extractor/compile/toolchain.h"
#include "extractor/run/rejected.h"
#include "support/utf8.h"
#include "support/words.h"

namespace kgen::eval {
namespace {

constexpr int kCannotStart = 127;
constexpr std::size_t kLongestLog = 2000;
constexpr rlim_t kProgramBytes = 256 << 20;  // For ptxas's own code.

class MemoryFile {
 public:
  explicit MemoryFile(std::string_view text) : descriptor_(memfd_create("ptxas", MFD_CLOEXEC)) {
    if (descriptor_ < 0 || pwrite(descriptor_, text.data(), text.size(), 0) != std::ssize(text)) {
      throw Error(fmt::format("cannot make a file for ptxas: {}", std::strerror(errno)));
    }
  }
  ~MemoryFile() { close(descriptor_); }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;

  int descriptor() const { return descriptor_; }

  std::string head(std::size_t bytes) const {
    std::string text(bytes, '\0');
    text.resize(std::max<ssize_t>(pread(descriptor_, text.data(), bytes, 0), 0));
    return text;
  }

 private:
  int descriptor_;
};

// Its limit is on CPU time, which libraries that start programs do not offer.
std::optional<Rejection> assemble(const std::string& ptxas, const Trial& trial) {
  const MemoryFile input(trial.text);
  const MemoryFile log("");
  const std::string arch = "-arch=" + trial.nvidia_arch;
  const std::array<const char*, 6> arguments = {"ptxas", arch.c_str(), "-o", "/dev/null", "/dev/stdin", nullptr};
  const rlimit seconds{static_cast<rlim_t>(trial.cpu_seconds), static_cast<rlim_t>(trial.cpu_seconds) + 1};
  const rlim_t bytes = kProgramBytes + (static_cast<rlim_t>(trial.memory_mb) << 20);
  const rlimit memory{bytes, bytes};
  const rlimit no_core{};
  const pid_t process = fork();
  if (process < 0) throw Error(fmt::format("cannot start ptxas: {}", std::strerror(errno)));
  if (process == 0) {
    dup2(input.descriptor(), STDIN_FILENO);
    dup2(log.descriptor(), STDOUT_FILENO);
    dup2(log.descriptor(), STDERR_FILENO);
    setrlimit(RLIMIT_CPU, &seconds);
    setrlimit(RLIMIT_AS, &memory);
    setrlimit(RLIMIT_CORE, &no_core);
    execv(ptxas.c_str(), const_cast<char* const*>(arguments.data()));
    _exit(kCannotStart);
  }
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(process, &status, 0));
  if (status == 0) return std::nullopt;
  if (!WIFEXITED(status)) {
    const Rejection death = run::explain_death(status);
    return Rejection{death.reason, "in ptxas, " + death.detail};
  }
  const std::string detail(python_strip(log.head(kLongestLog)));
  // Neither is the answer's fault.
  if (WEXITSTATUS(status) == kCannotStart || detail.find("for option 'gpu-name'") != std::string::npos) {
    throw Error(fmt::format("{} cannot assemble for {}: {}", ptxas, trial.nvidia_arch, detail));
  }
  return Rejection{"compile_error", detail};
}

bool defines_entry(std::string_view ptx, std::string_view name) {
  bool found = false;
  words::for_each_match(ptx, name, [&](std::size_t at) {
    found = found || (words::word_at(ptx, at) == name && python_strip(ptx.substr(0, at)).ends_with(".entry"));
  });
  return found;
}

}  // namespace

std::optional<std::string> PtxBench::gpu_problem() {
  try {
    gpu_.require_gpu();
    return std::nullopt;
  } catch (const Error& error) {
    return error.what();
  }
}

TrialOutcome PtxBench::run(const Trial& trial) {
  static const std::optional<std::string> ptxas = find_ptxas();
  if (const auto rejection = ptxas ? assemble(*ptxas, trial) : std::nullopt) {
    return {false, false, {.rejection = rejection}};
  }
  const std::string entry = compile::forward_name(trial.layout.kernel_name, Device::Cuda);
  if (!defines_entry(trial.text, entry)) {
    return {false, false, {.rejection = Rejection{"missing_forward", "the text does not define the entry " + entry}}};
  }
  if (!trial.launches.empty()) return run_on_gpu(trial, ptxas.has_value());
  if (ptxas) return {true, true};
  return {.report = {.rejection = Rejection{"no_ptxas", "ptxas was not found: install the CUDA toolkit"}}};
}

TrialOutcome PtxBench::run_on_gpu(const Trial& trial, bool assembled) {
  RunOutcome outcome = gpu_.run({.limits = {static_cast<double>(trial.cpu_seconds), trial.memory_mb},
                                 .code = trial.text,
                                 .layout = trial.layout,
                                 .launches = trial.launches,
                                 .gpu = trial.gpu});
  const std::string reason = outcome.rejection.value_or(Rejection()).reason;
  RunReport report{.rejection = std::move(outcome.rejection)};
  // Without the results so far, which would pass for those of fewer tests.
  if (run::leaves_unjudged(reason)) return {assembled ? std::optional(true) : std::nullopt, false, std::move(report)};
  for (Example& example : outcome.examples) report.results.push_back({std::move(example.outputs)});
  const bool loaded = reason != run::reason::kBadIr;
  return {loaded, loaded && reason != run::reason::kBlockTooSmall, std::move(report)};
}

}  // namespace kgen::eval
