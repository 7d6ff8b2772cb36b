#include "tasks/task.h"

#include <fmt/core.h>
#include <simdjson.h>

namespace kgen {
namespace {

using eval::Language;
using simdjson::dom::element;

constexpr std::string_view kTranslate = "translate";

// A table that was saved from rows has nulls for the keys that some lack.
bool has(element object, std::string_view key) {
  return object[key].error() == simdjson::SUCCESS && !object[key].is_null();
}

std::optional<Task> task_in(element record) {
  if (!has(record, "task")) return std::nullopt;
  std::string_view name;
  std::string_view target;
  bool self_contained = false;
  if (record["task"].get(name) || record["target"].get(target) || record["self_contained"].get(self_contained))
    throw Error("task: expected a string, beside the string `target` and the boolean `self_contained`");
  check_task_name(name);
  return translation_to(eval::language_named(target), self_contained);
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
  } else if (!has(root, "python_source") && (has(root, "prompt") || has(root, "messages"))) {
    throw Error("the row has no `record` column: give the dataset that it came from, or export it --with-record");
  }
  problem.task = task_in(root);
  return text;
}

Problem with_record(Problem problem, Record record) {
  if (problem.id.empty()) problem.id = record.id;
  problem.record = std::move(record);
  return problem;
}

}  // namespace

void check_task_name(std::string_view name) {
  if (name != kTranslate) throw UsageError(fmt::format("unknown task '{}': choose {}", name, kTranslate));
}

Task translation_to(Language target, bool prefers_self_contained) {
  const bool has_choice = target == Language::Cpp || target == Language::Cuda;
  return {target, has_choice ? prefers_self_contained : target != Language::Backward};
}

std::string record_column(const Record& record, const Task& task) {
  std::string text;
  append_record(text, record);
  text.resize(text.rfind('}'));
  return text + fmt::format(R"(,"task":"{}","target":"{}","self_contained":{}}})", kTranslate,
                            eval::language_name(task.target), task.self_contained);
}

Task TaskOptions::with_defaults(bool prefers_self_contained) const {
  const Task task = translation_to(target.value_or(Language::Cpp), self_contained.value_or(prefers_self_contained));
  if (self_contained && *self_contained != task.self_contained) {
    throw UsageError(fmt::format("an answer for the target {} is {} self-contained: leave that option out",
                                 eval::language_name(task.target), task.self_contained ? "always" : "never"));
  }
  return task;
}

Task Problem::task_under(const TaskOptions& options) const {
  // A row that names no task counts as one of `problems`, and a record as the source of a default export.
  if (!task) return options.with_defaults(is_row);
  if (options.target && *options.target != task->target) {
    throw UsageError(fmt::format("row {} asks for {}, not {}: name no target, and each row is scored by its own", id,
                                 eval::language_name(task->target), eval::language_name(*options.target)));
  }
  if (options.self_contained && *options.self_contained != task->self_contained) {
    throw UsageError(fmt::format("row {} {} for a self-contained answer: leave that option out", id,
                                 task->self_contained ? "asks" : "does not ask"));
  }
  return *task;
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
