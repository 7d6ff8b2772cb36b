// One piece of untrusted code, compiled and run in a process of its own.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "extractor/run/executor.h"
#include "extractor/run/job.h"
#include "judge/draw/promises.h"
#include "judge/language.h"
#include "judge/test.h"

namespace kgen::eval {

// What a worker must have warm before it forks.
struct Toolset {
  std::string warp_version;
  Device device = Device::Cpu;

  auto operator<=>(const Toolset&) const = default;
};

// How a launch of a kernel with tiles is cut into blocks on a GPU.
enum class Blocks : std::uint8_t {
  None,           // It has no tiles, or it runs on the CPU, where a block is one thread.
  PerIndex,       // As by wp.launch_tiled(). The results are the CPU's.
  AlongLastAxis,  // Each thread brings a value of its own to the tiles, so only a real block gives the results.
};

// Asks for tests to be made from the launches, with the trial's code as the reference.
struct TestOrder {
  std::uint64_t seed = 0;
  int most_fresh = 0;
  bool may_search = true;  // For other launches than those given.
  int guess_count = 0;     // The first launches are guesses, if the record has no examples.
  Blocks blocks = Blocks::None;
  std::vector<Promise> promises;
};

// It holds no expected output, so the code has nothing to copy, and only kgen's own process can give a verdict.
struct Trial {
  std::string target;  // The name of its Language.
  std::string warp_version;
  std::string nvidia_arch;  // For PTX.
  std::string support;      // For C++ and CUDA: the record's, of which the text gets what it does not define.
  std::string text;
  std::vector<std::string> packed_arrays;  // As in CompileRequest.
  std::string variants_prologue;           // How Warp's template for the CPU uses them. It follows from the parameters.
  run::ArgumentLayout layout;
  std::optional<run::GpuKernel> gpu;
  std::string parameters;        // For CUDA: the reference's, as C++.
  Blocks blocks = Blocks::None;  // The reference's.
  std::vector<Launch> launches;  // They travel apart, once the code proves to be new.
  int launch_axes = 0;           // Of the first, or 0 if there is none.
  std::uint64_t most_steps = run::kMaxSteps;
  int stored_count = 0;  // The first launches are the record's examples.
  std::optional<TestOrder> test_order;
  int cpu_seconds = 0;
  int memory_mb = 0;
};

// Sent before any of the code runs, so the code has no say in it.
struct BuildReport {
  bool confined = false;
  bool compiled = false;     // Code may compile and still be more than kgen can run.
  bool needs_block = false;  // It is Python that must run as CUDA, in a trial of its own.
  std::optional<Rejection> rejection;
};

struct Race {
  std::string memory;
  std::string detail;
};

struct LaunchResult {
  std::vector<Argument> outputs;
  std::vector<Race> races;
  std::optional<Rejection> fault;
};

struct RunReport {
  std::vector<LaunchResult> results;  // For each launch, unless a fault leaves the process unfit for more.
  std::vector<Test> tests;            // In their place, if tests were ordered.
  std::optional<Rejection> rejection;
};

auto members(run::Is<Toolset> auto& it) { return std::tie(it.warp_version, it.device); }
auto members(run::Is<TestOrder> auto& it) {
  return std::tie(it.seed, it.most_fresh, it.may_search, it.guess_count, it.blocks, it.promises);
}
auto members(run::Is<Trial> auto& it) {
  return std::tie(it.target, it.warp_version, it.support, it.text, it.packed_arrays, it.variants_prologue, it.layout,
                  it.gpu, it.parameters, it.blocks, it.launch_axes, it.most_steps, it.stored_count, it.test_order,
                  it.cpu_seconds, it.memory_mb);
}
auto members(run::Is<BuildReport> auto& it) { return std::tie(it.confined, it.compiled, it.needs_block, it.rejection); }
auto members(run::Is<Race> auto& it) { return std::tie(it.memory, it.detail); }
auto members(run::Is<LaunchResult> auto& it) { return std::tie(it.outputs, it.races, it.fault); }
auto members(run::Is<RunReport> auto& it) { return std::tie(it.results, it.tests, it.rejection); }

struct TrialOutcome {
  std::optional<bool> compiled;  // No value if the machine lacks the compiler.
  bool ran = false;              // If not, the report's rejection says why.
  RunReport report;
  std::string fingerprint;  // Of its code, if that ran to the end of its report.
};

}  // namespace kgen::eval
