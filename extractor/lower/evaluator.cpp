#include "extractor/lower/evaluator.h"

#include <fmt/core.h>

#include "extractor/lower/library.h"
#include "extractor/lower/watched.h"
#include "support/ranges.h"
#include "support/utf8.h"

namespace kgen::lower {
namespace {

// Comparing or freeing a collection recurses into it, and `b = (a, a)` doubles the work each time.
int count_items(const Object& object, int limit) {
  if (const auto* watched = object.as<Watched>(); watched != nullptr && watched->value != nullptr)
    return count_items(*watched->value, limit);
  int count = 1;
  if (const auto* collection = object.as<Collection>()) {
    for (auto item = collection->items->begin(); item != collection->items->end() && count <= limit; ++item) {
      count += count_items(*item, limit - count);
    }
  }
  return count;
}

std::size_t checked_index(const Object& index, std::size_t size, const Node& at) {
  const Constant* constant = index.as<Constant>();
  long position = small_integer(constant != nullptr ? without_enum(*constant) : index, at, "an index");
  if (position < 0) position += static_cast<long>(size);
  if (position < 0 || position >= static_cast<long>(size)) refuse(reason::kTypeError, at, "this index is out of range");
  return position;
}

// A message ends up in a dataset's manifest, so it quotes names but no values.
bool is_quotable(const Node& node) {
  bool holds_number = false;
  syntax::walk(node, [&](const Node& part) { holds_number |= part.is(Kind::Number) || part.is(Kind::Unsupported); });
  return !holds_number && node.source.size() <= 60 && node.source.find_first_of("'\"#\n") == std::string_view::npos;
}

}  // namespace

void refuse_evaluation(const Node& at) {
  const std::string what = is_quotable(at)                           ? fmt::format("`{}`", at.source)
                           : at.is(Kind::Call) && is_quotable(at[0]) ? fmt::format("`{}(...)`", at[0].source)
                                                                     : "this";
  refuse(reason::kNeedsInterpreter, at, "only Python can evaluate " + what);
}

void unquote_annotation(const Node& annotation, const std::function<void(const Node&)>& use) {
  if (!annotation.is(Kind::String)) return use(annotation);
  const std::string text = syntax::string_value(annotation);
  const syntax::Tree tree = syntax::parse(python_strip(text));
  if (tree.statements.size() != 1 || !tree.statements[0]->is(Kind::Expression)) refuse_evaluation(annotation);
  try {
    use((*tree.statements[0])[0]);
  } catch (const Refusal& refusal) {
    refuse(refusal.reason(), annotation, refusal.what());
  }
}

Object make_collection(Kind kind, std::vector<Object> items, const Node& at) {
  Object collection = Collection{kind, std::make_shared<std::vector<Object>>(std::move(items))};
  if (count_items(collection, kMaxComponents) > kMaxComponents) {
    refuse(reason::kLimitExceeded, at, "a constant holds more than {} items", kMaxComponents);
  }
  return collection;
}

bool is_true(const Object& object, const Node& at) {
  if (const auto* constant = object.as<Constant>()) return is_true(*constant);
  if (const auto* collection = object.as<Collection>()) return !collection->items->empty();
  if (object.as<LibraryName>() != nullptr) refuse_evaluation(at);
  return !object.is_none();
}

Type as_type(const Object& object, const Node& at) {
  if (const auto* type = object.as<TypeObject>()) return type->type;
  if (object.as<const Builtin*>() != nullptr)
    refuse(reason::kTypeError, at, "this is a function of Warp's, not a type");
  refuse(reason::kUnsupportedFeature, at, "kgen does not know this as a Warp type");
}

void check_parameter_type(const Type& type, const Node& at) {
  const Type& held = held_type(type);
  if (held.is_opaque("Mesh") || held.is_opaque("slice") ||
      (held.is(TypeKind::Opaque) && held.opaque_name().ends_with("Tiled"))) {
    refuse(reason::kTypeError, at, "Warp cannot take a {} as a parameter", python_name(type));
  }
}

void check_rotation_dtype(const Object& dtype, const Node& at) {
  if (dtype.as<TypeObject>() != nullptr && dtype.as<TypeObject>()->is_python_builtin) {
    refuse(reason::kUnsupportedFeature, at,
           "kgen does not support dtype=float for a quaternion or transform; write wp.float32");
  }
}

std::optional<int> static_length(const Type& type) {
  if (type.is(TypeKind::Tuple)) return static_cast<int>(type.members().size());
  if (type.is(TypeKind::Tile)) return type.tile().shape[0];
  return type.is_numeric() ? std::optional(type.rows()) : std::nullopt;
}

std::optional<Object> type_attribute(const Type& type, std::string_view name) {
  const bool has_elements = type.is(TypeKind::Array) || type.is(TypeKind::Tile);
  if (name == "dtype" && type.is_numeric()) return TypeObject{type.scalar()};
  if (name == "dtype" && has_elements) return TypeObject{type.element()};
  if (name == "length" && type.is_numeric()) return python_int(type.component_count());
  if (name == "shape" && type.is(TypeKind::Tile)) {
    auto extents = std::make_shared<std::vector<Object>>();
    for (const int extent : type.tile().shape) extents->emplace_back(python_int(extent));
    return Collection{Kind::Tuple, extents};
  }
  if (name == "ndim" && type.is(TypeKind::Array)) return python_int(type.rank());
  return std::nullopt;
}

Object attribute_of(const Object& object, const Node& attribute, const Dialect& dialect) {
  const std::string_view name = attribute.text;
  if (const auto* library = object.as<LibraryName>()) {
    if (auto member = library_attribute(library->path, name, dialect)) return std::move(*member);
    refuse_library_attribute(library->path, name, dialect, attribute);
  }
  if (const auto* group = object.as<Class>()) {
    if (const auto found = group->members->find(name); found != group->members->end()) return found->second;
    // Python gives classes members of their own, such as __name__, and kgen's stand-ins for NumPy's are partial.
    refuse(reason::kNeedsInterpreter, attribute, "the class has no constant or helper `{}`", name);
  }
  const auto* constant = object.as<Constant>();
  if (constant != nullptr && is_enum_member(*constant) && name == "value") return without_enum(*constant);
  refuse_evaluation(attribute);
}

Object Evaluator::evaluate(const Node& node) const {
  switch (node.kind) {
    case Kind::Name: return name(node);
    case Kind::Singleton:
      if (node.text == "None") return {};
      [[fallthrough]];
    case Kind::Number:
    case Kind::String: return literal_constant(node);
    case Kind::Attribute: return attribute_of(evaluate(node[0]), node, *globals_.dialect);
    case Kind::Subscript: return subscript(node);
    case Kind::Call: return is_watched(node) ? read_item(item(node), node) : call(node);
    case Kind::Unary: return apply_unary(node.op, evaluate(node[0]), node);
    case Kind::Binary: return apply_binary(node.op, evaluate(node[0]), evaluate(node[1]), node);
    case Kind::Conditional: return evaluate(node[is_true(evaluate(node[0]), node[0]) ? 1 : 2]);
    case Kind::Logical: {
      Object value;
      for (const Node* operand : node.children) {
        value = evaluate(*operand);
        if (is_true(value, *operand) == (node.op == Operator::Or)) break;
      }
      return value;
    }
    case Kind::Compare: {
      Object left = evaluate(node[0]);
      for (const Node* comparand : node.children.subspan(1)) {
        Object right = evaluate((*comparand)[0]);
        if (!apply_comparison(comparand->op, left, right, node)) return python_constant(false);
        left = std::move(right);
      }
      return python_constant(true);
    }
    case Kind::Tuple:
    case Kind::List:
    case Kind::Dict: {
      std::vector<Object> items;
      for (const Node* part : node.children) {
        if (part->is(Kind::Pass)) continue;
        if (!part->is(Kind::Starred)) {
          items.push_back(item(*part));
          continue;
        }
        const Object packed = evaluate((*part)[0]);
        const auto* inner = packed.as<Collection>();
        if (inner == nullptr || (inner->kind == Kind::Dict) != node.is(Kind::Dict)) refuse_evaluation(*part);
        items.insert(items.end(), inner->items->begin(), inner->items->end());
      }
      return make_collection(node.kind, std::move(items), node);
    }
    default: refuse_evaluation(node);
  }
}

Type Evaluator::annotation(const Node& node) const {
  Type type;
  unquote_annotation(node, [&](const Node& expression) { type = as_type(evaluate(expression), expression); });
  return type;
}

bool Evaluator::is_watched(const Node& node) const {
  return globals_.reads != nullptr && node.is(Kind::Call) && node.children.size() > 1 && node[0].is_name(kWatchedPart);
}

Object Evaluator::item(const Node& node) const {
  if (!is_watched(node)) return evaluate(node);
  Watched watched{small_integer(evaluate(node[1]), node, "a part's number"), globals_.reads};
  try {
    if (node.children.size() > 2) watched.value = std::make_shared<Object>(evaluate(node[2]));
  } catch (const Refusal&) {  // NOLINT(bugprone-empty-catch): it matters only if the item is read
  }
  return watched;
}

Object Evaluator::dictionary(const Node& call) const {
  std::vector<Object> items;
  for (const Node* argument : call.children.subspan(1)) {
    if (argument->is(Kind::Keyword)) {
      items.insert(items.end(), {python_string(std::string(argument->text)), item((*argument)[0])});
      continue;
    }
    const Object first = evaluate(*argument);
    const auto* copied = first.as<Collection>();
    if (argument != &call[1] || copied == nullptr || copied->kind != Kind::Dict) refuse_evaluation(call);
    items = *copied->items;
  }
  return make_collection(Kind::Dict, std::move(items), call);
}

Object Evaluator::name(const Node& node) const {
  for (const Names* names : {locals_, static_cast<const Names*>(&globals_)}) {
    if (names == nullptr) continue;
    if (const auto found = names->find(node.text); found != names->end()) return found->second;
  }
  if (auto builtin = library_attribute("builtins", node.text, *globals_.dialect)) return std::move(*builtin);
  if (is_python_builtin(node.text)) refuse_evaluation(node);
  refuse(reason::kUndefinedName, node, "`{}` is not a constant that is defined by this point", node.text);
}

Object Evaluator::subscript(const Node& node) const {
  const Object object = evaluate(node[0]);
  Object index = read_whole(evaluate(node[1]), node);
  const auto* several = index.as<Collection>();
  if (const auto* library = object.as<LibraryName>()) {
    if (library->path == "typing.Literal") return index;
    if (library->path == "builtins.tuple" || library->path == "typing.Tuple") {
      std::vector<Type> members;
      for (const Object& member : several != nullptr ? *several->items : std::vector{index})
        members.push_back(as_type(member, node));
      return TypeObject{Type::tuple(std::move(members))};
    }
    if (library->path == "warp.tile" && several != nullptr && several->items->size() > 1) {
      const std::vector<Object>& items = *several->items;
      const Object shape = items[1].as<Collection>() != nullptr
                               ? items[1]
                               : make_collection(Kind::Tuple, {items.begin() + 1, items.end()}, node);
      return TypeObject{tile_annotation(items.data(), &shape, node)};
    }
    if (several == nullptr) return TypeObject{array_type(library->path, &index, nullptr, node)};
    if (several->items->size() != 2) refuse_evaluation(node);
    return TypeObject{array_type(library->path, several->items->data(), &several->items->back(), node)};
  }
  if (const auto* collection = object.as<Collection>()) {
    const std::vector<Object>& items = *collection->items;
    if (collection->kind != Kind::Dict) return read_item(items[checked_index(index, items.size(), node)], node);
    for (std::size_t end = items.size(); end > 0; end -= 2) {
      if (apply_comparison(Operator::Equal, read_item(items[end - 2], node), index, node))
        return read_item(items[end - 1], node);
    }
    refuse(reason::kTypeError, node, "the dictionary has no such key");
  }
  refuse_evaluation(node);
}

Evaluator::Arguments Evaluator::arguments_of(const Node& call) const {
  Arguments arguments;
  for (const Node* argument : call.children.subspan(1)) {
    if (argument->is(Kind::Keyword)) {
      arguments.keywords.emplace_back(argument->text, read_whole(evaluate((*argument)[0]), call));
    } else if (argument->is(Kind::Starred)) {
      const Object packed = read_whole(evaluate((*argument)[0]), call);
      const auto* collection = packed.as<Collection>();
      if (collection == nullptr || collection->kind == Kind::Dict) refuse_evaluation(*argument);
      arguments.positional.insert(arguments.positional.end(), collection->items->begin(), collection->items->end());
    } else {
      arguments.positional.push_back(read_whole(evaluate(*argument), call));
    }
  }
  return arguments;
}

Object Evaluator::call(const Node& node) const {
  if (variables_ != nullptr && node[0].is_name("len") && node.children.size() == 2 && node[1].is(Kind::Name)) {
    const Type* variable = lookup(*variables_, node[1].text);
    if (const auto length = variable != nullptr ? static_length(*variable) : std::nullopt) return python_int(*length);
  }
  const Object callee = evaluate(node[0]);
  if (callee.is_library("builtins.dict")) return dictionary(node);
  const bool is_bool = callee.as<TypeObject>() != nullptr && callee.as<TypeObject>()->type == Scalar::Bool;
  const bool reads_no_item = is_bool || callee.is_library("builtins.len") || callee.is_library("warp.static");
  if (reads_no_item && node.children.size() == 2 && !node[1].is(Kind::Keyword) && !node[1].is(Kind::Starred))
    return apply_call(callee, {{evaluate(node[1])}}, node);
  return apply_call(callee, arguments_of(node), node);
}

}  // namespace kgen::lower
