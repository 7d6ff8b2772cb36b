#include "judge/draw/probe.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "judge/draw/probe_hooks.h"

namespace kgen::eval {
namespace {

constexpr std::size_t kMostComparisons = 4000;
constexpr std::size_t kMostOperands = 1 << 20;
constexpr std::size_t kMostTouches = 1 << 16;

// How far one operation is moved at most, relative to its operands, by the bits of its type. The wider types have
// room for a wide margin over a real rounding error.
double amplitude(int bits) { return bits == 16 ? 0x1p-10 : bits == 32 ? 0x1p-20 : 0x1p-44; }

double least_normal(int bits) { return bits == 64 ? 0x1p-1022 : 0x1p-126; }

using hooks::Operation;

struct Probe {
  const run::Executor* executor = nullptr;
  ProbeSettings settings;
  Trace trace;
  std::size_t operands_seen = 0;
};
Probe probe;

// A multiple of 1/256 below 4096. Sums and products that stay so are exact in float32, in any order.
bool is_short(double value) { return std::abs(value) < 4096 && value * 256 == std::trunc(value * 256); }

std::uint64_t mixed(std::uint64_t bits) {
  bits = (bits ^ (bits >> 32)) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 29)) * 0xd6e8feb86659fd93;
  return bits ^ (bits >> 32);
}

// A hash of what noise leaves of a number, so that a pattern and its mirror image see the same one.
std::uint64_t leading_bits(double value, int bits) {
  const int ignored = bits == 16 ? 48 : 44;
  return mixed((std::bit_cast<std::uint64_t>(std::abs(value)) + (3ULL << (ignored - 3))) >> ignored);
}

bool is_power_of_two(double value) { return (std::bit_cast<std::uint64_t>(value) << 12) == 0; }

bool is_exact(Operation operation, double result, double left, double right, int bits) {
  if (operation == Operation::Sum && (left == 0 || right == 0)) return true;
  if (operation == Operation::Product && is_power_of_two(left)) return true;
  if ((operation == Operation::Product || operation == Operation::Quotient) && is_power_of_two(right)) return true;
  if (operation == Operation::Narrowing) return result == left;
  if (probe.settings.noise == Noise::All || !is_short(result) || !is_short(left) || !is_short(right)) return false;
  switch (operation) {
    case Operation::Sum: return bits > 16 || std::abs(left) + std::abs(right) <= 8;
    case Operation::Product: return result == left * right;
    case Operation::Root: return result * result == left;
    case Operation::Function:
    case Operation::Exponential: return left == 0 || left == 1;
    default: return false;  // Another answer may multiply by the reciprocal.
  }
}

// The launch's array that holds the first element of a view of it, or -1.
int array_holding(std::uint64_t address) {
  const std::span arrays = probe.executor->arrays();
  const auto found = std::ranges::find_if(arrays, [&](const run::PlacedArray& it) {
    return address - reinterpret_cast<std::uintptr_t>(it.data) < it.geometry.bytes();
  });
  return found == arrays.end() ? -1 : static_cast<int>(found - arrays.begin());
}

// A view that picks a row has the array's last axes.
void note_need(const run::ArrayDescriptor& view, int axis, int extent, int index) {
  const int array = array_holding(view.data);
  if (array < 0) return;
  const int own_axis = probe.executor->layout().arrays[array].rank - view.rank + axis;
  if (own_axis < 0 || probe.executor->arrays()[array].geometry.extent(own_axis) != extent) return;
  int& need = probe.trace.needs[array][own_axis];
  need = std::max(need, std::min(index, INT32_MAX - 1) + 1);
}

void note_touch(const run::ArrayDescriptor& view, const Extents& shape, const Extents& indices) {
  const int array = array_holding(view.data);
  if (array < 0 || probe.trace.touches.size() >= kMostTouches) return;
  const run::ArraySlot& slot = probe.executor->layout().arrays[array];
  const auto start = reinterpret_cast<std::uintptr_t>(probe.executor->arrays()[array].data);
  const bool is_whole = view.data == start && view.rank == slot.rank;
  if (slot.indexed && !is_whole) return;
  std::int64_t element = 0;
  auto offset = static_cast<std::int64_t>(view.data - start);
  for (int axis = 0; axis < view.rank; ++axis) {
    const int index = indices[axis] + (indices[axis] < 0 ? shape[axis] : 0);
    element = element * shape[axis] + index;
    offset += std::int64_t{index} * view.strides[axis];
  }
  probe.trace.touches.push_back({run::Executor::running_thread(), array,
                                 static_cast<std::uint32_t>(slot.indexed ? element : offset / slot.element_bytes)});
}

}  // namespace

