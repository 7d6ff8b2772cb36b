// MLIR's standard dialects have no structs, so a Warp value is the list of the scalars, vectors and memrefs in it.
#pragma once

#include "extractor/mlir/ssa/graph.h"

namespace kgen::mlir {

struct Leaf {
  Ty type;
  std::string suffix;  // Follows the variable's name: "", or ".body.mass".
};

// In the order of a record's example inputs. An array of structs gives a memref for each field, a range or slice its
// three numbers, and a shape its four. Throws Refusal for a type that MLIR cannot hold.
std::vector<Leaf> leaves_of(const Type& type);

Ty numeric_type(const Type& type);

// Where the leaves of a field lie among those of its struct.
struct FieldLeaves {
  int first;
  int count;
  const Type* type;
};
FieldLeaves field_leaves(const Type& structure, std::string_view field);

}  // namespace kgen::mlir
