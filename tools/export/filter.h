// Which records become rows.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "tools/export/options.h"
#include "tools/export/rows.h"

namespace kgen::exporting {

// Throws UsageError for bounds that nothing can meet.
void check_bounds(const FilterOptions& filter, const RowOptions& rows);

// The flag that leaves the record out, if one does. `lines` is nothing for a source that does not parse.
std::optional<std::string_view> excluding_flag(const FilterOptions& filter, const Record& record,
                                               std::optional<std::uint64_t> lines);
std::optional<std::string_view> excluding_flag(const FilterOptions& filter, const Row& row);

// The categories and features that the records have.
class Vocabulary {
 public:
  void add(const Metadata& metadata);

  // A name that no record has is probably misspelt. Throws UsageError for a wanted one; warns of an unwanted one.
  std::vector<std::string> check(const FilterOptions& filter) const;

 private:
  std::set<std::string> categories_;
  std::set<std::string> features_;
};

}  // namespace kgen::exporting
