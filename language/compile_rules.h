// The part of a Dialect that compiling reads. The defaults are those of the oldest version.
#pragma once

namespace kgen {

struct CompileRules {
  // The CPU kernel is a `template <bool>`, which is true for a 1-D launch over packed arrays, and wp.tid() asks which.
  bool cpu_kernel_is_template = false;
};

}  // namespace kgen
