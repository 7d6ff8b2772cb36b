#include "tensor/graph/graph.h"

#include <algorithm>
#include <array>

namespace kgen::tensor {
namespace {

constexpr std::array<std::string_view, 5> kTypeNames = {"bool", "int32", "int64", "float16", "float32"};

auto meaning_of(const Node& node) {
  return std::tie(node.primitive, node.op, node.operands, node.type, node.constant, node.is_number, node.axes,
                  node.shape, node.at, node.guards);
}

}  // namespace

std::string_view name_of(Type type) { return kTypeNames[static_cast<int>(type)]; }

std::optional<Type> find_type(std::string_view name) {
  const auto* found = std::ranges::find(kTypeNames, name);
  return found == kTypeNames.end() ? std::nullopt : std::optional(static_cast<Type>(found - kTypeNames.begin()));
}

bool Condition::holds(std::int64_t left_less_right) const {
  switch (op) {
    case Op::Less: return left_less_right < 0;
    case Op::LessEqual: return left_less_right <= 0;
    case Op::Greater: return left_less_right > 0;
    case Op::GreaterEqual: return left_less_right >= 0;
    case Op::Equal: return left_less_right == 0;
    default: return left_less_right != 0;
  }
}

NodeId Graph::add(Node node) {
  auto found = std::ranges::find_if(
      nodes, [&](const Node& other) { return !node.is(Primitive::Input) && meaning_of(other) == meaning_of(node); });
  if (found == nodes.end()) found = nodes.insert(found, std::move(node));
  return static_cast<NodeId>(found - nodes.begin());
}

Index Graph::extent(const Index& count, const std::string& prefix) {
  if (count.is_product()) return count;
  Index whole = expanded(count);
  if (whole.is_product()) return whole;
  for (const DerivedSize& size : derived_sizes) {
    if (expanded(size.definition) == whole) return Index::size(size.name);
  }
  std::set<std::string> bases;
  whole.for_each_atom([&](const Atom& atom) {
    if (atom.kind == Atom::Kind::Size) bases.insert(atom.key);
  });
  const std::string stem = bases.size() == 1 ? prefix + "_" + *bases.begin() : "joined_size";
  std::string name = stem;
  for (int number = 2; std::ranges::count(derived_sizes, name, &DerivedSize::name) > 0; ++number)
    name = stem + std::to_string(number);
  derived_sizes.push_back({name, count});
  never_negative.push_back(count - 1);
  return Index::size(name);
}

Index Graph::expanded(const Index& index) const {
  return index.substituted([&](const Atom& atom) {
    const auto size = std::ranges::find(derived_sizes, atom.key, &DerivedSize::name);
    return size == derived_sizes.end() ? std::nullopt : std::optional(expanded(size->definition));
  });
}

std::int64_t Graph::nominal_count(const Node& node) const {
  std::int64_t count = 1;
  for (const Index& extent : node.shape) count *= expanded(extent).value([](const Atom&) { return 32; });
  return count;
}

bool Graph::depends_on(NodeId later, NodeId earlier) const {
  if (later < earlier) return false;
  std::vector<bool> needed(later + 1);
  needed[later] = true;
  for (NodeId id = later; id > earlier; --id) {
    if (!needed[id]) continue;
    for (const NodeId operand : nodes[id].operands) needed[operand] = true;
  }
  return needed[earlier];
}

NodeId Graph::storage_of(NodeId id) const { return nodes[id].same_order ? storage_of(nodes[id].operands[0]) : id; }

Sizes Graph::with_derived(Sizes sizes) const {
  for (const DerivedSize& size : derived_sizes) sizes[size.name] = static_cast<int>(value_of(size.definition, sizes));
  return sizes;
}

std::int64_t value_of(const Index& extent, const Sizes& sizes) {
  return extent.value([&](const Atom& atom) { return sizes.at(atom.key); });
}

Indices broadcast_position(const Shape& operand, const Indices& position) {
  Indices result(position.end() - std::ssize(operand), position.end());
  for (std::size_t axis = 0; axis < operand.size(); ++axis) {
    if (operand[axis].constant() == 1) result[axis] = 0;
  }
  return result;
}

}  // namespace kgen::tensor
