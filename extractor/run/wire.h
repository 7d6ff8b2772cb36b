// Messages between kgen and its workers. Both ends are the same program, so values travel as their bytes.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <vector>

#include "extractor/run/layout.h"
#include "support/error.h"

namespace kgen::run {

// A struct travels as the members that an overload of members() ties together.
template <typename T, typename Struct>
concept Is = std::is_same_v<std::remove_const_t<T>, Struct>;

auto members(Is<Argument> auto& it) { return std::tie(it.name, it.shape, it.values, it.strides); }
auto members(Is<SpatialObject> auto& it) { return std::tie(it.kind, it.parts); }
auto members(Is<Launch> auto& it) { return std::tie(it.dim, it.inputs, it.objects); }
auto members(Is<Gradients> auto& it) { return std::tie(it.seeds, it.expected); }
auto members(Is<Example> auto& it) { return std::tie(it.launch, it.outputs, it.gradients); }
auto members(Is<Rejection> auto& it) { return std::tie(it.reason, it.detail); }
auto members(Is<Field> auto& it) { return std::tie(it.name, it.scalar, it.components, it.offset, it.array); }
auto members(Is<ArraySlot> auto& it) {
  return std::tie(it.name, it.rank, it.element_bytes, it.offset, it.first_field, it.indexed);
}
auto members(Is<ArgumentLayout> auto& it) {
  return std::tie(it.kernel_name, it.launch_rank, it.block_bytes, it.parameter_offsets, it.fields, it.arrays);
}

template <typename T>
concept Plain = std::is_arithmetic_v<T> || std::is_enum_v<T>;

// Hands the value's bytes to `take`, piece by piece. A pointer travels as what it points to.
template <typename T>
void for_each_piece(const T& value, const auto& take) {
  if constexpr (Plain<T>) {
    take(&value, sizeof(value));
  } else if constexpr (std::is_pointer_v<T>) {
    for_each_piece(*value, take);
  } else if constexpr (requires { value.has_value(); }) {
    for_each_piece(value.has_value(), take);
    if (value) for_each_piece(*value, take);
  } else if constexpr (requires { value.size(); }) {
    for_each_piece(std::uint64_t{value.size()}, take);
    if constexpr (Plain<typename T::value_type>) {
      take(value.data(), value.size() * sizeof(value[0]));
    } else {
      for (const auto& item : value) for_each_piece(item, take);
    }
  } else {
    std::apply([&](const auto&... member) { (for_each_piece(member, take), ...); }, members(value));
  }
}

class Writer {
 public:
  // It measures first, since a string that grows to megabytes takes a page fault for all that it moves.
  template <typename T>
  void put(const T& value) {
    std::size_t end = bytes_.size();
    std::size_t total = end;
    for_each_piece(value, [&](const void*, std::size_t size) { total += size; });
    bytes_.resize(total);
    for_each_piece(value, [&](const void* piece, std::size_t size) {
      if (size > 0) std::memcpy(bytes_.data() + end, piece, size);
      end += size;
    });
  }
  std::string take() { return std::move(bytes_); }

 private:
  std::string bytes_;
};

// Code that a worker ran may have overwritten its reply.
class GarbledMessage : public Error {
 public:
  GarbledMessage() : Error("a worker's message is garbled") {}
};

// Takes any bytes at all, and never allocates out of proportion to them.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  template <typename T>
  void get(T& value) {
    if constexpr (std::is_same_v<T, bool>) {
      value = *take(1, 1) != 0;
    } else if constexpr (Plain<T>) {
      std::memcpy(&value, take(1, sizeof(value)), sizeof(value));
    } else if constexpr (requires { value.has_value(); }) {
      if (*take(1, 1) != 0) get(value.emplace());
    } else if constexpr (requires { value.size(); }) {
      std::uint64_t count = 0;
      get(count);
      if constexpr (Plain<typename T::value_type>) {
        const char* items = take(count, sizeof(value[0]));
        value.resize(count);
        if (count > 0) std::memcpy(value.data(), items, count * sizeof(value[0]));
      } else {
        while (count-- > 0) get(value.emplace_back());
      }
    } else {
      std::apply([&](auto&... member) { (get(member), ...); }, members(value));
    }
  }

 private:
  const char* take(std::uint64_t count, std::size_t item_bytes) {
    if (count > rest_.size() / item_bytes) throw GarbledMessage();
    const char* start = rest_.data();
    rest_.remove_prefix(count * item_bytes);
    return start;
  }

  std::string_view rest_;
};

template <typename T>
std::string encode(const T& value) {
  Writer writer;
  writer.put(value);
  return writer.take();
}

template <typename T>
T decode(std::string_view bytes) {
  T value{};
  Reader(bytes).get(value);
  return value;
}

}  // namespace kgen::run
