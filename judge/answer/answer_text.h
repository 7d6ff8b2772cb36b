// Finds the code among all else that a model writes.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "judge/answer/notation.h"

namespace kgen::eval {

// Without a BOM, or white space around it.
std::string_view trimmed(std::string_view text);

// Trimmed, and without carriage returns at the ends of lines.
std::string tidied(std::string_view text);

// What is left without reasoning, later turns and tags. Nothing if the text ends in its reasoning, before any answer.
std::optional<std::string_view> final_words(std::string_view answer, const Notation& notation);

// The code is tidied.
struct AnswerCode {
  std::string block;                  // The one that holds the kernel.
  std::string whole;                  // The same, after any other blocks that define what it uses.
  bool unfinished_reasoning = false;  // The text ends before any answer, so there is no code.
};

// Peels off reasoning, later turns, tags, Markdown and prose. Of several blocks with a kernel the last counts, but
// a Python kernel called `kernel_name` comes before any other.
AnswerCode extract_code(std::string_view answer, const Notation& notation, std::string_view kernel_name);

// Each fenced block of the final words, tidied.
std::vector<std::string> fenced_blocks(std::string_view answer, const Notation& notation);

}  // namespace kgen::eval
