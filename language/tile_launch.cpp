#include "language/tile_launch.h"

#include <algorithm>
#include <string_view>
#include <vector>

#include "language/specification/formulas.h"
#include "support/ranges.h"

namespace kgen {
namespace {

using specification::callee_name;

// All the threads of a block must pass these the same array, offset or bounds.
bool takes_block_wide_arguments(std::string_view name) {
  return name.starts_with("tile_load") || name.starts_with("tile_store") || name.starts_with("tile_atomic") ||
         (is_tile_builtin(name) && name.find("query_") != std::string_view::npos);
}

// Knows the variables that follow from a thread's last index.
class LastIndex {
 public:
  // A tile belongs to the whole block, and a quotient may be the block's number.
  bool decides(const syntax::Node* value) const {
    if (value == nullptr || is_tile_builtin(callee_name(*value)) || value->op == syntax::Operator::FloorDivide)
      return false;
    if (value->is(syntax::Kind::Name)) return contains(variables_, value->text);
    return callee_name(*value) == "tid" || decides_an_operand(*value);
  }

  bool decides_an_operand(const syntax::Node& node) const {
    return std::ranges::any_of(node.children, [this](const syntax::Node* operand) { return decides(operand); });
  }

  void follow(const syntax::Node& assignment) {
    const syntax::Node& value = *assignment.children.back();
    if (!decides(&value)) return;
    const bool has_several = callee_name(value) == "tid" && assignment[0].is(syntax::Kind::Tuple);
    syntax::for_each_bound_name(has_several ? *assignment[0].children.back() : assignment[0],
                                [this](const syntax::Node& name) { variables_.push_back(name.text); });
  }

 private:
  std::vector<std::string_view> variables_;
};

}  // namespace

bool has_values_per_thread(const syntax::Tree& tree) {
  bool makes_tile_of_threads = false;
  bool touches_own_entry = false;
  bool names_the_block = false;
  for (const syntax::Node* definition : tree.statements) {
    LastIndex index;
    syntax::walk(*definition, [&](const syntax::Node& node) {
      const std::string_view name = callee_name(node);
      if (node.is(syntax::Kind::Assign)) index.follow(node);
      makes_tile_of_threads |= name == "tile";
      touches_own_entry |= name == "untile" || name == "tile_from_thread" || name.starts_with("tile_scatter");
      names_the_block |= takes_block_wide_arguments(name) && index.decides_an_operand(node);
    });
  }
  return makes_tile_of_threads || (touches_own_entry && !names_the_block);
}

}  // namespace kgen
