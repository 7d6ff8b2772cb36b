// A task makes a prompt and an answer of a record, and says how to score a completion.
// Each is one file: NAME_task.cpp defines `extern const Task NAME_task`, and the build lists it. A task is for the
// records of one source, and those of different sources may share a name.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "judge/judge.h"

namespace kgen {

inline constexpr const char* kDefaultTask = "translate";

// The flags of `kgen export` that shape a prompt and its answer. Those without a value are the task's to fill in.
struct PromptOptions {
  std::string task = kDefaultTask;
  std::string from = "python";
  std::optional<std::string> to;
  std::optional<std::string> prompt;  // A template.
  std::optional<bool> strip_quoted_python;
  bool drop_unpredictable = true;
  bool with_support = false;
  bool self_contained = false;
  Source source = Source::Warp;  // Of the records.
};

// What a row holds for its task alone, by name. Each is a column of the row, and a key of its `record` too.
using TaskColumns = std::map<std::string_view, std::string>;

struct Exercise {
  std::string prompt;
  std::string completion;
  std::string_view left_out;  // Why the record gives none, such as "having no backward code".
  TaskColumns columns;
};

// Safe to call from many threads at once.
using Scorer = std::function<eval::Verdict(std::string_view completion)>;

struct Task {
  std::string_view name;
  Source source = Source::Warp;
  std::string_view default_target;
  bool has_one_target = false;  // Its answers are whole programs in that language.
  bool answers_in_code = true;  // If not, a target only names the stage that the prompt shows.
  bool needs_examples = false;
  bool likes_gradients = false;  // `problems` draws some of its records with them.
  std::span<const std::string_view> column_names;

  // What the rows of `problems` are made with.
  PromptOptions (*options_for)(const eval::Language& target);
  // Fills in the defaults. Throws UsageError for options that cannot work.
  void (*settle)(PromptOptions& options);
  // It may mend the record. Throws UsageError if that lacks a stage. Safe from many threads.
  Exercise (*pose)(Record& record, const PromptOptions& settled, eval::Sandbox& sandbox);
  // Does the work that a record's completions have in common. A record that comes without its row has no columns.
  Scorer (*prepare)(const Record& record, const TaskColumns& columns, const eval::JudgeOptions& options,
                    eval::Sandbox& sandbox);
};

// Of the source, or else of any. Throws UsageError, listing the choices.
const Task& task_named(std::string_view name, std::optional<Source> source = std::nullopt);
std::string task_names(std::optional<Source> source = std::nullopt);  // With commas.

}  // namespace kgen
