// The last step of an assignment, once its target and value are lowered.
#pragma once

#include "extractor/lower/context.h"

namespace kgen::lower {

// What `node.attribute = ...` changes.
Variable* object_to_modify(Context& context, const Node& node);

Variable* component_address(Context& context, Variable* pointer, const Operands& indices);

// Calls `assign_inplace`, `add_inplace` or the like on a local vector or matrix.
void modify_in_place(Context& context, std::string_view builtin, Variable* target, const Operands& indices,
                     Operand operand);

void store_subscript(Context& context, Variable* target, const Operands& indices, Operand stored);
void store_attribute(Context& context, const Node& target, Variable* object, Operand stored);

}  // namespace kgen::lower
