#include <gtest/gtest.h>

#include <algorithm>

#include "support/random.h"
#include "tools/stats/distribution.h"
#include "tools/stats/samples.h"

namespace kgen::stats {
namespace {

TEST(Distribution, AgreesWithSorting) {
  RandomStream random(1, 0, "distribution");
  Distribution distribution;
  EXPECT_EQ(distribution.median(), 0);
  std::vector<std::uint64_t> sorted;
  for (std::size_t count = 1; count <= 200; ++count) {
    distribution.add(sorted.emplace_back(random.between(0, 50)));
    std::ranges::sort(sorted);
    ASSERT_EQ(2 * distribution.median(), sorted[count / 2] + sorted[count % 2 ? count / 2 : count / 2 - 1]);
    ASSERT_EQ(distribution.percentile(0), sorted.front());
    ASSERT_EQ(distribution.percentile(90), sorted[count * 9 / 10]);
    ASSERT_EQ(distribution.percentile(100), sorted.back());
  }
}

TEST(SamplePicker, GivesRareCategoriesTheirShareAndDrawsFromTheWholeStream) {
  SamplePicker picker(43);
  const auto offer = [&](const std::string& category, std::uint64_t count) {
    for (std::uint64_t index = 0; index < count; ++index) {
      picker.offer({{.id = category + std::to_string(index), .metadata = {.category = category, .index = index}}});
    }
  };
  offer("common", 1000);
  offer("rare", 3);
  offer("late", 1000);
  Counts picked;
  int from_second_half = 0;
  for (const ScannedRecord& sample : picker.take()) {
    ++picked[sample.record.metadata.category];
    from_second_half += sample.record.metadata.index >= 500;
  }
  EXPECT_EQ(picked, (Counts{{"common", 20}, {"late", 20}, {"rare", 3}}));
  EXPECT_NEAR(from_second_half, 20, 10);
}

}  // namespace
}  // namespace kgen::stats
