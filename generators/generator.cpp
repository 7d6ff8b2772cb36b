#include "generators/generator.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "generators/categories.h"
#include "generators/compose.h"
#include "support/error.h"
#include "support/ranges.h"

namespace kgen {
namespace {

using namespace gen;

void check_weights(std::span<const Weight> weights, std::string_view kind, std::span<const std::string_view> choices) {
  for (const Weight& weight : weights) {
    const std::string subject = std::string(kind) + " '" + weight.name + "'";
    if (!contains(choices, weight.name))
      throw UsageError(fmt::format("unknown {}; choose from {}", subject, fmt::join(choices, ", ")));
    if (!std::isfinite(weight.weight) || weight.weight < 0 || weight.weight > 1e9) {
      throw UsageError("the weight of " + subject + " must be a number from 0 to 1e9");
    }
    if (std::ranges::count(weights, weight.name, &Weight::name) > 1) throw UsageError(subject + " is given twice");
  }
}

// In the table's order, so that the order in which the user lists them does not matter.
const Category& draw_category(const GeneratorSettings& settings, RandomStream& random) {
  const Traits ruled_out = ruled_out_features(settings);
  const auto weight_of = [&](const Category& category) -> double {
    if (const Weight* given = find_by(settings.categories, category.name, &Weight::name)) return given->weight;
    const bool fits = (category.needs & ruled_out) == 0 && !(category.block_wide && settings.for_mlir) &&
                      (!category.transfers || settings.size != KernelSize::Large);
    return settings.categories.empty() && fits ? category.share : 0;
  };
  return categories()[random.weighted(transformed(categories(), weight_of))];
}

}  // namespace

std::span<const std::string_view> category_names() {
  static const std::vector<std::string_view> names = transformed(categories(), &Category::name);
  return names;
}

std::span<const std::string_view> feature_names() {
  static const std::vector<std::string_view> names = transformed(feature_table(), &FeatureInfo::name);
  return names;
}

void check_settings(const GeneratorSettings& settings) {
  check_weights(settings.categories, "category", category_names());
  check_weights(settings.features, "feature", feature_names());
  const auto is_zero = [](const Weight& weight) { return weight.weight == 0; };
  if (!settings.categories.empty() && std::ranges::all_of(settings.categories, is_zero)) {
    throw UsageError("at least one category needs a weight above 0");
  }
  const Traits ruled_out = ruled_out_features(settings);
  for (const Weight& category : settings.categories) {
    for (const FeatureInfo& feature : feature_table()) {
      if (category.weight > 0 &&
          (find_by(categories(), category.name, &Category::name)->needs & ruled_out & feature.trait)) {
        throw UsageError("category '" + category.name + "' needs the feature '" + std::string(feature.name) +
                         "', which has weight 0");
      }
    }
  }
}

GeneratedKernel generate_kernel(const GeneratorSettings& settings, std::uint64_t seed, std::uint64_t index) {
  RandomStream random(seed, index, "kernel");
  const Category& category = draw_category(settings, random);
  return compose_kernel(category, settings, random);
}

}  // namespace kgen
