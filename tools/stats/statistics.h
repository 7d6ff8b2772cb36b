// What `kgen stats` measures. Everything comes from the records, apart from what the manifest says was left out.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "tools/scan.h"
#include "tools/stats/distribution.h"

namespace kgen::stats {

struct Group {
  std::uint64_t records = 0;
  std::uint64_t bytes = 0;
  std::uint64_t structures = 0;  // Distinct ones.
  Distribution lines;            // Of the kernel itself, without its helpers.
};

struct FieldSizes {
  std::string_view name;
  Distribution bytes;
  Distribution tokens;       // Only with a tokenizer.
  Distribution pair_tokens;  // Of the field and python_source together.
};

inline constexpr std::uint64_t kTokenBudgets[] = {1000, 2000, 4000, 8000};

struct FeatureShare {
  std::string name;
  std::uint64_t records = 0;
  std::optional<double> real_percent;  // None for a feature that was not counted in real kernels.
};

struct BuiltinCoverage {
  double percent = 0;  // Of the uses of builtins in real kernels, those of one that the dataset calls too.
  std::vector<std::string> missing;  // Commonest first.
};

struct Statistics {
  std::string path;
  std::optional<Manifest> manifest;
  Source source = Source::Warp;
  std::vector<std::string> warnings;
  Group all;
  std::map<std::string, Group> categories;
  std::array<std::uint64_t, kSplits.size()> splits{};  // Records outside a dataset are in none.
  // The validation and test records that share these with a training record. A purpose is a description's first
  // sentence.
  std::uint64_t shared_descriptions = 0;
  std::uint64_t shared_purposes = 0;
  std::vector<FieldSizes> fields;
  Counts features;
  Counts builtins;  // The records that call each.
  Counts backward;  // The records with each value of metadata.backward.
  std::uint64_t examples = 0;
  std::uint64_t older_format = 0;
  std::uint64_t unparsed = 0;
  std::vector<ScannedRecord> samples;

  std::uint64_t held_out() const { return splits[1] + splits[2]; }

  // Whether real_kernels() is of this source, and so something to compare with.
  bool has_real_peers() const;
  // The dataset's features and those of real kernels, by name.
  std::vector<FeatureShare> feature_shares() const;
  BuiltinCoverage builtin_coverage() const;
};

// Memory grows by 24 bytes a record, for the structures and descriptions. Throws Error.
Statistics measure(const std::string& path, std::size_t samples, int jobs, const std::string& tokenizer = "");

// Zero of nothing is zero.
double percent(std::uint64_t part, std::uint64_t whole);

std::vector<std::pair<std::string, std::uint64_t>> commonest_first(const Counts& counts);

}  // namespace kgen::stats
