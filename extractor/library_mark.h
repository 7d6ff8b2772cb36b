// How the compiler tells a worker which functions in a kernel's IR are the same in every kernel.
#pragma once

namespace kgen {

// A function attribute, whose value is Warp's version. That and the function's name determine its body.
inline constexpr const char* kLibraryMark = "kgen.library";

}  // namespace kgen
