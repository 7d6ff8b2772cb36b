// Rewrites the reference's IR so that its comparisons can be watched and its arithmetic disturbed.
//
// The rewritten code calls back into this process, which holds one probe.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace kgen::eval {

// A comparison in the kernel's text. One inside a builtin, such as wp.clamp, has a site for each call of the builtin.
using Site = std::uint64_t;

struct Comparison {
  Site site = 0;
  double left = 0;
  double right = 0;
  bool in_builtin = false;
};

// What a run decided on.
struct Trace {
  std::vector<Comparison> comparisons;  // The first few thousand.
  std::vector<double> operands;         // Of all that jumps: comparing floats, truncating them and the like.
  std::uint64_t operations = 0;         // How much arithmetic, comparing and branching there was.
  std::uint64_t outcomes = 0;           // A hash of how all comparisons came out.
  bool made_infinity = false;           // From finite numbers, as by dividing by zero.
  // For each way out of each `if` and loop in the kernel and its helpers, whether the run took it.
  std::vector<std::uint8_t> branches;
};

enum class Noise : std::uint8_t {
  None,
  Inexact,  // Spares arithmetic on short numbers, which is exact in any order.
  All,      // But a short number that is decided on is restored, so that a tie stays one.
};

struct Disturbance {
  Noise noise = Noise::None;
  int pattern = 0;                  // Each odd one mirrors the one before it.
  const Trace* baseline = nullptr;  // Of the undisturbed run, for Noise::All.
  Site flipped_site = 0;            // This comparison gives the other answer...
  int flipped_order = 0;            // ...where its left side is below (-1), at (0) or above (1) its right.
  bool spoils_infinities = false;   // One that is made from finite numbers becomes NaN.
};

// Takes unoptimised IR for the CPU. Undisturbed, the result computes exactly the same.
std::string with_probes(const std::string& llvm_ir);

// Call these before and after a run.
void start_probe(const Disturbance& disturbance);
Trace finish_probe();

inline int order_of(double left, double right) {
  return static_cast<int>(left > right) - static_cast<int>(left < right);
}

// A multiple of 1/256 below 4096. Sums and products that stay so are exact in float32, in any order.
bool is_short(double value);

}  // namespace kgen::eval
