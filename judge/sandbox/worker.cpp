// The far side of sandbox.h.
#include "judge/sandbox/worker.h"

#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <map>

#include "extractor/compile/compiler.h"
#include "extractor/compile/target.h"
#include "extractor/lower/program.h"
#include "extractor/project/script.h"
#include "extractor/run/compare.h"
#include "extractor/run/confine.h"
#include "extractor/run/executor.h"
#include "extractor/run/rejected.h"
#include "judge/answer/cpp_answer.h"
#include "judge/draw/add_probes.h"
#include "judge/draw/make_tests.h"
#include "judge/sandbox/sandbox.h"
#include "language/diagnostics.h"

namespace kgen::eval {
namespace {

using run::Rejected;

constexpr std::size_t kLongestDetail = 2000;
constexpr const char* kWrongSignature = "wrong_signature";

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

// Unoptimised, which is quick and keeps the endless loops, wild reads and atomics that an optimiser may do away with.
CompileOptions options_for(Device device, const Dialect& dialect) {
  CompileOptions options{.opt_level = 0, .llvm_ir = device == Device::Cpu};
  options.nvvm_ir = options.cuda_only = device == Device::Cuda;
  options.zero_unset_locals = false;
  options.dialect = &dialect;
  return options;
}

class Toolkit {
 public:
  Toolkit(const Toolset& toolset, run::Executor& executor)
      : dialect_(dialect_for(toolset.warp_version)),
        device_(toolset.device),
        compiler_(options_for(device_, dialect_)) {
    lower::load_warp_functions(dialect_);
    const Translation warm_up = translate(kWarmUp, device_, dialect_);
    executor.load(compile(warm_up.signature.name, warm_up.text, packed_arrays(warm_up)),
                  run::lay_out(warm_up.signature),
                  {.gpu = device_ == Device::Cuda ? std::optional(run::GpuKernel()) : std::nullopt});
  }

  const Dialect& dialect() const { return dialect_; }
  Device device() const { return device_; }

  std::string compile(const std::string& kernel_name, const KernelText& text, std::vector<std::string> packed) const {
    CompileRequest request{.kernel_name = kernel_name, .packed_arrays = std::move(packed)};
    (device_ == Device::Cpu ? request.cpu : request.cuda) = text;
    Compiled compiled = std::move(compiler_.compile({&request, 1}).front());
    if (compiled.rejection) throw Rejected(compiled.rejection->reason, compiled.rejection->detail);
    return std::move(device_ == Device::Cpu ? compiled.llvm_ir : compiled.nvvm_ir);
  }

