// Expressions drawn from the language's grammar, so that any operator or call turns up wherever its type fits.
#pragma once

#include "generators/composer/composer.h"
#include "generators/grammar/productions.h"

namespace kgen::gen {

// At most `depth` operations deep. It is defined for every input, and declares the inputs that it needs.
NodeId free_expression(Composer& composer, const Type& type, int depth, Need need = Need::Any);

// Makes a new input of the type. The role suits the need.
using InputSource = std::function<NodeId(const Type& type, const Role& role, Need need)>;

// Like free_expression, but mostly of the operations that people use every day, and on inputs of the caller's choosing.
NodeId plain_expression(Composer& composer, const Type& type, int depth, const InputSource& inputs);

// Tries `build` a few times, undoing each try that the builder refuses. False if none held up.
template <typename Build>
bool attempt(Builder& builder, int tries, const Build& build) {
  for (; tries > 0 && !builder.failed(); --tries) {
    Builder::Checkpoint before = builder.checkpoint();
    build(before);
    if (!builder.failed()) return true;
    builder.restore(std::move(before));
  }
  return false;
}

}  // namespace kgen::gen
