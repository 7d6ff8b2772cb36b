#include "generators/generator.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "language/source_profile.h"
#include "language/syntax.h"
#include "support/error.h"
#include "support/ranges.h"

namespace kgen {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

std::vector<GeneratedKernel> kernels(const GeneratorSettings& settings, int count, std::uint64_t seed = 1) {
  std::vector<GeneratedKernel> made;
  made.reserve(count);
  for (int index = 0; index < count; ++index) made.push_back(generate_kernel(settings, seed, index));
  return made;
}

GeneratorSettings only(std::string_view category) { return {.categories = {{std::string(category)}}}; }

// The profile's features, and those that it does not record.
bool has_feature(const std::string& source, std::string_view feature) {
  const std::map<std::string_view, std::vector<std::string_view>> signs = {
      {"bit_ops", {" & ", " | ", " ^ ", " << ", " >> "}},
      {"docstring", {R"(""")"}},
      {"float16", {"float16"}},
      {"float64", {"float64", "vec3d"}},
      {"constant", {"wp.constant"}},
  };
  if (!signs.contains(feature)) return std::ranges::count(profile_source(source).features, feature) > 0;
  return std::ranges::any_of(signs.at(feature), [&](auto sign) { return source.find(sign) != std::string::npos; });
}

int count_with(const GeneratorSettings& settings, std::string_view feature, int count) {
  const auto has = [&](const GeneratedKernel& kernel) { return has_feature(kernel.python_source, feature); };
  return static_cast<int>(std::ranges::count_if(kernels(settings, count), has));
}

TEST(Generator, DependsOnlyOnSettingsSeedAndIndex) {
  const std::vector<GeneratedKernel> forward = kernels({}, 200);
  for (int index = 199; index >= 0; --index) {
    const GeneratedKernel again = generate_kernel({}, 1, index);
    ASSERT_EQ(again.python_source, forward[index].python_source);
    ASSERT_EQ(again.description, forward[index].description);
    RandomStream first(1, index, "launch");
    RandomStream second = first;
    ASSERT_EQ(again.draw_launch(first), forward[index].draw_launch(second));
  }
}

TEST(Generator, NeighbouringSeedsShareNoKernel) {
  std::set<std::string> sources;
  for (const int seed : {1, 2, 3}) {
    for (const GeneratedKernel& kernel : kernels({}, 200, seed)) sources.insert(kernel.python_source);
  }
  EXPECT_EQ(sources.size(), 600);
}

TEST(Generator, DefaultsToAllCategoriesAtTheirShares) {
  std::map<std::string, int> counts;
  for (const GeneratedKernel& kernel : kernels({}, 2250)) ++counts[kernel.category];
  EXPECT_EQ(counts.size(), 14);
  const std::map<std::string, int> larger = {{"application", 440}, {"cooperative", 110}, {"transfer", 600}};
  for (const auto& [name, count] : counts) {
    const int expected = larger.contains(name) ? larger.at(name) : 100;
    EXPECT_NEAR(count, expected, 3.5 * std::sqrt(expected)) << name;
  }
}

TEST(Generator, FollowsCategoryWeightsInAnyOrder) {
  const std::vector<GeneratedKernel> made = kernels({.categories = {{"math", 3}, {"atomic", 1}, {"vector", 0}}}, 400);
  EXPECT_NEAR(std::ranges::count(made, "math", &GeneratedKernel::category), 300, 35);
  EXPECT_EQ(std::ranges::count(made, "vector", &GeneratedKernel::category), 0);
  const std::vector<GeneratedKernel> reordered = kernels({.categories = {{"atomic", 1}, {"math", 3}}}, 20);
  for (int index = 0; index < 20; ++index) EXPECT_EQ(reordered[index].python_source, made[index].python_source);
}

TEST(Generator, EachCategoryShowsItsSubject) {
  const testing::Matcher<std::string> math =
      ContainsRegex(R"(wp\.(a?sin|a?cos|a?tan|exp|log|sqrt|cbrt|erf|pow)| \*\* )");
  const std::map<std::string_view, testing::Matcher<std::string>> subjects = {
      {"arithmetic",
       AllOf(ContainsRegex(" [-+*/]=? "), Not(ContainsRegex("wp\\.(sin|sqrt|dot|min|max|abs)|for .* in ")))},
      {"vector", ContainsRegex("wp\\.(types\\.)?(vec[234]|vector|transform|spatial|quat)")},
      {"matrix",
       ContainsRegex("wp\\.(types\\.)?(mat[234]|matrix|spatial_matrix|quat_to_matrix|outer|identity|diag|skew)")},
      {"control_flow", AllOf(HasSubstr("else:"), Not(HasSubstr("elif ")))},
      {"math", math},
      {"atomic", HasSubstr("wp.atomic_")},
      {"nested", ContainsRegex("        (for .* in|while) ")},
      {"multi_cond", HasSubstr("elif ")},
      {"combined", AllOf(HasSubstr("if "), math)},
      {"scalar_param", ContainsRegex(": (float|wp\\.float32|wp\\.float64)[,)\n]")},
      {"expression_tree", ContainsRegex(" ([-+*/%&|^]|//|<<|>>)=? |wp\\.[a-z_2]+\\(.*wp\\.|_expressions")},
      {"cooperative", HasSubstr("wp.tile")},
      {"application",
       AllOf(ContainsRegex("\\](\\.[xyz])? [-+*/|&]?= |wp\\.atomic_|wp\\.[a-z_]*store"), Not(HasSubstr("def test_")))},
      {"transfer", AllOf(ContainsRegex("\\](\\.[xyz])? [-+*/|&]?= |wp\\.atomic_"), Not(HasSubstr("wp.tile")))},
  };
  ASSERT_EQ(subjects.size(), category_names().size());
  for (const std::string_view category : category_names()) {
    for (const GeneratedKernel& kernel : kernels(only(category), 150)) {
      ASSERT_THAT(kernel.python_source, subjects.at(category)) << category;
    }
  }
}

TEST(Generator, EachCategoryIsVariedAndReadsAllItsVariables) {
  for (const std::string_view category : category_names()) {
    std::set<std::uint64_t> structures;
    for (const GeneratedKernel& kernel : kernels(only(category), 500)) {
      const SourceProfile profile = profile_source(kernel.python_source);
      structures.insert(profile.structure);
      ASSERT_THAT(profile.features, Not(testing::Contains("unread_variable"))) << kernel.python_source;
    }
    EXPECT_GE(structures.size(), 475) << category;
  }
}

TEST(Generator, WritesNothingThatWouldMisleadAReader) {
  for (const GeneratedKernel& kernel : kernels({}, 5000)) {
    const std::string& source = kernel.python_source;
    for (const char* oddity : {"-~", "not not ", "~~", " type = ", " type: ", "WHAT", "ITEM "})
      ASSERT_THAT(source + kernel.description, Not(HasSubstr(oddity)));
    // Each output of a call is a variable of its own.
    const syntax::Tree tree = syntax::parse(source);
    for (const syntax::Node* statement : tree.statements) {
      syntax::walk(*statement, [&](const syntax::Node& call) {
        if (!call.is(syntax::Kind::Call) || call.children.size() < 5 ||
            !call.children[0]->text.starts_with("mesh_query"))
          return;
        std::set<std::string_view> names;
        for (const syntax::Node* argument : call.children) {
          if (argument->is(syntax::Kind::Name)) EXPECT_TRUE(names.insert(argument->text).second) << source;
        }
      });
    }
  }
}

TEST(Generator, AKernelThatIsNamedForABuiltinCallsIt) {
  constexpr std::string_view kApply = "Apply wp.";
  int checked = 0;
  for (const GeneratedKernel& kernel : kernels(only("application"), 10'000)) {
    if (!kernel.description.starts_with(kApply)) continue;
    ++checked;
    const std::string_view rest = std::string_view(kernel.description).substr(kApply.size());
    const std::string_view body = std::string_view(kernel.python_source).substr(kernel.python_source.find("):\n") + 1);
    ASSERT_THAT(body, ContainsRegex("[ .]" + std::string(rest.substr(0, rest.find(' '))) + "\\("));
  }
  EXPECT_GT(checked, 500);
}

TEST(Generator, ACommentStaysWithTheWorkThatItNames) {
  int checked = 0;
  for (const GeneratedKernel& kernel : kernels(only("application"), 10'000)) {
    const std::string& source = kernel.python_source;
    const std::size_t at = source.find("ind the velocity of the point on the first body\n");
    if (at == std::string::npos) continue;
    ++checked;
    ASSERT_THAT(source.substr(at, source.find('#', at) - at), ContainsRegex("cross|velocity_at_point|_velocity_a\\("));
  }
  EXPECT_GT(checked, 10);
}

TEST(Generator, AKernelForASingleItemSaysSoAndRunsInOneThread) {
  RandomStream random(1, 0, "launch");
  int singles = 0;
  for (const GeneratedKernel& kernel : kernels({}, 2000)) {
    const std::string purpose = kernel.description.substr(0, kernel.description.find(". "));
    const bool is_single = purpose.find(" a single ") != std::string::npos;
    const bool has_index = kernel.python_source.find("wp.tid()") != std::string::npos;
    singles += static_cast<int>(is_single);
    if (is_single) EXPECT_FALSE(has_index) << kernel.python_source;
    if (!has_index) EXPECT_THAT(kernel.draw_launch(random).dim, testing::ElementsAre(1)) << kernel.python_source;
    if (!has_index && !is_single && purpose.find(" each ") != std::string::npos)
      EXPECT_THAT(kernel.python_source, ContainsRegex("    (for|while) ")) << purpose;
  }
  EXPECT_GT(singles, 40);
}

TEST(Generator, NoLocalHidesAParameter) {
  for (const GeneratedKernel& kernel : kernels({.features = {{"helper_call", 20}}}, 10'000)) {
    const syntax::Tree tree = syntax::parse(kernel.python_source);
    for (const syntax::Node* function : tree.statements) {
      if (!function->is(syntax::Kind::Function)) continue;
      std::set<std::string_view> arrays;
      syntax::walk(*function, [&](const syntax::Node& node) {
        if (node.is(syntax::Kind::Subscript) && node[0].is(syntax::Kind::Name)) arrays.insert(node[0].text);
      });
      std::erase_if(arrays,
                    [&](std::string_view name) { return !contains(function->children, name, &syntax::Node::text); });
      syntax::walk(*function, [&](const syntax::Node& node) {
        if (node.is(syntax::Kind::Assign) && node[0].is(syntax::Kind::Name))
          EXPECT_FALSE(arrays.contains(node[0].text)) << kernel.python_source;
      });
    }
  }
}

TEST(Generator, NoThreadWritesAnArrayThatOthersReadAtAnOffset) {
  for (const GeneratedKernel& kernel : kernels({.categories = {{"math"}, {"vector"}}}, 4000)) {
    const std::string& source = kernel.python_source;
    for (std::size_t at = 0; (at = source.find("[offset + tid]", at + 1)) != std::string::npos;) {
      const std::size_t start = source.find_last_of(" (-", at) + 1;
      ASSERT_THAT(source, Not(HasSubstr(" " + source.substr(start, at - start) + "[tid] = ")));
    }
  }
}

TEST(Generator, TransfersAloneRepeatLessThanAsManyInAMix) {
  constexpr int kTransfers = 6000;
  const auto repeats = [](const GeneratorSettings& settings) {
    std::multiset<std::uint64_t> structures;
    for (int index = 0; std::ssize(structures) < kTransfers; ++index) {
      const GeneratedKernel kernel = generate_kernel(settings, 1, index);
      if (kernel.category == "transfer") structures.insert(profile_source(kernel.python_source).structure);
    }
    return kTransfers - std::ssize(std::set(structures.begin(), structures.end()));
  };
  EXPECT_LT(1.5 * repeats(only("transfer")), repeats({.categories = {{"transfer", 1}, {"arithmetic", 2}}}));
}

TEST(Generator, TheOrderOfParametersDoesNotGiveAwayTheOrderOfUse) {
  RandomStream random(1, 0, "launch");
  int pairs = 0;
  int reversed = 0;
  for (const GeneratedKernel& kernel : kernels({}, 1000)) {
    const std::string& source = kernel.python_source;
    const std::size_t body = source.find(":\n", source.find("@wp.kernel"));
    std::vector<std::size_t> first_uses;
    for (const Argument& input : kernel.draw_launch(random).inputs) {
      const std::size_t use = source.find(" " + input.name + "[", body);
      if (use != std::string::npos) first_uses.push_back(use);
    }
    if (first_uses.size() < 4) continue;
    ++pairs;
    reversed += static_cast<int>(first_uses[1] < first_uses[0]);
  }
  // Half would be, if no author kept the order of use.
  EXPECT_THAT(reversed, AllOf(testing::Gt(pairs / 4), testing::Lt(pairs / 2)));
}

TEST(Generator, WeightZeroRulesAFeatureOutAndALargeOneMakesItCommoner) {
  for (const std::string_view feature : feature_names()) {
    const std::string name(feature);
    EXPECT_EQ(count_with({.features = {{name, 0}}}, feature, 400), 0) << feature;
    EXPECT_GT(count_with({.features = {{name, 100}}}, feature, 200), count_with({}, feature, 200)) << feature;
  }
}

TEST(Generator, WorksWithEveryFeatureOnOrOff) {
  for (const double weight : {0.0, 1000.0}) {
    for (const KernelSize size : {KernelSize::Small, KernelSize::Large}) {
      GeneratorSettings settings = {.size = size};
      for (const std::string_view feature : feature_names())
        settings.features.push_back({std::string(feature), weight});
      for (const GeneratedKernel& kernel : kernels(settings, 100))
        EXPECT_GT(profile_source(kernel.python_source).kernel_lines, 1);
      settings.categories = {{"cooperative"}};
      for (const GeneratedKernel& kernel : kernels(settings, 30))
        EXPECT_TRUE(has_feature(kernel.python_source, "tile"));
    }
  }
}

TEST(Generator, SizesDiffer) {
  const auto mean_lines = [](KernelSize size) {
    int lines = 0;
    for (const GeneratedKernel& kernel : kernels({.size = size}, 300))
      lines += profile_source(kernel.python_source).kernel_lines;
    return lines / 300.0;
  };
  EXPECT_LT(mean_lines(KernelSize::Small) * 1.8, mean_lines(KernelSize::Mixed));
  EXPECT_LT(mean_lines(KernelSize::Mixed) * 1.5, mean_lines(KernelSize::Large));
}

TEST(Generator, InputsAreSmallShortAndDifferBetweenDraws) {
  RandomStream random(1, 0, "launch");
  for (const std::string_view category : category_names()) {
    for (const GeneratedKernel& kernel : kernels(only(category), 60)) {
      const Launch launch = kernel.draw_launch(random);
      for (const Argument& input : launch.inputs) {
        ASSERT_LE(input.values.size(), 1024) << input.name;
        for (const double value : input.values) ASSERT_EQ(value * 64, std::round(value * 64)) << input.name;
      }
      const auto differs = [&] { return kernel.draw_launch(random) != launch; };
      ASSERT_TRUE(differs() || differs()) << kernel.python_source;
    }
  }
}

TEST(Settings, BadOnesAreRefusedWithTheCause) {
  const auto refused = [](const GeneratorSettings& settings, const std::string& cause) {
    EXPECT_THAT([&] { check_settings(settings); }, ThrowsMessage<UsageError>(HasSubstr(cause)));
  };
  refused({.categories = {{"vectors"}}}, "unknown category 'vectors'; choose from arithmetic, vector,");
  refused({.features = {{"loops"}}}, "unknown feature 'loops'; choose from and_or, atomic,");
  refused({.categories = {{"math", -1}}}, "weight of category 'math'");
  refused({.features = {{"for", std::nan("")}}}, "weight of feature 'for'");
  refused({.categories = {{"math"}, {"math"}}}, "category 'math' is given twice");
  refused({.categories = {{"math", 0}}}, "at least one category");
  refused({.categories = {{"nested"}}, .features = {{"for", 0}}}, "category 'nested' needs the feature 'for'");
  EXPECT_NO_THROW(check_settings({.features = {{"for", 0}}}));
}

}  // namespace
}  // namespace kgen
