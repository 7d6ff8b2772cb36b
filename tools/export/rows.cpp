#include "tools/export/rows.h"

#include <fmt/core.h>

#include <algorithm>
#include <initializer_list>

#include "schemas/json_writer.h"
#include "stages/cleaning.h"
#include "stages/self_contained.h"
#include "support/error.h"
#include "support/utf8.h"
#include "support/words.h"
#include "tools/write_json.h"

namespace kgen::exporting {
namespace {

struct Message {
  std::string_view role;
  std::string_view content;
};

// It ends in a single newline, which tokenizers do not merge with the completion's first word.
std::string default_template(const Stage& from) {
  return from.is_specification() ? "Write this kernel in {to}.\n\n{code}\n{interface}"
                                 : "Translate this kernel from {from} to {to}.\n\n{fenced_code}\n{interface}";
}

// Replaces each {word} with value_of(word), in one pass. Other braces are text.
std::string fill_template(std::string_view text, const auto& value_of) {
  std::string out;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string_view name = text[at] == '{' ? words::word_at(text, at + 1) : "";
    if (!name.empty() && text.substr(at + 1 + name.size()).starts_with('}')) {
      out += value_of(name);
      at += name.size() + 1;
    } else {
      out += text[at];
    }
  }
  return out;
}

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

bool RowOptions::strips_quoted_python() const {
  const Stage& given = find_stage("--from", from);
  return strip_quoted_python.value_or(to == "python" || given.is_compiled() || given.is_specification());
}

RowMaker::RowMaker(RowOptions options)
    : options_(std::move(options)),
      from_(find_stage("--from", options_.from)),
      to_(find_stage("--to", options_.to)),
      template_(options_.prompt.value_or(default_template(from_))) {
  if (&from_ == &to_) throw UsageError(fmt::format("--from and --to are both {}: name two stages", to_.name));
  if (options_.with_support && !to_.is_warp_output())
    throw UsageError("--with-support needs --to cpp or --to cuda, or a backward stage");
  if (options_.self_contained && (!to_.is_warp_output() || to_.is_backward || options_.with_support))
    throw UsageError("--self-contained needs --to cpp or --to cuda, without --with-support");
  if (options_.self_contained && !options_.drop_unpredictable)
    throw UsageError("--self-contained drops what is unpredictable, so it cannot go with --keep-unpredictable");
  if (!options_.system.empty() && options_.form == Form::PromptCompletion) {
    throw UsageError("--system needs --form messages or --form chat");
  }
  const auto prompt_showing = [&](const char* code) {
    return prompt_for({.cpp_forward = "", .cuda_forward = ""}, {from_, to_, {}, {.code = code}, {}});
  };
  if (prompt_showing("a") == prompt_showing("b") && template_.find("{description}") == std::string::npos) {
    throw UsageError("--prompt: the template does not show the kernel: put {code} or {fenced_code} in it");
  }
  if (options_.with_record) {
    task_ = translation_to(eval::language_named(options_.to), options_.self_contained || options_.with_support);
  }
  if (!options_.tokenizer.empty()) tokens_.emplace(options_.tokenizer);
}

std::string RowMaker::prompt_for(const Record& record, const Pair& pair) const {
  const StageText& given = pair.given;
  const StageText& answer = pair.answer;
  return fill_template(template_, [&](std::string_view name) {
    if (name == "interface") return interface_of(record, pair);
    if (name == "code") return given.whole();
    if (name == "fenced_code") return fenced(given.whole(), from_.language);
    if (name == "support") return answer.support;
    if (name == "fenced_support") return fenced(answer.support, to_.language);
    if (name == "signatures") return declarations_of(answer.code);
    if (name == "fenced_signatures") return fenced(declarations_of(answer.code), to_.language);
    if (name == "from") return stage_title(from_, record);
    if (name == "to") return stage_title(to_, record);
    if (name == "name") return record.metadata.kernel_name;
    if (name == "description") return record.metadata.description;
    throw UsageError(
        fmt::format("--prompt: unknown field {{{}}}: choose from code, fenced_code, interface, support, "
                    "fenced_support, signatures, fenced_signatures, from, to, name, description",
                    name));
  });
}

Row RowMaker::make(const Record& record) const {
  Pair pair{.from = from_,
            .to = to_,
            .cleaning = {options_.strips_quoted_python(), options_.drop_unpredictable},
            .with_support = options_.with_support};
  pair.given = stage_text(from_, record, pair.cleaning);
  pair.cleaning.self_contained = options_.self_contained;
  pair.answer = stage_text(to_, record, pair.cleaning);
  if (pair.given.code.empty() || pair.answer.code.empty()) return {};
  if (task_ && record.is_converted()) throw UsageError("--with-record: a record in the older format cannot be judged");
  if (to_.is_specification() && options_.drop_unpredictable)
    pair.answer.code = without_purpose(pair.answer.code, record.metadata.description);
  const std::string prompt = prompt_for(record, pair);
  const std::string completion = pair.completion();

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
  }
  if (options_.extra_columns) {
    write_counts(json, {{"chars", row.chars}});
    if (tokens_) write_counts(json, {{"tokens", row.tokens}});
    write_strings(json.key("features"), record.metadata.features);
    json.key("difficulty").string(name_of(difficulty_of(record.python_source)));
  }
  // As text, which every table and collator passes on untouched.
  if (task_) json.key("record").string(record_column(record, *task_));
  json.end_object();
  row.json += '\n';
  return row;
}

}  // namespace kgen::exporting
