// The views that take more than a few lines: reshaping, subscripts, and lining up the operands of an einsum.
#include <algorithm>

#include "tensor/read/context.h"

namespace kgen::tensor {
namespace {

// One item of a subscript.
struct Item {
  enum class Kind : std::uint8_t { Slice, Position, NewAxis, Ellipsis } kind = Kind::Slice;
  Value start;
  Value stop;
  std::int64_t step = 1;
};

Item item_from(Context& context, const syntax::Node& item) {
  if (item.is(syntax::Kind::Singleton)) return {item.text == "None" ? Item::Kind::NewAxis : Item::Kind::Ellipsis};
  if (!item.is(syntax::Kind::Slice)) return {Item::Kind::Position, evaluate(context, item)};
  const auto part = [&](int which) {
    return item.children[which] != nullptr ? evaluate(context, item[which]) : Value();
  };
  const Value step = part(2);
  if (!step.is_none() && step.integer() < 1) Value::reject("a slice's step must be positive");
  return {Item::Kind::Slice, part(0), part(1), step.is_none() ? 1 : step.integer()};
}

// PyTorch would cut a slice short at the end of the axis, so the sizes must rule that out.
Index place_along(Context& context, const Index& extent, const Index& given, int room) {
  const bool from_end = std::ranges::all_of(given.terms(), [](const auto& term) { return term.factor < 0; });
  Index place = from_end && given != 0 ? extent + given : given;
  Graph& graph = context.program.graph;
  graph.never_negative.push_back(place);
  graph.never_negative.push_back(extent - place - room);
  return place;
}

Tensor sliced(Context& context, const Value& tensor, std::vector<Item> items) {
  const Shape source = context.node(tensor).shape;
  const auto named = std::ranges::count_if(items, [](const Item& item) { return item.kind <= Item::Kind::Position; });
  if (named > std::ssize(source)) Value::reject("a subscript has too many axes");
  auto gap = std::ranges::find(items, Item::Kind::Ellipsis, &Item::kind);
  items.insert(gap == items.end() ? gap : items.erase(gap), source.size() - named, Item());
  Indices shape;
  Indices at;
  for (const Item& item : items) {
    if (item.kind >= Item::Kind::NewAxis) {
      shape.emplace_back(1);
    } else if (const Index& extent = source[at.size()]; item.kind == Item::Kind::Position) {
      at.push_back(place_along(context, extent, item.start.as<Index>(), 1));
    } else {
      const Index start = item.start.is_none() ? 0 : place_along(context, extent, item.start.as<Index>(), 0);
      const Index stop = item.stop.is_none() ? extent : place_along(context, extent, item.stop.as<Index>(), 0);
      at.push_back(start + Index::axis(shape.size()) * item.step);
      shape.push_back((stop - start + item.step - 1) / item.step);
    }
  }
  return view_of(context, tensor, shape, at);
}

}  // namespace

// Each run of axes whose extents have the same product on both sides is regrouped by itself.
Tensor reshape(Context& context, const Value& tensor, Indices shape) {
  const Shape source = context.node(tensor).shape;
  if (const auto open = std::ranges::find(shape, Index(-1)); open != shape.end()) {
    *open = 1;
    *open = product_of(source) / product_of(shape);
  }
  shape = context.shape_from(shape);
  if (product_of(shape) != product_of(source)) Value::reject("the new shape may have another number of elements");
  if (shape == source) return tensor.as<Tensor>();
  Indices at;
  for (std::size_t next = 0; at.size() < source.size();) {
    Indices old_run = {source[at.size()]};
    Index offset;
    for (Index covered = 1; covered != product_of(old_run);) {
      if (divides(product_of(old_run), covered) || next == shape.size()) {
        old_run.push_back(source[at.size() + old_run.size()]);
      } else {
        if (shape[next] != 1) offset = offset * shape[next] + Index::axis(next);
        covered = covered * shape[next++];
      }
    }
    std::ranges::copy(position_of(offset, old_run), std::back_inserter(at));
  }
  Node node{Primitive::View, Op::Cast, context.node(tensor).type, shape, {tensor.as<Tensor>().id}, at};
  node.same_order = true;
  return context.add(std::move(node));
}

Value subscript(Context& context, const Value& tensor, const syntax::Node& index) {
  std::vector<Item> items;
  if (!index.is(syntax::Kind::Tuple)) items.push_back(item_from(context, index));
  for (const syntax::Node* item : index.is(syntax::Kind::Tuple) ? index.children : syntax::Nodes())
    items.push_back(item_from(context, *item));
  if (items.size() == 1 && items[0].kind == Item::Kind::Position && items[0].start.find<Tensor>() != nullptr) {
    const bool is_mask = context.node(items[0].start).type == Type::Bool;
    return call(context, is_mask ? "masked_select" : "take_rows", {tensor, items[0].start});
  }
  return as_operator(context, "slice", [&] { return sliced(context, tensor, items); });
}

Value einsum(Context& context, const std::string& equation, const List& operands) {
  const std::size_t arrow = equation.find("->");
  if (arrow == std::string::npos || std::ranges::count(equation, ',') + 1 != std::ssize(operands) ||
      equation.find_first_of(". ") != std::string::npos)
    Value::reject("kgen needs an equation such as `ij,jk->ik`");
  std::string letters = equation.substr(arrow + 2);
  List summed;
  for (const char letter : equation.substr(0, arrow)) {
    if (letter == ',' || letters.find(letter) != std::string::npos) continue;
    summed.emplace_back(Index(std::ssize(letters)));
    letters += letter;
  }
  Value product;
  std::size_t next = 0;
  for (const Value& operand : operands) {
    const Shape source = context.node(operand).shape;
    if (equation.find_first_of(",-", next) - next != source.size()) Value::reject("an operand has other axes");
    Indices shape(letters.size(), 1);
    Indices at;
    for (const Index& extent : source) {
      const std::size_t axis = letters.find(equation[next++]);
      shape[axis] = extent;
      at.push_back(Index::axis(axis));
    }
    ++next;
    const Value lined_up = view_of(context, operand, shape, at);
    product = product.is_none() ? lined_up : apply(context, Op::Mul, {product, lined_up});
  }
  return summed.empty() ? product : call(context, "sum", {product, summed});
}

}  // namespace kgen::tensor
