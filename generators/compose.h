// From a category to a finished kernel: the list of passes.
#pragma once

#include "generators/categories.h"
#include "generators/generator.h"

namespace kgen::gen {

GeneratedKernel compose_kernel(const Category& category, const GeneratorSettings& settings, RandomStream& random);

}  // namespace kgen::gen
