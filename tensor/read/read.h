// Reads a module that defines `forward`, whose docstring has a line such as `x: float32[rows, cols]` for each
// parameter.
#pragma once

#include "tensor/read/context.h"

namespace kgen::tensor {

// All throw Refusal.
const syntax::Node& forward_in(const syntax::Tree& module);
Program read_program(std::string_view torch_source);
void declare(Context& context, std::string_view line);

// The line that declare() reads.
std::string declaration_of(const Parameter& parameter);

}  // namespace kgen::tensor
