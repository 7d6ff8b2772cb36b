#include <fmt/core.h>

#include <algorithm>

#include "extractor/lower/function_lowerer.h"

namespace kgen::lower {
namespace {

// A `break` or `continue` of this loop, rather than of one inside it.
bool has_own_jump(syntax::Nodes body) {
  return std::ranges::any_of(body, [](const Node* node) {
    return node->is(Kind::Break) || node->is(Kind::Continue) ||
           (node->is(Kind::If) && (has_own_jump(node->body) || has_own_jump(node->orelse)));
  });
}

bool is_range_call(const Node& node) {
  return node.is(Kind::Call) && node[0].is_name("range") && node.children.size() >= 2 && node.children.size() <= 4;
}

}  // namespace

void FunctionLowerer::for_statement(const Node& node) {
  if (!node[0].is(Kind::Name)) fail(reason::kUnsupportedSyntax, "a loop's variable must be a single name");
  if (!node.orelse.empty()) warn("loop_else_ignored", "Warp ignores the `else` of a loop");
  Variable* iterator = is_range_call(node[1]) ? range_or_unroll(node) : value(node[1]);
  if (iterator == nullptr) return;
  if (iterator->is_pointer) fail(reason::kTypeError, "a loop cannot run over this");
  thaw_unrolled_counters(node.body);
  const int label = next_label_;
  next_label_ += 2;
  emit(ir::For{label, iterator, nested([&] {
                 set_symbol(node[0].text, call_builtin("iter_next", {iterator}));
                 loop_body(node);
               })});
}

void FunctionLowerer::while_statement(const Node& node) {
  if (!node.orelse.empty()) warn("loop_else_ignored", "Warp ignores the `else` of a loop");
  thaw_unrolled_counters(node.body);
  ir::While loop{next_label_};
  next_label_ += 2;
  loop.test = nested([&] { loop.condition = load(value(node[0])); });
  loop.body = nested([&] { loop_body(node); });
  emit(std::move(loop));
}

void FunctionLowerer::loop_body(const Node& loop) {
  loop_entries_.push_back(symbols_);
  statements(loop.body);
  write_back_loop_variables();
  loop_entries_.pop_back();
}

void FunctionLowerer::jump_statement(const Node& node) {
  if (loop_entries_.empty()) {
    fail(reason::kJumpOutsideLoop,
         fmt::format("`{}` has no loop to leave; Warp always unrolls one that holds wp.static() of its variable",
                     node.source));
  }
  write_back_loop_variables();
  emit(ir::Jump{node.is(Kind::Break)});
}

// A name that the body has rebound goes back into the variable that it had when the loop began.
void FunctionLowerer::write_back_loop_variables() {
  std::vector<const Variable*> overwritten;
  const Symbols& entry = loop_entries_.back();
  for (std::size_t index = 0; index < entry.size(); ++index) {
    Symbol& now = symbols_[index];  // Symbols are only ever added at the end.
    if (now.value == entry[index].value) continue;
    Variable* home = as_value(entry[index].value);
    if (home->constant && std::ranges::count(unrolled_counters_, now.name) != 0) continue;
    if (home->constant) {
      fail(reason::kConstantMutated,
           fmt::format(
               "`{0}` starts as a constant and changes in a dynamic loop; write `{0} = float(...)` or `int(...)`",
               now.name));
    }
    if (!same_for_warp(home->type, as_value(now.value)->type) && !home->type.is(TypeKind::Opaque)) {
      fail(reason::kTypeError, fmt::format("`{}` changes its type in this loop", now.name));
    }
    if (std::ranges::count(overwritten, now.value.variable) != 0) {
      warn("swap_in_loop",
           fmt::format(
               "Warp overwrites the value that `{}` should take before it copies it, so a swap in a loop does not swap",
               now.name));
    }
    call_builtin("assign", {home, now.value});
    overwritten.push_back(home);
    now.value = home;
  }
  context_.steps += static_cast<int>(entry.size() / 32);
}

// The counter of an earlier unrolled loop is a constant, and needs a variable before a dynamic loop can change it.
void FunctionLowerer::thaw_unrolled_counters(syntax::Nodes body) {
  if (unrolled_counters_.empty()) return;
  Symbol* thawed = nullptr;
  const auto note = [&](const Node& name) {
    Symbol* symbol = std::ranges::count(unrolled_counters_, name.text) != 0 ? find_symbol(name.text) : nullptr;
    if (symbol == nullptr || symbol->value.constant() == nullptr) return;
    if (thawed != nullptr && thawed != symbol) {
      fail(reason::kHashSeedDependent,
           fmt::format("this loop reassigns `{}` and `{}`, both left over from unrolled loops, and Warp "
                       "copies them in an order that depends on Python's hash seed",
                       thawed->name, symbol->name));
    }
    thawed = symbol;
  };
  for (const Node* statement : body) {
    syntax::walk(*statement, [&](const Node& node) {
      ++context_.steps;
      for (const Node* target : syntax::targets_of(node)) syntax::for_each_bound_name(*target, note);
    });
  }
  if (thawed != nullptr) thawed->value = copy(thawed->value.variable);
}

// A constant that has no variable yet, or a variable that is not a constant.
Operand FunctionLowerer::range_argument(const Node& node) {
  const auto literal = [&](const Node& item) {
    return folded(item) != nullptr ? *folded(item) : Object(literal_constant(item));
  };
  if (is_literal(node)) return hold(literal(node));
  if (node.is(Kind::Unary) && node.op == Operator::Minus && is_literal(node[0]))
    return hold(apply_unary(node.op, literal(node[0]), node));
  if (auto object = resolve_statically(node)) return hold(std::move(*object));
  const Operand operand = expression(node);
  return operand.constant() != nullptr ? hold(*operand.constant()) : operand;
}

bool FunctionLowerer::has_pending_static(const Node& node) {
  if (folded(node) != nullptr) return false;
  ++context_.steps;
  if (node.is(Kind::Call) && find_symbol(syntax::attribute_root(node[0]).text) == nullptr &&
      is_static_call(globals_, node))
    return true;
  const auto any = [&](syntax::Nodes nodes) {
    return std::ranges::any_of(nodes,
                               [&](const Node* child) { return child != nullptr && has_pending_static(*child); });
  };
  return any(node.children) || any(node.body) || any(node.orelse);
}

// Unrolls the loop and returns null, or makes the range that it will run over.
Variable* FunctionLowerer::range_or_unroll(const Node& loop) {
  Operands arguments;
  std::vector<long> known;
  for (const Node* node : loop[1].children.subspan(1)) {
    arguments.push_back(range_argument(*node));
    const Constant* constant = arguments.back().constant();
    if (constant == nullptr) continue;
    Constant plain = *constant;
    if (plain.origin == Constant::Origin::WarpScalar && plain.type == Scalar::Int32)
      plain.origin = Constant::Origin::Python;
    known.push_back(small_integer(plain, *node, "a constant bound of range()"));
  }
  if (known.size() == arguments.size()) {
    const long start = known.size() > 1 ? known[0] : 0;
    const long stop = known.size() > 1 ? known[1] : known[0];
    const long step = known.size() > 2 ? known[2] : 1;
    if (step == 0) fail(reason::kTypeError, "the step of range() is zero");
    const bool jumps = has_own_jump(loop.body);
    const bool is_short = std::abs(stop - start) / std::abs(step) <= context_.program.max_unroll;
    if ((is_short && !jumps) || (loop.source.find("static") != std::string_view::npos && has_pending_static(loop))) {
      if (jumps && !loop_entries_.empty())
        warn("jump_leaves_outer_loop",
             "Warp unrolls this loop, so its `break` or `continue` acts on the loop around it");
      if (std::ranges::count(unrolled_counters_, loop[0].text) == 0) unrolled_counters_.push_back(loop[0].text);
      for (long counter = start; step > 0 ? counter < stop : counter > stop; counter += step) {
        set_symbol(loop[0].text, new_constant(python_int(counter)));
        statements(loop.body);
      }
      return nullptr;
    }
  }
  for (Operand& argument : arguments) {
    if (argument.constant() != nullptr) argument = new_constant(*argument.constant());
  }
  return call_builtin("range", std::move(arguments)).variable;
}

}  // namespace kgen::lower
