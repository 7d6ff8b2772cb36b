// Computes a graph in float64, and how far rounding could take a right float32 program from that.
// It shares no code with the CUDA printer.
#pragma once

#include "tensor/graph/program.h"

namespace kgen::tensor {

struct Array {
  std::vector<int> shape;
  std::vector<double> values;
  std::vector<double> errors;  // Infinite where anything may come out, as after an overflow.
};

std::vector<int> shape_at(const Shape& shape, const Sizes& sizes);
std::int64_t count_of(const std::vector<int>& shape);

// The inputs are in the order of Program::inputs, and the sizes include the derived ones.
std::vector<Array> evaluate_outputs(const Program& program, const Sizes& sizes, const std::vector<Array>& inputs);

}  // namespace kgen::tensor
