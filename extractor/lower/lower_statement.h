// Statements and branches.
#pragma once

#include <functional>

#include "extractor/lower/context.h"

namespace kgen::lower {

void lower_block(Context& context, syntax::Nodes nodes);
void lower_statement(Context& context, const Node& node);

using Fill = std::function<void()>;

// `if_false` is empty where there is no `else`.
void emit_branch(Context& context, Variable* condition, const Fill& if_true, const Fill& if_false);

}  // namespace kgen::lower
