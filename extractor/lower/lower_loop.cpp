#include <fmt/core.h>

#include <algorithm>

#include "extractor/lower/handlers.h"
#include "support/ranges.h"

namespace kgen::lower {
namespace {

struct ConstantRange {
  long start;
  long stop;
  long step;

  long count() const { return std::max(0L, (stop - start + step + (step > 0 ? -1 : 1)) / step); }
};

bool is_range_call(const Node& node) {
  return node.is(Kind::Call) && node[0].is_name("range") && node.children.size() >= 2 && node.children.size() <= 4;
}

// A name that the body has rebound goes back into the variable that it had when the loop began.
void write_back_loop_variables(Context& context) {
  const std::size_t first = context.overwritten.size();
  const Symbols& entry = context.loop_entries.back();
  for (std::size_t index = 0; index < entry.size(); ++index) {
    Symbol& now = context.symbols[index];  // Symbols are only ever added at the end.
    if (now.value == entry[index].value) continue;
    Variable* home = context.as_value(entry[index].value);
    if (home->constant && contains(context.unrolled_counters, now.name)) continue;
    if (home->constant) {
      context.fail(reason::kConstantMutated,
                   "`{0}` starts as a constant and changes in a dynamic loop; write `{0} = float(...)` or `int(...)`",
                   now.name);
    }
    if (!same_for_warp(home->type, context.as_value(now.value)->type) && !home->type.is(TypeKind::Opaque)) {
      context.fail(reason::kTypeError, "`{}` changes its type in this loop", now.name);
    }
    if (contains(std::span(context.overwritten).subspan(first), now.value.variable)) {
      context.warn(
          "swap_in_loop",
          fmt::format(
              "Warp overwrites the value that `{}` should take before it copies it, so a swap in a loop does not swap",
              now.name));
    }
    call_builtin(context, "assign", {home, now.value});
    context.overwritten.push_back(home);
    now.value = home;
  }
  context.module.steps += static_cast<int>(entry.size() / 32);
}

// The counter of an earlier unrolled loop is a constant, and needs a variable before a dynamic loop can change it.
void thaw_unrolled_counters(Context& context, syntax::Nodes body) {
  if (context.unrolled_counters.empty()) return;
  Symbol* thawed = nullptr;
  const auto note = [&](const Node& name) {
    Symbol* symbol = contains(context.unrolled_counters, name.text) ? context.find_symbol(name.text) : nullptr;
    if (symbol == nullptr || symbol->value.constant() == nullptr) return;
    if (thawed != nullptr && thawed != symbol) {
      context.fail(reason::kHashSeedDependent,
                   "this loop reassigns `{}` and `{}`, both left over from unrolled loops, and Warp "
                   "copies them in an order that depends on Python's hash seed",
                   thawed->name, symbol->name);
    }
    thawed = symbol;
  };
  for (const Node* statement : body) {
    syntax::walk(*statement, [&](const Node& node) {
      ++context.module.steps;
      for (const Node* target : syntax::targets_of(node)) syntax::for_each_bound_name(*target, note);
    });
  }
  if (thawed != nullptr) thawed->value = emit_copy(context, thawed->value.variable);
}

// A constant that has no variable yet, or a variable that is not a constant.
Operand range_argument(Context& context, const Node& node) {
  const auto literal = [&](const Node& item) {
    return context.folded(item) != nullptr ? *context.folded(item) : Object(literal_constant(item));
  };
  if (context.is_literal(node)) return context.hold(literal(node));
  if (node.is(Kind::Unary) && node.op == Operator::Minus && context.is_literal(node[0]))
    return context.hold(apply_unary(node.op, literal(node[0]), node));
  if (auto object = resolve_statically(context, node)) return context.hold(std::move(*object));
  const Operand operand = lower_expression(context, node);
  return operand.constant() != nullptr ? context.hold(*operand.constant()) : operand;
}

bool has_pending_static(Context& context, const Node& node) {
  if (context.folded(node) != nullptr) return false;
  ++context.module.steps;
  if (node.is(Kind::Call) && context.find_symbol(syntax::attribute_root(node[0]).text) == nullptr &&
      is_static_call(context.globals, node))
    return true;
  const auto any = [&](syntax::Nodes nodes) {
    return std::ranges::any_of(
        nodes, [&](const Node* child) { return child != nullptr && has_pending_static(context, *child); });
  };
  return any(node.children) || any(node.body) || any(node.orelse);
}

int next_local(const Context& context) { return static_cast<int>(context.function.locals.size()); }

// `first_local` is the first variable of the loop's header.
ir::LoopLocals lower_loop_body(Context& context, const Node& loop, int first_local) {
  const int first_in_body = next_local(context);
  context.loop_entries.push_back(context.symbols);
  const std::string_view outer_flag = std::exchange(context.continue_flag, {});
  lower_block(context, loop.body);
  context.continue_flag = outer_flag;
  write_back_loop_variables(context);
  context.loop_entries.pop_back();
  return {first_local, first_in_body, next_local(context)};
}

std::optional<ConstantRange> constant_range(Context& context, const Operands& arguments, const Node& call) {
  std::vector<long> known;
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const Constant* constant = arguments[index].constant();
    if (constant == nullptr) continue;
    Constant plain = *constant;
    if (plain.origin == Constant::Origin::WarpScalar && plain.type == Scalar::Int32)
      plain.origin = Constant::Origin::Python;
    known.push_back(small_integer(plain, call[index + 1], "a constant bound of range()"));
  }
  if (known.size() != arguments.size()) return std::nullopt;
  const ConstantRange range{known.size() > 1 ? known[0] : 0, known.size() > 1 ? known[1] : known[0],
                            known.size() > 2 ? known[2] : 1};
  if (range.step == 0) context.fail(reason::kTypeError, "the step of range() is zero");
  return range;
}

// Warp numbers the flag from its labels, and skips a name that is taken.
std::string_view new_continue_flag(Context& context, const Node& loop) {
  while (true) {
    std::string name = fmt::format("_wp_continue_{}", context.next_label++);
    bool taken = context.find_symbol(name) != nullptr;
    if (loop.source.find(name) != std::string_view::npos)
      syntax::walk(loop, [&](const Node& node) { taken |= node.is_name(name); });
    if (!taken) return context.function.invented_names.emplace_back(std::move(name));
  }
}

void unroll(Context& context, const Node& loop, const ConstantRange& range) {
  const bool continues = has_own_jump(loop.body, Kind::Continue);
  const bool jumps = has_own_jump(loop.body, Kind::Break) || (continues && !context.rules.unrolls_continue);
  if (jumps && !context.loop_entries.empty())
    context.warn("jump_leaves_outer_loop",
                 "Warp unrolls this loop, so its `break` or `continue` acts on the loop around it");
  if (range.count() == 0 && context.rules.exact_trip_counts) return;
  if (!contains(context.unrolled_counters, loop[0].text)) context.unrolled_counters.push_back(loop[0].text);

  const std::string_view flag = continues && context.rules.unrolls_continue ? new_continue_flag(context, loop) : "";
  const std::string_view outer_flag = std::exchange(context.continue_flag, flag);
  for (long round = 0; round < range.count(); ++round) {
    context.set_symbol(loop[0].text, context.new_constant(python_int(range.start + round * range.step)));
    if (!flag.empty()) context.set_symbol(flag, context.new_constant(python_constant(true)));
    lower_block(context, loop.body);
  }
  context.continue_flag = outer_flag;
  if (!flag.empty()) std::erase_if(context.symbols, [&](const Symbol& symbol) { return symbol.name == flag; });
}

int take_labels(Context& context) { return std::exchange(context.next_label, context.next_label + 2); }

void lower_counted(Context& context, const Node& loop, const ConstantRange& range) {
  if (range.count() == 0) context.fail(reason::kTypeError, "Warp fails on an empty range that it may not unroll");
  const Variable* counter = context.new_variable(Scalar::Int32);
  thaw_unrolled_counters(context, loop.body);
  Variable* item = context.new_variable(Scalar::Int32);
  context.set_symbol(loop[0].text, item);
  ir::CountedFor counted{take_labels(context), counter, item, range.start, range.stop, range.step};
  counted.body = context.nested([&] { counted.locals = lower_loop_body(context, loop, item->number); });
  context.emit(std::move(counted));
}

void lower_iterated(Context& context, const Node& loop, Variable* iterator) {
  if (iterator->is_pointer) context.fail(reason::kTypeError, "a loop cannot run over this");
  thaw_unrolled_counters(context, loop.body);
  const int first_local = next_local(context);
  ir::For iterated{take_labels(context), iterator};
  iterated.body = context.nested([&] {
    context.set_symbol(loop[0].text, call_builtin(context, "iter_next", {iterator}));
    iterated.locals = lower_loop_body(context, loop, first_local);
  });
  context.emit(std::move(iterated));
}

void lower_range_loop(Context& context, const Node& loop) {
  Operands arguments;
  for (const Node* node : loop[1].children.subspan(1)) arguments.push_back(range_argument(context, *node));
  if (const auto range = constant_range(context, arguments, loop[1])) {
    const CodegenRules& rules = context.rules;
    const long rounds =
        rules.exact_trip_counts ? range->count() : std::abs(range->stop - range->start) / std::abs(range->step);
    const bool is_long = rounds > context.module.program.max_unroll;
    const bool breaks = has_own_jump(loop.body, Kind::Break);
    const bool continues = has_own_jump(loop.body, Kind::Continue);
    if ((!is_long && !breaks && (!continues || rules.unrolls_continue)) ||
        (loop.source.find("static") != std::string_view::npos && has_pending_static(context, loop)))
      return unroll(context, loop, *range);
    context.module.has_long_constant_loop |= is_long && context.is_kernel();
    if (rules.counted_loops && !breaks && !continues) return lower_counted(context, loop, *range);
  }
  for (Operand& argument : arguments) {
    if (argument.constant() != nullptr) argument = context.new_constant(*argument.constant());
  }
  lower_iterated(context, loop, call_builtin(context, "range", std::move(arguments)).variable);
}

}  // namespace

