#include "tools/eval/scores.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "extractor/run/rejected.h"
#include "tools/cost_json.h"

namespace kgen::eval {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kSkippedLinesShown = 10;

struct Tally {
  int all = 0;
  int judged = 0;
  int passed = 0;

  void add(std::optional<bool> result) {
    ++all;
    judged += result.has_value();
    passed += result.value_or(false);
  }
  std::optional<double> share() const { return judged == 0 ? std::nullopt : std::optional(1.0 * passed / judged); }
};

struct Group {
  Tally exact;
  Tally compiles;
  Tally correct;
  std::map<std::string_view, Tally> correct_by_record;
  std::map<std::string_view, double> branches_by_record;
  double total_reward = 0;
  int rewarded = 0;

  void add(const Entry& entry) {
    exact.add(entry.verdict.exact);
    compiles.add(entry.verdict.compiles);
    correct.add(entry.verdict.correct);
    total_reward += entry.verdict.reward.value_or(0);
    rewarded += entry.verdict.reward.has_value();
    correct_by_record[entry.id].add(entry.verdict.correct);
    if (entry.verdict.branches_reached) branches_by_record[entry.id] = *entry.verdict.branches_reached;
  }

  std::optional<double> reward() const { return rewarded == 0 ? std::nullopt : std::optional(total_reward / rewarded); }

  std::optional<double> branches_reached() const {
    double sum = 0;
    for (const auto& [id, share] : branches_by_record) sum += share;
    return branches_by_record.empty() ? std::nullopt
                                      : std::optional(sum / static_cast<double>(branches_by_record.size()));
  }

  std::optional<double> pass_at(int k) const {
    double sum = 0;
    int records = 0;
    for (const auto& [id, tally] : correct_by_record) {
      if (tally.judged == 0) continue;
      sum += pass_at_k(tally.judged, tally.passed, std::min(k, tally.judged));
      ++records;
    }
    return records == 0 ? std::nullopt : std::optional(sum / records);
  }
};

struct Summary {
  Group overall;
  std::map<std::string_view, Group> categories;
  std::map<std::string_view, Group> projects;
  std::map<std::string_view, int> reasons;
  int fewest_completions = 0;  // Of any record that was judged.
  std::set<int> ks;

  Summary(std::span<const Entry> entries, const ReportOptions& options) {
    for (const Entry& entry : entries) {
      if (!entry.scored()) continue;
      overall.add(entry);
      categories[entry.category].add(entry);
      if (!entry.project.empty()) projects[entry.project].add(entry);
      ++reasons[entry.verdict.reason];
    }
    for (const auto& [id, tally] : overall.correct_by_record) {
      if (tally.judged > 0 && (fewest_completions == 0 || tally.all < fewest_completions))
        fewest_completions = tally.all;
    }
    for (const int k : options.ks.empty() ? std::vector{1, 5, 10, 100, fewest_completions} : options.ks) {
      if (k >= 1 && k <= fewest_completions) ks.insert(k);
    }
  }
};

template <typename T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

// A diagnostic may quote any bytes at all.
std::string dump(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace) + "\n";
}

Json to_json(const Group& group, const std::set<int>& ks) {
  Json passes = Json::object();
  for (const int k : ks) passes[std::to_string(k)] = or_null(group.pass_at(k));
  return {{"records", group.correct_by_record.size()},
          {"completions", group.exact.judged},
          {"unjudged", group.exact.judged - group.correct.judged},
          {"exact", or_null(group.exact.share())},
          {"compiles", or_null(group.compiles.share())},
          {"correct", or_null(group.correct.share())},
          {"pass_at_k", passes},
          {"reward", or_null(group.reward())},
          {"branches_reached", or_null(group.branches_reached())}};
}

Json to_json(const Verdict& verdict) {
  return {{"exact", or_null(verdict.exact)},
          {"compiles", or_null(verdict.compiles)},
          {"correct", or_null(verdict.correct)},
          {"reason", verdict.reason},
          {"detail", verdict.detail},
          {"stored_examples", verdict.stored_examples},
          {"fresh_inputs", verdict.fresh_inputs},
          {"tests_passed", verdict.tests_passed},
          {"branches_reached", or_null(verdict.branches_reached)},
          {"reward", or_null(verdict.reward)},
          {"cost", verdict.cost ? cost_json<Json>(*verdict.cost) : Json()}};
}

std::string cell(std::optional<double> share) {
  return share ? fmt::format("{:9.1f}%", 100 * *share) : fmt::format("{:>10}", "-");
}

std::string row(std::string_view name, std::size_t width, const Group& group, const std::set<int>& ks) {
  std::string text = fmt::format("{:{}}{:9}{:13}", name, width, group.correct_by_record.size(), group.exact.judged);
  text += cell(group.exact.share()) + cell(group.compiles.share()) + cell(group.correct.share());
  for (const int k : ks) text += cell(group.pass_at(k));
  return text + "\n";
}

template <typename Predicate>
std::size_t count_records(std::span<const Entry> entries, Predicate predicate) {
  std::set<std::string_view> ids;
  for (const Entry& entry : entries) {
    if (entry.scored() && predicate(entry.verdict)) ids.insert(entry.id);
  }
  return ids.size();
}

std::size_t count_reason(std::span<const Entry> entries, std::string_view reason) {
  return std::ranges::count_if(entries, [&](const Entry& entry) { return entry.verdict.reason == reason; });
}

}  // namespace

