// The far side of sandbox.h.
#include "judge/sandbox/worker.h"

#include <fmt/core.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <csignal>
#include <cstring>
#include <map>
#include <span>

#include "extractor/run/compare.h"
#include "extractor/run/confine.h"
#include "extractor/run/executor.h"
#include "extractor/run/rejected.h"
#include "judge/draw/add_probes.h"
#include "judge/draw/make_tests.h"
#include "judge/sandbox/sandbox.h"
#include "judge/sandbox/toolkit.h"
#include "judge/sandbox/trial_heap.h"

namespace kgen::eval {
namespace {

using run::Rejected;

constexpr std::size_t kLongestDetail = 2000;

// Throws Rejected.
void load(Toolkit& toolkit, run::Executor& executor, const Trial& trial, const TrialCode& code, BuildReport& report) {
  llvm::Module* module = code.cpp ? &toolkit.compile(code) : nullptr;
  report.compiled = code.misfit.has_value();
  if (code.misfit) throw Rejected(code.misfit->reason, code.misfit->detail);
  run::LoadOptions options{.watch_races = true, .gpu = code.gpu};
  try {
    if (module == nullptr) {
      executor.load(code.llvm_ir, code.layout, options);
    } else if (trial.test_order) {
      add_probes(*module);
      executor.load(*module, code.layout, options);
    } else if (trial.launch_axes > 0) {
      options.keeps_library = toolkit.suits_library();
      options.extends_library = false;
      executor.load(*module, code.layout, options);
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

void hold_trial(Toolkit& toolkit, run::Executor& executor, const run::Channel& channel) {
  Trial trial = run::decode<Trial>(channel.receive().value_or(""));
  run::limit_memory(run::MemoryKind::AddressSpace, std::size_t{1024} * 1024 * trial.memory_mb);
  run::limit_cpu_time(trial.cpu_seconds);

  BuildReport report{.confined = run::forbid_system_calls(run::OnForbiddenCall::Fail)};
  std::optional<TrialCode> code;
  const auto attempt = [&](const auto& step) {
    try {
      if (report.confined && !report.rejection && !report.needs_block) step();
    } catch (const Rejected& rejected) {
      report.rejection = rejected.rejection();
      report.compiled = report.compiled || report.rejection->reason == kWrongSignature;
      report.rejection->detail.resize(std::min(report.rejection->detail.size(), kLongestDetail));
    }
  };
  attempt([&] { report.needs_block = code.emplace(language_named(trial.target).toolchain.read(trial)).needs_block; });
  channel.send(code ? fingerprint_of(*code) : "");
  const std::optional<std::string> launches = channel.receive();
  if (!launches) return;  // Such code has run before.
  attempt([&] { load(toolkit, executor, trial, *code, report); });
  // From here a forbidden call is the code's own doing, and earns its own verdict.
  report.confined = report.confined && run::forbid_system_calls(run::OnForbiddenCall::Trap);
  channel.send(run::encode(report));
  if (!report.confined || report.rejection || report.needs_block) return;
  trial.launches = run::decode<std::vector<Launch>>(*launches);
  channel.send(run::encode(trial.test_order ? fill_test_order(executor, trial) : run_launches(executor, trial)));
}

// Returns the process's status.
int fork_for_trial(Toolkit& toolkit, run::Executor& executor, const run::Channel& control, run::Channel& channel) {
  const pid_t worker = getpid();
  const pid_t process = fork();
  if (process < 0) throw Error(fmt::format("cannot start a process: {}", std::strerror(errno)));
  if (process == 0) {
    close(control.descriptor());
    run::die_with(worker);
    start_trial_heap();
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

// A fork starts without the program's code mapped, and Clang's is spread over tens of megabytes. Where the file system
// can cache that in huge pages, which all processes share, it takes a few faults in the place of hundreds.
void ask_for_code_in_huge_pages() {
  constexpr std::uintptr_t kHugePage = 2 << 20;
  constexpr int kCollapse = 25;  // MADV_COLLAPSE, which older headers lack.
  const auto advise = [](dl_phdr_info* program, std::size_t, void*) {
    for (const auto& part : std::span(program->dlpi_phdr, program->dlpi_phnum)) {
      const std::uintptr_t start = (program->dlpi_addr + part.p_vaddr + kHugePage - 1) / kHugePage * kHugePage;
      const std::uintptr_t end = (program->dlpi_addr + part.p_vaddr + part.p_filesz) / kHugePage * kHugePage;
      if (part.p_type != PT_LOAD || (part.p_flags & PF_X) == 0 || start >= end) continue;
      for (const int advice : {MADV_HUGEPAGE, kCollapse}) madvise(std::bit_cast<void*>(start), end - start, advice);
    }
    return 1;  // The libraries follow.
  };
  dl_iterate_phdr(advise, nullptr);
}

void serve(const run::Channel& control) {
  ask_for_code_in_huge_pages();
  run::Executor executor(run::Guards::Narrow);  // Wide ones would be address space for the code to reuse.
  std::map<Toolset, Toolkit> toolkits;
  run::announce_ready(control);
  while (const std::optional<std::string> request = control.receive()) {
    const auto toolset = run::decode<Toolset>(*request);
    Toolkit& toolkit = toolkits.try_emplace(toolset, toolset, executor).first->second;
    toolkit.count_trial();
    control.send("");
    std::optional<run::Channel> channel = control.receive_channel();
    if (!channel) return;
    control.send(run::encode(fork_for_trial(toolkit, executor, control, *channel)));
  }
}

}  // namespace
}  // namespace kgen::eval

void kgen::serve_if_eval_worker(int argc, char** argv) { run::serve_role(argc, argv, eval::kSandboxRole, eval::serve); }
