// The part of a Dialect that says which builtins, names and options exist. The defaults are those of the oldest
// version.
#pragma once

namespace kgen {

struct LibraryRules {
  // Each is named by the rows of builtin_table.cpp that it brings.
  bool bit_count = false;
  bool value = false;  // wp.value(x), which is x without its derivatives.
  bool empty = false;  // wp.empty in a kernel.
  bool tile_factorizations = false;

  bool tile_matmul_precision = false;
  bool texture_gradients = false;  // texture_sample has an adjoint.
  bool floors_integers = false;    // `//` rounds a quotient of integers down, and not towards zero.
};

}  // namespace kgen
