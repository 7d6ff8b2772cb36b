// PyTorch's operators, each defined by a few lines of Python in the files of this folder.
// They are written with arithmetic and the functions of tensor/read/primitives.cpp.
#pragma once

#include <string_view>

#include "language/syntax.h"

namespace kgen::tensor {

const syntax::Node* find_operator(std::string_view name);  // Null if there is none.

std::string_view numpy_spellings();

}  // namespace kgen::tensor
