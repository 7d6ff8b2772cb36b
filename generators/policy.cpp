#include "generators/policy.h"

#include <array>

#include "support/ranges.h"

namespace kgen::gen {
namespace {

using namespace trait;

// The rates are tuned so that the default mix of categories has each feature about as often as real kernels do.
constexpr std::array<FeatureInfo, 23> kFeatureTable = {{
    {"and_or", kAndOr, 0.62, kIf},
    {"atomic", kAtomic, 0.04, 0},
    {"augmented_assign", kAugmentedAssign, 0.42, 0},
    {"bit_ops", kBitOps, 0.5, 0},
    {"break_or_continue", kBreakOrContinue, 0.3, kIf | kFor},
    {"comment", kComment, 1.2, 0},
    {"constant", kConstant, 0.3, 0},
    {"docstring", kDocstring, 0.35, 0},
    {"early_return", kEarlyReturn, 0.36, kIf},
    {"float16", kFloat16, 0.04, 0},
    {"float64", kFloat64, 0.08, 0},
    {"for", kFor, 0.24, 0},
    {"helper_call", kHelperCall, 0.42, 0},
    {"if", kIf, 0.01, 0},
    {"int_div_or_mod", kIntDivOrMod, 0.33, 0},
    {"nd_array", kNdArray, 0.52, 0},
    {"quat_or_transform", kQuatOrTransform, 0.55, kVecOrMat},
    {"random", kRandom, 0.06, 0},
    {"shape", kShape, 0.3, 0},
    {"static", kStatic, 0.12, kConstant},
    {"struct", kStruct, 0.14, 0},
    {"vec_or_mat", kVecOrMat, 0.28, 0},
    {"while", kWhile, 0.22, 0},
}};

Traits with_dependents(Traits features) {
  for (const FeatureInfo& feature : kFeatureTable) {
    if (feature.needs & features) features |= feature.trait;
  }
  return features;
}

double factor_of(const GeneratorSettings& settings, std::string_view feature) {
  const Weight* given = find_by(settings.features, feature, &Weight::name);
  return given ? given->weight : 1;
}

Style draw_style(RandomStream& random) {
  Style style;
  style.call_annotations = random.chance(0.3);
  style.sized_scalars = random.chance(0.38);
  style.suffixed_types = random.chance(style.sized_scalars ? 0.4 : 0.05);
  style.named_components = random.chance(0.35);
  style.prefixed_arrays = random.chance(0.4);
  style.sentence_comments = random.chance(0.5);
  style.return_annotations = random.chance(0.6);
  style.wrapped_constants = random.chance(0.6);
  style.tall_signature = random.chance(0.7);
  style.blank_lines = random.chance(0.85);
  style.bare_builtins = random.chance(0.1);
  style.chained_indices = random.chance(0.06);
  style.matrix_operator = random.chance(0.7);
  style.namespaced = random.chance(0.15);
  style.numbered_arrays = random.chance(0.03);
  style.generic_types = random.chance(0.04);
  style.typed_handles = random.chance(0.3);
  style.enumerations =
      random.pick({Enumerations::IntEnum, Enumerations::IntEnum, Enumerations::Class, Enumerations::Prefixed});
  style.annotated_kernel = style.return_annotations && random.chance(0.05);
  style.line_width = random.pick({100, 120, 120});
  style.comment_rate = random.uniform(0.5, 1);
  style.fold_rate = random.pick({0.0, 0.15, 0.3, 0.6});
  return style;
}

std::string_view draw_kernel_options(bool differentiable, RandomStream& random) {
  if (random.chance(0.78)) return {};
  if (differentiable || random.chance(0.15)) return R"((module="unique"))";
  return random.pick({"(enable_backward=False)", "(enable_backward=False)", "(enable_backward=False)",
                      "(enable_backward=False)", R"((module="unique", enable_backward=False))",
                      R"((enable_backward=False, module="unique"))"});
}

std::string draw_module_options(bool differentiable, RandomStream& random) {
  if (random.chance(0.8)) return {};
  std::string entries = differentiable || random.chance(0.15) ? "" : R"("enable_backward": False)";
  const auto add = [&](std::string_view entry) { entries.append(entries.empty() ? "" : ", ").append(entry); };
  std::string shared;
  if (entries.empty() || random.chance(0.55)) {
    const std::string_view entry = random.pick({R"("default_grid_stride": False)", R"("default_grid_stride": False)",
                                                R"("deterministic": wp.DeterministicMode.NOT_GUARANTEED)",
                                                R"("deterministic": wp.DeterministicMode.NOT_GUARANTEED)",
                                                R"("fast_math": False)", R"("max_unroll": 32)"});
    if (random.chance(0.5)) shared = "COMMON_OPTIONS = {" + std::string(entry) + "}\n";
    if (!shared.empty() && entries.empty()) return shared + "wp.set_module_options(COMMON_OPTIONS)\n";
    add(shared.empty() ? entry : "**COMMON_OPTIONS");
  }
  return shared + "wp.set_module_options({" + entries + "})\n";
}

}  // namespace

std::span<const FeatureInfo> feature_table() { return kFeatureTable; }

Traits ruled_out_features(const GeneratorSettings& settings) {
  Traits features = 0;
  for (const FeatureInfo& feature : kFeatureTable) {
    if (factor_of(settings, feature.name) == 0) features |= feature.trait;
  }
  return with_dependents(features);
}

int draw_budget(KernelSize size, RandomStream& random) {
  if (size == KernelSize::Small) return random.between(6, 10);
  if (size == KernelSize::Large) return random.between(150, 400);
  // Real kernels are mostly short, with a long tail.
  constexpr std::array kShares = {0.17, 0.37, 0.09, 0.37};
  constexpr std::array kBounds = {10, 24, 52, 240, 420};
  const std::size_t band = random.weighted(kShares);
  return random.between(kBounds[band], kBounds[band + 1]);
}

Policy draw_policy(const GeneratorSettings& settings, int budget, Traits needed, Traits excluded,
                   RandomStream& random) {
  const bool small = settings.size == KernelSize::Small;
  const Traits off = with_dependents(excluded) | ruled_out_features(settings);
  Policy policy;
  policy.budget = budget;
  policy.ruled_out = off;
  policy.allowed = (needed | ~kFeatures) & ~off;
  // As in real code, longer kernels use more of the language.
  const double reach = small ? 0.15 : policy.budget < 24 ? 0.7 : policy.budget < 100 ? 1 : 1.25;
  for (const FeatureInfo& feature : kFeatureTable) {
    const bool on = random.chance(feature.rate * reach * factor_of(settings, feature.name));
    if (on && !(feature.trait & off)) policy.allowed |= feature.trait | feature.needs;
  }
  policy.tree_depth = small ? random.pick({1, 1, 1, 2}) : policy.budget < 30 ? random.between(1, 2) : 2;
  policy.tree_bias = small ? 20 : policy.budget < 24 ? 2 : 1;
  policy.least_formulas = small ? 2 : 0;
  policy.commute_rate = small ? 0.35 : 0;
  policy.width = policy.allows(kQuatOrTransform) ? 3 : random.pick({2, 2, 3, 3, 3, 3, 4, 4});
  policy.real = policy.allows(kFloat64) ? Scalar::Float64 : Scalar::Float32;
  policy.literal_rate = random.uniform(0.1, 0.6);
  policy.inline_load_rate = small ? 0.8 : random.pick({0.1, 0.4, 0.7, 0.9});
  policy.derive_rate = random.uniform(0.45, 0.9);
  policy.constant_rate = policy.allows(kConstant) ? random.uniform(0.3, 0.8) : 0;
  policy.outline_rate = policy.allows(kHelperCall) ? random.uniform(0.1, 0.4) : 0;
  policy.rewrite_rate = random.pick({0.2, 0.35, 0.5});
  policy.style = draw_style(random);
  policy.style.kernel_options = draw_kernel_options(settings.differentiable, random);
  policy.style.module_options = draw_module_options(settings.differentiable, random);
  policy.style.bare_builtins &= !(off & kHelperCall);  // They look like calls of helpers.
  return policy;
}

}  // namespace kgen::gen
