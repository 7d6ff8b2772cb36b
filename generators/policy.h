// Every weight and limit that shapes one kernel. Each kernel draws its own, so that rare combinations occur.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "generators/generator.h"
#include "generators/traits.h"
#include "language/types.h"

namespace kgen::gen {

struct FeatureInfo {
  std::string_view name;
  Traits trait;
  double rate;   // How often a policy turns it on.
  Traits needs;  // Turned on with it.
};

std::span<const FeatureInfo> feature_table();

// The features that a weight of 0 rules out, with those that cannot do without them.
Traits ruled_out_features(const GeneratorSettings& settings);

// How named choices and flags are declared: Shape.BOX in an enum or a plain class, or SHAPE_BOX.
enum class Enumerations : std::uint8_t { IntEnum, Class, Prefixed };

// The habits of the kernel's imagined author. None of them changes what the kernel computes.
struct Style {
  bool call_annotations = false;  // wp.array(dtype=float) rather than wp.array[float].
  bool sized_scalars = false;     // wp.float32 rather than float.
  bool suffixed_types = false;    // wp.vec3f rather than wp.vec3.
  bool named_components = false;  // v.x rather than v[0].
  bool prefixed_arrays = false;   // particle_mass rather than masses.
  bool sentence_comments = false;
  bool return_annotations = false;
  bool wrapped_constants = false;  // wp.constant(2.0) rather than 2.0.
  bool tall_signature = false;     // One parameter a line even if all would fit on one.
  bool blank_lines = false;
  bool bare_builtins = false;            // min(a, b) rather than wp.min(a, b).
  bool chained_indices = false;          // a[i][j] rather than a[i, j].
  bool matrix_operator = false;          // A @ B rather than A * B.
  bool namespaced = false;               // types.Shape.BOX rather than Shape.BOX.
  bool numbered_arrays = false;          // wp.array1d rather than wp.array.
  bool generic_types = false;            // wp.vector(x, y, dtype=float) rather than wp.vec2(x, y).
  bool typed_handles = false;            // wp.handle rather than wp.uint64, for a mesh or its kin.
  bool annotated_kernel = false;         // With -> None.
  std::string_view kernel_options = {};  // What follows @wp.kernel.
  std::string module_options = {};       // Whole lines.
  Enumerations enumerations = Enumerations::IntEnum;
  int line_width = 120;
  double comment_rate = 0;
  double fold_rate = 0;  // Of temporaries that are written into the one statement that reads them.
};

struct Policy {
  Traits allowed = 0;
  Traits favoured = 0;   // Those of them that chance turned on. A job may need more.
  Traits ruled_out = 0;  // By the user or the category, rather than by chance.
  int budget = 0;        // In expression nodes. No new step starts once it is spent.
  int tree_depth = 2;
  int width = 3;  // Of vectors and matrices.
  Scalar real = Scalar::Float32;
  double tree_bias = 1;         // On idioms with random expressions. A short kernel without one is soon a duplicate.
  int least_formulas = 0;       // Random ones, for the same reason.
  double commute_rate = 0;      // Of sums and products whose operands change places.
  double literal_rate = 0;      // Of coefficients that are literals rather than parameters.
  double inline_load_rate = 0;  // Of values read once that get no variable.
  double derive_rate = 0;       // Of operands that another idiom computes rather than an array holds.
  double constant_rate = 0;     // Of parameters that become module constants.
  double outline_rate = 0;      // Of steps that move into a helper.
  double rewrite_rate = 0;      // Of the places where code could be spelled another way.
  double crowding = 1;          // How many times rarer the shortest kernels must be, for want of distinct ones.
  bool differentiable = false;  // Its gradients are to be right.
  bool block_wide = false;      // A whole block runs each launch index.
  Style style;

  bool allows(Traits traits) const { return has_all(allowed, traits); }
};

int draw_budget(KernelSize size, RandomStream& random);

// `needed` is always on and `excluded` always off, with all that they imply.
Policy draw_policy(const GeneratorSettings& settings, int budget, Traits needed, Traits excluded, RandomStream& random);

}  // namespace kgen::gen
