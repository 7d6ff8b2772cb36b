#include <gtest/gtest.h>

#include <string>

#include "language/builtins.h"
#include "language/literals.h"
#include "language/source_profile.h"
#include "support/random.h"

namespace kgen::syntax {
namespace {

// The expression with every operation in parentheses.
std::string grouped(const Node& node) {
  const std::string symbol(operator_symbol(node.op));
  if (node.is(Kind::Binary) || node.is(Kind::Logical))
    return "(" + grouped(node[0]) + " " + symbol + " " + grouped(node[1]) + ")";
  if (node.is(Kind::Unary)) return "(" + symbol + " " + grouped(node[0]) + ")";
  if (node.is(Kind::Compare))
    return "(" + grouped(node[0]) + " " + std::string(operator_symbol(node[1].op)) + " " + grouped(node[1][0]) + ")";
  return std::string(node.source);
}

std::string grouped(std::string_view text) { return grouped((*parse(text).statements[0])[0]); }

TEST(Parser, GroupsOperatorsAsPythonDoes) {
  EXPECT_EQ(grouped("a - b - c * d"), "((a - b) - (c * d))");
  EXPECT_EQ(grouped("-a ** -b ** c"), "(- (a ** (- (b ** c))))");
  EXPECT_EQ(grouped("a | b ^ c & d << e + f"), "(a | (b ^ (c & (d << (e + f)))))");
  EXPECT_EQ(grouped("not a & b == c or d and e"), "((not ((a & b) == c)) or (d and e))");
}

TEST(Parser, AnOperationStartsAtTheParenthesisOfItsLeftOperand) {
  const Tree tree = parse("x = (\n  a\n) + b\n");
  const Node& sum = (*tree.statements[0])[1];
  EXPECT_EQ(sum.location.line, 1);
  EXPECT_EQ(sum[0].location.line, 2);
}

TEST(Parser, GoesOnAfterAFault) {
  const Tree tree = parse("a = = 1\nb = 'open\nif c:\n        d = 1\n    e = 2\nf = (\ndef g(): pass\n");
  ASSERT_EQ(tree.statements.size(), 5U);
  EXPECT_TRUE(tree.statements[0]->is(Kind::Invalid));
  EXPECT_TRUE(tree.statements[1]->is(Kind::Invalid));
  EXPECT_EQ(tree.statements[2]->body[1]->text, "inconsistent indentation");
  EXPECT_TRUE(tree.statements[3]->is(Kind::Invalid));
  EXPECT_EQ(tree.statements[4]->text, "g");
}

TEST(Parser, RefusesWhatNestsTooDeeply) {
  std::string chain = "a";
  for (int term = 0; term < 100'000; ++term) chain += "+a";
  for (const std::string& text : {std::string(100'000, '('), std::string(100'000, '-') + "1", chain}) {
    EXPECT_TRUE(parse(text).statements[0]->text.starts_with("nested more deeply"));
  }
}

TEST(Parser, AnyRunOfTokensGivesNodesInsideTheSource) {
  constexpr std::string_view kPieces[] = {"def ", "if ", "else", "class ", "lambda ", "x",    "1.",   "(",      ")",
                                          "[",    "]",   "{",    ":",      ",",       "\n",   "\n  ", "\n    ", "\n\t",
                                          "@",    "'",   "f'{",  "\"\"\"", "=",       "\\\n", "#",    "for ",   " in "};
  for (int seed = 0; seed < 3000; ++seed) {
    RandomStream random(seed, 0, "tokens");
    std::string text;
    for (int count = random.between(1, 30); count > 0; --count) text += random.pick(kPieces);
    const Tree tree = parse(text);
    for (const Node* statement : tree.statements) {
      walk(*statement, [&](const Node& node) {
        EXPECT_TRUE(node.source.data() >= text.data() && node.source.end() <= text.data() + text.size()) << text;
        EXPECT_LE(node.last_line, std::ssize(tree.lines)) << text;
      });
    }
  }
}

TEST(Literals, FollowPython) {
  for (const char* good : {"0", "0_0", "1_000", "0x_fF", "0b1", "1.", ".5", "1e-3", "09.5"})
    EXPECT_TRUE(is_plain_number(good)) << good;
  for (const char* bad : {"09", "1__0", "1_", "0x", "0b2", "1e", "2j", "1.2.3"})
    EXPECT_FALSE(is_plain_number(bad)) << bad;
  EXPECT_EQ(string_value((*parse(R"('a\n\x41\101\q' r'\n' """\u00e9""")").statements[0])[0]), "a\nAA\\q\\n\xc3\xa9");
}

std::uint64_t structure(const std::string& body) {
  return profile_source("@wp.kernel\ndef k(a: int):\n" + body).structure;
}

TEST(SourceProfile, StructureIgnoresNamesAndLiteralsOnly) {
  const std::uint64_t original = structure("  x = wp.sin(a) * 2.0 + a\n");
  EXPECT_EQ(structure("  '''Doc.'''\n  y = (wp.sin(b) * -7) + b  # comment\n"), original);
  EXPECT_NE(structure("  x = wp.cos(a) * 2.0 + a\n"), original);
  EXPECT_NE(structure("  x = wp.sin(a) * 2.0 - a\n"), original);
  EXPECT_NE(structure("  x = wp.sin(a) * 2.0 + x\n"), original);
}

TEST(SourceProfile, ListsTheKernelsOwnFeatures) {
  const SourceProfile profile = profile_source(
      "@wp.func\ndef f(n: int):\n  while n > 0:\n    n -= 1\n"
      "@wp.kernel\ndef k(a: wp.array2d[wp.vec3]):\n  unused = f(a.shape[0] % 2)\n");
  EXPECT_EQ(profile.features, (std::vector<std::string>{"helper_call", "int_div_or_mod", "nd_array", "shape",
                                                        "unread_variable", "vec_or_mat"}));
  EXPECT_EQ(profile.kernel_lines, 2);
}

TEST(Builtins, ResultsFollowTheShapes) {
  const Type wide = Type::matrix(2, 3, Scalar::Float64);
  const Type column = Type::vector(3, Scalar::Float64);
  EXPECT_EQ(builtin_result("mul", std::vector{wide, column}), Type::vector(2, Scalar::Float64));
  EXPECT_EQ(builtin_result("mul", std::vector{column, wide}), std::nullopt);
  EXPECT_EQ(builtin_result("sin", std::vector<Type>{Scalar::Int32}), std::nullopt);
}

}  // namespace
}  // namespace kgen::syntax
