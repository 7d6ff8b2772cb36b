// Rewrites a program's PyTorch as NumPy, by the spellings in tensor/operators/numpy.txt.
#pragma once

#include <string>
#include <string_view>

#include "tensor/graph/program.h"

namespace kgen::tensor {

// Empty if NumPy lacks one of its operators, or would compute in other types.
std::string numpy_text(const Program& program, std::string_view torch_source);

}  // namespace kgen::tensor
