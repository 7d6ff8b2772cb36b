#include "language/names.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <vector>

#include "support/random.h"

namespace kgen {
namespace {

// With only two letters to choose from, most names share their hash with others.
TEST(NameNumbers, AreThePlacesInOrderOfFirstUse) {
  RandomStream random(1, 0, "test");
  std::vector<std::string> names(3000);
  for (std::string& name : names) {
    for (int length = random.between(0, 9); length > 0; --length) name += random.chance(0.5) ? 'a' : '\xc3';
  }
  NameNumbers numbers;
  std::vector<std::string> seen;
  for (const std::string& name : names) {
    const std::size_t place = std::ranges::find(seen, name) - seen.begin();
    ASSERT_EQ(numbers.add(name), place == seen.size());
    ASSERT_EQ(numbers.number_of(name), place);
    if (place == seen.size()) seen.push_back(name);
  }
}

}  // namespace
}  // namespace kgen
