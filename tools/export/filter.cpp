#include "tools/export/filter.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "pipeline/by_source.h"
#include "support/error.h"

namespace kgen::exporting {
namespace {

using Names = std::vector<std::string>;

bool has(const Names& names, const std::string& name) { return std::ranges::find(names, name) != names.end(); }

Names describe_unknown(std::string_view flag, const Names& names, const std::set<std::string>& known) {
  Names messages;
  for (const std::string& name : names) {
    if (known.contains(name)) continue;
    messages.push_back(fmt::format("{}: no record has '{}'; they have: {}", flag, name, fmt::join(known, ", ")));
  }
  return messages;
}

}  // namespace

void check_bounds(const FilterOptions& filter, const RowOptions& rows) {
  if (filter.tokens.is_set() && rows.tokenizer.empty()) throw UsageError("a limit on tokens needs a tokenizer");
  for (const auto& [unit, bounds] :
       {std::pair{"lines", filter.lines}, {"chars", filter.chars}, {"tokens", filter.tokens}}) {
    if (bounds.low && !bounds.allows(*bounds.low)) throw UsageError(fmt::format("--min-{0} is above --max-{0}", unit));
  }
}

std::optional<std::string_view> excluding_flag(const FilterOptions& filter, const Record& record,
                                               std::optional<std::uint64_t> lines) {
  const Metadata& metadata = record.metadata;
  const auto is_feature = [&](const std::string& name) { return has(metadata.features, name); };
  if (!filter.categories.empty() && !has(filter.categories, metadata.category)) return "--categories";
  if (has(filter.without_categories, metadata.category)) return "--without-categories";
  if (!std::ranges::all_of(filter.features, is_feature)) return "--features";
  if (std::ranges::any_of(filter.without_features, is_feature)) return "--without-features";
  if (filter.difficulty && filter.difficulty != difficulty_of(record)) return "--difficulty";
  if (!filter.lines.is_set() || (lines && filter.lines.allows(*lines))) return std::nullopt;
  return filter.lines.low > lines || !filter.lines.high ? "--min-lines" : "--max-lines";
}

std::optional<std::string_view> excluding_flag(const FilterOptions& filter, const Row& row) {
  if (!filter.chars.allows(row.chars)) return filter.chars.low > row.chars ? "--min-chars" : "--max-chars";
  if (!filter.tokens.allows(row.tokens)) return filter.tokens.low > row.tokens ? "--min-tokens" : "--max-tokens";
  return std::nullopt;
}

void Vocabulary::add(const Metadata& metadata) {
  categories_.insert(metadata.category);
  features_.insert(metadata.features.begin(), metadata.features.end());
}

Names Vocabulary::check(const FilterOptions& filter) const {
  for (const Names& errors : {describe_unknown("--categories", filter.categories, categories_),
                              describe_unknown("--features", filter.features, features_)}) {
    if (!errors.empty()) throw UsageError(errors.front());
  }
  Names warnings = describe_unknown("--without-categories", filter.without_categories, categories_);
  std::ranges::move(describe_unknown("--without-features", filter.without_features, features_),
                    std::back_inserter(warnings));
  return warnings;
}

}  // namespace kgen::exporting
