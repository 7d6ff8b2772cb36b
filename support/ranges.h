// What C++20's ranges leave to two or three lines each time.
#pragma once

#include <algorithm>
#include <functional>
#include <iterator>
#include <type_traits>
#include <vector>

namespace kgen {

// These three give null if there is no such item.
template <typename Range, typename Predicate>
auto* find_where(Range&& items, const Predicate& is_wanted) {
  const auto found = std::find_if(std::begin(items), std::end(items), is_wanted);
  return found != std::end(items) ? &*found : nullptr;
}

template <typename Range, typename Key, typename KeyOf>
auto* find_by(Range&& items, const Key& key, const KeyOf& key_of) {
  return find_where(items, [&](const auto& item) { return std::invoke(key_of, item) == key; });
}

template <typename Map, typename Key>
auto* lookup(Map& map, const Key& key) {
  const auto found = map.find(key);
  return found != map.end() ? &found->second : nullptr;
}

template <typename Range, typename Key, typename KeyOf = std::identity>
bool contains(const Range& items, const Key& key, const KeyOf& key_of = {}) {
  return std::ranges::find(items, key, key_of) != std::ranges::end(items);
}

// Calls `convert` on the items in order.
template <typename Range, typename Convert>
auto transformed(const Range& items, const Convert& convert) {
  std::vector<std::decay_t<std::invoke_result_t<Convert, decltype(*std::begin(items))>>> results;
  results.reserve(std::size(items));
  for (const auto& item : items) results.push_back(std::invoke(convert, item));
  return results;
}

}  // namespace kgen
