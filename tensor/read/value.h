// What a name in a tensor program can stand for.
#pragma once

#include <variant>

#include "tensor/graph/graph.h"

namespace kgen::tensor {

struct Tensor {
  NodeId id = 0;
};

// `values[mask]`, whose length the data decides. All that can be done with it is to pad it to the length of `values`.
struct Selection {
  Tensor padded;
};

struct Value;
using List = std::vector<Value>;

struct Value
    : std::variant<std::monostate, bool, Index, double, std::string, List, Tensor, Selection, Type, Condition> {
  using variant::variant;

  template <typename T>
  const T* find() const {
    return std::get_if<T>(this);
  }
  template <typename T>
  const T& as() const {
    if (const T* found = find<T>()) return *found;
    reject("an argument is of the wrong kind");
  }

  bool is_none() const { return index() == 0; }
  std::optional<double> number() const;  // If it is known now.
  std::int64_t integer() const;
  Indices indices() const;

  // Throws Refusal, to which the reader adds the place.
  [[noreturn]] static void reject(const std::string& why);
};

List list_of(const Indices& indices);

// Counts from the end if it is negative.
std::size_t place_in(std::size_t count, const Value& place);

}  // namespace kgen::tensor
