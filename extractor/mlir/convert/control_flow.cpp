// Branches, loops and jumps.

#include <fmt/core.h>

#include <algorithm>

#include "extractor/mlir/builtins/library.h"
#include "extractor/mlir/convert/converter.h"
#include "extractor/mlir/refusals.h"

namespace kgen::mlir {
namespace {

// Each early exit nests the statements after it one level deeper.
constexpr int kMaxDepth = 200;
constexpr long kMaxSlotsMerged = 20'000'000;

template <typename T>
const T* as(const ir::Statement& statement) {
  return std::get_if<T>(&statement.get());
}

bool always_jumps(std::span<const ir::Statement> statements) {
  return std::ranges::any_of(statements, [](const ir::Statement& statement) {
    if (as<ir::Jump>(statement) != nullptr || as<ir::Return>(statement) != nullptr) return true;
    const ir::If* branch = as<ir::If>(statement);
    return branch != nullptr && branch->otherwise && always_jumps(branch->body) && always_jumps(*branch->otherwise);
  });
}

std::span<const ir::Variable* const> updated_arguments(const ir::Call& call) {
  using enum ir::Intrinsic;
  const ir::Intrinsic intrinsic = call.callee.intrinsic;
  const std::span arguments(call.arguments);
  if (intrinsic == Assign || intrinsic == Store || intrinsic == UpdatePart) return arguments.first(1);
  const Recipe* recipe = intrinsic == Compute ? find_recipe(call.callee.name) : nullptr;
  if (recipe == nullptr || recipe->first_updated < 0) return {};
  return recipe->first_updated == 0 ? arguments.first(1) : arguments.subspan(recipe->first_updated);
}

// The right side of `and` or `or`.
bool is_short_circuit(const ir::If& branch) {
  const ir::Move* move = branch.body.empty() ? nullptr : as<ir::Move>(branch.body.back());
  return move != nullptr && move->combine != syntax::Operator::None;
}

}  // namespace

void Converter::convert(Statements statements) {
  if (++depth_ > kMaxDepth) {
    throw Refusal(reason::kLimitExceeded, fmt::format("the MLIR would nest more than {} deep", kMaxDepth));
  }
  while (!statements.empty() && !slots_[kJumped].is(1)) {
    if (!slots_[kJumped].is(0)) {
      const auto carry_on = [&] {
        slots_[kJumped] = builder_.flag(false);
        convert(statements);
      };
      branch(slots_[kJumped], [&] { slots_[kJumped] = builder_.flag(true); }, carry_on);
      break;
    }
    if (as<ir::If>(statements[0]) != nullptr) {
      if (convert_if(statements)) break;
      continue;
    }
    std::visit(
        [&]<typename T>(const T& statement) {
          if constexpr (std::is_same_v<T, ir::LineMarker>) {
            line_ = statement.line;
          } else if constexpr (std::is_same_v<T, ir::Gradient>) {
            throw Refusal(reason::kUnsupportedFeature, "wp.grad has no MLIR form");
          } else if constexpr (!std::is_same_v<T, ir::If> && !std::is_same_v<T, ir::Assert>) {
            convert(statement);  // Warp checks assertions only in debug mode.
          }
        },
        statements[0].get());
    statements = statements.subspan(1);
  }
  --depth_;
}

// Takes the `if` in front off the list. Where one side always jumps, the other side takes all the rest too, which
// saves a flag; the result says so.
bool Converter::convert_if(Statements& rest) {
  const ir::If& first = *as<ir::If>(rest[0]);
  std::array<Statements, 2> sides = {first.body, first.otherwise ? Statements(*first.otherwise) : Statements()};
  if (first.negated) std::swap(sides[0], sides[1]);
  rest = rest.subspan(1);
  const bool takes_rest = always_jumps(sides[0]) || always_jumps(sides[1]);
  const auto side = [&](Statements own) {
    convert(own);
    if (takes_rest) convert(rest);
  };
  branch(truth_of(first.condition), [&] { side(sides[0]); }, [&] { side(sides[1]); }, is_short_circuit(first));
  return takes_rest;
}

void Converter::branch(Value condition, const Fill& if_true, const Fill& if_false, bool flatten) {
  if (const auto truth = builder_.known(condition)) return *truth ? if_true() : if_false();
  work_ += std::ssize(slots_);
  if (work_ > kMaxSlotsMerged) throw Refusal(reason::kLimitExceeded, "the function has too many branches for MLIR");
  Values other = slots_;
  const auto first = [&] {
    if_true();
    std::swap(slots_, other);
  };
  Op& op = builder_.branch(condition, first, if_false, flatten);
  for (int slot = 0; slot < std::ssize(slots_); ++slot) {
    if (other[slot].node == slots_[slot].node) continue;
    slots_[slot] = builder_.merge(op, other[slot], slots_[slot]);
    name_after_slot(slots_[slot], slot);
  }
}

// Warp gives each side of a branch variables of its own, and picks between them afterwards with `where`. That is one
// more result of the scf.if.
Value Converter::merged(Value condition, Value if_true, Value if_false) {
  if (const auto truth = builder_.known(condition)) return *truth ? if_true : if_false;
  if (if_true.node == nullptr || if_false.node == nullptr ||
      (if_true.type.rank != 0 && if_true.type != if_false.type)) {
    throw Refusal(reason::kMlirUnsupportedFeature, "MLIR cannot choose between an array and a view, or an unset array");
  }
  std::array sides{if_true, if_false};
  Op* op = nullptr;
  for (const int side : {0, 1}) {
    Value& value = sides[side];
    if (value.made_by("arith.select") && value.operand(0).node == condition.node) {
      value.node = value.operand(1 + side).node;
    }
    if (value.made_by(kIf) && value.operand(0).node == condition.node &&
        (op == nullptr || op->order < value.node->op->order)) {
      op = value.node->op;
    }
  }
  const auto is_result = [&](const Value& value) { return value.made_by(kIf) && value.node->op == op; };
  if (op == nullptr ||
      !std::ranges::all_of(sides, [&](const Value& v) { return is_result(v) || v.node->order < op->order; })) {
    return select(condition, sides[0], sides[1]);
  }
  for (const int side : {0, 1}) {
    if (is_result(sides[side])) sides[side].node = op->regions[side].yields[sides[side].node->position];
  }
  return builder_.merge(*op, sides[0], sides[1]);
}

void Converter::convert(const ir::Jump& jump) {
  slots_[kJumped] = builder_.flag(true);
  if (jump.is_break) slots_[kBroke] = builder_.flag(true);
}

void Converter::convert(const ir::Return& statement) {
  std::ranges::copy(read_all(statement.values), slots_.begin() + kFirstResult);
  slots_[kJumped] = slots_[kReturned] = builder_.flag(true);
}

void Converter::note_change(const Variable* variable, Changes& changes) {
  while (variable != nullptr && variable->is_pointer) variable = pointer_sources_[variable];
  if (variable == nullptr || variable->constant) return;
  const int first = slot_of(*variable);
  for (int leaf = 0; leaf < std::ssize(leaves(*variable)); ++leaf) changes.slots.push_back(first + leaf);
}

// May list too much: a slot that goes round unchanged is dropped when the loop is built.
void Converter::find_changes(Statements statements, bool in_inner_loop, Changes& changes) {
  for (const ir::Statement& statement : statements) {
    if (const auto* call = as<ir::Call>(statement)) {
      for (const Variable* result : call->results) {
        if (call->callee.intrinsic == ir::Intrinsic::ComponentAddress) pointer_sources_[result] = call->arguments[0];
        if (!result->is_pointer) note_change(result, changes);
      }
      for (const Variable* argument : updated_arguments(*call)) note_change(argument, changes);
    } else if (const auto* address = as<ir::FieldAddress>(statement)) {
      pointer_sources_[address->result] = address->object;
    } else if (const auto* comparison = as<ir::Compare>(statement)) {
      note_change(comparison->result, changes);
    } else if (const auto* move = as<ir::Move>(statement)) {
      note_change(move->target, changes);
    } else if (const auto* set = as<ir::SetConstant>(statement)) {
      note_change(set->target, changes);
    } else if (const auto* branch = as<ir::If>(statement)) {
      find_changes(branch->body, in_inner_loop, changes);
      if (branch->otherwise) find_changes(*branch->otherwise, in_inner_loop, changes);
    } else if (const auto* iterated = as<ir::For>(statement)) {
      note_change(iterated->iterator, changes);
      find_changes(iterated->body, true, changes);
    } else if (const auto* counted = as<ir::CountedFor>(statement)) {
      note_change(counted->counter, changes);
      note_change(counted->item, changes);
      find_changes(counted->body, true, changes);
    } else if (const auto* loop = as<ir::While>(statement)) {
      find_changes(loop->test, true, changes);
      find_changes(loop->body, true, changes);
    } else if (const auto* jump = as<ir::Jump>(statement)) {
      changes.breaks |= jump->is_break && !in_inner_loop;
    } else if (as<ir::Return>(statement) != nullptr) {
      changes.returns = true;
    }
  }
}

// Settles which slots the loop carries, and gives their first values.
Values Converter::enter_loop(Changes& changes) {
  std::vector<int>& slots = changes.slots;
  if (changes.breaks) slots.push_back(kBroke);
  for (int slot = kFirstResult; changes.returns && slot < kFirstResult + result_count_; ++slot) slots.push_back(slot);
  if (changes.returns) slots.push_back(kReturned);
  std::ranges::sort(slots, [](int left, int right) {
    return std::pair(left < kFirstResult, left) < std::pair(right < kFirstResult, right);
  });
  slots.erase(std::unique(slots.begin(), slots.end()), slots.end());
  std::erase_if(slots, [&](int slot) { return slot_types_[slot].rank != 0 && slots_[slot].node == nullptr; });
  Values carried;
  for (const int slot : slots) {
    carried.push_back(slot < kFirstResult ? builder_.flag(false) : read_slot(slot, slot_types_[slot]));
  }
  return carried;
}

void Converter::set_slots(const Changes& changes, const Values& values) {
  for (std::size_t index = 0; index < values.size(); ++index) {
    slots_[changes.slots[index]] = values[index];
    name_after_slot(values[index], changes.slots[index]);
  }
}

// Runs the body from slots that are already set, and leaves in `carried` what the next iteration gets.
void Converter::iterate(Statements body, const Changes& changes, Values& carried) {
  slots_[kBroke] = slots_[kReturned] = builder_.flag(false);
  convert(body);
  for (std::size_t index = 0; index < carried.size(); ++index) {
    const Value next = read_slot(changes.slots[index], carried[index].type);
    if (next.type.rank != 0 && next.type != carried[index].type) {
      throw Refusal(reason::kMlirUnsupportedFeature, "MLIR cannot rebind an array to a view in a loop");
    }
    carried[index] = next;
  }
}

void Converter::loop_while(Changes changes, const std::function<Value()>& test, const Fill& before_body,
                           Statements body) {
  const Values outside = slots_;
  Values carried = enter_loop(changes);
  const auto condition = [&](Values& values) {
    slots_[kBroke] = slots_[kReturned] = builder_.flag(false);
    set_slots(changes, values);
    slots_[kGoesOn] = builder_.flag(false);
    branch(slots_[kBroke] | slots_[kReturned], [] {}, [&] { slots_[kGoesOn] = test(); }, true);
    for (std::size_t index = 0; index < values.size(); ++index) values[index] = slots_[changes.slots[index]];
    return slots_[kGoesOn];
  };
  builder_.while_loop(carried, condition, [&](Values& values) {
    slots_ = outside;
    set_slots(changes, values);
    before_body();
    iterate(body, changes, values);
  });
  slots_ = outside;
  set_slots(changes, carried);
  slots_[kBroke] = outside[kBroke];
  if (changes.returns) slots_[kJumped] = slots_[kReturned];
}

void Converter::convert(const ir::While& loop) {
  Changes changes;
  find_changes(loop.test, false, changes);
  find_changes(loop.body, false, changes);
  const auto test = [&] {
    convert(loop.test);
    return truth_of(loop.condition);
  };
  loop_while(std::move(changes), test, [] {}, loop.body);
}

// An scf.for, which needs a positive step and no early exit.
void Converter::loop_upwards(const Values& range, Changes changes, const Fill& before_body, Statements body) {
  const Values outside = slots_;
  Values carried = enter_loop(changes);
  const Value first = mlir::convert(range[0], Ty::index());
  const Value last = mlir::convert(range[1], Ty::index());
  builder_.for_loop(first, last, mlir::convert(range[2], Ty::index()), carried, [&](Value counter, Values& values) {
    set_slots(changes, values);
    counter_ = mlir::convert(counter, range[0].type);
    before_body();
    iterate(body, changes, values);
  });
  slots_ = outside;
  set_slots(changes, carried);
}

// Runs over (start, stop, step) with counter_ set. The slot holds the start, and may become the loop's counter.
void Converter::loop_over(const Values& range, int counter, std::string_view name, Changes changes,
                          const Fill& before_body, Statements body) {
  const Value start = range[0];
  const Value stop = range[1];
  const Value step = range[2];
  const bool ascends = step.is_constant() && step.number() > 0;
  if (ascends && !changes.breaks && !changes.returns) return loop_upwards(range, std::move(changes), before_body, body);

  changes.slots.push_back(counter);
  slot_names_[counter] = name;
  const auto test = [&] {
    const Value rising = compare(Relation::Greater, step, 0) & compare(Relation::Less, slots_[counter], stop);
    return rising | (compare(Relation::Less, step, 0) & compare(Relation::Greater, slots_[counter], stop));
  };
  const auto advance = [&] {
    counter_ = slots_[counter];
    builder_.assume(ascends ? compare(Relation::GreaterEqual, counter_, start) : test());
    slots_[counter] = (counter_ + step).suggest(slot_names_[counter] + "_next");
    slots_[counter].node->named_by_user = true;
    before_body();
  };
  loop_while(std::move(changes), test, advance, body);
}

void Converter::convert(const ir::For& loop) {
  if (std::exchange(fresh_range_, nullptr) != loop.iterator) {
    throw Refusal(reason::kMlirUnsupportedFeature, "kgen's MLIR loops only over a range that is made for the loop");
  }
  Changes changes;
  find_changes(loop.body, false, changes);
  // The body starts by naming the loop's variable.
  const auto* next = as<ir::Call>(*std::ranges::find_if(loop.body, as<ir::Call>));
  loop_over(read(loop.iterator), slot_of(*loop.iterator), next->results[0]->name, std::move(changes), [] {}, loop.body);
}

void Converter::convert(const ir::CountedFor& loop) {
  Values range;
  for (const long bound : {loop.start, loop.stop, loop.step})
    range.push_back(builder_.constant({Scalar::Int32}, static_cast<Number>(bound)));
  Changes changes;
  note_change(loop.item, changes);
  find_changes(loop.body, false, changes);
  const int counter = slot_of(*loop.counter);
  slots_[counter] = range[0];
  loop_over(range, counter, loop.item->name, std::move(changes), [&] { write(loop.item, {&counter_, 1}); }, loop.body);
}

}  // namespace kgen::mlir
