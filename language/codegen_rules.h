// The part of a Dialect that lowering and printing read. The defaults are those of the oldest version.
#pragma once

#include <string_view>

namespace kgen {

struct CodegenRules {
  // Branches.
  bool else_keyword = false;            // `else {`, rather than `if (!condition) {`.
  bool copies_named_condition = false;  // `if flag:` tests a copy of `flag`.

  // Loops.
  bool exact_trip_counts = false;   // range(0, 50, 3) counts 17 rounds rather than 16, and range(40, 0) none.
  bool counted_loops = false;       // A constant range with no jumps that does not unroll is a plain counter.
  bool unrolls_continue = false;    // `continue` clears a flag that guards the rest of an unrolled round.
  bool indents_while_test = false;  // The label and exit at the top of a `while` line up with their block.

  // Reading arrays.
  bool loads_indices_first = false;  // Indices that are in memory are loaded before the element or view is numbered.
  bool loads_name_array = false;     // wp::load(element, array, rank).

  // Writing.
  bool copies_stored_reference = false;  // In `a[i] = b[j]`, b[j] is copied before a[i] is looked at.
  bool updates_target_first = false;     // In `a[i] += e`, i is evaluated before e.
  bool element_accessors = false;        // a[i].x goes through component_ref() and its kin, and `+=` on it is atomic.
  bool matrix_row_addresses = false;     // A row of a matrix in memory can be assigned.
  bool writes_bool_matrices = false;

  // Values.
  bool constants_have_components = false;  // ORIGIN.x is a component, rather than the whole constant.
  bool widens_only_literals = false;       // wp.float64(NAME) makes a new variable, rather than retyping NAME's.
  bool tuples_hold_arrays = false;
  bool local_array_builders = false;  // wp.zeros() calls fixedarray_zeros, and local arrays are declared unfilled.

  // Tiles.
  bool tile_dtypes_optional = false;  // For tile_ones and tile_full.
  bool tile_bounds_are_cast = false;  // Those of tile_arange and tile_randf take the element's type, and are checked.
  bool tile_axis_reductions = false;  // tile_sum_axis, and tile_reduce_axis with its operation's identity.
  bool cooperative_fft = false;       // An FFT in a block of several threads has shared memory on any device.

  // Backward code.
  bool zeroes_inner_loops = false;         // A reversed loop zeroes the adjoints of the `for` loops in it too.
  bool array_fields_are_constant = false;  // x.shape and x.ptr get no line in the reverse sweep.
  bool grad_reaches_callees = false;       // wp.grad(f) gives adjoints to all that f calls, whenever they were built.
  bool replays_every_call = false;  // A helper's replay also serves with results, in tile_map and in a `while` test.

  // The text around a body.
  bool contiguous_cpu_variant = false;      // A CPU kernel is a template, with a variant for dense 1-D arrays.
  bool tile_storage_on_demand = false;      // A CUDA kernel with no shared tiles sets up no storage.
  bool static_struct_helpers = false;       // A struct's `add` and `adj_atomic_add`.
  bool indexed_arrays_use_structs = false;  // A parameter that is an indexed array of structs brings their definition.
  bool inline_option = false;               // @wp.func(inline=...).
  bool kernel_decides_backward = false;     // @wp.kernel(enable_backward=True) gives helpers adjoints in any module.
  std::string_view no_adjoint_reason =
      R"(module option "enable_backward" is False or no dependent kernel found with "enable_backward")";
};

}  // namespace kgen
