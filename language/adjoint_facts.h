// How each overload of a builtin takes part in Warp's backward code.
#pragma once

#include <string_view>

#include "language/dialect.h"
#include "language/types.h"

namespace kgen {

struct AdjointFacts {
  bool differentiable = true;  // The reverse sweep calls adj_NAME.
  bool replayed = true;        // If not, the replay of the forward code has the call as a comment.
  bool needs_output = false;   // adj_NAME takes the result after the arguments.
  bool keeps_template_arguments = false;
  bool loses_gradient = false;  // It varies with its arguments, and yet passes no gradient on.
};

// As much of a call as tells those overloads apart whose facts differ. What the call lacks is null.
struct CallTypes {
  const Type* first = nullptr;
  const Type* last = nullptr;
  const Type* result = nullptr;
};

// By the name in C++, without wp::.
AdjointFacts adjoint_facts(std::string_view native_name, const CallTypes& types, const Dialect& dialect);

}  // namespace kgen
