// What the tasks' prompts are made with.
#pragma once

#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>

namespace kgen {

// The code in a Markdown fence that is longer than any run of backticks in it.
std::string fenced(std::string_view code, std::string_view language);

struct PromptField {
  std::string_view name;
  std::function<std::string()> value;
};

// Replaces each {word} with its field's value, in one pass, or throws UsageError. Other braces are text.
std::string fill_template(std::string_view text, std::initializer_list<PromptField> fields);

}  // namespace kgen