namespace hooks {

Registers registers;
std::uint32_t branch_count = 0;

// The noise depends on the numbers alone, so the same arithmetic gives the same result, as real rounding does.
double on_arithmetic(double result, double left, double right, int operation_number, int bits) {
  const ProbeSettings& settings = probe.settings;
  const auto operation = static_cast<Operation>(operation_number);
  ++probe.trace.operations;
  if (operation == Operation::Exponential)
    probe.trace.largest_exponent = std::max(probe.trace.largest_exponent, std::abs(right));
  if (!std::isfinite(left) || !std::isfinite(right)) return settings.spoiling == Spoiling::All ? NAN : result;
  if (!std::isfinite(result)) {
    probe.trace.made_non_finite = true;
    return settings.spoiling == Spoiling::None ? result : NAN;
  }
  if (settings.noise == Noise::None || is_exact(operation, result, left, right, bits)) return result;
  // In another order, a sum's terms are rounded at their own size, however much they cancel.
  double size = operation == Operation::Sum ? std::max(std::abs(left), std::abs(right)) : std::abs(result);
  // A number that is too small to be normal has lost digits, and a GPU may flush it to zero.
  if (size < least_normal(bits)) size /= amplitude(bits);
  const std::uint64_t key = leading_bits(left, bits) + leading_bits(right, bits);
  const std::uint64_t draw = mixed(key + 8ULL * (settings.pattern / 2) + operation_number);
  const double sign = ((draw ^ settings.pattern) & 1) != 0 ? 1 : -1;
  return result + sign * (0.55 + 0.45 * static_cast<double>(draw >> 54) / 1024) * amplitude(bits) * size;
}

double on_decision(double value) {
  const std::size_t index = probe.operands_seen++;
  const Trace* baseline = probe.settings.baseline;
  if (baseline == nullptr) {
    if (index < kMostOperands) probe.trace.operands.push_back(value);
    return value;
  }
  if (index >= baseline->operands.size()) return value;
  const double undisturbed = baseline->operands[index];
  return is_short(undisturbed) && std::abs(value - undisturbed) < 0.05 ? undisturbed : value;
}

int on_comparison(int outcome, double left, double right, std::uint32_t number, int traits) {
  const bool in_builtin = (traits & kInBuiltin) != 0;
  const Site site = (Site{in_builtin ? registers.caller : 0} << 32) | number;
  const ProbeSettings& settings = probe.settings;
  Trace& trace = probe.trace;
  if (settings.noise == Noise::None && trace.comparisons.size() < kMostComparisons) {
    trace.comparisons.push_back({site, left, right, in_builtin});
  }
  ++trace.operations;
  trace.outcomes = trace.outcomes * 1'000'003 + outcome;
  if (settings.notes_largest && (traits & kOfIntegers) != 0) {
    auto& largest = trace.largest.try_emplace(site, std::array{left, right}).first->second;
    largest = {std::max(largest[0], left), std::max(largest[1], right)};
  }
  // Two long numbers are equal only where the kernel compares one with itself, to see whether it is NaN.
  const bool has_nan = std::isunordered(left, right);
  if (traits == kEquality && (left == right ? !is_short(left) : std::isnan(left) && std::isnan(right)))
    on_asking_if_finite(left);
  if (has_nan && (traits & kExtremum) != 0) registers.hazards |= kNanInExtremum;
  if (has_nan) return settings.spoiling == Spoiling::All && (traits & kEquality) == 0 ? 1 - outcome : outcome;
  return site == settings.flipped_site && order_of(left, right) == settings.flipped_order ? 1 - outcome : outcome;
}

void on_branch(std::uint32_t way) {
  ++probe.trace.operations;
  probe.trace.branches[way] = 1;
}

void on_asking_if_finite(double value) {
  probe.trace.asks_if_finite = true;
  probe.trace.found_non_finite |= !std::isfinite(value);
}

int on_index(const run::IndexedDescriptor* array, int is_indexed, int count, int i, int j, int k, int l) {
  const run::ArrayDescriptor& view = array->source;
  const Extents& shape = is_indexed != 0 ? array->shape : view.shape;
  const Extents indices{i, j, k, l};
  ++probe.trace.operations;
  bool in_bounds = true;
  for (int axis = 0; axis < count; ++axis) {
    if (indices[axis] < 0) registers.hazards |= kNegativeIndex;
    if (indices[axis] >= shape[axis]) note_need(view, axis, shape[axis], indices[axis]);
    in_bounds = in_bounds && indices[axis] < shape[axis] && indices[axis] >= -shape[axis];
  }
  if (!in_bounds) registers.hazards |= kOutOfBounds;
  if (in_bounds && probe.settings.notes_touches && count == view.rank) note_touch(view, shape, indices);
  return in_bounds ? 1 : 0;
}

}  // namespace hooks

void start_probe(const run::Executor& executor, const ProbeSettings& settings) {
  probe = {&executor, settings};
  probe.trace.branches.resize(hooks::branch_count);
  hooks::registers = {};
}

Trace finish_probe() {
  probe.trace.hazards = hooks::registers.hazards;
  return std::exchange(probe, {}).trace;
}

}  // namespace kgen::eval
