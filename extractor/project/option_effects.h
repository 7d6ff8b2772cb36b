// What each of Warp's settings does to one kernel.
#pragma once

#include <string>
#include <string_view>

#include "extractor/project/changes.h"
#include "language/dialect.h"

namespace kgen::project {

// The settings of wp.config that can change a kernel's code or what it does.
inline constexpr std::string_view kTextOptions[] = {
    "max_unroll", "default_grid_stride", "enable_vector_component_overwrites", "llvm_cuda", "mode", "deterministic"};

// Whether the kernel of this gathered source may have another text or meaning after the change. Warp's #line
// directives do not count: they give the paths of one machine, and a record never has them.
bool affects_kernel(const OptionChange& change, const std::string& source, const Dialect& dialect);

}  // namespace kgen::project
