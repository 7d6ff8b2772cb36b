// Wraps a backward function as an ordinary kernel, so that whatever compiles and runs kernels takes it as it is.
//
// The wrapper's parameters are the kernel's, and then a gradient for each array that holds floats. It passes them on as
// Warp's tape does: each array also points at its gradient, and a value is its own adjoint.
#pragma once

#include <string>
#include <string_view>

#include "extractor/translate.h"

namespace kgen {

// A gradient's parameter has this before the name of its array.
inline constexpr std::string_view kGradientPrefix = "gradient of ";

KernelSignature adjoint_signature(const KernelSignature& signature);

// `backward` is the text of the backward function, which need not be the translation's own.
Translation adjoint_kernel(const Translation& translation, Device device, std::string_view backward);

}  // namespace kgen
