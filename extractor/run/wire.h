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

class Writer {
 public:
  template <typename T>
  void put(const T& value) {
    if constexpr (Plain<T>) {
      bytes_.append(reinterpret_cast<const char*>(&value), sizeof(value));
    } else if constexpr (requires { value.has_value(); }) {
      put(value.has_value());
      if (value) put(*value);
    } else if constexpr (requires { value.size(); }) {
      put(std::uint64_t{value.size()});
      if constexpr (Plain<typename T::value_type>) {
        bytes_.append(reinterpret_cast<const char*>(value.data()), value.size() * sizeof(value[0]));
      } else {
        for (const auto& item : value) put(item);
      }
    } else {
      std::apply([&](const auto&... member) { (put(member), ...); }, members(value));
    }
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
