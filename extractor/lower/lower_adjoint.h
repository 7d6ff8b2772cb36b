// wp.adjoint[x], with which a custom gradient reads and writes the derivative of x.
#pragma once

#include "extractor/lower/context.h"

namespace kgen::lower {

inline bool is_adjoint_subscript(const Node& node) {
  return node.is(Kind::Subscript) && node[0].is(Kind::Attribute) && node[0].text == "adjoint";
}

Variable* lower_adjoint(Context& context, const Node& subscript);
void store_adjoint(Context& context, const Node& subscript, const Variable* value);

}  // namespace kgen::lower
