#include "tensor/check/evaluate.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "tensor/check/rounding.h"

namespace kgen::tensor {
namespace {

using Extents = std::vector<int>;
using Places = std::vector<int>;  // One for each element of a result.

constexpr int kNowhere = -1;

struct Evaluation {
  const Graph& graph;
  const Sizes& sizes;
  std::vector<Array> arrays;
};

Inexact element(const Array& array, int place) { return {array.values[place], array.errors[place]}; }

void append(Array& array, Inexact value) {
  array.values.push_back(value.value);
  array.errors.push_back(value.error);
}

Places broadcast_places(const Extents& operand, const Extents& result) {
  Places places = {0};
  places.reserve(count_of(result));
  int stride = 1;
  for (std::size_t back = 1; back <= result.size(); ++back) {
    const int extent = back <= operand.size() ? operand[operand.size() - back] : 1;
    const std::size_t done = places.size();
    for (int step = 1; step < result[result.size() - back]; ++step) {
      for (std::size_t at = 0; at < done; ++at) places.push_back(places[at] + (extent == 1 ? 0 : step * stride));
    }
    stride *= extent;
  }
  return places;
}

// It is worked out only along the axes that it names.
Places values_over(const Index& index, const Extents& shape, const Sizes& sizes) {
  Extents used(shape.size(), 1);
  const Index known = index.substituted([&](const Atom& atom) -> std::optional<Index> {
    if (atom.kind == Atom::Kind::Axis) used[*atom.left.constant()] = shape[*atom.left.constant()];
    return atom.kind == Atom::Kind::Size ? std::optional(Index(sizes.at(atom.key))) : std::nullopt;
  });
  Places table(count_of(used));
  Extents position(shape.size());
  const std::function<std::int64_t(const Atom&)> along = [&](const Atom& axis) {
    return position[*axis.left.constant()];
  };
  for (int& value : table) {
    value = static_cast<int>(known.value(along));
    for (std::size_t axis = used.size(); axis-- > 0;) {
      if (++position[axis] < used[axis]) break;
      position[axis] = 0;
    }
  }
  Places places = broadcast_places(used, shape);
  for (int& place : places) place = table[place];
  return places;
}

// Where each element of a tensor of `shape` lies in the node `other`.
Places places_in(const Evaluation& state, NodeId other, const Node& node, const Extents& shape) {
  Places places = values_over(offset_of(node.at, state.graph[other].shape), shape, state.sizes);
  for (const Condition& guard : node.guards) {
    const Places differences = values_over(guard.left - guard.right, shape, state.sizes);
    for (std::size_t at = 0; at < places.size(); ++at) {
      if (!guard.holds(differences[at])) places[at] = kNowhere;
    }
  }
  return places;
}

int stride_of(const Extents& shape, int axis) {
  return static_cast<int>(count_of({shape.begin() + axis + 1, shape.end()}));
}

void evaluate_map(const Evaluation& state, const Node& node, Array& result) {
  std::array<Places, 3> places;
  for (std::size_t which = 0; which < node.operands.size(); ++which)
    places[which] = broadcast_places(state.arrays[node.operands[which]].shape, result.shape);
  for (std::size_t at = 0; at < places[0].size(); ++at) {
    const auto operand = [&](std::size_t which) {
      return which < node.operands.size() ? element(state.arrays[node.operands[which]], places[which][at]) : Inexact();
    };
    append(result, mapped(node.op, node.type, operand(0), operand(1), operand(2)));
  }
}

// A right answer may multiply out (a - b)^2, as a variance in one pass does.
void allow_multiplying_out(const Evaluation& state, const Node& difference, Array& squares) {
  for (const NodeId operand : difference.operands) {
    const Array& terms = state.arrays[operand];
    const Places places = broadcast_places(terms.shape, squares.shape);
    for (std::size_t at = 0; at < places.size(); ++at) {
      if (squares.errors[at] > 0) squares.errors[at] += 0x1p-21 * terms.values[places[at]] * terms.values[places[at]];
    }
  }
}

void evaluate_view(const Evaluation& state, const Node& node, Array& result) {
  const Array& source = state.arrays[node.operands[0]];
  const Array& otherwise = state.arrays[node.operands.back()];
  const Places places = places_in(state, node.operands[0], node, result.shape);
  const Places others = node.guards.empty() ? Places() : broadcast_places(otherwise.shape, result.shape);
  for (std::size_t at = 0; at < places.size(); ++at) {
    // The view that serves where another's guard fails may itself lie outside elsewhere.
    const bool is_inside = places[at] >= 0 && places[at] < std::ssize(source.values);
    append(result, is_inside        ? element(source, places[at])
                   : others.empty() ? Inexact{0, HUGE_VAL}
                                    : element(otherwise, others[at]));
  }
}

void evaluate_gather(const Evaluation& state, const Node& node, Array& result) {
  const Array& source = state.arrays[node.operands[0]];
  const Array& chosen = state.arrays[node.operands[1]];
  const Places places = places_in(state, node.operands[0], node, result.shape);
  const Places choices = broadcast_places(chosen.shape, result.shape);
  const int stride = stride_of(source.shape, node.axes[0]);
  for (std::size_t at = 0; at < places.size(); ++at) {
    const Inexact choice = element(chosen, choices[at]);
    const bool is_sure = choice.error == 0 && choice.value >= 0 && choice.value < source.shape[node.axes[0]];
    append(result,
           is_sure ? element(source, places[at] + static_cast<int>(choice.value) * stride) : Inexact{0, HUGE_VAL});
  }
}

void evaluate_fold(const Evaluation& state, const Node& node, Array& result) {
  const Array& source = state.arrays[node.operands[0]];
  Extents kept = source.shape;
  for (const int axis : node.axes) kept[axis] = 1;
  std::vector<Fold> folds(count_of(kept), Fold(node.op, state.graph[node.operands[0]].type));
  const Places owners = broadcast_places(kept, source.shape);
  for (std::size_t at = 0; at < owners.size(); ++at) {
    folds[owners[at]].take(element(source, static_cast<int>(at)));
    if (node.is(Primitive::Scan)) append(result, folds[owners[at]].result());
  }
  if (node.is(Primitive::Scan)) return;
  for (const Fold& fold : folds) append(result, fold.result());
}

void evaluate_scatter(const Evaluation& state, NodeId id, Array& result) {
  const Node& node = state.graph[id];
  const Array& source = state.arrays[node.operands[0]];
  const Places places = places_in(state, id, node, source.shape);
  const Places choices = broadcast_places(state.arrays[node.operands[1]].shape, source.shape);
  const int stride = stride_of(result.shape, node.axes[0]);
  const double last = result.shape[node.axes[0]] - 1;
  std::vector<Fold> sums(count_of(result.shape), Fold(Op::Add, node.type));
  for (int at = 0; at < std::ssize(places); ++at) {
    const Inexact kept = node.operands.size() > 2 ? element(state.arrays[node.operands[2]], at) : Inexact{1, 0};
    if (kept.value == 0 && kept.error == 0) continue;
    const Inexact choice = element(state.arrays[node.operands[1]], choices[at]);
    const Inexact term = element(source, at);
    // Where rounding decides the place, each candidate may or may not get the term.
    const double doubt = choice.error + kept.error > 0 ? std::abs(term.value) : 0;
    const int highest = static_cast<int>(std::clamp(choice.value + choice.error, -1.0, last));
    for (int place = static_cast<int>(std::clamp(choice.value - choice.error, 0.0, last + 1)); place <= highest;
         ++place)
      sums[places[at] + place * stride].take({place == choice.value ? term.value * kept.value : 0, term.error + doubt});
  }
  for (const Fold& sum : sums) append(result, sum.result());
}

void evaluate_node(const Evaluation& state, NodeId id, Array& result) {
  const Node& node = state.graph[id];
  switch (node.primitive) {
    case Primitive::Input: return;
    case Primitive::Constant: {
      const double stored = rounded_to(node.type, node.constant);
      return append(result, {node.constant, stored == node.constant ? 0 : std::abs(stored - node.constant)});
    }
    case Primitive::Position:
      for (const int value : values_over(node.at[0], result.shape, state.sizes)) append(result, {1.0 * value, 0});
      return;
    case Primitive::Map: {
      evaluate_map(state, node, result);
      const Node& operand = state.graph[node.operands[0]];
      if (node.op == Op::Square && operand.is_map(Op::Sub) && is_float(node.type))
        allow_multiplying_out(state, operand, result);
      return;
    }
    case Primitive::View: return evaluate_view(state, node, result);
    case Primitive::Gather: return evaluate_gather(state, node, result);
    case Primitive::Reduce:
    case Primitive::Scan: return evaluate_fold(state, node, result);
    case Primitive::Scatter: return evaluate_scatter(state, id, result);
  }
}

}  // namespace

std::vector<int> shape_at(const Shape& shape, const Sizes& sizes) {
  Extents extents;
  for (const Index& extent : shape) extents.push_back(static_cast<int>(value_of(extent, sizes)));
  return extents;
}

std::int64_t count_of(const std::vector<int>& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies<>());
}

