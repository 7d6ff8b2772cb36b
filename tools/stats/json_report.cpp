#include <cmath>

#include "schemas/json_writer.h"
#include "tools/stats/real_kernels.h"
#include "tools/stats/report.h"

namespace kgen::stats {
namespace {

// Sizes span several powers of ten, so the ranges of a histogram grow.
constexpr double kRangesPerDoubling = 3;

double rounded(double percent) { return std::round(percent * 100) / 100; }

void write_histogram(JsonWriter& json, const Distribution& values) {
  json.begin_array();
  auto next = values.counts().begin();
  for (std::uint64_t from = 0, step = 0; next != values.counts().end(); ++step) {
    const auto below = static_cast<std::uint64_t>(std::exp2(static_cast<double>(step) / kRangesPerDoubling));
    std::uint64_t count = 0;
    for (; next != values.counts().end() && next->first < below; ++next) count += next->second;
    if (below > from && next != values.counts().begin()) {
      json.begin_object();
      json.key("from").count(from);
      json.key("below").count(below);
      json.key("count").count(count);
      json.end_object();
    }
    from = below;
  }
  json.end_array();
}

void write_distribution(JsonWriter& json, const Distribution& values, bool with_histogram) {
  json.begin_object();
  json.key("median").real(values.median());
  json.key("min").count(values.percentile(0));
  json.key("p90").count(values.percentile(90));
  json.key("p99").count(values.percentile(99));
  json.key("max").count(values.percentile(100));
  json.key("total").count(values.total());
  if (with_histogram) write_histogram(json.key("histogram"), values);
  json.end_object();
}

void write_group(JsonWriter& json, const Group& group, bool with_histogram) {
  json.key("records").count(group.records);
  json.key("bytes").count(group.bytes);
  json.key("distinct_structures").count(group.structures);
  json.key("distinct_percent").real(rounded(percent(group.structures, group.records)));
  write_distribution(json.key("lines"), group.lines, with_histogram);
}

void write_tokens(JsonWriter& json, const Statistics& statistics) {
  json.key("field_tokens").begin_object();
  for (const FieldSizes& field : statistics.fields) write_distribution(json.key(field.name), field.tokens, true);
  json.end_object();
  json.key("pairs_within_tokens").begin_object();
  for (const FieldSizes& field : statistics.fields) {
    json.key(field.name).begin_object();
    for (const std::uint64_t budget : kTokenBudgets)
      json.key(std::to_string(budget)).count(field.pair_tokens.count_up_to(budget));
    json.end_object();
  }
  json.end_object();
}

void write_features(JsonWriter& json, const Statistics& statistics) {
  json.begin_object();
  for (const auto& [name, records, real] : statistics.feature_shares()) {
    json.key(name).begin_object();
    json.key("records").count(records);
    json.key("percent").real(rounded(percent(records, statistics.all.records)));
    if (real) json.key("real_percent").real(*real);
    json.end_object();
  }
  json.end_object();
}

void write_builtins(JsonWriter& json, const Statistics& statistics) {
  const BuiltinCoverage coverage = statistics.builtin_coverage();
  json.begin_object();
  json.key("real_uses_covered_percent").real(rounded(coverage.percent));
  json.key("missing").strings(coverage.missing);
  json.key("records").counts(commonest_first(statistics.builtins));
  json.end_object();
}

void write_real_kernels(JsonWriter& json) {
  const RealKernels& real = real_kernels();
  json.begin_object();
  json.key("kernels").count(real.kernels);
  json.key("distinct_percent").real(real.distinct_percent);
  json.key("lines_median").real(real.lines_median);
  json.key("lines_p90").real(real.lines_p90);
  json.end_object();
}

}  // namespace

std::string json_report(const Statistics& statistics) {
  std::string text;
  JsonWriter json(text, true);
  json.begin_object();
  json.key("path").string(statistics.path);
  write_group(json, statistics.all, true);
  json.key("examples").count(statistics.examples);
  json.key("older_format").count(statistics.older_format);
  json.key("unparsed").count(statistics.unparsed);
  json.key("splits").begin_object();
  for (const Split split : kSplits) json.key(name_of(split)).count(statistics.splits[static_cast<int>(split)]);
  json.end_object();
  json.key("overlap").begin_object();
  json.key("held_out").count(statistics.held_out());
  json.key("description").count(statistics.shared_descriptions);
  json.key("first_sentence").count(statistics.shared_purposes);
  json.end_object();
  json.key("categories").begin_object();
  for (const auto& [name, group] : statistics.categories) {
    json.key(name).begin_object();
    write_group(json, group, false);
    json.end_object();
  }
  json.end_object();
  json.key("field_bytes").begin_object();
  for (const FieldSizes& field : statistics.fields) write_distribution(json.key(field.name), field.bytes, true);
  json.end_object();
  if (statistics.fields.front().tokens.count() > 0) write_tokens(json, statistics);
  write_features(json.key("features"), statistics);
  if (statistics.has_real_peers()) {
    write_builtins(json.key("builtins"), statistics);
    write_real_kernels(json.key("real"));
  }
  json.key("backward").counts(commonest_first(statistics.backward));
  if (const std::optional<Manifest>& manifest = statistics.manifest) {
    json.key("command").string(manifest->command);
    json.key("complete").boolean(manifest->complete);
    json.key("attempts").count(manifest->attempts());
    json.key("duplicates").count(manifest->duplicates);
    json.key("rejects").counts(commonest_first(manifest->rejects));
  }
  json.key("warnings").strings(statistics.warnings);
  json.end_object();
  return text + '\n';
}

}  // namespace kgen::stats
