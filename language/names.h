// Looking names up, which a record does thousands of times.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace kgen {

// Reads only three letters, which tell most names apart.
struct NameHash {
  std::size_t operator()(std::string_view name) const noexcept {
    if (name.empty()) return 0;
    const auto letter = [&](std::size_t at) { return std::size_t{static_cast<unsigned char>(name[at])}; };
    return name.size() + 31 * (letter(0) + 37 * (letter(name.size() / 2) + 41 * letter(name.size() - 1)));
  }
};

// For kgen's own names. A user's might all collide.
template <typename Value>
using NameTable = std::unordered_map<std::string_view, Value, NameHash>;

// Numbers names from 0, in the order in which they first come.
class NameNumbers {
 public:
  NameNumbers() { entries_.reserve(64); }

  std::size_t size() const { return entries_.size(); }

  std::size_t number_of(std::string_view name) {
    std::uint32_t& newest = buckets_[NameHash()(name) % buckets_.size()];
    for (std::uint32_t link = newest; link != 0; link = entries_[link - 1].older) {
      if (entries_[link - 1].name == name) return link - 1;
    }
    entries_.push_back({name, newest});
    newest = entries_.size();
    return newest - 1;
  }

  // True if it is new.
  bool add(std::string_view name) {
    const std::size_t known = size();
    return number_of(name) == known;
  }

 private:
  struct Entry {
    std::string_view name;
    std::uint32_t older;
  };

  // A link is an entry's number plus one.
  std::array<std::uint32_t, 256> buckets_{};
  std::vector<Entry> entries_;
};

}  // namespace kgen
