// Reading attributes, subscripts and slices.
#pragma once

#include "extractor/lower/context.h"

namespace kgen::lower {

// A subscript chain such as a[i][j, k], reduced to one value and the indices still to apply to it.
struct Subscripted {
  Variable* target;
  std::vector<const Node*> indices;
};

Operand lower_attribute(Context& context, const Node& node, Operand object);
Variable* field_address(Context& context, Variable* object, std::string_view field, const Type& type);
Variable* component_index(Context& context, const Type& type, std::string_view letter);
const ir::Place* place_of(Context& context, Variable* variable);

const ir::Place* extend_place(Context& context, const ir::Place* parent, ir::Place::Kind kind, const Operands& indices,
                              std::string_view field = {});

enum class Use : std::uint8_t { Read, Write };

// Warp reads m[i][j] as m[i, j], and gives an array only as many of the indices as it has dimensions.
Subscripted lower_subscript_chain(Context& context, const Node& node, Use use = Use::Read);

Operands lower_indices(Context& context, const Subscripted& access);
Variable* index_into(Context& context, Variable* target, const Operands& indices);
Variable* emit_extract(Context& context, Variable* target, const Operands& indices);

// The type of composite[indices]. Where one of them is a slice, Warp passes the part's shape as template arguments.
Type part_type(Context& context, const Type& whole, const Operands& indices,
               std::vector<ir::TemplateArgument>& slice_shape);

Variable* make_slice(Context& context, const Operands& bounds);

// Warp marks an omitted bound with the opposite end of the range of int.
Variable* array_slice(Context& context, const Node& slice);

// *vector, or *vector[1:3].
void unpack_starred(Context& context, const Node& node, Operands& into);

}  // namespace kgen::lower
