// Watches a run of the reference, and disturbs it. The code that add_probes.h makes calls back into this process,
// which holds one probe.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "extractor/run/executor.h"
#include "judge/test.h"

namespace kgen::eval {

// A comparison in the kernel's text. One inside a builtin, such as wp.clamp, has a site for each call of the builtin.
using Site = std::uint64_t;

struct Comparison {
  Site site = 0;
  double left = 0;
  double right = 0;
  bool in_builtin = false;
};

// What a right answer in another style may do differently, or a GPU does. Each is a bit.
enum Hazard : std::uint32_t {
  kOutOfBounds = 1,      // Along any axis, or in a vector or matrix.
  kNegativeIndex = 2,    // Which Warp counts from the end.
  kSignedOverflow = 4,   // These three are undefined in C++.
  kLongShift = 8,        //
  kLostConversion = 16,  // From a float to an integer that cannot hold it.
  kCrossedLimits = 32,   // wp.clamp with its lower limit above the upper.
  kNanInExtremum = 64,   // Minima and maxima differ in which side they give.
};

using Extents = std::array<int, run::kMaxRank>;

// What a run did.
struct Trace {
  std::vector<Comparison> comparisons;  // The first few thousand.
  std::vector<double> operands;         // Of all that jumps: comparing floats, truncating them and the like.
  std::uint64_t operations = 0;         // How much arithmetic, comparing and branching there was.
  std::uint64_t outcomes = 0;           // A hash of how all comparisons came out.
  std::uint32_t hazards = 0;
  bool made_non_finite = false;   // From finite numbers, as by dividing by zero.
  double largest_exponent = 0;    // In size, of what it gives to exp and its kin.
  bool asks_if_finite = false;    // As wp.isnan does.
  bool found_non_finite = false;  // When it asked.
  // For each way out of each `if` and loop in the kernel and its helpers, whether the run took it.
  std::vector<std::uint8_t> branches;
  // For each array that it indexed past the end, the least extents that would do. It was given element 0 instead.
  std::unordered_map<int, Extents> needs;
  std::vector<Touch> touches;                               // If they were asked for.
  std::unordered_map<Site, std::array<double, 2>> largest;  // The same, of each side of each comparison of integers.
};

enum class Noise : std::uint8_t {
  None,
  Inexact,  // Spares arithmetic on short numbers, which is exact in any order.
  All,      // But a short number that is decided on is restored, so that a tie stays one.
};

// Other code may treat infinities and NaN otherwise: (a + b) / 0 is an infinity where a / 0 + b / 0 is NaN.
enum class Spoiling : std::uint8_t {
  None,
  Made,  // An infinity that is made from finite numbers becomes NaN.
  All,   // So does any arithmetic on one, and NaN is below and above everything.
};

struct ProbeSettings {
  Noise noise = Noise::None;
  int pattern = 0;                  // Each odd one mirrors the one before it.
  const Trace* baseline = nullptr;  // Of the undisturbed run, for Noise::All.
  Site flipped_site = 0;            // This comparison gives the other answer...
  int flipped_order = 0;            // ...where its left side is below (-1), at (0) or above (1) its right.
  Spoiling spoiling = Spoiling::None;
  bool notes_touches = false;
  bool notes_largest = false;
};

// Call these before and after a run.
void start_probe(const run::Executor& executor, const ProbeSettings& settings);
Trace finish_probe();

inline int order_of(double left, double right) {
  return static_cast<int>(left > right) - static_cast<int>(left < right);
}

}  // namespace kgen::eval
