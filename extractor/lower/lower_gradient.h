// wp.grad(helper), which runs a helper's adjoint in forward code.
#pragma once

#include "extractor/lower/context.h"

namespace kgen::lower {

GradientOf gradient_of(const Arguments& arguments, const Node& at);
Operand call_gradient(Context& context, GradientOf gradient, const Arguments& arguments);

}  // namespace kgen::lower
