#include "tasks/problem.h"

#include <fmt/core.h>
#include <simdjson.h>

#include "schemas/json_writer.h"
#include "support/hash.h"
#include "tasks/feedback.h"

namespace kgen {
namespace {

using simdjson::dom::element;

Assignment assignment_for(const Task& task, std::string_view target_name, bool prefers_self_contained) {
  if (!task.answers_in_code) return {&task};
  if (task.has_one_target && target_name != task.default_target) {
    throw UsageError(fmt::format("to {} records of the source {}, only answers in {} can be judged, not in {}",
                                 task.name, name_of(task.source), task.default_target, target_name));
  }
  const eval::Language& target = eval::language_named(target_name);
  if (task.has_one_target) return {&task, &target, true};
  return {&task, &target, target.may_define_helpers() ? prefers_self_contained : !target.is_backward};
}

// A table that was saved from rows has nulls for the keys that some lack.
bool has(element object, std::string_view key) {
  return object[key].error() == simdjson::SUCCESS && !object[key].is_null();
}

std::optional<Source> source_in(element record) {
  for (const SourceInfo& info : kSources) {
    if (has(record, info.program_field)) return info.source;
  }
  return std::nullopt;
}

std::optional<Assignment> assignment_in(element record) {
  if (!has(record, "task")) return std::nullopt;
  std::string_view name;
  if (record["task"].get(name)) throw Error("task: expected a string");
  const Task& task = task_named(name, source_in(record));
  std::string_view target;
  bool self_contained = false;
  if (task.answers_in_code && (record["target"].get(target) || record["self_contained"].get(self_contained)))
    throw Error("task: expected a string, beside the string `target` and the boolean `self_contained`");
  Assignment assignment = assignment_for(task, target, self_contained);
  for (const std::string_view column : task.column_names) {
    std::string_view text;
    if (record[column].get(text)) throw Error(fmt::format("{}: the task {} needs a string here", column, name));
    assignment.columns[column] = text;
  }
  return assignment;
}

// Fills in all of the problem but its record, and returns that record's JSON. Its parser will name any fault in it.
std::string unwrap(std::string_view json, Problem& problem) {
  thread_local simdjson::dom::parser parser;
  std::string text(json);
  element root;
  if (parser.parse(text).get(root)) return text;
  if (element column; !root["record"].get(column)) {
    problem.is_row = true;
    if (column.is_null()) throw Error("record: is null");
    if (root["id"].is_string()) problem.id = root["id"].get_string().value();
    text = column.is_string() ? std::string(column.get_string().value()) : simdjson::minify(column);
    if (parser.parse(text).get(root)) return text;
  } else if (!source_in(root) && (has(root, "prompt") || has(root, "messages"))) {
    throw Error("the row has no `record` column: give the dataset that it came from, or export it --with-record");
  }
  problem.assignment = assignment_in(root);
  return text;
}

Problem with_record(Problem problem, Record record) {
  if (problem.id.empty()) problem.id = record.id;
  problem.record = std::move(record);
  return problem;
}

}  // namespace

Scorer Assignment::prepare(const Record& record, eval::JudgeOptions limits, eval::Sandbox& sandbox) const {
  limits.target = target;
  limits.self_contained = self_contained;
  if (!limits.practice) return task->prepare(record, columns, limits, sandbox);
  limits.seed = hash64("practice", limits.seed);
  return [score = task->prepare(record, columns, limits, sandbox)](std::string_view completion) {
    eval::Verdict verdict = score(completion);
    if (verdict.correct == false) verdict.detail = feedback_on(verdict);
    return verdict;
  };
}

Assignment assignment_of(const PromptOptions& settled) {
  return assignment_for(task_named(settled.task, settled.source), *settled.to,
                        settled.self_contained || settled.with_support);
}

std::string record_column(const Record& record, const Assignment& assignment) {
  std::string text;
  append_record(text, record);
  text.resize(text.rfind('}'));
  text += fmt::format(R"(,"task":"{}")", assignment.task->name);
  if (assignment.target)
    text += fmt::format(R"(,"target":"{}","self_contained":{})", assignment.target->name, assignment.self_contained);
  for (const auto& [name, value] : assignment.columns) {
    text += fmt::format(R"(,"{}":)", name);
    JsonWriter(text).string(value);
  }
  return text + '}';
}

Assignment AssignmentOptions::with_defaults(bool prefers_self_contained, std::optional<Source> source) const {
  const Task& chosen = task_named(task ? task->name : kDefaultTask, source);
  const Assignment assignment = assignment_for(chosen, target ? target->name : chosen.default_target,
                                               self_contained.value_or(prefers_self_contained));
  if (assignment.target && self_contained && *self_contained != assignment.self_contained) {
    throw UsageError(fmt::format("an answer for the target {} is {} self-contained: leave that option out",
                                 assignment.target->name, assignment.self_contained ? "always" : "never"));
  }
  return assignment;
}

Assignment Problem::assignment_under(const AssignmentOptions& options) const {
  // A row that names no task counts as one of `problems`, and a record as the source of a default export.
  if (!assignment) return options.with_defaults(is_row, record.source);
  const auto expect = [&](std::string_view what, const auto* own, const auto* named) {
    if (own == nullptr || named == nullptr || own->name == named->name) return;
    throw UsageError(fmt::format("row {} asks for {}, not {}: name no {}, and each row is scored by its own", id,
                                 own->name, named->name, what));
  };
  expect("task", assignment->task, options.task);
  expect("target", assignment->target, options.target);
  if (assignment->target && options.self_contained && *options.self_contained != assignment->self_contained) {
    throw UsageError(fmt::format("row {} {} for a self-contained answer: leave that option out", id,
                                 assignment->self_contained ? "asks" : "does not ask"));
  }
  return *assignment;
}

Problem parse_problem(std::string_view json) {
  Problem problem;
  Record record = parse_record(unwrap(json, problem));
  return with_record(std::move(problem), std::move(record));
}

std::optional<Problem> next_problem(RecordReader& reader) {
  while (const std::optional<std::string_view> json = reader.next_text()) {
    Problem problem;
    std::string text;
    try {
      text = unwrap(*json, problem);
    } catch (const Error& error) {
      throw Error(fmt::format("{}: {}", reader.place().text(), error.what()));
    }
    if (std::optional<Record> record = parse_record_at(text, reader.place()))
      return with_record(std::move(problem), std::move(*record));
  }
  return std::nullopt;
}

}  // namespace kgen
