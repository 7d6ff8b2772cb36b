#include "support/stream.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <vector>

#include "support/error.h"
#include "support/random.h"

namespace kgen {
namespace {

constexpr int kItems = 60;

// Each of the three steps fails at one item, or at none if that is past the end.
TEST(Stream, FinishesAllBeforeTheEarliestFailureAndFreesEveryItem) {
  RandomStream random(7, 0, "stream");
  for (int trial = 0; trial < 200; ++trial) {
    const std::vector<int> fails_at = {random.between(0, 2 * kItems), random.between(0, 2 * kItems),
                                       random.between(0, 2 * kItems)};
    const auto fail_if_due = [&](int step, int number) {
      if (number == fails_at[step]) throw Error(std::to_string(number));
    };
    std::vector<std::weak_ptr<int>> made;
    std::vector<int> finished;
    std::string reported = "none";
    try {
      process_stream(
          4, FinishOrder::AsRead,
          [&]() -> std::optional<std::shared_ptr<int>> {
            if (made.size() == kItems) return std::nullopt;
            auto item = std::make_shared<int>(static_cast<int>(made.size()));
            fail_if_due(0, *item);
            made.push_back(item);
            return item;
          },
          [&](const auto& item) { fail_if_due(1, *item); },
          [&](const auto& item) {
            fail_if_due(2, *item);
            finished.push_back(*item);
          });
    } catch (const Error& error) {
      reported = error.what();
    }

    const int earliest = std::ranges::min(fails_at);
    std::vector<int> expected(std::min(earliest, kItems));
    std::iota(expected.begin(), expected.end(), 0);
    ASSERT_EQ(finished, expected);
    ASSERT_EQ(reported, earliest < kItems ? std::to_string(earliest) : "none");
    ASSERT_TRUE(std::ranges::all_of(made, &std::weak_ptr<int>::expired));
  }
}

}  // namespace
}  // namespace kgen
