// Turns an idiom's tokens into calls on the builder.
#pragma once

#include <functional>
#include <vector>

#include "generators/composer/composer.h"

namespace kgen::gen {

// Writes the statements, and leaves the idiom's results pending. They inherit a role only if the idiom
// `keeps_meaning`: a clamped pressure is a pressure, but a polynomial of one is just a number.
void read_idiom(Composer& composer, Tokens tokens, std::vector<Binding> bindings, bool keeps_meaning);

// Builds a single expression. `fill` supplies the value for each name and each `$` hole in it.
NodeId read_formula(Composer& composer, Tokens tokens, const std::function<NodeId(const Token&)>& fill);

}  // namespace kgen::gen
