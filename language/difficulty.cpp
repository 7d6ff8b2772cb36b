#include "language/difficulty.h"

#include "language/diagnostics.h"
#include "language/syntax.h"

namespace kgen {
namespace {

constexpr int kMostForEasy = 8;
constexpr int kMostForMedium = 25;

int count_statements(syntax::Nodes block) {
  int count = 0;
  for (const syntax::Node* node : block) {
    const bool is_docstring = node->is(syntax::Kind::Expression) && (*node)[0].is_literal();
    count += static_cast<int>(!is_docstring) + count_statements(node->body) + count_statements(node->orelse);
  }
  return count;
}

}  // namespace

Difficulty difficulty_of(std::string_view python_source) {
  int count = 0;
  try {
    const syntax::Tree tree = syntax::parse(python_source);
    for (const syntax::Node* node : tree.statements) {
      if (node->is(syntax::Kind::Function)) count += count_statements(node->body);
    }
  } catch (const Refusal&) {
    return Difficulty::Hard;
  }
  return count <= kMostForEasy ? Difficulty::Easy : count <= kMostForMedium ? Difficulty::Medium : Difficulty::Hard;
}

}  // namespace kgen
