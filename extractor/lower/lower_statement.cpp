#include <fmt/core.h>

#include <algorithm>

#include "extractor/lower/function_lowerer.h"
#include "language/native_types.h"

namespace kgen::lower {
namespace {

bool ends_with_jump(syntax::Nodes block) {
  return !block.empty() &&
         (block.back()->is(Kind::Return) || block.back()->is(Kind::Break) || block.back()->is(Kind::Continue));
}

}  // namespace

void FunctionLowerer::statements(syntax::Nodes nodes) {
  for (const Node* node : nodes) statement(*node);
}

void FunctionLowerer::statement(const Node& node) {
  const Visit visit(*this, node);
  switch (node.kind) {
    case Kind::Assign: return assignment(node);
    case Kind::Augmented: return augmented_assignment(node);
    case Kind::If: return if_statement(node);
    case Kind::For: return for_statement(node);
    case Kind::While: return while_statement(node);
    case Kind::Break:
    case Kind::Continue: return jump_statement(node);
    case Kind::Return: return return_statement(node);
    case Kind::Assert: return assert_statement(node);
    case Kind::Pass: return;
    case Kind::Expression:
      // A call in parentheses may start on a later line, which Warp does not quote until its first argument.
      node[0].is(Kind::Call) && folded(node[0]) == nullptr ? call(node[0]) : expression(node[0]);
      return;
    case Kind::Annotated: fail(reason::kUnsupportedSyntax, "Warp does not support annotated assignments in a kernel");
    default: fail(reason::kUnsupportedSyntax, "Warp does not support this statement in a kernel");
  }
}

void FunctionLowerer::if_statement(const Node& node) {
  Variable* condition = value(node[0]);
  if (condition->constant) return statements(is_true(*condition->constant) ? node.body : node.orelse);

  const int writes_before = memory_writes_;
  Symbols other = symbols_;
  bool may_have_changed = false;
  const auto if_true = [&] {
    statements(node.body);
    std::swap(symbols_, other);
    may_have_changed = condition->is_pointer && memory_writes_ != writes_before;
  };
  branch(condition, if_true, !node.orelse.empty(), [&] { statements(node.orelse); });
  const std::size_t locals_before = function_->locals.size();
  merge_branches(condition, node, other);
  if (may_have_changed && (!node.orelse.empty() || function_->locals.size() != locals_before)) {
    warn("condition_read_again",
         "Warp reads this condition from memory again after the branch, which may have changed it");
  }
}

// On entry symbols_ is what the `else` side leaves. Each name that the two sides disagree on gets a `where`.
void FunctionLowerer::merge_branches(Variable* condition, const Node& node, const Symbols& if_true) {
  const Symbols if_false = std::exchange(symbols_, if_true);
  const auto escapes = [&](const Symbol& symbol, syntax::Nodes other_side) {
    return !globals_.contains(symbol.name) && !ends_with_jump(other_side);
  };
  for (std::size_t index = 0; index < symbols_.size(); ++index) {
    Symbol& symbol = symbols_[index];
    const bool in_step = index < if_false.size() && if_false[index].name.data() == symbol.name.data();
    const auto other =
        in_step ? if_false.begin() + static_cast<long>(index) : std::ranges::find(if_false, symbol.name, &Symbol::name);
    if (other == if_false.end()) {
      symbol.set_in_one_branch |= escapes(symbol, node.orelse);
    } else if (other->value != symbol.value) {
      symbol.value = call_builtin("where", {condition, as_value(symbol.value), as_value(other->value)});
      symbol.value.variable->name = symbol.name;
    }
  }
  for (std::size_t index = 0; index < if_false.size(); ++index) {
    const Symbol& symbol = if_false[index];
    if ((index < if_true.size() && if_true[index].name.data() == symbol.name.data()) ||
        find_symbol(symbol.name) != nullptr)
      continue;
    symbols_.push_back({symbol.name, symbol.value, symbol.set_in_one_branch || escapes(symbol, node.body)});
  }
  context_.steps += static_cast<int>(symbols_.size() / 32);
}

void FunctionLowerer::return_statement(const Node& node) {
  std::vector<Variable*> values;
  if (node.children.empty()) {
    has_bare_return_ = true;
  } else if (&definition_ == context_.program.kernel) {
    fail(reason::kTypeError, "a kernel cannot return a value");
  } else if (node[0].is(Kind::Tuple)) {
    for (const Node* item : node[0].children) values.push_back(value(*item));
    if (values.empty()) fail(reason::kUnsupportedSyntax, "kgen does not support returning an empty tuple");
  } else {
    const Operand result = expression(node[0]);
    values = result.results != nullptr ? *result.results : std::vector{as_value(result)};
  }

  std::vector<Type>& results = function_->results;
  const auto alike = [](const Type& before, const Variable* now) {
    if (before.is(TypeKind::Tile)) return before == now->type && before.tile().shared == now->type.tile().shared;
    return same_for_warp(erased(before), erased(now->type)) || before == now->type;
  };
  if (!results.empty() && !std::ranges::equal(results, values, alike))
    fail(reason::kTypeError, "this returns other types than an earlier `return`");
  const bool is_first = results.empty();
  results.resize(values.size());
  ir::Return statement;
  for (std::size_t index = 0; index < values.size(); ++index) {
    Variable* returned = copy_if_pointer(values[index]);
    if (!is_first && returned->type.is(TypeKind::Opaque) && returned->type != results[index])
      returned->type = erased(returned->type);
    if (returned->type.is(TypeKind::Array) && returned->type.array_kind() == ArrayKind::Fixed) {
      fail(reason::kUnsupportedFeature, "kgen does not support returning a local array");
    }
    results[index] = returned->type;
    statement.values.push_back(returned);
  }
  emit(std::move(statement));
  ++next_label_;  // Warp's reverse pass jumps back here.
}

void FunctionLowerer::assert_statement(const Node& node) {
  const Variable* condition = load(value(node[0]));
  if (node.source.find_first_of("\n\\") != std::string_view::npos) {
    fail(reason::kUnsupportedSyntax,
         "Warp quotes an assertion in a C++ string without escaping line breaks and backslashes");
  }
  emit(ir::Assert{condition, node.source});
}

}  // namespace kgen::lower
