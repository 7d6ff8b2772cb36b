#include "tools/stats/statistics.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "pipeline/by_source.h"
#include "support/words.h"
#include "tools/stats/overlap.h"
#include "tools/stats/real_kernels.h"
#include "tools/stats/samples.h"
#include "tools/token_counter.h"

namespace kgen::stats {
namespace {

template <typename T>
void keep_distinct(std::vector<T>& values) {
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

void add_builtins(std::string_view line, std::vector<std::string_view>& names) {
  constexpr std::string_view kPrefix = "wp.";
  words::for_each_match(line, kPrefix, [&](std::size_t at) {
    const std::string_view name = words::word_at(line, at + kPrefix.size());
    const bool called = line.substr(at + kPrefix.size() + name.size()).starts_with('(');
    const bool declares = name.starts_with("array") || name.starts_with("kernel") || name == "func" || name == "struct";
    if (words::starts_word(line, at) && !name.empty() && called && !declares) names.push_back(name);
  });
}

// Each NAME of `wp.NAME(` in a function, which is how builtins were counted in the real kernels.
std::vector<std::string_view> builtins_in(std::string_view source) {
  std::vector<std::string_view> names;
  bool in_function = false;
  while (!source.empty()) {
    const std::string_view line = source.substr(0, source.find('\n'));
    source.remove_prefix(std::min(line.size() + 1, source.size()));
    if (const std::string_view first = words::word_at(line, 0); !first.empty()) in_function = first == "def";
    if (in_function) add_builtins(line, names);
  }
  keep_distinct(names);
  return names;
}

void count(Counts& counts, std::string_view name) {
  const auto found = counts.find(name);
  ++(found == counts.end() ? counts[std::string(name)] : found->second);
}

// In the order of Statistics::fields, before the absent ones are dropped.
std::vector<std::optional<std::string_view>> texts_of(const Record& record) {
  std::vector<std::optional<std::string_view>> texts = {record.python_source};
  for (const TextField& field : kTextFields) texts.emplace_back(record.*field.member);
  texts.emplace_back(record.specification);
  return texts;
}

std::vector<std::uint64_t> count_tokens(const TokenCounter& counter, const Record& record) {
  std::vector<std::string_view> texts;
  for (const auto& text : texts_of(record)) texts.push_back(text.value_or(""));
  return counter.count(texts);
}

class Tally {
 public:
  explicit Tally(Statistics& result) : result_(result) {
    result_.fields.push_back({source_info(result.source).program_field});
    for (const TextField& field : kTextFields) result_.fields.push_back({field.name});
    result_.fields.push_back({"specification"});
  }

  void add(const ScannedRecord& scanned, std::optional<int> lines, const std::vector<std::string_view>& builtins,
           const std::vector<std::uint64_t>& tokens) {
    const Record& record = scanned.record;
    for (Group* group : {&result_.all, &result_.categories[record.metadata.category]}) {
      ++group->records;
      group->bytes += scanned.bytes;
      if (lines) group->lines.add(*lines);
    }
    structures_[record.metadata.category].push_back(record.metadata.structure);
    if (const std::optional<Split> split = scanned.place.split) {
      ++result_.splits[static_cast<int>(*split)];
      const std::string_view description = record.metadata.description;
      descriptions_.add(description, split != Split::Train);
      purposes_.add(description.substr(0, description.find(". ")), split != Split::Train);
    }
    const auto texts = texts_of(record);
    for (std::size_t index = 0; index < texts.size(); ++index) {
      const std::optional<std::string_view>& text = texts[index];
      if (!text) continue;
      FieldSizes& field = result_.fields[index];
      field.bytes.add(text->size());
      if (tokens.empty()) continue;
      field.tokens.add(tokens[index]);
      field.pair_tokens.add(tokens[index] + (index > 0 ? tokens[0] : 0));
    }
    for (const std::string& feature : record.metadata.features) count(result_.features, feature);
    for (const std::string_view builtin : builtins) count(result_.builtins, builtin);
    if (record.metadata.backward) count(result_.backward, *record.metadata.backward);
    result_.examples += record.examples ? record.examples->size() : 0;
    result_.older_format += record.is_converted();
    result_.unparsed += !lines;
  }

  void finish() {
    std::erase_if(result_.fields, [](const FieldSizes& field) { return field.bytes.count() == 0; });
    std::vector<std::uint64_t> all;
    for (auto& [category, structures] : structures_) {
      keep_distinct(structures);
      result_.categories[category].structures = structures.size();
      all.insert(all.end(), structures.begin(), structures.end());
      structures = std::vector<std::uint64_t>();
    }
    keep_distinct(all);
    result_.all.structures = all.size();
    result_.shared_descriptions = descriptions_.shared();
    result_.shared_purposes = purposes_.shared();
  }

 private:
  Statistics& result_;
  std::map<std::string, std::vector<std::uint64_t>> structures_;
  Overlap descriptions_;
  Overlap purposes_;
};

}  // namespace

Statistics measure(const std::string& path, std::size_t samples, int jobs, const std::string& tokenizer) {
  Scan scan(path, jobs);
  std::optional<TokenCounter> counter;
  if (!tokenizer.empty()) counter.emplace(tokenizer);
  Statistics result{.path = path, .manifest = scan.manifest(), .source = scan.source()};
  Tally tally(result);
  SamplePicker picker(samples);
  scan.run([&](ScannedRecord& scanned) {
    return [&, lines = kernel_lines(scanned.record), builtins = builtins_in(scanned.record.python_source),
            tokens = counter ? count_tokens(*counter, scanned.record) : std::vector<std::uint64_t>()] {
      tally.add(scanned, lines, builtins, tokens);
      picker.offer(std::move(scanned));
    };
  });
  tally.finish();
  result.samples = picker.take();
  result.warnings = scan.warnings();
  if (result.unparsed > 0) {
    result.warnings.push_back(
        fmt::format("the source of {} of the records is not a kernel that kgen can parse, so its "
                    "lines are not counted",
                    result.unparsed));
  }
  return result;
}

bool Statistics::has_real_peers() const { return source == RealKernels::kSource; }

std::vector<FeatureShare> Statistics::feature_shares() const {
  const auto real = has_real_peers() ? real_kernels().feature_percent : RealKernels().feature_percent;
  Counts named = features;
  for (const auto& [name, share] : real) named.emplace(name, 0);
  std::vector<FeatureShare> shares;
  for (const auto& [name, records] : named) {
    shares.push_back({name, records, real.contains(name) ? std::optional(real.at(name)) : std::nullopt});
  }
  return shares;
}

BuiltinCoverage Statistics::builtin_coverage() const {
  BuiltinCoverage coverage;
  std::uint64_t covered = 0;
  std::uint64_t total = 0;
  for (const auto& [name, uses] : real_kernels().builtins) {
    total += uses;
    if (builtins.contains(name)) {
      covered += uses;
    } else {
      coverage.missing.push_back(name);
    }
  }
  coverage.percent = percent(covered, total);
  return coverage;
}

double percent(std::uint64_t part, std::uint64_t whole) {
  return whole == 0 ? 0 : 100 * static_cast<double>(part) / static_cast<double>(whole);
}

std::vector<std::pair<std::string, std::uint64_t>> commonest_first(const Counts& counts) {
  std::vector<std::pair<std::string, std::uint64_t>> sorted(counts.begin(), counts.end());
  std::ranges::sort(sorted, [](const auto& a, const auto& b) { return std::tie(b.second, a) < std::tie(a.second, b); });
  return sorted;
}

}  // namespace kgen::stats
