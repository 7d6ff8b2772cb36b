// The loops of reductions and scans.
#include <fmt/core.h>

#include <algorithm>

#include "tensor/print/writer.h"

namespace kgen::tensor {
namespace {

struct Accumulator {
  Use use;
  Type type;  // Of its terms.
  std::string total;
  std::string place;  // Of the best term, for argmin and argmax.
};

std::string team_size(const KernelWriter& writer, Team team) {
  return team == Team::Warp ? "32" : writer.whole.constant("block_size");
}

Indices reduced_variables(const Node& reduction, const Indices& within) {
  Indices variables;
  for (const int axis : reduction.axes) variables.push_back(within[axis]);
  return variables;
}

// The position of the terms of `use`, in the loop that was opened for another reduction.
Use term_of(const Graph& graph, const Use& use, const Indices& variables) {
  const Node& node = graph[use.node];
  Use term{node.operands[0], use.at};
  for (std::size_t which = 0; which < variables.size(); ++which) term.at[node.axes[which]] = variables[which];
  return term;
}

void write_loop(KernelWriter& writer, const Use& use, Team team, const std::function<void(const Indices&)>& body) {
  Names taken = writer.code.names();
  const Node& node = writer.graph[use.node];
  const Indices variables = reduced_variables(node, position_within(writer.graph, node, use.at, taken));
  write_team_loop(writer, variables, team, [&] { body(variables); });
}

Accumulator declare_accumulator(KernelWriter& writer, const Use& use) {
  const Node& node = writer.graph[use.node];
  Code& code = writer.code;
  Accumulator accumulator{use, writer.graph[node.operands[0]].type};
  std::string noun(noun_for(node.op));
  if (noun == "sum" && writer.graph[node.operands[0]].is_map(Op::Square)) noun = "sum_of_squares";
  if (noun == "max" || noun == "min") noun = noun == "max" ? "largest" : "smallest";
  accumulator.total = code.claim(node.op >= Op::Mean ? noun : local_name(writer, use.node, noun));
  code.line(fmt::format("{} {} = {};", c_type(accumulator.type), accumulator.total,
                        identity_of(node.op, accumulator.type).text));
  if (node.op >= Op::ArgMin) {
    accumulator.place = code.claim(local_name(writer, use.node, noun + "_at"));
    code.line(fmt::format("int {} = 0;", accumulator.place));
  }
  writer.computed.insert(use.node);
  return accumulator;
}

void accumulate(KernelWriter& writer, const Accumulator& accumulator, const Indices& variables) {
  const Op op = writer.graph[accumulator.use.node].op;
  Code& code = writer.code;
  const Expression term = value_of(writer, term_of(writer.graph, accumulator.use, variables));
  if (op < Op::ArgMin) return code.line(accumulation(writer.whole, op, accumulator.type, accumulator.total, term));
  const std::string value = kept(writer, accumulator.type, "candidate", term).text;
  code.open(fmt::format("if ({} {} {})", value, op == Op::ArgMax ? '>' : '<', accumulator.total));
  code.line(fmt::format("{} = {};", accumulator.total, value));
  code.line(fmt::format("{} = {};", accumulator.place, c_text(variables[0])));
  code.close();
}

Expression finish(KernelWriter& writer, const Accumulator& accumulator, Team team) {
  const auto& [use, type, total, place] = accumulator;
  const Node& node = writer.graph[use.node];
  const Op op = node.op == Op::ArgMin ? Op::Min : node.op == Op::ArgMax ? Op::Max : node.op;
  const std::string whole = reduced_by_team(writer, team, op, type, total);
  if (node.op == Op::Mean) {
    const Index count = product_of(writer.graph[node.operands[0]].shape) / product_of(node.shape);
    return {writer.code.define("float", local_name(writer, use.node, "mean"), whole + " / " + c_operand(count))};
  }
  if (team != Team::Thread && node.op >= Op::ArgMin) {
    const std::string overall = writer.code.define(c_type(type), "overall", whole);
    const std::string own = fmt::format("{} == {} ? {} : INT_MAX", total, overall, place);
    if (writer.whole.style.has_comments) writer.code.line("// Of equal values, the first counts.");
    writer.code.line(fmt::format("{} = {};", place, reduced_by_team(writer, team, Op::Min, Type::Int32, own)));
  } else if (team != Team::Thread) {
    writer.code.line(fmt::format("{} = {};", total, whole));
  }
  return place.empty() ? Expression{total} : Expression{place, Binding::Primary, true};
}

// A maximum, and then the sum of exp(x - maximum).
bool is_softmax(const Graph& graph, const Use& first, const Use& second) {
  const Node& largest = graph[first.node];
  const Node& sum = graph[second.node];
  if (largest.op != Op::Max || sum.op != Op::Add || largest.axes != sum.axes || first.at != second.at) return false;
  const Node& exponential = graph[sum.operands[0]];
  if (!exponential.is_map(Op::Exp)) return false;
  const Node& shifted = graph[exponential.operands[0]];
  return shifted.is_map(Op::Sub) && shifted.operands == std::vector{largest.operands[0], first.node};
}

void write_online_softmax(KernelWriter& writer, const Use& first, const Use& second, Team team) {
  Code& code = writer.code;
  writer.whole.features.insert("online_softmax");
  writer.computed.insert({first.node, second.node});
  std::string largest = code.claim(team == Team::Thread ? "largest" : "own_largest");
  const std::string sum = code.claim("exp_sum");
  if (writer.whole.style.has_comments)
    code.line("// One pass finds both: the sum is rescaled whenever the maximum grows.");
  code.line(fmt::format("float {} = -FLT_MAX;", largest));
  code.line(fmt::format("float {} = 0.0f;", sum));
  write_loop(writer, first, team, [&](const Indices& variables) {
    const std::string value =
        kept(writer, Type::Float32, "logit", value_of(writer, term_of(writer.graph, first, variables))).text;
    const std::string next = code.define("float", "new_largest", fmt::format("fmaxf({}, {})", largest, value));
    code.line(fmt::format("{0} = {0} * expf({1} - {2}) + expf({3} - {2});", sum, largest, next, value));
    code.line(fmt::format("{} = {};", largest, next));
  });
  if (team != Team::Thread) {
    const std::string overall =
        code.define("float", "largest", reduced_by_team(writer, team, Op::Max, Type::Float32, largest));
    const std::string rescaled = fmt::format("{} * expf({} - {})", sum, largest, overall);
    code.line(fmt::format("{} = {};", sum, reduced_by_team(writer, team, Op::Add, Type::Float32, rescaled)));
    largest = overall;
  }
  code.remember(key_of(first), {largest});
  code.remember(key_of(second), {sum});
}

Indices extents_reduced_by(const Graph& graph, NodeId id) {
  return reduced_variables(graph[id], graph[graph[id].operands[0]].shape);
}

// Those at the front that have the same loop, and do not need each other.
std::size_t count_sharing_a_loop(const Graph& graph, std::span<const Use> reductions) {
  std::size_t count = 1;
  for (; count < reductions.size(); ++count) {
    const NodeId next = reductions[count].node;
    const auto needs = [&](const Use& earlier) { return graph.depends_on(next, earlier.node); };
    if (extents_reduced_by(graph, next) != extents_reduced_by(graph, reductions[0].node) ||
        std::ranges::any_of(reductions.first(count), needs) ||
        (count + 1 < reductions.size() && is_softmax(graph, reductions[count], reductions[count + 1])))
      break;
  }
  return count;
}

}  // namespace

void write_team_loop(KernelWriter& writer, const Indices& variables, Team team, const std::function<void()>& body) {
  Code& code = writer.code;
  if (team == Team::Thread) {
    for (const Index& variable : variables) code.open_loop(variable);
  } else {
    const Index flat = code.flat_variable(variables, "i");
    code.open_loop(flat, writer.rank, team_size(writer, team));
    code.unflatten(flat, variables);
  }
  body();
  for (std::size_t left = team == Team::Thread ? variables.size() : 1; left > 0; --left) code.close();
}

void write_reductions(KernelWriter& writer, std::span<const Use> reductions, Team team) {
  while (!reductions.empty()) {
    if (writer.whole.style.online_softmax && reductions.size() > 1 &&
        is_softmax(writer.graph, reductions[0], reductions[1])) {
      write_online_softmax(writer, reductions[0], reductions[1], team);
      reductions = reductions.subspan(2);
      continue;
    }
    std::vector<Accumulator> accumulators;
    for (const Use& use : reductions.first(count_sharing_a_loop(writer.graph, reductions)))
      accumulators.push_back(declare_accumulator(writer, use));
    write_loop(writer, reductions[0], team, [&](const Indices& variables) {
      for (const Accumulator& accumulator : accumulators) accumulate(writer, accumulator, variables);
    });
    for (const Accumulator& accumulator : accumulators)
      writer.code.remember(key_of(accumulator.use), finish(writer, accumulator, team));
    reductions = reductions.subspan(accumulators.size());
  }
}

// A team scans a chunk at a time. All its threads take part in each, though the last may have no element for some.
void write_scan_loop(KernelWriter& writer, const Index& variable, const std::function<void()>& write_roots) {
  Code& code = writer.code;
  const Team team = writer.kernel.team;
  std::vector<std::pair<Use, std::string>> scans;
  for (const Use& scan : writer.kernel.scans) {
    const Node& node = writer.graph[scan.node];
    if (scan.at[node.axes[0]] != variable) continue;
    const std::string running = "running_" + std::string(noun_for(node.op));
    scans.emplace_back(scan, code.claim(team == Team::Thread ? local_name(writer, scan.node, running) : "carry"));
    code.line(fmt::format("{} {} = {};", c_type(node.type), scans.back().second, identity_of(node.op, node.type).text));
    writer.computed.insert(scan.node);
  }
  const std::string inside = fmt::format("{} < {}", c_text(variable), c_text(variable.atom()->left));
  if (team == Team::Thread) {
    code.open_loop(variable);
  } else {
    const Index start = code.new_variable("start", variable.atom()->left);
    code.open_loop(start, "0", team_size(writer, team));
    code.introduce(variable);
    code.line(fmt::format("const int {} = {} + {};", c_text(variable), c_text(start), writer.rank));
  }
  for (const auto& [scan, carry] : scans) {
    const Node& node = writer.graph[scan.node];
    const auto term = [&, at = scan.at] { return value_of(writer, {node.operands[0], at}); };
    std::string result = carry;
    if (team == Team::Thread) {
      code.line(accumulation(writer.whole, node.op, node.type, carry, term()));
    } else {
      const Expression own =
          choose(writer, node.type, "term", inside, term, [&] { return identity_of(node.op, node.type); });
      result =
          code.define(c_type(node.type), local_name(writer, scan.node, "running_" + std::string(noun_for(node.op))),
                      fmt::format("{}({}, {})", team_scan(writer.whole, team, node.op, node.type), own.text, carry));
    }
    code.remember(key_of(scan), {result});
  }
  if (team != Team::Thread) code.open(fmt::format("if ({})", inside));
  write_roots();
  if (team != Team::Thread) code.close();
  code.close();
}

}  // namespace kgen::tensor