// 1 - C(n - c, k) / C(n, k), as a product that cannot overflow.
double pass_at_k(int n, int c, int k) {
  double all_wrong = 1;
  for (int drawn = 0; drawn < k; ++drawn) all_wrong *= std::max(0.0, 1.0 * (n - c - drawn) / (n - drawn));
  return 1 - all_wrong;
}

std::string text_report(std::span<const Entry> entries, const ReportOptions& options) {
  const Summary summary(entries, options);
  std::size_t width = std::string_view("category").size();
  for (const auto* groups : {&summary.categories, &summary.projects}) {
    for (const auto& [name, group] : *groups) width = std::max(width, name.size());
  }
  std::string text = fmt::format("{:{}}{:>9}{:>13}{:>10}{:>10}{:>10}", "category", width, "records", "completions",
                                 "exact", "compiles", "correct");
  for (const int k : summary.ks) text += fmt::format("{:>10}", fmt::format("pass@{}", k));
  text += "\n";
  for (const auto& [name, group] : summary.categories) text += row(name, width, group, summary.ks);
  text += row("all", width, summary.overall, summary.ks) + "\n";
  if (!summary.projects.empty()) {
    text += "project\n";
    for (const auto& [name, group] : summary.projects) text += row(name, width, group, summary.ks);
    text += "\n";
  }
  for (const auto& [reason, count] : summary.reasons) text += fmt::format("{:8}  {}\n", count, reason);
  if (std::ranges::any_of(entries, [](const Entry& it) { return it.verdict.cost && it.verdict.reward; }))
    text += fmt::format("\nThe mean reward is {:.3f}", *summary.overall.reward());
  return text + fmt::format("\nThe verdicts are in {}\n", options.verdicts_path);
}

std::string json_report(std::span<const Entry> entries, const ReportOptions& options) {
  const Summary summary(entries, options);
  Json report = {{"target", options.target}};
  report.update(to_json(summary.overall, summary.ks));
  report["categories"] = report["projects"] = report["reasons"] = Json::object();
  for (const auto& [name, group] : summary.categories) report["categories"][name] = to_json(group, summary.ks);
  for (const auto& [name, group] : summary.projects) report["projects"][name] = to_json(group, summary.ks);
  for (const auto& [reason, count] : summary.reasons) report["reasons"][reason] = count;
  report["unknown_ids"] = count_reason(entries, kUnknownId);
  report["broken_lines"] = count_reason(entries, kBrokenLine);
  report["verdicts"] = options.verdicts_path;
  return dump(report, 2);
}

std::string verdict_json(const Verdict& verdict) {
  std::string text = dump(to_json(verdict), -1);
  text.pop_back();
  return text;
}

std::string verdict_lines(std::span<const Entry> entries) {
  std::string lines;
  for (const auto& [line, id, category, project, verdict] : entries) {
    Json object = {{"line", line}, {"id", id}, {"category", category}};
    object.update(to_json(verdict));
    lines += dump(object, -1);
  }
  return lines;
}

std::vector<std::string> warnings(std::span<const Entry> entries, const ReportOptions& options) {
  std::vector<std::string> notes;
  int skipped = 0;
  for (const Entry& entry : entries) {
    if (!entry.scored() && ++skipped <= kSkippedLinesShown) {
      notes.push_back(fmt::format("line {} is skipped: {}", entry.line, entry.verdict.detail));
    }
  }
  if (skipped > kSkippedLinesShown) notes.push_back(fmt::format("{} lines are skipped in all", skipped));

  const auto note = [&](std::size_t records, std::string_view what) {
    if (records > 0) notes.push_back(fmt::format("for {} of the records, {}", records, what));
  };
  note(count_records(entries, [](const Verdict& it) { return !it.correct.has_value(); }),
       "outputs cannot be judged, so `correct` and pass@k leave them out; the verdicts say why");
  const auto is_beyond_kgen = [](const Entry& it) {
    return it.verdict.correct == false && it.verdict.reason == run::reason::kUnsupported;
  };
  if (const auto count = std::ranges::count_if(entries, is_beyond_kgen); count > 0)
    notes.push_back(fmt::format("{} of the completions use what kgen cannot run, and so count as not correct", count));
  if (count_reason(entries, "no_gpu") > 0) notes.emplace_back("there is no GPU, so PTX is assembled but not run");
  if (count_reason(entries, "no_ptxas") > 0) {
    notes.emplace_back("there is no GPU and no ptxas, so PTX is only compared with the reference's text");
  }
  std::map<const Language*, int> strays;
  for (const Entry& entry : entries) {
    if (entry.verdict.other_target) ++strays[entry.verdict.other_target];
  }
  for (const auto& [language, count] : strays) {
    notes.push_back(fmt::format("{} of the completions belong to another target: score them with --target {}", count,
                                language->name));
  }
  note(count_records(entries, [](const Verdict& it) { return it.branches_reached && it.stored_examples == 0; }),
       "there are no stored examples, so `correct` rests on guessed inputs that may miss branches");
  note(count_records(entries, [](const Verdict& it) { return it.branches_reached && it.fresh_inputs == 0; }),
       "no fresh input was used, so `correct` rests on the stored examples alone");

  const int fewest = Summary(entries, options).fewest_completions;
  for (const int k : options.ks) {
    if (fewest == 0 || k <= fewest) continue;
    notes.push_back(fmt::format("pass@{0} needs {0} completions for every record, and one has {1}", k, fewest));
  }
  return notes;
}

}  // namespace kgen::eval
