// Keeps the few things that were used last, because they are slow to make. Safe to use from many threads at once.
#pragma once

#include <algorithm>
#include <cstddef>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

namespace kgen::serve {

template <typename Thing, std::size_t Capacity>
class Recent {
 public:
  // Makes it from the arguments, unless it is still here.
  template <typename... Arguments>
  std::shared_ptr<Thing> get(const std::string& key, Arguments&&... arguments) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find(entries_, key, &Entry::first);
    if (found == entries_.end()) {
      entries_.emplace_front(key, std::make_shared<Thing>(std::forward<Arguments>(arguments)...));
      if (entries_.size() > Capacity) entries_.pop_back();
    } else {
      entries_.splice(entries_.begin(), entries_, found);
    }
    return entries_.front().second;
  }

 private:
  using Entry = std::pair<std::string, std::shared_ptr<Thing>>;
  std::mutex mutex_;
  std::list<Entry> entries_;
};

}  // namespace kgen::serve
