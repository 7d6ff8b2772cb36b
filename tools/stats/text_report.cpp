#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>

#include "support/utf8.h"
#include "tools/stats/real_kernels.h"
#include "tools/stats/report.h"

namespace kgen::stats {
namespace {

using Row = std::vector<std::string>;

constexpr std::size_t kMissingBuiltinsShown = 8;

// The first row is the heading. The first column holds names, and the others figures.
std::string table(std::vector<Row> rows) {
  std::vector<int> widths(rows.front().size());
  widths[0] = 24;  // So that the tables line up.
  for (Row& row : rows) {
    // A name from a record must not steer the terminal.
    std::ranges::replace_if(row[0], [](unsigned char c) { return c < ' '; }, '?');
    if (&row != &rows.front()) row[0].insert(0, "  ");
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max({widths[i], 7, count_code_points(row[i])});
  }
  std::string text = "\n";
  for (const Row& row : rows) {
    text += row[0] + std::string(widths[0] - count_code_points(row[0]), ' ');
    for (std::size_t i = 1; i < row.size(); ++i) text += fmt::format("  {:>{}}", row[i], widths[i]);
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

std::string percent_text(double value) { return fmt::format("{:.1f}%", value); }
std::string share(std::uint64_t part, std::uint64_t whole) { return percent_text(percent(part, whole)); }
std::string megabytes(std::uint64_t bytes) { return fmt::format("{:.1f}", static_cast<double>(bytes) / kMegabyte); }
std::string number(auto value) { return fmt::format("{}", value); }

std::string heading(const Statistics& statistics) {
  std::string text = fmt::format("{}: {} record{}, {} MB", statistics.path, statistics.all.records,
                                 statistics.all.records == 1 ? "" : "s", megabytes(statistics.all.bytes));
  if (statistics.examples > 0) text += fmt::format(", {} examples", statistics.examples);
  if (statistics.older_format > 0) text += fmt::format(", {} in the older format", statistics.older_format);
  const auto [train, validation, test] = statistics.splits;
  if (train + validation + test > 0) text += fmt::format("\ntrain {}, validation {}, test {}", train, validation, test);
  return text + '\n';
}

std::string categories(const Statistics& statistics) {
  std::vector<Row> rows = {{"Category", "records", "share", "MB", "structures", "distinct", "median lines"}};
  const auto add = [&](const std::string& name, const Group& group) {
    rows.push_back({name, number(group.records), share(group.records, statistics.all.records), megabytes(group.bytes),
                    number(group.structures), share(group.structures, group.records), number(group.lines.median())});
  };
  for (const auto& [name, group] : statistics.categories) add(name, group);
  if (statistics.categories.size() > 1) add("all", statistics.all);
  return table(rows);
}

std::string sizes(const Statistics& statistics) {
  std::vector<Row> rows = {{"Size in bytes", "median", "90%", "99%", "largest", "total MB"}};
  for (const FieldSizes& field : statistics.fields) {
    const Distribution& bytes = field.bytes;
    rows.push_back({std::string(field.name), fmt::format("{:.0f}", bytes.median()), number(bytes.percentile(90)),
                    number(bytes.percentile(99)), number(bytes.percentile(100)), megabytes(bytes.total())});
  }
  return table(rows);
}

std::string tokens(const Statistics& statistics) {
  if (statistics.fields.front().tokens.count() == 0) return "";
  std::vector<Row> rows = {{"Size in tokens", "median", "90%", "largest"}};
  for (const std::uint64_t budget : kTokenBudgets) rows[0].push_back(fmt::format("fit {}", budget));
  for (const FieldSizes& field : statistics.fields) {
    Row& row = rows.emplace_back(Row{std::string(field.name), fmt::format("{:.0f}", field.tokens.median()),
                                     number(field.tokens.percentile(90)), number(field.tokens.percentile(100))});
    for (const std::uint64_t budget : kTokenBudgets)
      row.push_back(share(field.pair_tokens.count_up_to(budget), field.tokens.count()));
  }
  return table(rows) +
         fmt::format("  A field fits a budget if it does so together with {}.\n", statistics.fields.front().name);
}

std::string variety(const Statistics& statistics) {
  if (!statistics.has_real_peers()) return "";
  const RealKernels& real = real_kernels();
  const Group& all = statistics.all;
  const BuiltinCoverage coverage = statistics.builtin_coverage();
  std::string text =
      table({{"Variety", "dataset", "real"},
             {"kernels", number(all.records), number(real.kernels)},
             {"distinct structures", share(all.structures, all.records), percent_text(real.distinct_percent)},
             {"lines, median", number(all.lines.median()), number(real.lines_median)},
             {"lines, 90%", number(all.lines.percentile(90)), number(real.lines_p90)},
             {"builtins", number(statistics.builtins.size()), number(real.builtins.size())},
             {"real builtin uses", percent_text(coverage.percent), percent_text(100)}});
  if (coverage.missing.empty()) return text;
  const auto shown = std::span(coverage.missing).first(std::min(coverage.missing.size(), kMissingBuiltinsShown));
  return text + fmt::format("  commonest missing: {}\n", fmt::join(shown, ", "));
}

std::string overlap(const Statistics& statistics) {
  if (statistics.held_out() == 0) return "";
  const auto row = [&](const std::string& name, std::uint64_t count) {
    return Row{name, number(count), share(count, statistics.held_out())};
  };
  return table({{"Held out, and also in train", "records", "share"},
                row("description", statistics.shared_descriptions),
                row("its first sentence", statistics.shared_purposes)});
}

std::string features(const Statistics& statistics) {
  std::vector<Row> rows = {{"Feature", "dataset", "real", "points"}};
  for (const auto& [name, records, real] : statistics.feature_shares()) {
    const double ours = percent(records, statistics.all.records);
    rows.push_back(
        {name, percent_text(ours), real ? percent_text(*real) : "-", real ? fmt::format("{:+.1f}", ours - *real) : ""});
  }
  if (!statistics.has_real_peers()) std::ranges::for_each(rows, [](Row& row) { row.resize(2); });
  return table(rows);
}

std::string backward(const Statistics& statistics) {
  std::vector<Row> rows = {{"Backward code", "records", "share"}};
  for (const auto& [outcome, count] : commonest_first(statistics.backward))
    rows.push_back({outcome, number(count), share(count, statistics.all.records)});
  return statistics.backward.empty() ? "" : table(rows);
}

std::string left_out(const Manifest& manifest) {
  std::vector<Row> rows = {{"Left out", "kernels", "of all tried"}};
  const auto add = [&](const std::string& name, std::uint64_t count) {
    rows.push_back({name, number(count), share(count, manifest.attempts())});
  };
  add("duplicates", manifest.duplicates);
  add(manifest.kind == DatasetKind::Extracted ? "refused" : "rejected", manifest.rejected());
  for (const auto& [reason, count] : commonest_first(manifest.rejects)) add("  " + reason, count);
  return table(rows);
}

}  // namespace

std::string text_report(const Statistics& statistics) {
  return heading(statistics) + categories(statistics) + sizes(statistics) + tokens(statistics) + variety(statistics) +
         overlap(statistics) + features(statistics) + backward(statistics) +
         (statistics.manifest ? left_out(*statistics.manifest) : "");
}

}  // namespace kgen::stats
