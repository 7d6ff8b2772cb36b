#include "generators/generator.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "generators/categories/category.h"
#include "generators/compose.h"
#include "support/error.h"

namespace kgen {
namespace {

using namespace gen;

constexpr std::array kCategories = {
    &kArithmeticCategory,  &kVectorCategory,      &kMatrixCategory,         &kControlFlowCategory,
    &kMathCategory,        &kAtomicCategory,      &kNestedCategory,         &kMultiCondCategory,
    &kCombinedCategory,    &kScalarParamCategory, &kExpressionTreeCategory, &kCooperativeCategory,
    &kApplicationCategory, &kTransferCategory,
};

const Category& find_category(std::string_view name) { return **std::ranges::find(kCategories, name, &Category::name); }

void check_weights(std::span<const Weight> weights, std::string_view kind, std::span<const std::string_view> choices) {
  for (const Weight& weight : weights) {
    const std::string subject = std::string(kind) + " '" + weight.name + "'";
    if (std::ranges::count(choices, weight.name) == 0) {
      std::string list;
      for (const std::string_view choice : choices) list.append(list.empty() ? "" : ", ").append(choice);
      throw UsageError("unknown " + subject + "; choose from " + list);
    }
    if (!std::isfinite(weight.weight) || weight.weight < 0 || weight.weight > 1e9) {
      throw UsageError("the weight of " + subject + " must be a number from 0 to 1e9");
    }
    if (std::ranges::count(weights, weight.name, &Weight::name) > 1) throw UsageError(subject + " is given twice");
  }
}

const Category& draw_category(const GeneratorSettings& settings, RandomStream& random) {
  std::vector<double> weights;
  if (settings.categories.empty()) {
    const Traits ruled_out = ruled_out_features(settings);
    for (const Category* category : kCategories) {
      const bool fits = (category->needs & ruled_out) == 0 && !(category->block_wide && settings.for_mlir) &&
                        (!category->is_plain || settings.size != KernelSize::Large);
      weights.push_back(fits ? category->share : 0);
    }
    return *kCategories[random.weighted(weights)];
  }
  // In the table's order, so that the order in which the user lists them does not matter.
  for (const Category* category : kCategories) {
    const auto given = std::ranges::find(settings.categories, category->name, &Weight::name);
    weights.push_back(given == settings.categories.end() ? 0 : given->weight);
  }
  return *kCategories[random.weighted(weights)];
}

}  // namespace

std::span<const std::string_view> category_names() {
  static const std::vector<std::string_view> names = [] {
    std::vector<std::string_view> list;
    list.reserve(kCategories.size());
    for (const Category* category : kCategories) list.push_back(category->name);
    return list;
  }();
  return names;
}

std::span<const std::string_view> feature_names() {
  static const std::vector<std::string_view> names = [] {
    std::vector<std::string_view> list;
    for (const FeatureInfo& feature : feature_table()) list.push_back(feature.name);
    return list;
  }();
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
      if (category.weight > 0 && (find_category(category.name).needs & ruled_out & feature.trait)) {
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
