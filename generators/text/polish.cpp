#include "generators/text/polish.h"

#include <algorithm>

#include "generators/text/outline.h"
#include "generators/text/usage.h"
#include "support/ranges.h"

namespace kgen::gen {
namespace {

using namespace trait;

// Its comment goes with it, unless the next statement takes over all of its work.
void erase_statement(Body& body, int at, bool hands_over = false) {
  Statement& next = body[at + 1];
  next.starts_paragraph |= body[at].starts_paragraph;
  if (hands_over && next.comment.empty()) next.comment = body[at].comment;
  body.erase(body.begin() + at);
}

// Named choices that may not be constants become their numbers.
void number_members(Program& program) {
  for (Node& node : program.nodes) {
    if (node.kind != NodeKind::Variable) continue;
    const Variable& info = program.variables[node.variable];
    if (info.enumeration.empty() || info.storage == Storage::Constant) continue;
    node = {.kind = NodeKind::Literal, .type = node.type, .number = info.initial.low};
  }
}

void decide_constant_sizes(Program& program, const Weights& weights, RandomStream& random) {
  for (Variable& size : program.variables) {
    // Warp would unroll a loop over all the items.
    if (size.storage != Storage::Size || (size.initial.extent == kItemExtent && program.dim[0] < size.initial.low))
      continue;
    if (random.chance(weights.constant *
                      (extents()[size.initial.extent].fixed ? weights.constant_size : weights.constant_count))) {
      size.storage = Storage::Constant;
    }
  }
}

// Each remaining size is read from an array's shape if the policy likes that, and is otherwise a parameter.
void settle_size(Program& program, VariableId size, const Policy& policy, RandomStream& random) {
  program.variables[size].storage = Storage::Parameter;
  if (!policy.allows(kShape)) return;
  const int extent = program.variables[size].initial.extent;
  for (VariableId array = 0; array < std::ssize(program.variables); ++array) {
    const Variable& info = program.variables[array];
    for (int axis = 0; axis < info.rank; ++axis) {
      if (info.axes[axis] != extent || info.shape[axis] != program.sizes[extent]) continue;
      const Node shape = {
          .kind = NodeKind::Shape, .type = Scalar::Int32, .variable = array, .number = static_cast<double>(axis)};
      Body& kernel = program.kernel();
      const Usage usage = find_usage(program, kernel)[size];
      if (usage.reads == 1 && random.chance(policy.weights.inline_shape)) {
        program.nodes[usage.last_read] = shape;
        program.variables[size].storage = Storage::Local;
        return;
      }
      program.variables[size].storage = Storage::Local;
      const NodeId target = program.add_read(size);
      kernel.insert(kernel.begin() + 1, {.kind = StatementKind::Assign, .target = target, .value = program.add(shape)});
      return;
    }
  }
}

void rename(Program& program, std::span<const Statement> statements, VariableId from, VariableId to) {
  const auto change = [&](NodeId node) {
    if (program.nodes[node].variable == from) program.nodes[node].variable = to;
  };
  for (const Statement& statement : statements) {
    program.walk(statement.target, change);
    program.walk(statement.value, change);
  }
}

// A local that repeats an earlier one, such as a second wp.spatial_top(qd), gives way to it.
void merge_repeats(Program& program) {
  Body& body = program.kernel();
  const std::vector<Usage> usage = find_usage(program, body);
  const auto is_settled = [&](const Statement& statement) {
    const VariableId local = assigned_variable(program, statement);
    bool settled =
        local != kNone && usage[local].writes == 1 && program.nodes[statement.value].kind != NodeKind::Literal &&
        (program.nodes[statement.value].kind != NodeKind::Construct || program.has_variable(statement.value));
    program.walk(settled ? statement.value : kNone, [&](NodeId node) {
      const VariableId input = program.nodes[node].variable;
      if (input != kNone) settled &= usage[input].writes <= 1 && !program.variables[input].written;
    });
    return settled;
  };
  for (int at = 1; at + 1 < std::ssize(body); ++at) {
    if (body[at + 1].depth != body[at].depth || !is_settled(body[at])) continue;
    const Node& value = program.nodes[body[at].value];
    VariableId original = value.kind == NodeKind::Variable ? value.variable : kNone;
    int depth = body[at].depth;
    for (int earlier = at - 1; earlier > 0 && original == kNone; --earlier) {
      const Statement& other = body[earlier];
      depth = std::min(depth, other.depth);
      if (other.depth == depth && other.value != kNone && program.same(other.value, body[at].value) &&
          is_settled(other)) {
        original = assigned_variable(program, other);
      }
    }
    if (original == kNone) continue;
    rename(program, std::span(body).subspan(at + 1), assigned_variable(program, body[at]), original);
    erase_statement(body, at--);
  }
}

// A new value of a quantity takes over the name of the one that it replaces: v = v + a * dt.
void reuse_locals(Program& program, const Weights& weights, RandomStream& random) {
  Body& body = program.kernel();
  std::vector<Usage> usage = find_usage(program, body);
  for (int at = 0; at < std::ssize(body); ++at) {
    const VariableId fresh = assigned_variable(program, body[at]);
    if (fresh == kNone || usage[fresh].first != at || !program.variables[fresh].role) continue;
    const Variable& info = program.variables[fresh];
    VariableId old = kNone;
    program.walk(body[at].value, [&](NodeId node) {
      if (program.nodes[node].kind != NodeKind::Variable) return;
      const VariableId other = program.nodes[node].variable;
      const Variable& candidate = program.variables[other];
      if (candidate.storage == Storage::Local && candidate.role && candidate.about == info.about &&
          usage[other].last == at && candidate.block == info.block &&
          body[at].depth == depth_of_block(body, usage[other], at)) {
        old = other;
      }
    });
    if (old == kNone || !random.chance(weights.reuse_local * (1 - weights.fold_load / 2))) continue;
    rename(program, std::span(body).subspan(at), fresh, old);
    usage[old].last = usage[fresh].last;
  }
}

bool starts_with_minus(const Program& program, NodeId value) {
  const Operation* operation = program.nodes[value].operation;
  return operation && (operation->name == "neg" ||
                       (operation->precedence >= Precedence::Sum && operation->precedence <= Precedence::Product &&
                        starts_with_minus(program, program.operands(value)[0])));
}

// True if writing `value` in place of `read` would call for parentheses that only keep the order of rounding.
bool reads_oddly(const Program& program, const Statement& reader, NodeId read, NodeId value, bool is_bold) {
  const Node& inner = program.nodes[value];
  bool odd = false;
  program.walk_reads(reader, [&](NodeId node) {
    const Node& outer = program.nodes[node];
    if (!contains(program.operands(node), read)) return;
    const bool is_first = program.operands(node)[0] == read;
    if ((outer.kind == NodeKind::Component || outer.kind == NodeKind::Field) && is_first) {
      const bool is_indexed = inner.kind == NodeKind::Load || inner.kind == NodeKind::Variable;
      odd = node == reader.target ||
            (!is_indexed && (!is_bold || inner.kind == NodeKind::Component || inner.kind == NodeKind::Construct));
    }
    if (outer.operation && outer.operation == inner.operation && outer.operand_count == 1) odd = true;
    odd = odd || (!is_first && outer.operation && outer.operation->precedence == Precedence::Sum &&
                  starts_with_minus(program, value));
    if (is_bold) return;
    if (inner.kind == NodeKind::Choice && outer.kind != NodeKind::Load) odd = true;
    if (!outer.operation || !inner.operation || outer.operation->symbol.empty()) return;
    const bool updates = node == reader.value && reader.target == program.operands(node)[0];
    odd = odd || inner.operation->name == "neg" || outer.operation->name == "not" ||
          (outer.operation->precedence == inner.operation->precedence && !is_first && !updates);
  });
  return odd;
}

// Whether the value of the statement at `from` would be the same at `to`, which is in its block and runs once.
bool can_move(const Program& program, const Body& body, int from, int to, std::span<const Usage> usage) {
  if (body[to].depth != body[from].depth || body[to].kind == StatementKind::While ||
      body[to].kind == StatementKind::Assert)
    return false;
  if (to == from + 1) return true;
  bool is_steady =
      body[to].kind != StatementKind::Elif && depth_of_block(body, {.first = from}, to) == body[from].depth;
  program.walk(body[from].value, [&](NodeId node) {
    const VariableId read = program.nodes[node].variable;
    if (read != kNone)
      is_steady &=
          usage[read].writes <= 1 && (!program.variables[read].written || body[to].kind == StatementKind::Assign);
  });
  const auto stores = [&](const Statement& between) { return program.is_store(between); };
  return is_steady && std::none_of(&body[from], &body[to], stores);
}

// A comment would be false once a part of its work has moved into another paragraph.
void drop_outrun_comment(Body& body, int from, int to) {
  const auto is_heading = [](const Statement& each) { return each.starts_paragraph || !each.comment.empty(); };
  if (is_heading(body[from]) || std::none_of(&body[from], &body[to] + 1, is_heading)) return;
  while (from > 0 && !is_heading(body[from])) --from;
  body[from].comment = {};
}

// A local that is read once is written into its use.
void fold_locals(Program& program, Body& body, const Weights& weights, RandomStream& random) {
  std::vector<Usage> usage = find_usage(program, body);
  for (int at = static_cast<int>(body.size()) - 2; at >= 0; --at) {
    const VariableId local = assigned_variable(program, body[at]);
    if (local == kNone || usage[local].reads != 1 || usage[local].writes != 1) continue;
    const NodeId read = usage[local].last_read;
    const NodeId value = body[at].value;
    const NodeKind kind = program.nodes[value].kind;
    int use = at;
    for (bool found = false; !found && ++use < std::ssize(body);)
      program.walk_reads(body[use], [&](NodeId node) { found |= node == read; });
    if (use == std::ssize(body) || kind == NodeKind::ThreadId || program.has_effect(value)) continue;
    const Statement& next = body[use];
    if (!can_move(program, body, at, use, usage) || reads_oddly(program, next, read, value, weights.fold == 1))
      continue;
    const bool whole = next.value == read;
    const bool trivial = kind == NodeKind::Variable ||
                         (whole && (next.kind == StatementKind::Return || assigned_variable(program, next) != kNone));
    const bool is_commented = !body[at].comment.empty() && !whole && weights.fold < 1;
    if (!trivial && (is_commented || node_count(program, value) + node_count(program, next.value) >
                                         weights.longest_fold + (whole ? 6 : 0)))
      continue;
    const double rate = kind == NodeKind::Load ? weights.fold_load : weights.fold;
    if (!trivial && !random.chance(whole ? std::max(rate, weights.fold_whole) : rate)) continue;
    program.nodes[read] = program.nodes[value];
    if (kind == NodeKind::Variable) usage[program.nodes[read].variable].last_read = read;
    if (kind != NodeKind::Load) drop_outrun_comment(body, at, use);
    if (!body[at].starts_paragraph && whole && use == at + 1) body[use].starts_paragraph = false;
    erase_statement(body, at, whole && use == at + 1);
  }
}

void gather(Program& program, const Group& group, const auto& belongs) {
  const auto members = std::ranges::count_if(program.variables, belongs);
  if (members < 2) return;
  for (Variable& variable : program.variables) {
    if (belongs(variable)) variable.group = static_cast<int>(program.groups.size());
  }
  program.groups.push_back(group);
}

void gather_structs(Program& program, const Weights& weights, RandomStream& random) {
  // An array that is passed on whole, or asked for its shape, cannot become a field of each element.
  std::vector<bool> whole(program.variables.size());
  for (const Node& node : program.nodes) {
    if (node.variable == kNone) continue;
    // Warp's C++ for bodies[ids[i]].mass does not compile.
    const bool by_name = node.kind == NodeKind::Load &&
                         program.nodes[program.operand_list[node.first_operand]].kind == NodeKind::Variable;
    if (!by_name) whole[node.variable] = true;
  }
  const auto per_item = [&](const Variable& array) {
    return array.rank == 1 && array.axes[0] == kItemExtent && array.fill != Fill::Offsets && !array.written &&
           array.type != Scalar::Bool && array.type != Scalar::Float16 && !whole[&array - program.variables.data()];
  };
  if (random.chance(weights.struct_of_settings))
    gather(program, {}, [](const Variable& value) { return value.storage == Storage::Parameter; });
  if (!program.groups.empty() && !random.chance(weights.second_struct)) return;
  if (random.chance(weights.struct_per_item)) {
    gather(program, {.per_item = true}, per_item);
  } else {
    gather(program, {.of_arrays = true}, [](const Variable& array) { return array.rank > 0 && !array.output; });
  }
}

}  // namespace

void polish(Program& program, const Policy& policy, RandomStream& random) {
  number_members(program);
  decide_constant_sizes(program, policy.weights, random);
  for (int function = 1; function < std::ssize(program.functions); ++function) pass_captures(program, function);
  // A step comes after those within it, so helpers can call helpers.
  for (const Step& step : program.steps) {
    if (step.outlined) outline(program, step, policy);
  }
  for (VariableId variable = static_cast<int>(program.variables.size()) - 1; variable >= 0; --variable) {
    if (program.variables[variable].storage == Storage::Size) settle_size(program, variable, policy, random);
  }
  merge_repeats(program);
  reuse_locals(program, policy.weights, random);
  outline_ending(program, policy, random);
  for (Function& function : program.functions) fold_locals(program, function.body, policy.weights, random);
  if (policy.allows(kStruct)) gather_structs(program, policy.weights, random);
}

void place_thread_index(Program& program, const Policy& policy, RandomStream& random) {
  Body& kernel = program.kernel();
  const VariableId index = assigned_variable(program, kernel.front());
  if (index == kNone) return;
  const Usage usage = find_usage(program, std::span(kernel).subspan(1))[index];
  const bool is_inlined = usage.reads <= 2 && usage.writes == 0 && random.chance(policy.weights.inline_thread_id);
  if (usage.reads == 0 || is_inlined) {
    for (const Statement& statement : kernel) {
      program.walk_reads(statement, [&](NodeId node) {
        if (program.nodes[node].variable == index) program.nodes[node] = {NodeKind::ThreadId, Scalar::Int32};
      });
    }
    erase_statement(kernel, 0);
    return;
  }
  // A guard that holds for every thread may come first.
  const auto use = kernel.begin() + 1 + usage.first;
  if (use->depth == 0 && use->kind != StatementKind::Elif && random.chance(policy.weights.late_thread_id))
    std::rotate(kernel.begin(), kernel.begin() + 1, use);
}

bool is_whole(const Program& program) {
  std::vector<Usage> usage = find_usage(program, program.kernel());
  // A sum that is only ever added to is not read.
  for (const Statement& statement : program.kernel()) {
    const VariableId local = assigned_variable(program, statement);
    program.walk(local == kNone ? kNone : statement.value,
                 [&](NodeId node) { usage[local].reads -= static_cast<int>(program.nodes[node].variable == local); });
  }
  for (const Function& helper : std::span(program.functions).subspan(1)) {
    for (const Statement& statement : helper.body) {
      program.walk_reads(statement, [&](NodeId node) {
        if (program.nodes[node].variable != kNone) ++usage[program.nodes[node].variable].reads;
      });
    }
  }
  for (VariableId variable = 0; variable < std::ssize(usage); ++variable) {
    const Variable& info = program.variables[variable];
    if (usage[variable].reads == 0 && info.names != "_") return false;
  }
  // Without an input that matters, one example would give the whole answer away.
  const auto matters = [](const Variable& input) {
    const bool only_moves = (input.fill == Fill::Permutation && input.initial.low == 0) || input.fill == Fill::Blocks ||
                            (input.fill == Fill::Offsets && input.initial.extent == kItemExtent);
    return input.storage != Storage::Local && !input.output && !input.initial.is_exact() && !only_moves;
  };
  const auto is_updated = [&](const Statement& statement) {
    bool found = false;
    program.walk(statement.value, [&](NodeId node) {
      found |= program.nodes[node].kind == NodeKind::Load && program.variables[program.nodes[node].variable].output;
    });
    return found;
  };
  return std::ranges::any_of(program.variables, &Variable::written) &&
         (std::ranges::any_of(program.variables, matters) || std::ranges::any_of(program.kernel(), is_updated));
}

}  // namespace kgen::gen
