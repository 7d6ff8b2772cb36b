#include "tensor/graph/index.h"

#include <gtest/gtest.h>

#include <map>

#include "support/random.h"
#include "tensor/read/context.h"

namespace kgen::tensor {
namespace {

using Known = std::map<std::string, std::int64_t>;

// An index, beside what plain arithmetic gives for it.
std::pair<Index, std::int64_t> random_index(RandomStream& random, const Known& known, int depth) {
  const Index width = Index::size("w");
  if (depth == 0) {
    const int number = random.between(0, 5);
    const std::pair<Index, std::int64_t> leaves[] = {{number, number},
                                                     {width, known.at("w")},
                                                     {Index::variable("i", width), known.at("i")},
                                                     {Index::variable("k", 3), known.at("k")}};
    return random.pick(leaves);
  }
  const auto [left, a] = random_index(random, known, depth - 1);
  const auto [right, b] = random_index(random, known, random.between(0, depth - 1));
  const std::pair<Index, std::int64_t> divisors[] = {
      {2, 2}, {3, 3}, {width, known.at("w")}, {width * 3, known.at("w") * 3}};
  const auto [divisor, d] = random.pick(divisors);
  switch (random.between(0, 4)) {
    case 0: return {left + right, a + b};
    case 1: return {left * right, a * b};
    case 2: return a >= b ? std::pair(left - right, a - b) : std::pair(right - left, b - a);
    case 3: return {left / divisor, a / d};
    default: return {left % divisor, a % d};
  }
}

TEST(Index, SimplifyingAndPrintingKeepTheValue) {
  RandomStream random(1, 0, "index test");
  for (int round = 0; round < 2000; ++round) {
    Known known = {{"w", random.between(1, 7)}, {"k", random.between(0, 2)}};
    known["i"] = random.between(0, static_cast<int>(known["w"]) - 1);
    const auto [index, expected] = random_index(random, known, 3);
    const std::string text = python_text(index);
    ASSERT_EQ(rejoined(index).value([&](const Atom& atom) { return known.at(atom.key); }), expected) << text;
    Context context;
    for (const auto& [name, value] : known) context.variables[name] = Index(value);
    ASSERT_EQ(evaluate(context, (*syntax::parse(text).statements[0])[0]).integer(), expected) << text;
  }
}

TEST(Index, AnOffsetIsPutTogetherAgain) {
  const Indices shape = {Index::size("n"), Index::size("c") * 2, 3, Index::size("w")};
  const Index flat = Index::variable("i", product_of(shape));
  EXPECT_EQ(c_text(rejoined(offset_of(position_of(flat, shape), shape))), "i");
}

TEST(Index, AnOffsetReadsAsNestedStrides) {
  const Indices position = {Index::variable("b"), Index::variable("y"), Index::variable("x")};
  EXPECT_EQ(c_text(offset_of(position, Indices{Index::size("n"), Index::size("h"), Index::size("w")})),
            "(b * h + y) * w + x");
}

}  // namespace
}  // namespace kgen::tensor
