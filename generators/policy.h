// All that steers one kernel: its features, types, weights and style.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <string_view>

#include "generators/generator.h"
#include "generators/traits.h"
#include "generators/weights.h"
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
  bool plural_arrays = false;            // strains rather than strain.
  bool prefixed_python = false;          // wp.len(v) rather than len(v).
  bool python_length = false;            // len(a) rather than a.shape[0].
  bool shifted_flags = false;            // 1 << 2 rather than 4.
  bool annotated_kernel = false;         // With -> None.
  std::string_view kernel_options = {};  // What follows @wp.kernel.
  std::string module_options = {};       // Whole lines.
  Enumerations enumerations = Enumerations::IntEnum;
  int line_width = 120;
  std::array<std::string_view, 3> grid_indices = {"i", "j", "k"};
  int habit = 0;          // Which of several conventions, where a rule has them.
  int output_marker = 0;  // Which of out_x, x_out, x_new and x_next.
};

struct Policy {
  Weights weights;
  Traits allowed = 0;
  Traits favoured = 0;   // The features that chance turned on. A job may need more.
  Traits ruled_out = 0;  // By the user or the category, rather than by chance.
  Traits wanted = 0;     // That the kernel must show.
  Traits insisted = 0;   // That it is to show, if a few drafts can.
  int budget = 0;        // In expression nodes. Little more is derived once it is spent.
  int most_nodes = std::numeric_limits<int>::max();
  int width = 3;  // Of vectors and matrices.
  Scalar real = Scalar::Float32;
  Type element = Scalar::Float32;  // Of data that is only moved.
  bool differentiable = false;     // Its gradients are to be right.
  bool block_wide = false;         // A whole block runs each launch index.
  JobKind jobs = JobKind::Computing;
  Style style = {};

  bool allows(Traits traits) const { return has_all(allowed, traits); }
  void favour(Traits features) { allowed |= favoured |= features & ~ruled_out; }

  // A factor on the weight of what needs these traits.
  double liking(Traits needs) const;
};

int draw_budget(KernelSize size, RandomStream& random);

// `needed` is always on and `excluded` always off, with all that they imply.
Policy draw_policy(const GeneratorSettings& settings, int budget, Traits needed, Traits excluded, RandomStream& random);

// For `--size small`, once the category has had its say.
void keep_small(Policy& policy, RandomStream& random);

}  // namespace kgen::gen
