// Writes to a part of an array's element, such as bodies[i].velocity.x, which Warp spells as one C++ expression.
#pragma once

#include "extractor/lower/context.h"

namespace kgen::lower {

struct Part {
  ir::ElementPart place;
  Type type;
};

// Like lower_expression() and index_into(), for what stands before the last step of an assignment's target.
// An element of an array, or a part of one, comes back as a pointer that select_part() can narrow.
Operand lower_target(Context& context, const Node& node);
Variable* index_target(Context& context, Variable* target, const Operands& indices);

// Nothing unless `whole` is such a pointer, and Warp has an accessor for the step.
std::optional<Part> select_part(Context& context, Variable* whole, std::string_view attribute);
std::optional<Part> select_part(Context& context, Variable* whole, const Operands& indices);

void write_part(Context& context, const Part& part, Variable* value, ir::Update update = ir::Update::Replace);

// For a dialect without accessors, which reads the path off the syntax. False if it is not one that Warp spells out.
bool try_store_in_element(Context& context, const Node& target, Variable* stored);

}  // namespace kgen::lower
