#include "language/dialect.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "language/codegen_rules.h"
#include "language/compile_rules.h"
#include "language/library_rules.h"
#include "support/error.h"
#include "support/ranges.h"

namespace kgen {
namespace {

struct Rules {
  CodegenRules codegen;
  LibraryRules library;
  CompileRules compile;
};

constexpr Rules kWarp117;

// Each version is the one before it, and what it changed.
constexpr Rules kWarp119 = [] {
  Rules rules = kWarp117;
  CodegenRules& codegen = rules.codegen;
  codegen.exact_trip_counts = true;
  codegen.counted_loops = true;
  codegen.unrolls_continue = true;
  codegen.loads_indices_first = true;
  codegen.copies_stored_reference = true;
  codegen.updates_target_first = true;
  codegen.element_accessors = true;
  codegen.matrix_row_addresses = true;
  codegen.writes_bool_matrices = true;
  codegen.constants_have_components = true;
  codegen.tile_dtypes_optional = true;
  codegen.tile_bounds_are_cast = true;
  codegen.tile_axis_reductions = true;
  codegen.cooperative_fft = true;
  codegen.contiguous_cpu_variant = true;
  codegen.inline_option = true;
  codegen.kernel_decides_backward = true;
  codegen.zeroes_inner_loops = true;
  codegen.no_adjoint_reason = "no backward-enabled kernel depends on this function";
  rules.library.bit_count = true;
  rules.library.tile_matmul_precision = true;
  rules.library.texture_gradients = true;
  rules.library.floors_integers = true;
  rules.compile.cpu_kernel_is_template = true;
  return rules;
}();

constexpr Rules kWarp120 = [] {
  Rules rules = kWarp119;
  CodegenRules& codegen = rules.codegen;
  codegen.else_keyword = true;
  codegen.copies_named_condition = true;
  codegen.indents_while_test = true;
  codegen.loads_name_array = true;
  codegen.widens_only_literals = true;
  codegen.tuples_hold_arrays = true;
  codegen.local_array_builders = true;
  codegen.tile_storage_on_demand = true;
  codegen.static_struct_helpers = true;
  codegen.indexed_arrays_use_structs = true;
  codegen.array_fields_are_constant = true;
  codegen.grad_reaches_callees = true;
  codegen.replays_every_call = true;
  rules.library.value = true;
  rules.library.empty = true;
  rules.library.tile_factorizations = true;
  return rules;
}();

constexpr Dialect dialect(std::string_view version, const Rules& rules) {
  return {version, rules.codegen, rules.library, rules.compile};
}

// The lines of warp_versions.txt.
constexpr std::array kVersions{KGEN_WARP_VERSIONS};
constexpr std::array kDialects{dialect(kVersions[0], kWarp117), dialect(kVersions[1], kWarp119),
                               dialect(kVersions[2], kWarp120)};
static_assert(kDialects.size() == kVersions.size(), "each version needs its rules");

}  // namespace

std::span<const Dialect> supported_dialects() { return kDialects; }
const Dialect& oldest_dialect() { return kDialects.front(); }
const Dialect& newest_dialect() { return kDialects.back(); }

std::string supported_versions() { return fmt::format("{}", fmt::join(kVersions, ", ")); }

const Dialect* find_dialect(std::string_view version) { return find_by(kDialects, version, &Dialect::version); }

const Dialect& dialect_for(std::string_view version) {
  if (const Dialect* found = find_dialect(version)) return *found;
  throw Error(fmt::format("Warp {} is not supported: the supported versions are {}", version, supported_versions()));
}

}  // namespace kgen