std::vector<Array> evaluate_outputs(const Program& program, const Sizes& sizes, const std::vector<Array>& inputs) {
  const std::vector<bool> live = program.live_nodes();
  Evaluation state{program.graph, sizes, std::vector<Array>(live.size())};
  for (std::size_t input = 0; input < inputs.size(); ++input) state.arrays[program.inputs[input].node] = inputs[input];
  for (NodeId id = 0; id < std::ssize(live); ++id) {
    const Node& node = program.graph[id];
    if (!live[id] || node.is(Primitive::Input)) continue;
    Array result{shape_at(node.shape, sizes)};
    result.values.reserve(count_of(result.shape));
    result.errors.reserve(count_of(result.shape));
    evaluate_node(state, id, result);
    const bool may_be_stored = node.is_result || node.is(Primitive::Reduce) || node.is_map(Op::Cast) ||
                               (node.is(Primitive::Map) && node.op >= Op::Exp);
    for (int at = 0; may_be_stored && node.type == Type::Float16 && at < std::ssize(result.values); ++at)
      result.errors[at] = stored_as(node.type, element(result, at)).error;
    state.arrays[id] = std::move(result);
  }
  std::vector<Array> outputs;
  outputs.reserve(program.outputs.size());
  for (const Port& output : program.outputs) outputs.push_back(state.arrays[output.node]);
  return outputs;
}

}  // namespace kgen::tensor
