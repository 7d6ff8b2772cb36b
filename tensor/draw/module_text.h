// A sketch as a whole Python module.
#pragma once

#include "tensor/draw/sketch.h"

namespace kgen::tensor {

std::string description_of(const Sketch& sketch);
std::string title_of(const Sketch& sketch);
std::string module_text(const Sketch& sketch, RandomStream& random);

}  // namespace kgen::tensor
