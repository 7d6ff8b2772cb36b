#include "tools/export/rows.h"

#include <initializer_list>

#include "pipeline/by_source.h"
#include "schemas/json_writer.h"
#include "support/error.h"
#include "support/utf8.h"

namespace kgen::exporting {
namespace {

struct Message {
  std::string_view role;
  std::string_view content;
};

void write_messages(JsonWriter& json, std::initializer_list<Message> messages) {
  json.begin_array();
  for (const auto& [role, content] : messages) {
    if (role == "system" && content.empty()) continue;
    json.begin_object();
    json.key("role").string(role);
    json.key("content").string(content);
    json.end_object();
  }
  json.end_array();
}

}  // namespace

RowMaker::RowMaker(RowOptions options, Source source)
    : options_(std::move(options)), task_(task_named(options_.prompts.task, source)) {
  options_.prompts.source = source;
  task_.settle(options_.prompts);
  if (!options_.system.empty() && options_.form == Form::PromptCompletion)
    throw UsageError("--system needs --form messages or --form chat");
  if (options_.with_record) assignment_ = assignment_of(options_.prompts);
  if (!options_.tokenizer.empty()) tokens_.emplace(options_.tokenizer);
}

Row RowMaker::make(Record& record) const {
  const auto [prompt, completion, left_out, columns] = task_.pose(record, options_.prompts, sandbox_);
  if (!left_out.empty()) return {.left_out = left_out};

  Row row;
  row.chars = count_code_points(options_.system) + count_code_points(prompt) + count_code_points(completion);
  if (tokens_) {
    for (const std::uint64_t count : tokens_->count({options_.system, prompt, completion})) row.tokens += count;
  }
  JsonWriter json(row.json);
  json.begin_object();
  json.key("id").string(record.id);
  json.key("category").string(record.metadata.category);
  const Message system{"system", options_.system};
  const Message user{"user", prompt};
  const Message assistant{"assistant", completion};
  switch (options_.form) {
    case Form::PromptCompletion:
      json.key("prompt").string(prompt);
      json.key("completion").string(completion);
      break;
    case Form::Messages: write_messages(json.key("messages"), {system, user, assistant}); break;
    case Form::Chat:
      write_messages(json.key("prompt"), {system, user});
      write_messages(json.key("completion"), {assistant});
      break;
    case Form::KernelBench: throw InternalError("a KernelBench problem is no row");
  }
  for (const auto& [name, value] : columns) json.key(name).string(value);
  if (options_.extra_columns) {
    json.key("chars").count(row.chars);
    if (tokens_) json.key("tokens").count(row.tokens);
    json.key("features").strings(record.metadata.features);
    json.key("difficulty").string(name_of(difficulty_of(record)));
  }
  // As text, which every table and collator passes on untouched.
  if (std::optional<Assignment> assignment = assignment_) {
    assignment->columns = columns;
    json.key("record").string(record_column(record, *assignment));
  }
  json.end_object();
  row.json += '\n';
  return row;
}

}  // namespace kgen::exporting
