#include "generators/policy.h"

#include <array>
#include <bit>

#include "support/ranges.h"

namespace kgen::gen {
namespace {

using namespace trait;

// The rates are tuned so that the default mix of categories has each feature about as often as real kernels do.
constexpr std::array<FeatureInfo, 23> kFeatureTable = {{
    {"and_or", kAndOr, 0.7, kIf},
    {"atomic", kAtomic, 0.04, 0},
    {"augmented_assign", kAugmentedAssign, 0.55, 0},
    {"bit_ops", kBitOps, 0.5, 0},
    {"break_or_continue", kBreakOrContinue, 0.35, kIf | kFor},
    {"comment", kComment, 0.75, 0},
    {"constant", kConstant, 0.3, 0},
    {"docstring", kDocstring, 0.35, 0},
    {"early_return", kEarlyReturn, 0.5, kIf},
    {"float16", kFloat16, 0.04, 0},
    {"float64", kFloat64, 0.08, 0},
    {"for", kFor, 0.4, 0},
    {"helper_call", kHelperCall, 0.7, 0},
    {"if", kIf, 0.2, 0},
    {"int_div_or_mod", kIntDivOrMod, 0.4, 0},
    {"nd_array", kNdArray, 0.28, 0},
    {"quat_or_transform", kQuatOrTransform, 0.6, kVecOrMat},
    {"random", kRandom, 0.12, 0},
    {"shape", kShape, 0.3, 0},
    {"static", kStatic, 0.12, kConstant},
    {"struct", kStruct, 0.18, 0},
    {"vec_or_mat", kVecOrMat, 0.28, 0},
    {"while", kWhile, 0.3, 0},
}};

// Whether a kernel has these is its job's business. The policy only makes it likelier or less likely.
constexpr Traits kUpToTheJob = kAndOr | kAtomic | kBitOps | kBreakOrContinue | kEarlyReturn | kFor | kIf |
                               kIntDivOrMod | kNdArray | kQuatOrTransform | kRandom | kVecOrMat | kWhile;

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
  style.plural_arrays = random.chance(0.4);
  style.prefixed_python = random.chance(0.04);
  style.shifted_flags = random.chance(0.6);
  style.python_length = random.chance(0.08);
  using Indices = std::array<std::string_view, 3>;
  style.grid_indices = random.pick<Indices>({{"i", "j", "k"}, {"i", "j", "k"}, {"x", "y", "z"}, {"ix", "iy", "iz"}});
  style.habit = random.between(0, 11);
  style.output_marker = random.between(0, 4);
  return style;
}

Type draw_element(const Policy& policy, RandomStream& random) {
  using enum Scalar;
  Scalar scalar =
      random.pick({Float32, Float32, Float32, Float32, Float32, Float64, Float64, Float64, Float64, Float16, Int32,
                   Int32,   Int32,   Int64,   UInt32,  UInt32,  UInt64,  UInt8,   UInt8,   Int8,    Int16,   UInt16});
  if ((scalar == Float16 && (policy.ruled_out & kFloat16)) || (scalar == Float64 && (policy.ruled_out & kFloat64)))
    scalar = Float32;
  if ((policy.ruled_out & kVecOrMat) || random.chance(0.25)) return scalar;
  const int width = random.between(2, 4);
  if (!is_float(scalar) || random.chance(0.5)) return Type::vector(width, scalar);
  if ((policy.ruled_out & kQuatOrTransform) || random.chance(0.5)) return Type::matrix(width, width, scalar);
  return random.pick(
      {Type::quaternion(scalar), Type::transform(scalar), Type::vector(6, scalar), Type::matrix(6, 6, scalar)});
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

double Policy::liking(Traits needs) const {
  double factor = (needs & ruled_out) == 0 ? 1 : 0;
  for (int count = std::popcount(needs & kFeatures & ~favoured); count > 0; --count) factor *= weights.unfavoured;
  return factor;
}

int draw_budget(KernelSize size, RandomStream& random) {
  if (size == KernelSize::Small) return random.between(6, 10);
  if (size == KernelSize::Large) return random.between(150, 400);
  // Real kernels are mostly short, with a long tail.
  constexpr std::array kShares = {0.12, 0.28, 0.09, 0.51};
  constexpr std::array kBounds = {10, 24, 52, 300, 540};
  const std::size_t band = random.weighted(kShares);
  return random.between(kBounds[band], kBounds[band + 1]);
}

void keep_small(Policy& policy, RandomStream& random) {
  Weights& weights = policy.weights;
  if (policy.jobs == JobKind::Computing && !policy.block_wide && random.chance(weights.formula_job))
    policy.jobs = JobKind::Formula;
  weights.guard = weights.further_topic = weights.bounds_check = weights.bookkeeping = weights.indirection = 0.05;
  weights.own_job = policy.jobs >= JobKind::Test ? 1 : std::min(weights.own_job, 0.2);
  weights.fold_load = 1;
  weights.name_load = weights.setting_in_array = 0;
  weights.likeliest = 2e-5;
  policy.most_nodes = Weights::kSmallKernel;
}

Policy draw_policy(const GeneratorSettings& settings, int budget, Traits needed, Traits excluded,
                   RandomStream& random) {
  const bool small = settings.size == KernelSize::Small;
  const Traits off = with_dependents(excluded) | ruled_out_features(settings);
  Policy policy = {.weights = Weights(random), .favoured = needed, .ruled_out = off, .budget = budget};
  // As in real code, longer kernels use more of the language.
  const double reach = small ? 0.15 : policy.budget < 24 ? 0.7 : policy.budget < 100 ? 1 : 1.25;
  for (const FeatureInfo& feature : kFeatureTable) {
    const double odds = feature.rate * reach * factor_of(settings, feature.name);
    const bool on = random.chance(odds);
    // A feature cannot be on more often than always, so what is left of its factor goes to insisting on it.
    if (factor_of(settings, feature.name) > 1 && odds > 1 && !random.chance(1 / odds))
      policy.insisted |= feature.trait & ~off;
    if (on && !(feature.trait & off)) policy.favoured |= feature.trait | feature.needs;
  }
  policy.allowed = (policy.favoured | kUpToTheJob | ~kFeatures) & ~off;
  policy.real = policy.allows(kFloat64) ? Scalar::Float64 : Scalar::Float32;
  policy.element = draw_element(policy, random);
  Weights& weights = policy.weights;
  if (!policy.allows(kConstant)) weights.constant = 0;
  if (policy.favoured & kShape) weights.bounds_check = 0.4;
  if (policy.favoured & kEarlyReturn) weights.guard = 0.35;
  if (budget > Weights::kLongestChain) weights.own_job = 1;
  policy.style = draw_style(random);
  policy.style.kernel_options = draw_kernel_options(settings.differentiable, random);
  policy.style.module_options = draw_module_options(settings.differentiable, random);
  policy.style.bare_builtins &= !(off & kHelperCall);  // They look like calls of helpers.
  policy.style.python_length &= !settings.for_mlir;
  policy.style.shifted_flags &= !(off & kBitOps);
  return policy;
}

}  // namespace kgen::gen
