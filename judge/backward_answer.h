// Makes a backward function into a kernel that is tested like any other.
#pragma once

#include <string_view>
#include <vector>

#include "extractor/translate.h"
#include "judge/tolerance.h"
#include "support/random.h"

namespace kgen::eval {

// The translation must have its backward text, from which the code gets the helpers that it does not define.
KernelText wrap_backward(Translation translation, std::string_view code);

// The backward launch that follows a forward test, on fresh seeds. Half of them find other gradients already filled,
// which tells `=` from `+=`.
Launch fresh_backward_launch(const run::ArgumentLayout& forward, const run::ArgumentLayout& adjoint, const Test& test,
                             RandomStream& random);

}  // namespace kgen::eval