 private:
  const Dialect& dialect_;
  Device device_;
  Compiler compiler_;
};

// Names are free, so parameters are matched by position.
bool takes_arguments_of(const KernelSignature& signature, const run::ArgumentLayout& wanted) {
  const auto field = [](const run::Field& it) { return std::tuple(it.scalar, it.components, it.offset, it.array); };
  const auto array = [](const run::ArraySlot& it) {
    return std::tuple(it.rank, it.element_bytes, it.offset, it.indexed);
  };
  try {
    const run::ArgumentLayout layout = run::lay_out(signature);
    return std::ranges::equal(layout.fields, wanted.fields, {}, field, field) &&
           std::ranges::equal(layout.arrays, wanted.arrays, {}, array, array);
  } catch (const Rejected&) {
    return false;
  }
}

Translation translate_python(const Toolkit& toolkit, const Trial& trial) {
  try {
    return project::translate_script(trial.text, trial.layout.kernel_name, toolkit.device(), toolkit.dialect());
  } catch (const Refusal& refusal) {
    throw Rejected(refusal.warp_rejects() ? "compile_error" : run::reason::kUnsupported,
                   fmt::format("line {}: {}", refusal.location().line, refusal.what()));
  }
}

// A CUDA kernel gets its arguments by position, as bytes, so the compiler is asked whether their types are right.
std::string signature_check(std::string_view forward_name, std::string_view parameters) {
  return fmt::format(
      "\n__global__ void kgen_wanted({});\nstatic_assert(__is_same(decltype({}), decltype(kgen_wanted)), \"{}\");\n",
      parameters, forward_name, kWrongSignature);
}

std::string compile_cpp(const Toolkit& toolkit, const Trial& trial) {
  const std::string forward_name = compile::forward_name(trial.layout.kernel_name, toolkit.device());
  CppAnswer answer = assemble_cpp(trial.text, trial.support, forward_name);
  if (answer.defines_forward && !trial.parameters.empty())
    answer.text.forward += signature_check(forward_name, trial.parameters);
  try {
    return toolkit.compile(trial.layout.kernel_name, answer.text, trial.packed_arrays);
  } catch (const Rejected& rejected) {
    const std::string_view detail = rejected.what();
    const std::string_view first_error = detail.substr(0, detail.find('\n'));
    if (first_error.ends_with(kWrongSignature))
      throw Rejected(kWrongSignature, fmt::format("its parameters must be ({})", trial.parameters));
    if (!answer.includes_standard_library || !first_error.ends_with("in namespace 'std'")) throw;
    throw Rejected(run::reason::kUnsupported, fmt::format("kgen has only part of the C++ library: {}", first_error));
  }
}

// Whether a Python answer's threads work together. If not, it may take one thread where the reference takes a block.
bool works_in_blocks(const Translation& answer, const Trial& trial) {
  const bool has_lane = trial.blocks == Blocks::PerIndex && !trial.launches.empty() &&
                        answer.signature.launch_rank > std::ssize(trial.launches.front().dim);
  return answer.cooperative || has_lane || answer.text.forward.find("builtin_block_dim") != std::string::npos;
}

// Loads the trial's code, unless it throws Rejected or finds that the code needs a block.
void build(const Toolkit& toolkit, run::Executor& executor, const Trial& trial, BuildReport& report) {
  run::ArgumentLayout layout = trial.layout;
  std::optional<run::GpuKernel> gpu = trial.gpu;
  std::string llvm_ir = trial.text;
  bool fits = true;
  if (trial.toolchain == Toolchain::Lowering) {
    const Translation translation = translate_python(toolkit, trial);
    report.needs_block = !gpu && !trial.launches.empty() && works_in_blocks(translation, trial);
    if (report.needs_block) return;
    if (gpu) gpu = {trial.blocks == Blocks::PerIndex, translation.shared_bytes};
    fits = trial.launches.empty() || takes_arguments_of(translation.signature, layout);
    layout.kernel_name = translation.signature.name;
    layout.launch_rank = translation.signature.launch_rank;
    llvm_ir = toolkit.compile(layout.kernel_name, translation.text, packed_arrays(translation));
  } else if (trial.toolchain == Toolchain::Clang) {
    llvm_ir = compile_cpp(toolkit, trial);
  }
  if (!fits) throw Rejected(kWrongSignature, "its parameters' types are not the reference's");
  try {
    if (trial.test_order) {
      executor.load(with_probes(llvm_ir), layout, {.verify = false, .watch_races = true, .gpu = gpu});
    } else if (trial.toolchain == Toolchain::Jit || !trial.launches.empty()) {
      executor.load(llvm_ir, layout, {.watch_races = true, .gpu = gpu});
    }
  } catch (const Rejected& rejected) {
    report.compiled = rejected.rejection().reason == run::reason::kUnsupported;
    throw;
  }
}

// Each of two runs has a guard at one end of the arrays, and its own filling for unset memory. A large launch
// gets only the first, and a view gets one with huge numbers between its elements.
run::Execution execute(run::Executor& executor, const Launch& launch, run::ThreadOrder order) {
  if (has_views(launch)) return executor.run(launch, {run::Placement::PaddedRows, order});
  run::Execution execution = executor.run(launch, {run::Placement::AtEnd, order});
  if (is_large(launch)) return execution;
  const run::Execution again = executor.run(launch, {run::Placement::AtStart, order, false, /*finds_races=*/false});
  if (const auto difference =
          run::first_difference(executor.layout(), launch, execution.outputs, again.outputs, run::Tolerance::Exact)) {
    throw Rejected(run::reason::kUninitialized, "it depends on unset memory: on a second run " + *difference);
  }
  return execution;
}

LaunchResult run_launch(run::Executor& executor, const Launch& launch, run::ThreadOrder order) {
  try {
    run::Execution execution = execute(executor, launch, order);
    LaunchResult result{std::move(execution.outputs)};
    for (const run::Race& race : execution.races) result.races.push_back({race.memory, race.detail});
    return result;
  } catch (const Rejected& rejected) {
    return {.fault = rejected.rejection()};
  }
}

RunReport run_launches(run::Executor& executor, const Trial& trial) {
  RunReport report;
  executor.limit_steps(trial.most_steps);
  for (int index = 0; index < std::ssize(trial.launches); ++index) {
    const bool reverse = index >= trial.stored_count && index % 2 != 0;
    const LaunchResult& result = report.results.emplace_back(
        run_launch(executor, trial.launches[index], reverse ? run::ThreadOrder::Reverse : run::ThreadOrder::Forward));
    if (result.fault && (executor.damaged() || result.fault->reason == run::reason::kTimeout)) break;
  }
  return report;
}

RunReport fill_test_order(run::Executor& executor, const Trial& trial) {
  try {
    return {.tests = make_tests(executor, trial.launches, trial.stored_count, *trial.test_order)};
  } catch (const Rejected& rejected) {
    return {.rejection = rejected.rejection()};
  }
}

void hold_trial(const Toolkit& toolkit, run::Executor& executor, const run::Channel& channel) {
  const Trial trial = run::decode<Trial>(channel.receive().value_or(""));
  run::limit_memory(run::MemoryKind::AddressSpace, std::size_t{1024} * 1024 * trial.memory_mb);
  run::limit_cpu_time(trial.cpu_seconds);

  BuildReport report{.confined = run::forbid_system_calls(run::OnForbiddenCall::Fail)};
  try {
    if (report.confined) build(toolkit, executor, trial, report);
  } catch (const Rejected& rejected) {
    report.rejection = rejected.rejection();
    report.compiled = report.compiled || report.rejection->reason == kWrongSignature;
    report.rejection->detail.resize(std::min(report.rejection->detail.size(), kLongestDetail));
  }
  // From here a forbidden call is the code's own doing, and earns its own verdict.
  report.confined = report.confined && run::forbid_system_calls(run::OnForbiddenCall::Trap);
  channel.send(run::encode(report));
  if (!report.confined || report.rejection || report.needs_block) return;
  channel.send(run::encode(trial.test_order ? fill_test_order(executor, trial) : run_launches(executor, trial)));
}

// Returns the process's status.
int fork_for_trial(const Toolkit& toolkit, run::Executor& executor, const run::Channel& control,
                   run::Channel& channel) {
  const pid_t worker = getpid();
  const pid_t process = fork();
  if (process < 0) throw Error(fmt::format("cannot start a process: {}", std::strerror(errno)));
  if (process == 0) {
    close(control.descriptor());
    run::die_with(worker);
    hold_trial(toolkit, executor, channel);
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
  run::Executor executor(run::Guards::Narrow);  // Wide ones would be address space for the code to reuse.
  std::map<Toolset, Toolkit> toolkits;
  run::announce_ready(control);
  while (const std::optional<std::string> request = control.receive()) {
    const auto toolset = run::decode<Toolset>(*request);
    const Toolkit& toolkit = toolkits.try_emplace(toolset, toolset, executor).first->second;
    control.send("");
    std::optional<run::Channel> channel = control.receive_channel();
    if (!channel) return;
    control.send(run::encode(fork_for_trial(toolkit, executor, control, *channel)));
  }
}

}  // namespace
}  // namespace kgen::eval

void kgen::serve_if_eval_worker(int argc, char** argv) { run::serve_role(argc, argv, eval::kSandboxRole, eval::serve); }
