// Reads what a model wrote.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace kgen::eval {

struct Completion {
  std::uint64_t line = 0;  // From 1.
  std::string id;
  std::string text;     // Empty if the line has none, which is a wrong answer.
  std::string problem;  // Why the line is no completion, if it is not.
};

// One for each line of the JSONL text that is not blank.
std::vector<Completion> parse_completions(std::string_view jsonl);

// The same for a file or a folder, in any form that records may have. A folder's lines are numbered straight through.
std::vector<Completion> read_completions(const std::string& path);

}  // namespace kgen::eval
