// Gradients from a kernel's backward function, which runs as the kernel that extractor/adjoint_kernel.h makes of it.
#pragma once

#include <string_view>
#include <vector>

#include "extractor/run/layout.h"
#include "support/random.h"

namespace kgen::run {

class Executor;
struct Job;
struct Reply;

// Why an example has no gradients, beside the reasons in rejected.h.
namespace reason {
inline constexpr const char* kNoFloatOutput = "no_float_output";
inline constexpr const char* kZeroGradient = "zero_gradient";
inline constexpr const char* kOverwritesInput = "overwrites_input";
inline constexpr const char* kWrongGradient = "wrong_gradient";
inline constexpr const char* kNotSmooth = "not_smooth";
}  // namespace reason

const Argument* find_argument(const std::vector<Argument>& arguments, std::string_view name);

// A seed for each array of floats among the outputs. Every float type holds their values exactly.
std::vector<Argument> draw_seeds(const ArgumentLayout& layout, const std::vector<Argument>& outputs,
                                 RandomStream& random);

// The arrays as the example leaves them, and their gradients: the seeds, or zeros. Throws Rejected if they do not fit.
Launch adjoint_launch(const ArgumentLayout& adjoint_layout, const Example& example, const std::vector<Argument>& seeds);

// The gradients of floats among the outputs of such a launch, under the names of their arrays.
std::vector<Argument> gradients_among(const ArgumentLayout& adjoint_layout, const std::vector<Argument>& outputs);

// What the input's gradient holds after the backward launch.
std::vector<double> final_gradient(const Argument& input, const Gradients& gradients);

// A worker's part of Runner::find_gradients().
Reply find_gradients(Executor& executor, const Job& job);

}  // namespace kgen::run
