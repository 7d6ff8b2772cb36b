// Names for loop variables, and for other things that must not hide each other.
#pragma once

#include <set>

#include "tensor/graph/graph.h"

namespace kgen::tensor {

using Names = std::set<std::string>;

// The name, or that with a number. It is then taken.
std::string claim_name(const std::string& wanted, Names& taken);

// `row` for `rows`, and `oh` for `out_height`. Equal extents get equal names, so that loops can be merged by them.
std::string variable_name(const Index& extent);

// A variable for each extent, and 0 for an extent of 1.
Indices new_position(const Shape& shape, Names& taken);

// The position in a reduction's operand, with new variables along the reduced axes.
Indices position_within(const Graph& graph, const Node& reduction, Indices at, Names& taken);

Indices variables_of(const Indices& position);  // Without the zeros.
Indices extents_of(const Indices& variables);
Indices without(Indices variables, const Indices& others);

}  // namespace kgen::tensor
