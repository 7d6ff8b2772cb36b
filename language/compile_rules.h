// The part of a Dialect that compiling reads. The defaults are those of the oldest version.
#pragma once

namespace kgen {

struct CompileRules {};

}  // namespace kgen
