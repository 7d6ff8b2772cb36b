// What the code of add_probes.cpp calls in probe.cpp.
#pragma once

#include <cstdint>

#include "extractor/run/layout.h"

namespace kgen::eval::hooks {

enum class Operation : std::uint8_t { Sum, Product, Quotient, Root, Narrowing, Function, Exponential };

// Bits that describe a comparison.
enum ComparisonTrait : std::uint8_t { kInBuiltin = 1, kOfIntegers = 2, kEquality = 4, kExtremum = 8 };

// The code stores to these itself.
struct Registers {
  std::uint32_t caller = 0;  // The kernel's last call.
  std::uint32_t hazards = 0;
};
extern Registers registers;

extern std::uint32_t branch_count;

// Each of the first three returns the value to go on with.
double on_arithmetic(double result, double left, double right, int operation, int bits);
double on_decision(double value);
int on_comparison(int outcome, double left, double right, std::uint32_t number, int traits);
void on_branch(std::uint32_t way);
void on_asking_if_finite(double value);

// Whether the first `count` indices are in bounds.
int on_index(const run::IndexedDescriptor* array, int is_indexed, int count, int i, int j, int k, int l);

}  // namespace kgen::eval::hooks
