#include <algorithm>
#include <limits>

#include "extractor/lower/handlers.h"

namespace kgen::lower {
namespace {

constexpr int kOmittedStart = std::numeric_limits<int>::max();
constexpr int kOmittedStop = std::numeric_limits<int>::min();

bool is_tile(const Operand& operand) { return operand.is(TypeKind::Tile); }
bool is_int(const Operand& operand) { return operand.has_type(Scalar::Int32); }

// The element type of a product or quotient: one side must be scalars.
std::optional<Type> scaled_element(const Type& left, const Type& right) {
  const auto is_scalable = [](const Type& type) {
    return type.is(TypeKind::Scalar) || type.is(TypeKind::Vector) || type.is(TypeKind::Matrix);
  };
  if (!is_scalable(left) || !is_scalable(right) || left.scalar() != right.scalar()) return std::nullopt;
  return left.is(TypeKind::Scalar) ? right : right.is(TypeKind::Scalar) ? std::optional(left) : std::nullopt;
}

}  // namespace

Operand tile_index(Context& context, const Node& node, const Type& tile, std::size_t dimension) {
  if (node.is(Kind::Slice)) {
    const auto bound = [&](int child, int omitted) {
      const int given = node.children[child] != nullptr
                            ? constant_int(context, lower_value(context, node[child]), "a slice's bound")
                            : omitted;
      if (node.children[child] != nullptr &&
          (given == kOmittedStart || given == kOmittedStop || (child == 2 && given == 0)))
        context.fail(reason::kTypeError, "this slice is out of range");
      return given;
    };
    const int step = bound(2, 1);
    return make_constant_slice(context, {bound(0, kOmittedStart), bound(1, kOmittedStop), step});
  }
  Variable* index = lower_value(context, node);
  if (!is_int(index))
    context.fail(reason::kUnsupportedFeature, "kgen supports indexing a tile by int and by constant slices only");
  if (dimension >= tile.tile().shape.size()) return index;
  const int length = tile.tile().shape[dimension];
  if (index->constant) {
    const int given = constant_int(context, index, "a tile's index");
    if (given < -length || given >= length) context.fail(reason::kTypeError, "this index is outside the tile");
    return given >= 0 ? index : context.new_constant(python_int(given + length));
  }
  const Variable* zero = context.new_constant(python_int(0));
  Variable* extent = context.new_constant(python_int(length));
  Variable* is_negative = context.new_variable(Scalar::Bool);
  context.emit(ir::Compare{is_negative, {emit_load(context, index), zero}, {Operator::Less}});
  const Operand from_end = call_builtin(context, "add", {index, extent});
  return call_builtin(context, "where", {is_negative, from_end, index});
}

Variable* index_tile(Context& context, Variable* tile, const Operands& indices) {
  const bool is_element = indices.size() >= tile->type.tile().shape.size() && std::ranges::all_of(indices, is_int);
  return is_element ? tile_element(context, tile, indices) : tile_view(context, tile, indices, nullptr);
}

Type tile_part_type(Context& context, Variable* tile, const Operands& indices) {
  TileType& type = tile->type.tile();
  const bool has_parts = type.element.is(TypeKind::Vector) || type.element.is(TypeKind::Matrix);
  if (indices.size() < type.shape.size() || (indices.size() > type.shape.size() && !has_parts) ||
      !std::ranges::all_of(indices, is_int)) {
    context.fail(reason::kTypeError, "this needs one int for each of the tile's {} dimensions", type.shape.size());
  }
  type.shared = true;
  if (indices.size() == type.shape.size()) return type.element;
  std::vector<ir::TemplateArgument> unused;
  return part_type(context, type.element, Operands(indices.begin() + std::ssize(type.shape), indices.end()), unused);
}

Variable* tile_element(Context& context, Variable* tile, const Operands& indices) {
  return emit_call(context, {ir::tile_native("tile_extract")}, tile_part_type(context, tile, indices),
                   joined(tile, indices));
}

Variable* emit_tile_alias(Context& context, std::string_view builtin, Variable* source, TileType alias,
                          const Operands& arguments) {
  make_tile(alias.element, alias.shape, true, *context.at);  // Only to check the shape.
  source->type.tile().shared = alias.shared = true;
  alias.owner = false;
  ir::Call call{ir::tile_native(builtin)};
  if (builtin == "tile_broadcast") {
    call.template_arguments.assign(alias.shape.begin(), alias.shape.end());
    call.template_arguments.insert(call.template_arguments.end(), alias.strides.begin(), alias.strides.end());
  }
  const Type type = Type::of_tile(std::make_shared<TileType>(std::move(alias)));
  if (builtin != "tile_broadcast" && builtin != "tile_transpose") call.template_arguments = {type};
  return emit_call(context, std::move(call), type, joined(source, arguments));
}

Variable* tile_view(Context& context, Variable* tile, const Operands& offset, const Operand* shape) {
  const TileType& parent = tile->type.tile();
  if (offset.size() > parent.shape.size()) context.fail(reason::kTypeError, "too many indices for this tile");
  TileType view{.element = parent.element, .column_major = parent.column_major};
  Operands corner;
  for (std::size_t dimension = 0; dimension < parent.shape.size(); ++dimension) {
    const int length = parent.shape[dimension];
    const auto slice =
        dimension < offset.size() ? context.slices.find(offset[dimension].variable) : context.slices.end();
    if (dimension < offset.size() && slice == context.slices.end()) {
      const int position =
          offset[dimension].constant() != nullptr ? constant_int(context, offset[dimension], "an offset") : 0;
      if (!is_int(offset[dimension]) || position < 0 || position >= length)
        context.fail(reason::kTypeError, "this offset is outside the tile");
      corner.push_back(offset[dimension]);
      continue;
    }
    const auto [start, stop, step] =
        slice != context.slices.end() ? slice->second : SliceBounds{kOmittedStart, kOmittedStop, 1};
    const SliceBounds bounds = SliceBounds::within(length, start != kOmittedStart ? std::optional(start) : std::nullopt,
                                                   stop != kOmittedStop ? std::optional(stop) : std::nullopt, step);
    if (std::abs(long{parent.strides[dimension]} * step) > kOmittedStart)
      context.fail(reason::kLimitExceeded, "this slice's step is too large");
    view.shape.push_back(bounds.count());
    view.strides.push_back(parent.strides[dimension] * step);
    corner.push_back(context.hold(python_int(bounds.start)));
  }
  if (shape != nullptr) {
    view.shape.clear();
    for (const Operand& extent : tuple_members(context, *shape))
      view.shape.push_back(constant_int(context, extent, "a tile's shape"));
    view.strides = parent.strides;
    if (view.shape.size() != parent.shape.size())
      context.fail(reason::kTypeError, "a view's shape must have as many dimensions as its tile");
  }
  return emit_tile_alias(context, "tile_view", tile, std::move(view), corner);
}

void store_in_tile(Context& context, Variable* tile, const Operands& indices, Operand stored) {
  if (!is_tile(stored)) {
    if (tile_part_type(context, tile, indices) != context.as_value(stored)->type)
      context.fail(reason::kTypeError, "this value does not have the type of the tile's elements");
    emit_call(context, {ir::tile_native("assign")}, std::span<const Type>(), joined(tile, indices, stored));
    return;
  }
  Variable* view = tile_view(context, tile, indices, nullptr);
  if (view->type != *stored.type()) context.fail(reason::kTypeError, "these tiles differ in shape or type");
  call_builtin(context, "tile_assign", {view, stored});
}

void update_tile(Context& context, std::string_view builtin, Variable* tile, const Operands& indices, Operand operand) {
  const bool fits = indices.empty() ? tile->type == context.as_value(operand)->type
                                    : tile_part_type(context, tile, indices) == context.as_value(operand)->type &&
                                          indices.size() == tile->type.tile().shape.size();
  if (!fits) context.fail(reason::kTypeError, "the two sides differ in shape or type");
  emit_call(context, {ir::tile_native(builtin)}, std::span<const Type>(), joined(tile, indices, operand));
}

std::optional<Operand> apply_tile_operator(Context& context, std::string_view builtin, const Arguments& arguments) {
  Operands operands = arguments.positional;
  if (!arguments.keywords.empty() ||
      std::ranges::any_of(operands, [](const Operand& operand) { return operand.type() == nullptr; }))
    return std::nullopt;
  if (builtin == "where" && operands.size() == 3 && is_tile(operands[1]) &&
      builtin_result(builtin, std::vector{*operands[0].type(), *operands[1].type(), *operands[2].type()})) {
    const bool prefers_second = operands[1].type()->tile().shared && !operands[2].type()->tile().shared;
    return emit_call(context, {ir::native("where")}, owning(*operands[prefers_second ? 2 : 1].type()), operands);
  }
  const Type& left = *operands.front().type();
  const Type& right = *operands.back().type();
  const bool both = operands.size() == 2 && is_tile(operands[0]) && is_tile(operands[1]);
  if (operands.size() != (builtin == "neg" ? 1U : 2U) || (both && left.tile().shape != right.tile().shape))
    return std::nullopt;
  const std::vector<int>& shape = (left.is(TypeKind::Tile) ? left : right).tile().shape;

  constexpr std::string_view kElementwise[] = {"tile_add",    "tile_sub",     "tile_bit_and",
                                               "tile_bit_or", "tile_bit_xor", "tile_neg"};
  for (const std::string_view native : kElementwise) {
    if (native.substr(5) == builtin && left == right)
      return emit_call(context, {ir::tile_native(native)}, make_tile(left.element(), shape, false, *context.at),
                       operands);
  }
  if (builtin != "mul" && builtin != "div") return std::nullopt;
  const auto element = scaled_element(left.is(TypeKind::Tile) ? left.element() : left,
                                      right.is(TypeKind::Tile) ? right.element() : right);
  if (!element) return std::nullopt;
  if (builtin == "mul" && !left.is(TypeKind::Tile)) std::swap(operands[0], operands[1]);
  const std::string_view native =
      builtin == "mul" ? (both ? "tile_mul_elementwise" : "tile_mul") : (both ? "tile_div_elementwise" : "tile_div");
  return emit_call(context, {ir::tile_native(native)}, make_tile(*element, shape, false, *context.at), operands);
}

}  // namespace kgen::lower