bool has_own_jump(syntax::Nodes body, Kind jump) {
  return std::ranges::any_of(body, [&](const Node* node) {
    return node->is(jump) ||
           (node->is(Kind::If) && (has_own_jump(node->body, jump) || has_own_jump(node->orelse, jump)));
  });
}

void lower_for(Context& context, const Node& node) {
  if (!node[0].is(Kind::Name)) context.fail(reason::kUnsupportedSyntax, "a loop's variable must be a single name");
  if (!node.orelse.empty()) context.warn("loop_else_ignored", "Warp ignores the `else` of a loop");
  if (is_range_call(node[1])) return lower_range_loop(context, node);
  lower_iterated(context, node, lower_value(context, node[1]));
}

void lower_while(Context& context, const Node& node) {
  if (!node.orelse.empty()) context.warn("loop_else_ignored", "Warp ignores the `else` of a loop");
  thaw_unrolled_counters(context, node.body);
  const int first_local = next_local(context);
  ir::While loop{take_labels(context)};
  loop.test = context.nested([&] { loop.condition = emit_load(context, lower_value(context, node[0])); });
  loop.body = context.nested([&] { loop.locals = lower_loop_body(context, node, first_local); });
  context.emit(std::move(loop));
}

void lower_jump(Context& context, const Node& node) {
  if (node.is(Kind::Continue) && !context.continue_flag.empty())
    return context.set_symbol(context.continue_flag, context.new_constant(python_constant(false)));
  if (context.loop_entries.empty()) {
    context.fail(reason::kJumpOutsideLoop,
                 "`{}` has no loop to leave; Warp always unrolls one that holds wp.static() of its variable",
                 node.source);
  }
  write_back_loop_variables(context);
  context.emit(ir::Jump{node.is(Kind::Break)});
}

}  // namespace kgen::lower
