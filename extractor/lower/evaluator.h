// Evaluates the Python around a kernel (constants, annotations, wp.static) exactly, or refuses.
#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "extractor/lower/object.h"

namespace kgen::lower {

// The longest vector or matrix, in components, that a source may declare.
inline constexpr int kMaxComponents = 4096;

// The arguments of a call, of whatever is being passed.
template <typename Value>
struct CallArguments {
  std::vector<Value> positional;
  std::vector<std::pair<std::string_view, Value>> keywords;

  std::size_t size() const { return positional.size() + keywords.size(); }

  // The argument at that position or under that name, or null.
  const Value* find(std::size_t position, std::string_view name) const {
    if (position < positional.size()) return &positional[position];
    for (const auto& [keyword, value] : keywords) {
      if (keyword == name) return &value;
    }
    return nullptr;
  }
  const Value* keyword(std::string_view name) const { return find(positional.size(), name); }

  // Lines the arguments up with the parameters, null where one is left out. Nothing if any is left over.
  template <typename Parameters, typename NameOf>
  std::optional<std::vector<const Value*>> bind(const Parameters& parameters, const NameOf& name_of) const {
    std::vector<const Value*> bound;
    bound.reserve(std::size(parameters));
    std::size_t used = 0;
    for (const auto& parameter : parameters) {
      bound.push_back(find(bound.size(), name_of(parameter)));
      used += bound.back() != nullptr;
    }
    return used == size() ? std::optional(std::move(bound)) : std::nullopt;
  }
  std::optional<std::vector<const Value*>> bind(std::initializer_list<std::string_view> names) const {
    return bind(names, [](std::string_view name) { return name; });
  }
};

class Evaluator {
 public:
  using Arguments = CallArguments<Object>;
  using VariableTypes = std::unordered_map<std::string_view, Type>;

  // `locals` are a class's members or a kernel's constants. wp.static(len(x)) can ask about `variables`.
  explicit Evaluator(const Globals& globals, const Names* locals = nullptr, const VariableTypes* variables = nullptr)
      : globals_(globals), locals_(locals), variables_(variables) {}

  Object evaluate(const Node& node) const;
  Type annotation(const Node& node) const;
  Arguments arguments_of(const Node& call) const;

 private:
  Object name(const Node& node) const;
  Object item(const Node& node) const;
  Object dictionary(const Node& call) const;
  bool is_watched(const Node& node) const;
  Object subscript(const Node& node) const;
  Object call(const Node& node) const;

  const Globals& globals_;
  const Names* locals_;
  const VariableTypes* variables_;
};

// evaluator.cpp
// Calls `use` with the annotation, or with the expression in it if it is a string.
void unquote_annotation(const Node& annotation, const std::function<void(const Node&)>& use);
Object attribute_of(const Object& object, const Node& attribute, const Dialect& dialect);
std::optional<Object> type_attribute(const Type& type, std::string_view name);
std::optional<int> static_length(const Type& type);
Type as_type(const Object& object, const Node& at);
bool is_true(const Object& object, const Node& at);
// Warp hashes every signature, and has no code for some of its own types.
void check_parameter_type(const Type& type, const Node& at);
// Warp spells a quaternion or transform of Python's `float` in its own way, which spreads from variable to variable.
void check_rotation_dtype(const Object& dtype, const Node& at);
Object make_collection(Kind kind, std::vector<Object> items, const Node& at);

// evaluate_operator.cpp
const ir::Number& plain_number(const Object& object, const Node& at);
Object apply_unary(Operator op, const Object& operand, const Node& at);
Object apply_binary(Operator op, const Object& left, const Object& right, const Node& at);
bool apply_comparison(Operator op, const Object& left, const Object& right, const Node& at);

// evaluate_call.cpp
Object apply_call(const Object& callee, const Evaluator::Arguments& arguments, const Node& at);
Type array_type(std::string_view path, const Object* element, const Object* rank, const Node& at);

// tile_type.cpp
// Row-major and dense. Refuses a shape or element that kgen does not support.
Type make_tile(const Type& element, std::vector<int> shape, bool shared, const Node& at);
Type tile_annotation(const Object* element, const Object* shape, const Node& at);
int shared_bytes_of(const Type& type);
// The type of a copy: a shared tile gets storage of its own, and any other type stays as it is.
Type owning(const Type& type);

[[noreturn]] void refuse_evaluation(const Node& at);

}  // namespace kgen::lower
