// Other names for things that a kernel needs, where two of them share one.
#pragma once

#include <algorithm>
#include <ranges>
#include <string>
#include <vector>

#include "extractor/project/resolver.h"

namespace kgen::project {

// A refusal, unless the entity can go by another name than this.
struct NameClash : ProjectRefusal {
  NameClash(const ProjectRefusal& refusal, Entity loser, std::string_view shared)
      : ProjectRefusal(refusal), entity(std::move(loser)), name(shared) {}

  Entity entity;
  std::string name;
};

class Renames {
 public:
  std::size_t size() const { return entries_.size(); }

  // The second `gain` becomes gain_2, and the third gain_3.
  void add(const NameClash& clash) {
    const auto number = std::ranges::count(entries_, clash.name, &Entry::name) + 2;
    entries_.push_back({clash.entity, clash.name, clash.name + "_" + std::to_string(number)});
  }

  std::string_view spelling(const Entity& entity, std::string_view name) const {
    for (const Entry& entry : std::views::reverse(entries_)) {
      if (entry.name == name && entry.entity == entity) return entry.spelling;
    }
    return name;
  }

 private:
  struct Entry {
    Entity entity;
    std::string name;
    std::string spelling;
  };

  std::vector<Entry> entries_;
};

}  // namespace kgen::project
