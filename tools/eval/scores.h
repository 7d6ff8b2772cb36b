// From verdicts to the figures that `kgen eval` reports.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "judge/judge.h"

namespace kgen::eval {

inline constexpr std::string_view kBrokenLine = "broken_line";
inline constexpr std::string_view kUnknownId = "unknown_id";

// What became of one line of the completions file.
struct Entry {
  std::uint64_t line = 0;
  std::string id;
  std::string category;
  std::string project;  // Empty for a generated kernel.
  Verdict verdict;

  bool scored() const { return verdict.exact.has_value(); }  // False for a broken line or an unknown id.
};

// The chance that k of the n completions, drawn without replacement, include one of the c correct ones.
double pass_at_k(int n, int c, int k);

struct ReportOptions {
  std::string target;
  std::string verdicts_path;
  std::vector<int> ks;  // Empty: the usual ones. A k above the fewest completions of any record is left out.
};

std::string text_report(std::span<const Entry> entries, const ReportOptions& options);
std::string json_report(std::span<const Entry> entries, const ReportOptions& options);
std::string verdict_json(const Verdict& verdict);
std::string verdict_lines(std::span<const Entry> entries);

// What a reader of the scores must know: lines that were skipped, and records that were judged weakly or not at all.
std::vector<std::string> warnings(std::span<const Entry> entries, const ReportOptions& options);

}  // namespace kgen::eval
