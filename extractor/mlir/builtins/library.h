// Warp's builtins that compute on values, as MLIR. Short ones are expanded in place, and the rest become functions.
//
// A recipe should add in the order that Warp does. Even the sign of a zero can reach a result, through wp.atan2.
#pragma once

#include "extractor/mlir/ssa/arithmetic.h"

namespace kgen::mlir {

struct Recipe {
  std::string_view name;
  Values (*build)(Arguments);
  std::string_view parameters = {};  // If they are named, separated by spaces, the builtin becomes a function.
  int first_updated = -1;            // Results beyond the call's own replace the arguments from this one on.
};

// The `build` of a recipe with one result, from an expression in its arguments `a`.
#define KGEN_RECIPE(...) [](Arguments a) -> Values { return {__VA_ARGS__}; }

std::span<const Recipe> scalar_recipes();
std::span<const Recipe> matrix_recipes();
std::span<const Recipe> rotation_recipes();
std::span<const Recipe> random_recipes();

const Recipe* find_recipe(std::string_view name);
Values expand(const Recipe& recipe, Arguments arguments);

// For one recipe to use another.
Values call_all(std::string_view name, const Values& arguments);
inline Value call(std::string_view name, const Values& arguments) { return call_all(name, arguments)[0]; }

// The position that Warp means by an index into `extent` items, counting from the end if it is negative.
Value position_of(Value index, Value extent);

// Unlike reduce(), which starts from 0.0, this keeps a sum of negative zeros negative.
Value sum(Value vector);

inline Value length_sq(Value vector) { return reduce("add", vector * vector); }
inline Value length(Value vector) { return math("math.sqrt", {length_sq(vector)}); }
inline Value zeros(Value shape) { return shape.builder->constant(shape.type, 0); }
inline Value entry(Value matrix, int row, int column) { return component(matrix, row * matrix.type.columns + column); }

}  // namespace kgen::mlir
