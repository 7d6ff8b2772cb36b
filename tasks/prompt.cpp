#include "tasks/prompt.h"

#include <fmt/core.h>

#include "support/error.h"
#include "support/words.h"

namespace kgen {
namespace {

std::string value_of(std::string_view name, std::initializer_list<PromptField> fields) {
  std::string names;
  for (const PromptField& field : fields) {
    if (field.name == name) return field.value();
    names += fmt::format("{}{}", names.empty() ? "" : ", ", field.name);
  }
  throw UsageError(fmt::format("--prompt: unknown field {{{}}}: choose from {}", name, names));
}

}  // namespace

std::string fenced(std::string_view code, std::string_view language) {
  std::string fence = "```";
  while (code.find(fence) != std::string_view::npos) fence += fence;
  return fmt::format("{0}{1}\n{2}\n{0}", fence, language, code.substr(0, code.find_last_not_of('\n') + 1));
}

std::string fill_template(std::string_view text, std::initializer_list<PromptField> fields) {
  std::string out;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string_view name = text[at] == '{' ? words::word_at(text, at + 1) : "";
    if (!name.empty() && text.substr(at + 1 + name.size()).starts_with('}')) {
      out += value_of(name, fields);
      at += name.size() + 1;
    } else {
      out += text[at];
    }
  }
  return out;
}

}  // namespace kgen
