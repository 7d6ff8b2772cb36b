#include <gtest/gtest.h>

#include <array>
#include <set>

#include "support/hash.h"
#include "support/number_text.h"
#include "support/random.h"
#include "support/text.h"

namespace kgen {
namespace {

TEST(Hash, MatchesPublishedVectors) {
  EXPECT_EQ(to_hex(sha256("abc")), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  EXPECT_EQ(hex64(hash64("")), "2d06800538d394c2");
}

TEST(PythonRepr, SwitchesNotationWherePythonDoes) {
  EXPECT_EQ(python_repr(1), "1.0");
  EXPECT_EQ(python_repr(-0.0), "-0.0");
  EXPECT_EQ(python_repr(0.0001), "0.0001");
  EXPECT_EQ(python_repr(0.00001), "1e-05");
  EXPECT_EQ(python_repr(1e15), "1000000000000000.0");
  EXPECT_EQ(python_repr(1.5e16), "1.5e+16");
  EXPECT_EQ(python_repr(0.1 + 0.2), "0.30000000000000004");
}

TEST(RandomStream, NeighbouringSeedsAndIndicesShareNoValue) {
  std::set<std::uint64_t> seen;
  for (int seed = 0; seed < 20; ++seed) {
    for (int index = 0; index < 20; ++index) {
      RandomStream random(seed, index, "test");
      for (int draw = 0; draw < 50; ++draw) EXPECT_TRUE(seen.insert(random.next()).second);
    }
  }
}

TEST(Text, SplitsAsPythonDoes) {
  using Parts = std::vector<std::string_view>;
  EXPECT_EQ(split("a/bc", '/'), (Parts{"a", "bc"}));
  EXPECT_EQ(split("/a//", '/'), (Parts{"", "a", "", ""}));
  EXPECT_EQ(split("", '/'), Parts{""});
}

TEST(RandomStream, WeightsSetTheShares) {
  RandomStream random(1, 2, "test");
  const std::array<double, 3> weights = {1, 0, 3};
  std::array<int, 3> counts{};
  for (int draw = 0; draw < 8000; ++draw) ++counts[random.weighted(weights)];
  EXPECT_NEAR(counts[0], 2000, 200);
  EXPECT_EQ(counts[1], 0);
}

}  // namespace
}  // namespace kgen
