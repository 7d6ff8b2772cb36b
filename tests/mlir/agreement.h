// Compares a kernel's MLIR, run on the CPU, with Warp's C++ for it, compiled against Warp's own headers.
#pragma once

#include <gtest/gtest.h>

#include <string>

#include "language/builtins.h"

namespace kgen {

inline constexpr int kExtent = 6;  // Of each axis of each array, and of the launch.

// Floats are drawn from the interval, and integers from 1 to 5, or from -5 to 5 without 0 where it reaches below zero.
::testing::AssertionResult mlir_agrees_with_warp(const std::string& python_source, Interval inputs = {-2, 2});

std::string mlir_of(const std::string& python_source);

}  // namespace kgen
