#include "dataset_tools/export/rows.h"

#include <fmt/core.h>

#include <algorithm>
#include <initializer_list>

#include "dataset_tools/export/self_contained.h"
#include "dataset_tools/words.h"
#include "dataset_tools/write_json.h"
#include "schemas/json_writer.h"
#include "support/error.h"
#include "support/utf8.h"

namespace kgen::exporting {
namespace {

struct Message {
  std::string_view role;
  std::string_view content;
};

// The fence is longer than any run of backticks in the code, so that the code cannot end it.
std::string fenced(std::string_view code, std::string_view language) {
  std::string fence = "```";
  while (code.find(fence) != std::string_view::npos) fence += fence;
  return fmt::format("{0}{1}\n{2}\n{0}", fence, language, code.substr(0, code.find_last_not_of('\n') + 1));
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

RowMaker::RowMaker(RowOptions options)
    : options_(std::move(options)),
      from_(find_stage("--from", options_.from)),
      to_(find_stage("--to", options_.to)),
      template_(options_.prompt.value_or(default_template())) {
  if (&from_ == &to_) throw UsageError(fmt::format("--from and --to are both {}: name two stages", to_.name));
  if (options_.with_support && !to_.is_warp_output())
    throw UsageError("--with-support needs --to cpp or --to cuda, or a backward stage");
  if (options_.self_contained && (!to_.is_warp_output() || to_.is_backward || options_.with_support))
    throw UsageError("--self-contained needs --to cpp or --to cuda, without --with-support");
  if (!options_.system.empty() && options_.form == Form::PromptCompletion) {
    throw UsageError("--system needs --form messages or --form chat");
  }
  if (prompt_for({}, {.code = "a"}, {}) == prompt_for({}, {.code = "b"}, {}) &&
      template_.find("{description}") == std::string::npos) {
    throw UsageError("--prompt: the template does not show the kernel: put {code} or {fenced_code} in it");
  }
  if (!options_.tokenizer.empty()) tokens_.emplace(options_.tokenizer);
}

// It ends in a single newline, which tokenizers do not merge with the completion's first word.
std::string RowMaker::default_template() const {
  const std::string code = "\n\n{fenced_code}\n";
  if (options_.self_contained) {
    return "Translate this kernel from {from} to {to}." + code +
           "\nThese are defined already:\n\n{fenced_support}\n\nWrite these functions:\n\n{fenced_signatures}\n";
  }
  if (from_.is_specification() && !to_.is_warp_output()) return "Write this kernel in {to}.\n\n{code}\n";
  if (!to_.is_warp_output() || options_.with_support) return "Translate this kernel from {from} to {to}." + code;
  const std::string request = fmt::format("Translate this kernel from {{from}} to {{to}}. Write only the {} function.",
                                          to_.is_backward ? "backward" : "forward");
  // Compiled code has lost the names that the forward function must use.
  const bool has_names = from_.is_python() || from_.is_warp_output();
  return request + code + (has_names ? "" : "\nThe function follows this code:\n\n{fenced_support}\n");
}

std::string RowMaker::prompt_for(const Record& record, const StageText& given, const StageText& answer) const {
  return fill_template(template_, [&](std::string_view name) {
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
        fmt::format("--prompt: unknown field {{{}}}: choose from code, fenced_code, support, "
                    "fenced_support, signatures, fenced_signatures, from, to, name, description",
                    name));
  });
}

Row RowMaker::make(const Record& record) const {
  Cleaning cleaning{options_.strips_quoted_python(), options_.drop_unpredictable || options_.self_contained};
  const StageText given = stage_text(from_, record, cleaning);
  cleaning.self_contained = options_.self_contained;
  const StageText answer = stage_text(to_, record, cleaning);
  if (given.code.empty() || answer.code.empty()) return {};
  const std::string prompt = prompt_for(record, given, answer);
  const std::string completion = options_.with_support ? answer.whole() : answer.code;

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
  json.end_object();
  row.json += '\n';
  return row;
}

}  // namespace kgen::exporting
