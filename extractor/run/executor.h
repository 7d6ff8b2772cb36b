// Launches a kernel in this process, on guarded memory, whether it is for the CPU or for a GPU. Only workers do that.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "extractor/run/guarded_buffer.h"
#include "extractor/run/jit.h"
#include "extractor/run/layout.h"
#include "extractor/run/race_detector.h"
#include "extractor/run/thread_order.h"

namespace kgen::run {

// A guard page can touch only one end of an array, so it takes more than one run to watch every edge.
// Memory that a kernel has no business reading holds zeros under AtEnd, and huge numbers otherwise.
enum class Placement : std::uint8_t { AtEnd, AtStart, PaddedRows };

struct RunStyle {
  Placement placement = Placement::AtEnd;
  ThreadOrder order = ThreadOrder::Forward;
  bool coverage = false;
  bool finds_races = true;  // If the kernel was loaded to watch for them.
};

// A byte for each decision in the kernel. The kOutcomeBits say which ways it went. The others pair each way with that
// of the decision before it, which tells the arms of an `elif` apart when all of its conditions are computed at once.
using Coverage = std::vector<std::uint8_t>;
inline constexpr std::uint8_t kOutcomeBits = 0b11;

struct Execution {
  std::vector<Argument> outputs;  // The arrays that changed.
  Coverage coverage;
  std::vector<Race> races;  // Only if the kernel was loaded to watch for them.
  std::uint64_t steps = 0;
};

struct PlacedArray {
  ArrayGeometry geometry;
  std::byte* data;
};

// Loop iterations in one launch. Counting them gives the same verdict on any machine, which a clock would not.
inline constexpr std::uint64_t kMaxSteps = 4'000'000;

// A process has at most one, because it handles the process's faults.
class Executor {
 public:
  explicit Executor(Guards guards);
  ~Executor();

  // Replaces the kernel loaded before. Throws Rejected.
  void load(const std::string& llvm_ir, const ArgumentLayout& layout, LoadOptions options);
  void load(llvm::Module& module, const ArgumentLayout& layout, LoadOptions options);
  const ArgumentLayout& layout() const;
  void limit_steps(std::uint64_t steps);  // In place of kMaxSteps.

  // Throws Rejected if the kernel faults or its loops take too many steps.
  Execution run(const Launch& launch, RunStyle style);

  // Runs with guards at each end of the arrays in turn, and rejects a kernel whose two results differ.
  std::vector<Argument> run_guarded(const Launch& launch);

  // For code that the running kernel calls. A thread is numbered within the launch.
  std::span<const PlacedArray> arrays() const;
  static std::uint32_t running_thread();

  // Whether a kernel has failed in a way that may have harmed the process.
  bool damaged() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace kgen::run
