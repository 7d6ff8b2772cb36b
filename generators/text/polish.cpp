#include "generators/text/polish.h"

#include <algorithm>

#include "generators/text/usage.h"
#include "support/ranges.h"

namespace kgen::gen {
namespace {

using namespace trait;

void erase_statement(Body& body, int at) {
  Statement& next = body[at + 1];
  next.starts_paragraph |= body[at].starts_paragraph;
  if (next.comment.empty()) next.comment = body[at].comment;
  body.erase(body.begin() + at);
}

NodeId reads_of(Program& program, std::span<const VariableId> variables) {
  const std::vector<NodeId> reads = transformed(variables, [&](VariableId each) { return program.add_read(each); });
  return reads.size() == 1 ? reads[0] : program.add({.kind = NodeKind::Tuple}, reads);
}

void outline(Program& program, Step step, const Policy& policy) {
  Function helper = {.names = step.names, .summary = step.summary, .named_for = step.named_for};
  helper.body.assign(program.kernel().begin() + step.begin, program.kernel().begin() + step.end);
  const std::vector<Usage> inside = find_usage(program, helper.body);
  const std::vector<Usage> after = find_usage(program, std::span(program.kernel()).subspan(step.end));
  std::vector<VariableId> results;
  for (VariableId variable = 0; variable < std::ssize(inside); ++variable) {
    if (inside[variable].writes > 0 && after[variable].reads > 0) results.push_back(variable);
  }
  if (results.empty() || results.size() > 3 || find_captures(program, helper).size() > 8) return;

  Statement call = helper.body.front();
  for (Statement& statement : helper.body) statement.depth -= call.depth;
  helper.body.front().comment = {};
  helper.body.front().starts_paragraph = false;
  helper.body.push_back({.kind = StatementKind::Return, .value = reads_of(program, results)});
  const int function = static_cast<int>(program.functions.size());
  call = {.kind = StatementKind::Assign,
          .depth = call.depth,
          .comment = call.comment,
          .starts_paragraph = call.starts_paragraph};
  if (policy.allows(kDocstring)) call.comment = {};  // The helper's docstring says the same.
  call.target = reads_of(program, results);
  call.value = program.add(
      {.kind = NodeKind::HelperCall, .type = program.nodes[call.target].type, .number = static_cast<double>(function)});
  grow(program.functions, std::move(helper));
  Body& kernel = program.kernel();
  kernel.erase(kernel.begin() + step.begin + 1, kernel.begin() + step.end);
  kernel[step.begin] = call;
  pass_captures(program, function);
  for (Step& other : program.steps) {
    for (int* place : {&other.begin, &other.end}) *place -= *place >= step.end ? step.end - step.begin - 1 : 0;
  }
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

void decide_constant_sizes(Program& program, const Policy& policy, RandomStream& random) {
  for (Variable& size : program.variables) {
    if (size.storage != Storage::Size) continue;
    if (random.chance(policy.constant_rate * (extents()[size.initial.extent].fixed ? 1.5 : 0.2))) {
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
      if (usage.reads == 1 && random.chance(0.85)) {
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

// The least depth between a local's first statement and the one at `at`, which is that of the block that holds both.
int depth_of_block(const Body& body, const Usage& usage, int at) {
  return std::ranges::min(std::span(body).subspan(usage.first, at + 1 - usage.first), {}, &Statement::depth).depth;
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
        local != kNone && usage[local].writes == 1 && program.nodes[statement.value].kind != NodeKind::Literal;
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

// A new value takes over the name of the one that it replaces: v = v + a * dt.
void reuse_locals(Program& program, RandomStream& random) {
  Body& body = program.kernel();
  std::vector<Usage> usage = find_usage(program, body);
  for (int at = 0; at < std::ssize(body); ++at) {
    const VariableId fresh = assigned_variable(program, body[at]);
    if (fresh == kNone || usage[fresh].first != at) continue;
    const Variable& info = program.variables[fresh];
    const bool copy = program.nodes[body[at].value].kind == NodeKind::Variable;
    if (!info.role && !copy) continue;
    VariableId old = kNone;
    program.walk(body[at].value, [&](NodeId node) {
      const VariableId other = program.nodes[node].variable;
      if (program.nodes[node].kind != NodeKind::Variable || old != kNone) return;
      const Variable& candidate = program.variables[other];
      const bool named_for_array = candidate.source != kNone && candidate.role && is_abstract(*candidate.role);
      const bool alike =
          candidate.role && candidate.type == info.type && (copy || (candidate.role == info.role && !named_for_array));
      if (candidate.storage == Storage::Local && alike && usage[other].last == at && candidate.block == info.block &&
          body[at].depth == depth_of_block(body, usage[other], at)) {
        old = other;
      }
    });
    if (old == kNone || (!copy && !random.chance(is_abstract(*info.role) ? 0.3 : 0.7))) continue;
    rename(program, std::span(body).subspan(at), fresh, old);
    if (!copy || usage[fresh].writes > 1) program.variables[old].names = {};  // Only its role's names still fit.
    usage[old].last = usage[fresh].last;
    if (copy) {
      erase_statement(body, at--);
      usage = find_usage(program, body);
    }
  }
}

// True if writing `value` in place of `read` would call for parentheses that only keep the order of rounding.
bool reads_oddly(const Program& program, const Statement& reader, NodeId read, NodeId value) {
  const Node& inner = program.nodes[value];
  bool odd = false;
  program.walk_reads(reader, [&](NodeId node) {
    const Node& outer = program.nodes[node];
    if (!contains(program.operands(node), read)) return;
    if (outer.kind == NodeKind::Component && program.operands(node)[0] == read) {
      odd = inner.kind != NodeKind::Load || node == reader.target;
    }
    if (inner.kind == NodeKind::Choice) odd = true;
    if (!outer.operation || !inner.operation || outer.operation->symbol.empty()) return;
    const bool updates = node == reader.value && reader.target == program.operands(node)[0];
    odd = odd || inner.operation->name == "neg" ||
          (outer.operation->precedence == inner.operation->precedence && program.operands(node)[0] != read && !updates);
  });
  return odd;
}

// A local that only the next statement reads is written into it.
void fold_locals(Program& program, Body& body, const Policy& policy, RandomStream& random) {
  std::vector<Usage> usage = find_usage(program, body);
  for (int at = static_cast<int>(body.size()) - 2; at >= 0; --at) {
    const VariableId local = assigned_variable(program, body[at]);
    const Statement& next = body[at + 1];
    if (local == kNone || usage[local].reads != 1 || usage[local].writes != 1 || next.depth != body[at].depth) continue;
    const NodeId read = usage[local].last_read;
    const NodeId value = body[at].value;
    bool read_next = false;
    bool ordered = program.nodes[value].kind == NodeKind::ThreadId || next.kind == StatementKind::While;
    program.walk_reads(next, [&](NodeId node) { read_next |= node == read; });
    ordered |= program.has_effect(value) || next.kind == StatementKind::Assert;
    if (!read_next || ordered || reads_oddly(program, next, read, value)) continue;
    const bool whole = next.value == read;
    const bool trivial = program.nodes[value].kind == NodeKind::Variable || next.kind == StatementKind::Return ||
                         (whole && assigned_variable(program, next) != kNone);
    const bool commented = !next.comment.empty() && !body[at].comment.empty();
    if (!trivial && (commented || program.variables[local].tile ||
                     node_count(program, value) + node_count(program, next.value) > (whole ? 24 : 16)))
      continue;
    if (!random.chance(trivial && whole ? 1 : whole ? 0.65 + policy.style.fold_rate / 2 : policy.style.fold_rate))
      continue;
    program.nodes[read] = program.nodes[value];
    if (program.nodes[read].kind == NodeKind::Variable) usage[program.nodes[read].variable].last_read = read;
    if (!body[at].starts_paragraph && whole) body[at + 1].starts_paragraph = false;
    erase_statement(body, at);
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

void gather_structs(Program& program, RandomStream& random) {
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
  if (random.chance(0.75))
    gather(program, {}, [](const Variable& value) { return value.storage == Storage::Parameter; });
  if (!program.groups.empty() && random.chance(0.75)) return;
  if (random.chance(0.5)) {
    gather(program, {.per_item = true}, per_item);
  } else {
    gather(program, {.of_arrays = true}, [](const Variable& array) { return array.rank > 0 && !array.output; });
  }
}

}  // namespace

void polish(Program& program, const Policy& policy, RandomStream& random) {
  number_members(program);
  decide_constant_sizes(program, policy, random);
  for (int function = 1; function < std::ssize(program.functions); ++function) pass_captures(program, function);
  // A step comes after those within it, so helpers can call helpers.
  for (const Step& step : program.steps) {
    if (step.outlined) outline(program, step, policy);
  }
  for (VariableId variable = static_cast<int>(program.variables.size()) - 1; variable >= 0; --variable) {
    if (program.variables[variable].storage == Storage::Size) settle_size(program, variable, policy, random);
  }
  merge_repeats(program);
  reuse_locals(program, random);
  for (Function& function : program.functions) fold_locals(program, function.body, policy, random);
  if (policy.allows(kStruct)) gather_structs(program, random);
}

void place_thread_index(Program& program, RandomStream& random) {
  Body& kernel = program.kernel();
  const VariableId index = assigned_variable(program, kernel.front());
  if (index == kNone) return;
  const Usage usage = find_usage(program, std::span(kernel).subspan(1))[index];
  const bool is_inlined = usage.reads <= 2 && usage.writes == 0 && random.chance(0.15);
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
  if (use->depth == 0 && use->kind != StatementKind::Elif && random.chance(0.4))
    std::rotate(kernel.begin(), kernel.begin() + 1, use);
}

bool has_loose_ends(const Program& program) {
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
    if (usage[variable].reads == 0 && info.names != "_") return true;
  }
  return std::ranges::none_of(program.variables, &Variable::written);
}

}  // namespace kgen::gen
