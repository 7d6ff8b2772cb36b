#include <algorithm>

#include "extractor/lower/handlers.h"
#include "language/native_types.h"
#include "support/ranges.h"

namespace kgen::lower {
namespace {

using Step = ir::ElementPart::Step;

bool is_integer_variable(const Operand& index) {
  return index.variable != nullptr && index.type()->is_integer_scalar();
}

std::vector<const Variable*> variables_of(const Operands& operands) {
  return transformed(operands, [](const Operand& operand) -> const Variable* { return operand.variable; });
}

// The type of a transform's p or q, or of a struct's field that is no array.
std::optional<Type> field_type(const Type& type, std::string_view name) {
  if (type.is(TypeKind::Transform) && name == "p") return Type::vector(3, type.scalar());
  if (type.is(TypeKind::Transform) && name == "q") return Type::quaternion(type.scalar());
  const Type* field = type.is(TypeKind::Struct) ? find_field(type, name) : nullptr;
  return field != nullptr && !field->is(TypeKind::Array) ? std::optional(*field) : std::nullopt;
}

// The type of one step into an array's element, if Warp writes such a step directly.
std::optional<Type> direct_step(const Type& type, const Node& step) {
  if (step.is(Kind::Subscript)) {
    const bool fits = type.is(TypeKind::Matrix) ? step[1].is(Kind::Tuple) && step[1].children.size() == 2
                                                : type.is_composite() && !step[1].is(Kind::Tuple);
    return fits ? std::optional<Type>(type.scalar()) : std::nullopt;
  }
  if (type.is(TypeKind::Vector) || type.is(TypeKind::Quaternion)) {
    const bool fits = step.text.size() == 1 &&
                      std::string_view("xyzw").substr(0, type.rows()).find(step.text) != std::string_view::npos;
    return fits ? std::optional<Type>(type.scalar()) : std::nullopt;
  }
  return field_type(type, step.text);
}

Step::Kind direct_kind(const Type& type, const Node& step) {
  if (step.is(Kind::Subscript)) return type.is(TypeKind::Matrix) ? Step::Kind::Entry : Step::Kind::Component;
  return type.is(TypeKind::Vector) ? Step::Kind::Letter : Step::Kind::Field;
}

Part narrowed(ir::ElementPart place, Step step, const Type& type) {
  place.path.push_back(std::move(step));
  return {std::move(place), type};
}

Variable* part_address(Context& context, const Part& part) {
  Variable* pointer = context.new_variable(part.type, true);
  context.parts[pointer] = part.place;
  context.emit(ir::PartAddress{pointer, part.place});
  return pointer;
}

}  // namespace

Operand lower_target(Context& context, const Node& node) {
  if (!context.rules.element_accessors || is_adjoint_subscript(node) ||
      (!node.is(Kind::Attribute) && !node.is(Kind::Subscript)))
    return lower_expression(context, node);
  if (node.is(Kind::Subscript)) {
    const Subscripted access = lower_subscript_chain(context, node, Use::Write);
    return index_target(context, access.target, lower_indices(context, access));
  }
  const Operand object = lower_target(context, node[0]);
  const auto part = select_part(context, object.variable, node.text);
  if (!part) return lower_attribute(context, node, object);
  Variable* pointer = part_address(context, *part);
  if (part->type.is(TypeKind::Struct))
    pointer->origin = extend_place(context, object.variable->origin, ir::Place::Kind::Field, {}, node.text);
  return pointer;
}

Variable* index_target(Context& context, Variable* target, const Operands& indices) {
  if (const auto part = select_part(context, target, indices)) return part_address(context, *part);
  const Type& type = target->type;
  const bool is_element = type.is(TypeKind::Array) && type.rank() == std::ssize(indices) &&
                          std::ranges::all_of(indices, is_integer_variable);
  if (!context.rules.element_accessors || !is_element || type.array_kind() == ArrayKind::Indexed ||
      !(type.element().is_composite() || type.element().is(TypeKind::Struct)))
    return index_into(context, target, indices);
  const Operands loaded = load_all(context, indices);
  Variable* pointer = part_address(context, {{target, variables_of(loaded)}, type.element()});
  if (type.element().is(TypeKind::Struct))
    pointer->origin = extend_place(context, place_of(context, target), ir::Place::Kind::Element, loaded);
  return pointer;
}

std::optional<Part> select_part(Context& context, Variable* whole, std::string_view attribute) {
  const auto found = context.parts.find(whole);
  if (found == context.parts.end()) return std::nullopt;
  const Type& type = whole->type;
  if (type.is(TypeKind::Vector) || type.is(TypeKind::Quaternion))
    return narrowed(found->second, {Step::Kind::Component, {}, {component_index(context, type, attribute)}},
                    type.scalar());
  const auto field = field_type(type, attribute);
  if (!field) return std::nullopt;
  return narrowed(found->second, {Step::Kind::Field, attribute}, *field);
}

std::optional<Part> select_part(Context& context, Variable* whole, const Operands& indices) {
  const auto found = context.parts.find(whole);
  const Type& type = whole->type;
  const bool is_matrix = type.is(TypeKind::Matrix);
  if (found == context.parts.end() || !type.is_composite() || indices.empty() || indices.size() > (is_matrix ? 2 : 1) ||
      !std::ranges::all_of(indices, is_integer_variable))
    return std::nullopt;
  const Step::Kind kind = !is_matrix            ? Step::Kind::Component
                          : indices.size() == 1 ? Step::Kind::Row
                                                : Step::Kind::Entry;
  return narrowed(found->second, {kind, {}, variables_of(load_all(context, indices))},
                  kind == Step::Kind::Row ? Type::vector(type.columns(), type.scalar()) : type.scalar());
}

void write_part(Context& context, const Part& part, Variable* value, ir::Update update) {
  value = copy_if_pointer(context, value);
  if (!same_for_warp(part.type, value->type))
    context.fail(reason::kTypeError, "{} cannot be stored in {}", python_name(value->type), python_name(part.type));
  ++context.memory_writes;
  context.emit(ir::PartWrite{part.place, value, update});
}

bool try_store_in_element(Context& context, const Node& target, Variable* stored) {
  if (target[0].is(Kind::Name)) return false;
  std::vector<const Node*> steps;
  const Node* root = &target;
  for (; root->is(Kind::Attribute) || root->is(Kind::Subscript); root = root->children[0])
    steps.insert(steps.begin(), root);
  const Symbol* symbol = root->is(Kind::Name) ? context.find_symbol(root->text) : nullptr;
  Variable* array = symbol != nullptr ? symbol->value.variable : nullptr;
  if (array == nullptr || !array->type.is(TypeKind::Array) || array->type.array_kind() == ArrayKind::Indexed)
    return false;
  if (array->type.element().is(TypeKind::Scalar)) return false;

  std::size_t array_steps = 0;
  int indices = 0;
  for (; array_steps < steps.size() && steps[array_steps]->is(Kind::Subscript) && indices < array->type.rank();
       ++array_steps) {
    indices += static_cast<int>(indices_of(*steps[array_steps]).size());
  }
  if (indices != array->type.rank() || array_steps == steps.size()) return false;
  std::vector<Type> types = {array->type.element()};
  for (const Node* step : std::span(steps).subspan(array_steps)) {
    const auto next = direct_step(types.back(), *step);
    if (!next) return false;
    types.push_back(*next);
  }
  if (!same_for_warp(types.back(), stored->type)) return false;

  ir::PartWrite store{{array}, copy_if_pointer(context, stored)};
  for (std::size_t position = 0; position < steps.size(); ++position) {
    const Node& step = *steps[position];
    if (position >= array_steps)
      store.part.path.push_back({direct_kind(types[position - array_steps], step), step.text});
    for (const Node* node : step.is(Kind::Subscript) ? indices_of(step) : syntax::Nodes()) {
      const Variable* index = lower_value(context, *node);
      if (index->is_pointer || array->is_pointer) {
        context.fail(
            reason::kTypeError,
            "Warp's C++ for a store into part of an element compiles only if each index is held in a variable");
      }
      if (!index->type.is_integer_scalar())
        context.fail(reason::kUnsupportedFeature, "kgen does not support an index that is no integer");
      (position < array_steps ? store.part.indices : store.part.path.back().indices).push_back(index);
    }
  }
  ++context.memory_writes;
  context.emit(std::move(store));
  return true;
}

}  // namespace kgen::lower
