// Reads the arguments of a call of a tile builtin, and emits it. Whatever does not fit is refused as no overload.
#pragma once

#include <algorithm>

#include "extractor/lower/handlers.h"
#include "support/ranges.h"

namespace kgen::lower {

class TileCall {
 public:
  TileCall(Context& context, std::string_view name, const Arguments& arguments)
      : context_(context), name_(name), arguments_(arguments), call_{ir::tile_native(name)} {}

 protected:
  bool is(std::string_view name) const { return name_ == name; }
  void require(bool condition) const {
    if (!condition) fail_overload(context_, name_, arguments_);
  }

  // Names the parameters, in order. An empty name is one that this variant of the builtin lacks.
  void takes(std::initializer_list<std::string_view> names) {
    std::ranges::copy_if(names, std::back_inserter(names_), [](std::string_view name) { return !name.empty(); });
    require(arguments_.bind(names_, [](std::string_view name) { return name; }).has_value());
  }

  const Operand* find(std::string_view name) const {
    const std::size_t position = std::ranges::find(names_, name) - names_.begin();
    return position < names_.size() ? arguments_.find(position, name) : nullptr;
  }
  Operand value(std::string_view name) const {
    require(find(name) != nullptr && find(name)->type() != nullptr);
    return *find(name);
  }
  Operand value(std::string_view name, const Type& type) const {
    require(*value(name).type() == type);
    return value(name);
  }
  Variable* variable(std::string_view name, TypeKind kind) const {
    require(value(name).type()->is(kind));
    return context_.as_value(value(name));
  }
  TileType& tile(std::string_view name) const { return variable(name, TypeKind::Tile)->type.tile(); }

  bool flag(std::string_view name, bool fallback) const {
    if (find(name) == nullptr) return fallback;
    const Constant* constant = value(name, Scalar::Bool).constant();
    if (constant == nullptr || constant->origin != Constant::Origin::Python)
      context_.fail(reason::kUnsupportedFeature, "kgen needs True or False as " + std::string(name));
    return is_true(*constant);
  }
  bool wants_shared(const Operand* storage) const {
    const std::string* text = storage != nullptr ? storage->string() : nullptr;
    require(storage == nullptr || (text != nullptr && (*text == "shared" || *text == "register")));
    return text != nullptr && *text == "shared";
  }
  bool is_tuple(std::string_view name) const {
    return find(name) != nullptr && (find(name)->type() == nullptr || find(name)->type()->is(TypeKind::Tuple));
  }

  std::vector<int> constants(std::string_view name) const {
    require(find(name) != nullptr);
    return transformed(tuple_members(context_, *find(name)),
                       [&](Operand it) { return constant_int(context_, it, name); });
  }
  Operands offset(std::size_t rank) const {
    Operands members = find("offset") != nullptr ? tuple_members(context_, *find("offset"))
                                                 : Operands(rank, context_.hold(python_int(0)));
    require(members.size() == rank);
    for (const Operand& member : members) require(member.has_type(Scalar::Int32));
    return members;
  }

  Type new_tile(const Type& element, std::vector<int> shape, bool shared = false) const {
    return make_tile(element, std::move(shape), shared, *context_.at);
  }
  Type requested_tile(const Type& element) const {
    return new_tile(element, constants("shape"), wants_shared(find("storage")));
  }

  void add_shape(const Type& type) {
    call_.template_arguments.insert(call_.template_arguments.end(), type.tile().shape.begin(), type.tile().shape.end());
  }
  void add_flag(bool value) { call_.template_arguments.emplace_back(std::string(value ? "true" : "false")); }
  Operand emit(const Type& result, const Operands& arguments) {
    return emit_call(context_, std::move(call_), std::span(&result, result.is(TypeKind::Void) ? 0 : 1), arguments);
  }

  Context& context_;
  std::string_view name_;
  const Arguments& arguments_;
  std::vector<std::string_view> names_;
  ir::Call call_;
};

}  // namespace kgen::lower
