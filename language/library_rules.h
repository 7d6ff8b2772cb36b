// The part of a Dialect that says which builtins, names and options exist. The defaults are those of the oldest
// version.
#pragma once

namespace kgen {

struct LibraryRules {};

}  // namespace kgen
