#include "dataset_tools/eval/evaluate.h"

#include <fmt/core.h>
#include <tbb/parallel_for_each.h>
#include <unistd.h>

#include <chrono>
#include <filesystem>
#include <map>
#include <mutex>

#include "dataset_tools/eval/completions.h"
#include "dataset_tools/eval/scores.h"
#include "schemas/reader.h"
#include "support/file.h"
#include "support/stream.h"

namespace kgen::eval {
namespace {

namespace fs = std::filesystem;

// The entries that share each text, so that a repeated completion is judged once.
using Answers = std::map<std::string_view, std::vector<Entry*>>;

struct Problem {
  Record record;
  Answers answers;
};

class Progress {
 public:
  explicit Progress(std::size_t total) : total_(total) {}
  ~Progress() {
    if (terminal_) fmt::print(stderr, "\r\033[K");
  }

  void advance(std::size_t count) {
    const std::scoped_lock lock(mutex_);
    done_ += count;
    const auto now = std::chrono::steady_clock::now();
    if (now - shown_ < std::chrono::milliseconds(terminal_ ? 200 : 10'000)) return;
    shown_ = now;
    fmt::print(stderr, "judged {} of {} completions{}", done_, total_, terminal_ ? '\r' : '\n');
  }

 private:
  std::mutex mutex_;
  std::size_t total_;
  std::size_t done_ = 0;
  bool terminal_ = isatty(STDERR_FILENO) != 0;
  std::chrono::steady_clock::time_point shown_ = std::chrono::steady_clock::now();
};

std::string choose_verdicts_path(const EvalOptions& options) {
  std::error_code error;
  std::string path = options.verdicts;
  if (path.empty()) {
    const bool is_stream = options.completions.starts_with("/dev/") || !fs::is_regular_file(options.completions, error);
    path = is_stream ? "verdicts.jsonl" : fs::path(options.completions).replace_extension(".verdicts.jsonl").string();
  }
  const fs::path data = fs::path(options.dataset) / "data";
  if (fs::equivalent(path, options.completions, error) || fs::equivalent(path, options.dataset, error) ||
      fs::equivalent(fs::absolute(path).parent_path(), data, error)) {
    throw UsageError(fmt::format("the verdicts would spoil an input at {}: name another file with -o", path));
  }
  return path;
}

std::vector<Completion> read_completions(const std::string& path) {
  const std::string text = read_file(path, std::size_t{8} << 30);
  try {
    return parse_completions(text);
  } catch (const Error& error) {
    throw Error(fmt::format("cannot read {}: {}", path, error.what()));
  }
}

// Streams the dataset, and holds only the records that are being judged.
void judge_all(RecordReader& reader, std::map<std::string_view, Answers> waiting, const EvalOptions& options,
               Progress& progress) {
  Sandbox sandbox;
  const auto next_problem = [&]() -> std::optional<Problem> {
    while (!waiting.empty()) {
      std::optional<Record> record = reader.next();
      if (!record) break;
      if (auto found = waiting.extract(record->id)) return Problem{std::move(*record), std::move(found.mapped())};
    }
    return std::nullopt;
  };
  const auto judge_problem = [&](const Problem& problem) {
    const Judge judge(problem.record, options.judge, sandbox);
    tbb::parallel_for_each(problem.answers, [&](const Answers::value_type& answer) {
      const Verdict verdict = judge.judge(answer.first);
      for (Entry* entry : answer.second) {
        entry->category = problem.record.metadata.category;
        entry->project = problem.record.metadata.origin.value_or(Origin()).project();
        entry->verdict = verdict;
      }
      progress.advance(answer.second.size());
    });
  };
  process_stream(options.threads, FinishOrder::Any, next_problem, judge_problem, [](const Problem&) {});
}

}  // namespace

std::string evaluate(EvalOptions options) {
  options.judge.target = language_named(options.target);
  RecordReader reader(options.dataset);
  const std::vector<Completion> completions = read_completions(options.completions);
  const ReportOptions report{options.target, choose_verdicts_path(options), options.ks};

  std::vector<Entry> entries;
  entries.reserve(completions.size());
  std::map<std::string_view, Answers> waiting;
  for (const auto& [line, id, text, problem] : completions) {
    Entry& entry = entries.emplace_back(Entry{line, id});
    entry.verdict.reason = problem.empty() ? kUnknownId : kBrokenLine;
    entry.verdict.detail =
        problem.empty() ? fmt::format("the dataset has no record with the id '{:.64}'", id) : problem;
    if (problem.empty()) waiting[id][text].push_back(&entry);
  }
  if (!waiting.empty()) {
    // Find out now whether the verdicts can be written, and leave earlier ones be until there are new ones.
    append_to_file(report.verdicts_path, "");
    Progress progress(entries.size());
    judge_all(reader, std::move(waiting), options, progress);
    write_file(report.verdicts_path, verdict_lines(entries));
  }

  for (const std::string& warning : warnings(entries, report)) {
    fmt::print(stderr, "kgen: {}: {}\n", options.completions, warning);
  }
  if (std::ranges::none_of(entries, &Entry::scored)) {
    throw Error(fmt::format(R"({} has no line {{"id": ..., "completion": ...}} for a record of {})",
                            options.completions, options.dataset));
  }
  return options.json ? json_report(entries, report) : text_report(entries, report);
}

}  // namespace kgen::eval
