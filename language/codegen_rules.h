// The part of a Dialect that lowering and printing read. The defaults are those of the oldest version.
#pragma once

namespace kgen {

struct CodegenRules {};

}  // namespace kgen
