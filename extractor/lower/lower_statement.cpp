
#include <algorithm>

#include "extractor/lower/handlers.h"
#include "language/native_types.h"
#include "support/ranges.h"

namespace kgen::lower {
namespace {

bool ends_with_jump(syntax::Nodes block) {
  return !block.empty() &&
         (block.back()->is(Kind::Return) || block.back()->is(Kind::Break) || block.back()->is(Kind::Continue));
}

// On entry the symbols are what the `else` side leaves. Each name that the two sides disagree on gets a `where`.
void merge_branches(Context& context, Variable* condition, const Symbols& if_true, bool true_side_leaves,
                    bool false_side_leaves) {
  const Symbols if_false = std::exchange(context.symbols, if_true);
  const auto escapes = [&](const Symbol& symbol, bool other_side_leaves) {
    return !other_side_leaves && !context.globals.contains(symbol.name);
  };
  for (std::size_t index = 0; index < context.symbols.size(); ++index) {
    Symbol& symbol = context.symbols[index];
    const bool in_step = index < if_false.size() && if_false[index].name.data() == symbol.name.data();
    const auto other =
        in_step ? if_false.begin() + static_cast<long>(index) : std::ranges::find(if_false, symbol.name, &Symbol::name);
    if (other == if_false.end()) {
      symbol.set_in_one_branch |= escapes(symbol, false_side_leaves);
    } else if (other->value != symbol.value) {
      symbol.value =
          call_builtin(context, "where", {condition, context.as_value(symbol.value), context.as_value(other->value)});
      symbol.value.variable->name = symbol.name;
    }
  }
  for (std::size_t index = 0; index < if_false.size(); ++index) {
    const Symbol& symbol = if_false[index];
    if ((index < if_true.size() && if_true[index].name.data() == symbol.name.data()) ||
        context.find_symbol(symbol.name) != nullptr)
      continue;
    context.symbols.push_back(
        {symbol.name, symbol.value, symbol.set_in_one_branch || escapes(symbol, true_side_leaves)});
  }
  context.module.steps += static_cast<int>(context.symbols.size() / 32);
}

// `rest_of_round` marks the statements after a `continue`, whose missing `else` goes on to the next round.
void lower_branches(Context& context, Variable* condition, syntax::Nodes body, syntax::Nodes orelse,
                    bool rest_of_round) {
  if (condition->constant) return lower_block(context, is_true(*condition->constant) ? body : orelse);
  if (context.rules.copies_named_condition && !condition->is_pointer && context.is_named(condition))
    condition = emit_copy(context, condition);

  const int writes_before = context.memory_writes;
  Symbols other = context.symbols;
  bool may_have_changed = false;
  const auto if_true = [&] {
    lower_block(context, body);
    std::swap(context.symbols, other);
    may_have_changed = condition->is_pointer && context.memory_writes != writes_before;
  };
  emit_branch(context, condition, if_true, orelse.empty() ? Fill() : [&] { lower_block(context, orelse); });
  const std::size_t locals_before = context.function.locals.size();
  merge_branches(context, condition, other, ends_with_jump(body), rest_of_round || ends_with_jump(orelse));
  if (may_have_changed && (!orelse.empty() || context.function.locals.size() != locals_before)) {
    context.warn("condition_read_again",
                 "Warp reads this condition from memory again after the branch, which may have changed it");
  }
}

void lower_return(Context& context, const Node& node) {
  std::vector<Variable*> values;
  if (node.children.empty()) {
    context.has_bare_return = true;
  } else if (context.is_kernel()) {
    context.fail(reason::kTypeError, "a kernel cannot return a value");
  } else if (node[0].is(Kind::Tuple)) {
    for (const Node* item : node[0].children) values.push_back(lower_value(context, *item));
    if (values.empty()) context.fail(reason::kUnsupportedSyntax, "kgen does not support returning an empty tuple");
  } else {
    const Operand result = lower_expression(context, node[0]);
    values = result.results != nullptr ? *result.results : std::vector{context.as_value(result)};
  }

  std::vector<Type>& results = context.function.results;
  const auto alike = [](const Type& before, const Variable* now) {
    if (before.is(TypeKind::Tile)) return before == now->type && before.tile().shared == now->type.tile().shared;
    return same_for_warp(erased(before), erased(now->type)) || before == now->type;
  };
  if (!results.empty() && !std::ranges::equal(results, values, alike))
    context.fail(reason::kTypeError, "this returns other types than an earlier `return`");
  const bool is_first = results.empty();
  results.resize(values.size());
  ir::Return statement;
  for (std::size_t index = 0; index < values.size(); ++index) {
    Variable* returned = copy_if_pointer(context, values[index]);
    if (!is_first && returned->type.is(TypeKind::Opaque) && returned->type != results[index])
      returned->type = erased(returned->type);
    if (returned->type.is(TypeKind::Array) && returned->type.array_kind() == ArrayKind::Fixed) {
      context.fail(reason::kUnsupportedFeature, "kgen does not support returning a local array");
    }
    results[index] = returned->type;
    statement.values.push_back(returned);
  }
  statement.label = context.next_label++;
  context.emit(std::move(statement));
}

// The load is for Warp's reverse pass, but it lands in the forward one.
void emit_and_reload(Context& context, ir::If branch, Variable* condition) {
  if (!condition->is_pointer) return context.emit(std::move(branch));
  ir::Block load = context.nested([&] { branch.reloaded = emit_load(context, condition); });
  context.emit(std::move(branch));
  for (ir::Statement& statement : load) context.emit(std::move(statement));
}

void lower_assert(Context& context, const Node& node) {
  const Variable* condition = emit_load(context, lower_value(context, node[0]));
  if (node.source.find_first_of("\n\\") != std::string_view::npos) {
    context.fail(reason::kUnsupportedSyntax,
                 "Warp quotes an assertion in a C++ string without escaping line breaks and backslashes");
  }
  context.emit(ir::Assert{condition, node.source});
}

}  // namespace

void lower_block(Context& context, syntax::Nodes nodes) {
  while (!nodes.empty()) {
    const syntax::Nodes first = nodes.first(1);
    nodes = nodes.subspan(1);
    lower_statement(context, *first[0]);
    if (context.continue_flag.empty() || !has_own_jump(first, Kind::Continue)) continue;
    // In an unrolled loop, what follows a `continue` runs only while the round's flag is still set.
    if (nodes.empty() || first[0]->is(Kind::Continue)) return;
    const Visit visit(context, *nodes[0]);
    return lower_branches(context, context.find_symbol(context.continue_flag)->value.variable, nodes, {}, true);
  }
}

void lower_statement(Context& context, const Node& node) {
  const Visit visit(context, node);
  switch (node.kind) {
    case Kind::Assign: return lower_assignment(context, node);
    case Kind::Augmented: return lower_update(context, node);
    case Kind::If: return lower_branches(context, lower_condition(context, node[0]), node.body, node.orelse, false);
    case Kind::For: return lower_for(context, node);
    case Kind::While: return lower_while(context, node);
    case Kind::Break:
    case Kind::Continue: return lower_jump(context, node);
    case Kind::Return: return lower_return(context, node);
    case Kind::Assert: return lower_assert(context, node);
    case Kind::Pass: return;
    case Kind::Expression:
      // A call in parentheses may start on a later line, which Warp does not quote until its first argument.
      node[0].is(Kind::Call) && context.folded(node[0]) == nullptr ? lower_call(context, node[0])
                                                                   : lower_expression(context, node[0]);
      return;
    case Kind::Annotated:
      context.fail(reason::kUnsupportedSyntax, "Warp does not support annotated assignments in a kernel");
    default: context.fail(reason::kUnsupportedSyntax, "Warp does not support this statement in a kernel");
  }
}

void emit_branch(Context& context, Variable* condition, const Fill& if_true, const Fill& if_false) {
  Variable* loaded = emit_load(context, condition);
  const std::size_t overwritten_before = context.overwritten.size();
  ir::If lowered{loaded, false, context.nested(if_true)};
  const auto overwritten = std::span(context.overwritten).subspan(overwritten_before);
  const bool tests_again = condition->is_pointer || (!context.rules.else_keyword && contains(overwritten, condition));
  if (if_false && !tests_again) lowered.otherwise = context.nested(if_false);
  emit_and_reload(context, std::move(lowered), condition);
  if (!if_false || !tests_again) return;
  loaded = emit_load(context, condition);
  emit_and_reload(context, ir::If{loaded, true, context.nested(if_false)}, condition);
}

}  // namespace kgen::lower
