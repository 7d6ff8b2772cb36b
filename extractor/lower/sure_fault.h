// A second look at a script that kgen cannot read, to tell whether Warp would reject it anyway.
#pragma once

#include <optional>
#include <string_view>

#include "language/diagnostics.h"
#include "language/dialect.h"

namespace kgen::lower {

// Passes over what kgen cannot read, and lowers the kernel as far as it goes. Gives the first fault on that way, if it
// is the kernel's own and rests on nothing that was passed over. Of several kernels it takes the named one.
std::optional<Refusal> find_sure_fault(std::string_view script, std::string_view kernel_name, const Dialect& dialect);

}  // namespace kgen::lower
