// Array accesses, and pointers into arrays and local variables.

#include "extractor/mlir/builtins/library.h"
#include "extractor/mlir/convert/converter.h"
#include "extractor/mlir/convert/memref.h"
#include "extractor/mlir/refusals.h"

namespace kgen::mlir {

Converter::Reference Converter::reference_to(const Variable* variable) {
  if (variable->is_pointer) return references_.at(variable);
  return {.first_slot = slot_of(*variable), .type = variable->type};
}

Converter::Reference Converter::element_of(const Variable* array, std::span<const Variable* const> indices) {
  Reference reference{.memrefs = array->is_pointer ? load(reference_to(array)) : read(array),
                      .type = array->type.element()};
  for (const Variable* index : indices) {
    if (index->type.is_opaque("slice"))
      throw Refusal(reason::kMlirUnsupportedFeature, "kgen's MLIR has no array slices");
  }
  if (reference.memrefs[0].type.rank != array->type.rank()) {
    throw Refusal(reason::kMlirUnsupportedFeature, "an array is passed for a parameter of another rank");
  }
  reference.positions = positions_in(reference.memrefs[0], read_all(indices));
  return reference;
}

void Converter::narrow_to_field(Reference& reference, std::string_view field) {
  const Type whole = reference.type;
  if (whole.is(TypeKind::Array)) {
    if (field != "shape") throw Refusal(reason::kMlirUnsupportedFeature, "kgen's MLIR has no raw pointers");
    reference = {.memrefs = load(reference), .is_shape = true};
  } else if (whole.is(TypeKind::Transform)) {
    reference.offset = field == "q" ? 3 : 0;
    reference.type = Type::vector(field == "q" ? 4 : 3, whole.scalar());
  } else if (whole.is_composite()) {
    narrow_to_component(reference, Values{builder_.index(static_cast<long>(std::string_view("xyzw").find(field)))});
  } else {
    const auto [first, count, type] = field_leaves(whole, field);
    reference.type = *type;
    if (reference.first_slot >= 0) {
      reference.first_slot += first;
    } else {
      reference.memrefs = Values(reference.memrefs.begin() + first, reference.memrefs.begin() + first + count);
    }
  }
}

void Converter::narrow_to_component(Reference& reference, Arguments indices) {
  const Type& whole = reference.type;
  const bool is_row = whole.is(TypeKind::Matrix) && indices.size() == 1;
  reference.inner.push_back(position_of(indices[0], builder_.index(whole.rows())) + reference.offset);
  if (indices.size() == 2) reference.inner.push_back(position_of(indices[1], builder_.index(whole.columns())));
  reference.offset = 0;
  reference.type = is_row ? Type::vector(whole.columns(), whole.scalar()) : whole.scalar();
}

namespace {

Value flat_position(Value whole, const Values& inner) {
  return inner.size() == 2 ? inner[0] * whole.type.columns + inner[1] : inner[0];
}

Values joined(Values positions, const Values& inner, int offset) {
  positions.insert(positions.end(), inner.begin(), inner.end());
  if (offset != 0) positions.push_back(positions[0].builder->index(offset));
  return positions;
}

}  // namespace

Values Converter::load(const Reference& reference) {
  Values values;
  if (reference.is_shape) {
    const Value array = reference.memrefs[0];
    for (int axis = 0; axis < 4; ++axis) {
      values.push_back(
          mlir::convert(axis < array.type.rank ? extent(array, axis) : builder_.index(0), {Scalar::Int32}));
    }
    return values;
  }
  for (const Leaf& leaf : leaves_of(reference.type)) {
    const auto at = static_cast<int>(values.size());
    if (reference.first_slot < 0) {
      const Value memref = reference.memrefs[at];
      values.push_back(mlir::load(memref, joined(reference.positions, reference.inner, reference.offset), leaf.type));
      if (!memref.node->name.empty()) values.back().suggest(memref.node->name + "_val");
      continue;
    }
    const Value whole = read_slot(reference.first_slot + at, slot_types_[reference.first_slot + at]);
    values.push_back(!reference.inner.empty()            ? component(whole, flat_position(whole, reference.inner))
                     : whole.type.rows != leaf.type.rows ? slice(whole, reference.offset, leaf.type.rows)
                                                         : whole);
  }
  return values;
}

void Converter::store(const Reference& reference, Arguments values) {
  for (int at = 0; at < std::ssize(values); ++at) {
    Value value = values[at];
    if (reference.first_slot < 0) {
      mlir::store(value, reference.memrefs[at], joined(reference.positions, reference.inner, reference.offset));
      continue;
    }
    const int slot = reference.first_slot + at;
    const Value whole = read_slot(slot, slot_types_[slot]);
    if (!reference.inner.empty() && value.type.is_vector()) {
      const Values row = components(std::exchange(value, whole));
      for (int column = 0; column < std::ssize(row); ++column)
        value = with_component(value, flat_position(whole, {reference.inner[0], builder_.index(column)}), row[column]);
    } else if (!reference.inner.empty()) {
      value = with_component(whole, flat_position(whole, reference.inner), value);
    } else if (whole.type.rows != value.type.rows) {
      value = call(reference.offset == 0 ? "transform_set_translation" : "transform_set_rotation", {whole, value});
    }
    slots_[slot] = value;
    name_after_slot(value, slot);
  }
}

void Converter::convert(const ir::FieldAddress& address) {
  Reference reference = reference_to(address.object);
  narrow_to_field(reference, address.field);
  references_[address.result] = std::move(reference);
}

Converter::Reference Converter::part_of(const ir::ElementPart& part) {
  Reference reference = element_of(part.array, part.indices);
  for (const ir::ElementPart::Step& step : part.path) {
    step.indices.empty() ? narrow_to_field(reference, step.field)
                         : narrow_to_component(reference, read_all(step.indices));
  }
  return reference;
}

void Converter::convert(const ir::PartAddress& address) { references_[address.result] = part_of(address.part); }

void Converter::convert(const ir::PartWrite& write) {
  const Reference target = part_of(write.part);
  if (write.update == ir::Update::Replace) return store(target, read(write.value));
  atomic_update(write.update, target.memrefs[0], joined(target.positions, target.inner, 0), read(write.value),
                target.offset);
}

void Converter::convert_access(const ir::Call& call) {
  using enum ir::Intrinsic;
  const std::span<const Variable* const> arguments = call.arguments;
  switch (call.callee.intrinsic) {
    case ElementAddress: references_[call.results[0]] = element_of(arguments[0], arguments.subspan(1)); return;
    case ComponentAddress: {
      Reference reference = reference_to(arguments[0]);
      narrow_to_component(reference, read_all(arguments.subspan(1)));
      references_[call.results[0]] = std::move(reference);
      return;
    }
    case Load: return write(call.results[0], load(reference_to(arguments[0])));
    case Store: return store(reference_to(arguments[0]), read(arguments[1]));
    case StoreElement:
      return store(element_of(arguments[0], arguments.subspan(1, arguments.size() - 2)), read(arguments.back()));
    case View: {
      Reference rows = element_of(arguments[0], arguments.subspan(1));
      for (Value& memref : rows.memrefs) memref = view(memref, rows.positions).suggest(memref.node->name + "_row");
      return write(call.results[0], rows.memrefs);
    }
    case Atomic: {
      const std::size_t operands = call.callee.update == ir::Update::CompareAndSwap ? 2 : 1;
      const Reference target = element_of(arguments[0], arguments.subspan(1, arguments.size() - 1 - operands));
      return write(call.results[0], Values{atomic_update(call.callee.update, target.memrefs[0], target.positions,
                                                         read_all(arguments.last(operands)))});
    }
    default: throw InternalError("this call is no access");
  }
}

}  // namespace kgen::mlir
