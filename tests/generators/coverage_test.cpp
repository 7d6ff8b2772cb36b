// What the language has, the generators must write.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "generators/generator.h"
#include "language/builtin_table.h"
#include "language/syntax.h"

namespace kgen {
namespace {

using syntax::Kind;
using syntax::Operator;

struct Exception {
  std::string_view prefix;
  std::string_view reason;
};

constexpr Exception kNeverGenerated[] = {
    {"array", "it needs a raw pointer, or is what `a[i] = x` becomes"},
    {"assign", "it is what `x = y` becomes"},
    {"iter_next", "it is what `for` becomes"},
    {"empty", "the oldest Warp lacks it"},
    {"tile_lu", "the oldest Warp lacks it"},
    {"tile_ldlt", "the oldest Warp lacks it"},
    {"tile_fft", "its CUDA needs MathDx"},
    {"tile_ifft", "its CUDA needs MathDx"},
    {"tile_rand", "its result depends on the size of the block"},
    {"texture_sample", "an example cannot hold a texture"},
    {"expect_", "it is for Warp's own tests, and changes no array"},
    {"volume_", "generated volumes hold floats, and are only read"},
};

struct Seen {
  std::set<std::string, std::less<>> names;
  std::set<Kind> kinds;
  std::set<std::pair<Kind, Operator>> operators;
};

const Seen& seen() {
  static const Seen all = [] {
    Seen found;
    for (int index = 0; index < 30'000; ++index) {
      const std::string source = generate_kernel({}, 16, index).python_source;
      const syntax::Tree tree = syntax::parse(source);
      for (const syntax::Node* statement : tree.statements) {
        syntax::walk(*statement, [&](const syntax::Node& node) {
          if (node.is(Kind::Attribute) || node.is(Kind::Name)) found.names.emplace(node.text);
          if (node.op != Operator::None) found.names.emplace(syntax::operator_builtin(node.op));
          found.kinds.insert(node.kind);
          found.operators.emplace(node.kind, node.op);
        });
      }
    }
    return found;
  }();
  return all;
}

TEST(Coverage, EveryBuiltinIsGeneratedOrExcused) {
  std::set<std::string_view> missing;
  std::set<std::string_view> excuses_used;
  for (const BuiltinRow& row : builtin_rows()) {
    const std::string_view name = row.name.substr(row.name.find_first_not_of('_'));
    if (seen().names.contains(name)) continue;
    const auto* excuse =
        std::ranges::find_if(kNeverGenerated, [&](const Exception& it) { return name.starts_with(it.prefix); });
    excuse == std::end(kNeverGenerated) ? missing.insert(name) : excuses_used.insert(excuse->prefix);
  }
  std::string list;
  for (const std::string_view name : missing) list.append(name).append(" ");
  EXPECT_EQ(list, "");
  for (const auto& [prefix, reason] : kNeverGenerated)
    EXPECT_TRUE(excuses_used.contains(prefix)) << prefix << " is generated, although " << reason;
}

TEST(Coverage, EveryFormOfSyntaxIsGeneratedOrExcused) {
  // Warp rejects these in a kernel.
  const std::set excused = {Kind::List, Kind::Unsupported, Kind::Other, Kind::Invalid};
  for (int number = 0; number <= static_cast<int>(Kind::Invalid); ++number) {
    const auto kind = static_cast<Kind>(number);
    EXPECT_NE(seen().kinds.contains(kind), excused.contains(kind)) << "kind " << number;
  }
  const auto expect_all = [](Kind kind, Operator first, Operator last) {
    for (int number = static_cast<int>(first); number <= static_cast<int>(last); ++number) {
      const auto op = static_cast<Operator>(number);
      // Warp has no `@=` or `**=` on part of a value, so the printer spells those out.
      if (kind == Kind::Augmented && (op == Operator::MatrixMultiply || op == Operator::Power)) continue;
      EXPECT_TRUE(seen().operators.contains({kind, op})) << syntax::operator_symbol(op);
    }
  };
  expect_all(Kind::Binary, Operator::Add, Operator::ShiftRight);
  expect_all(Kind::Augmented, Operator::Add, Operator::ShiftRight);
  expect_all(Kind::Unary, Operator::Plus, Operator::Not);
  expect_all(Kind::Logical, Operator::And, Operator::Or);
  expect_all(Kind::Comparand, Operator::Less, Operator::NotEqual);
}

}  // namespace
}  // namespace kgen
