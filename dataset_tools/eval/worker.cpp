// The far side of sandbox.h.
#include "dataset_tools/eval/worker.h"

#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "dataset_tools/eval/sandbox.h"
#include "extractor/compile/compiler.h"
#include "extractor/run/confine.h"
#include "extractor/run/examples.h"
#include "extractor/run/rejected.h"
#include "language/diagnostics.h"

namespace kgen::eval {
namespace {

using run::Rejected;

constexpr std::size_t kLongestDetail = 2000;

// A launch on offer must leave a slower but correct completion ten times as many steps.
constexpr std::uint64_t kStepsOnOffer = run::kMaxSteps / 10;

// Compiled once before any fork, so that each trial finds Warp's commonest templates instantiated.
constexpr std::string_view kWarmUp = R"(@wp.kernel
def warm_up(x: wp.array[float], k: wp.array[int], v: wp.array[wp.vec3], m: wp.array2d[float], q: wp.quat):
    i = wp.tid()
    total = float(0.0)
    for j in range(k[i]):
        total += wp.sin(x[j]) * m[i, j] - wp.sqrt(wp.abs(x[j])) / wp.max(x[j], 1.0)
    if total > 0.0:
        v[i] = wp.quat_rotate(q, wp.normalize(v[i]) * total + wp.cross(v[i], wp.vec3(0.0, 1.0, 0.0)))
    wp.atomic_add(x, 0, wp.length(v[i]) + wp.dot(v[i], v[i]))
)";

// Unoptimised, which is quick and keeps the endless loops and wild reads that an optimiser may assume away.
struct Toolkit {
  Compiler compiler{{.opt_level = 0, .llvm_ir = true}};
  run::Executor executor{run::Guards::Narrow};  // Wide ones would be address space for the code to reuse.
};

std::string compile(const Compiler& compiler, const std::string& kernel_name, const KernelText& text) {
  const CompileRequest request{kernel_name, text};
  Compiled compiled = std::move(compiler.compile({&request, 1}).front());
  if (compiled.rejection) throw Rejected(compiled.rejection->reason, compiled.rejection->detail);
  return std::move(compiled.llvm_ir);
}

// Names are free, so parameters are matched by position.
bool takes_arguments_of(const KernelSignature& signature, const run::Layout& wanted) {
  const auto field = [](const run::Field& it) { return std::tuple(it.scalar, it.components, it.offset, it.array); };
  const auto array = [](const run::ArraySlot& it) { return std::tuple(it.rank, it.element_bytes, it.offset); };
  try {
    const run::Layout layout = run::lay_out(signature);
    return std::ranges::equal(layout.fields, wanted.fields, {}, field, field) &&
           std::ranges::equal(layout.arrays, wanted.arrays, {}, array, array);
  } catch (const Rejected&) {
    return false;
  }
}

Translation translate_completion(std::string_view python_source) {
  try {
    return translate(python_source);
  } catch (const Refusal& refusal) {
    throw Rejected("compile_error", fmt::format("line {}: {}", refusal.location().line, refusal.what()));
  }
}

// Loads the trial's code, and returns whether it takes the trial's arguments.
bool build(Toolkit& toolkit, const Trial& trial) {
  run::Layout layout = trial.layout;
  KernelText text{trial.support, trial.text};
  bool fits = true;
  if (trial.language == Language::Python) {
    Translation translation = translate_completion(trial.text);
    fits = trial.launches.empty() || takes_arguments_of(translation.signature, layout);
    layout.kernel_name = translation.signature.name;
    layout.launch_rank = translation.signature.launch_rank;
    text = std::move(translation.text);
  }
  const bool is_ir = trial.language == Language::Llvm;
  const std::string llvm_ir = is_ir ? trial.text : compile(toolkit.compiler, layout.kernel_name, text);
  if (is_ir || !trial.launches.empty()) toolkit.executor.load(llvm_ir, layout, {});
  return fits;
}

RunReport run_launches(run::Executor& executor, const Trial& trial) {
  RunReport report;
  try {
    for (const Launch& launch : trial.launches) {
      if (report.outputs.size() < trial.required) {
        report.outputs.emplace_back(executor.run_guarded(launch));
        continue;
      }
      executor.limit_steps(kStepsOnOffer);
      std::optional<Example> example = run::sound_example(executor, launch);
      report.outputs.push_back(example ? std::optional(std::move(example->outputs)) : std::nullopt);
    }
  } catch (const Rejected& rejected) {
    report.rejection = rejected.rejection();
  }
  return report;
}

void hold_trial(Toolkit& toolkit, const run::Channel& channel) {
  const Trial trial = run::decode<Trial>(channel.receive().value_or(""));
  run::limit_memory(run::MemoryKind::AddressSpace, std::size_t{1024} * 1024 * trial.memory_mb);
  run::limit_cpu_time(trial.cpu_seconds);

  BuildReport report{.confined = run::forbid_system_calls(run::OnForbiddenCall::Fail)};
  bool fits = false;
  try {
    fits = report.confined && build(toolkit, trial);
  } catch (const Rejected& rejected) {
    report.rejection = rejected.rejection();
    report.rejection->detail.resize(std::min(report.rejection->detail.size(), kLongestDetail));
  }
  // From here a forbidden call is the code's own doing, and earns its own verdict.
  report.confined = report.confined && run::forbid_system_calls(run::OnForbiddenCall::Trap);
  channel.send(run::encode(report));
  if (!report.confined || report.rejection) return;
  const RunReport misfit{.rejection = Rejection{"wrong_signature", "its parameters' types are not the reference's"}};
  channel.send(run::encode(fits ? run_launches(toolkit.executor, trial) : misfit));
}

// Returns the process's status.
int fork_for_trial(Toolkit& toolkit, const run::Channel& control, run::Channel& channel) {
  const pid_t worker = getpid();
  const pid_t process = fork();
  if (process < 0) throw Error(fmt::format("cannot start a process: {}", std::strerror(errno)));
  if (process == 0) {
    close(control.descriptor());
    run::die_with(worker);
    hold_trial(toolkit, channel);
    _exit(0);
  }
  channel.close();
  int status = 0;
  rusage usage{};
  TEMP_FAILURE_RETRY(wait4(process, &status, 0, &usage));
  // Code that blocks SIGXCPU gets SIGKILL instead, after more than a second.
  const bool outstayed =
      WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL && usage.ru_utime.tv_sec + usage.ru_stime.tv_sec >= 1;
  return outstayed ? W_EXITCODE(0, SIGXCPU) : status;
}

void serve(const run::Channel& control) {
  Toolkit toolkit;
  const Translation warm_up = translate(kWarmUp);
  toolkit.executor.load(compile(toolkit.compiler, warm_up.signature.name, warm_up.text),
                        {.kernel_name = warm_up.signature.name}, {});
  run::announce_ready(control);
  while (std::optional<run::Channel> channel = control.receive_channel()) {
    control.send(run::encode(fork_for_trial(toolkit, control, *channel)));
  }
}

}  // namespace
}  // namespace kgen::eval

void kgen::serve_if_eval_worker(int argc, char** argv) { run::serve_role(argc, argv, eval::kSandboxRole, eval::serve); }
