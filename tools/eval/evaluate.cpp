#include "tools/eval/evaluate.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <tbb/parallel_for_each.h>
#include <unistd.h>

#include <chrono>
#include <filesystem>
#include <map>
#include <mutex>
#include <set>

#include "schemas/data_files.h"
#include "schemas/reader.h"
#include "support/file.h"
#include "support/stream.h"
#include "tools/eval/completions.h"
#include "tools/eval/scores.h"

namespace kgen::eval {
namespace {

namespace fs = std::filesystem;

// The entries that share each text, so that a repeated completion is judged once.
using Answers = std::map<std::string_view, std::vector<Entry*>>;

struct Answered {
  Record record;
  Assignment assignment;
  Answers answers;
};

// Streams the dataset, and gives each problem that has answers.
class Matcher {
 public:
  Matcher(RecordReader& reader, std::map<std::string_view, Answers> waiting, const AssignmentOptions& options)
      : reader_(reader), waiting_(std::move(waiting)), options_(options) {}

  std::optional<Answered> next() {
    // Rows are read to their end, where one may give an id another task.
    while (!waiting_.empty() || names_assignments_) {
      std::optional<Problem> problem = next_problem(reader_);
      if (!problem) break;
      names_assignments_ = names_assignments_ || problem->assignment;
      if (auto found = waiting_.extract(problem->id)) {
        const Assignment assignment = assignments_[found.key()] = problem->assignment_under(options_);
        return Answered{std::move(problem->record), assignment, std::move(found.mapped())};
      }
      const auto earlier = assignments_.find(problem->id);
      if (earlier != assignments_.end() && earlier->second != problem->assignment_under(options_)) {
        throw Error(fmt::format("{}: an earlier row has the id {} and another task: give each row an id of its own",
                                reader_.place().text(), problem->id));
      }
    }
    return std::nullopt;
  }

  // Such as "cpp,cuda". A task stands in where there is no target.
  std::string targets() const {
    std::set<std::string_view> names;
    for (const auto& [id, assignment] : assignments_)
      names.insert(assignment.target ? assignment.target->name : assignment.task->name);
    return fmt::to_string(fmt::join(names, ","));
  }

 private:
  RecordReader& reader_;
  std::map<std::string_view, Answers> waiting_;
  const AssignmentOptions& options_;
  std::map<std::string_view, Assignment> assignments_;  // By id.
  bool names_assignments_ = false;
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

// Holds only the records that are being judged.
void judge_all(Matcher& matcher, const EvalOptions& options, Progress& progress) {
  Sandbox sandbox;
  const auto judge_problem = [&](const Answered& problem) {
    const Scorer score = problem.assignment.prepare(problem.record, options.judge, sandbox);
    tbb::parallel_for_each(problem.answers, [&](const Answers::value_type& answer) {
      const Verdict verdict = score(answer.first);
      for (Entry* entry : answer.second) {
        entry->category = problem.record.metadata.category;
        entry->project = problem.record.metadata.origin.value_or(Origin()).project();
        entry->verdict = verdict;
      }
      progress.advance(answer.second.size());
    });
  };
  process_stream(
      options.threads, FinishOrder::Any, [&] { return matcher.next(); }, judge_problem, [](const Answered&) {});
}

}  // namespace

std::string evaluate(const EvalOptions& options) {
  RecordReader reader(options.dataset);
  checked_manifest(options.dataset, options.threads);
  const std::vector<Completion> completions = read_completions(options.completions);
  ReportOptions report{.verdicts_path = choose_verdicts_path(options), .ks = options.ks};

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
    Matcher matcher(reader, std::move(waiting), options.assignment);
    judge_all(matcher, options, progress);
    report.target = matcher.targets();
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
