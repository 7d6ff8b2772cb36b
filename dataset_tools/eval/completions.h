// Reads what a model wrote.
#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kgen::eval {

struct Completion {
  std::uint64_t line = 0;  // From 1.
  std::string id;
  std::string text;
  std::string problem;  // Why the line is no completion, if it is not.
};

// One for each line of the JSONL text that is not blank.
std::vector<Completion> parse_completions(std::string_view jsonl);

// Of a string, or of the last of a list of messages, as TRL's conversational form has.
std::optional<std::string> completion_text(const nlohmann::json& completion);

// Without a BOM, carriage returns at the ends of lines, or white space around it.
std::string tidied(std::string_view text);

}  // namespace kgen::eval
