// What a prompt must say beside the kernel, so that it determines its answer.
#pragma once

#include <string>

#include "stages/stage.h"

namespace kgen::exporting {

// One record, as a row shows it.
struct Pair {
  const Stage& from;
  const Stage& to;
  Cleaning cleaning;  // Of the answer.
  StageText given;
  StageText answer;
  bool with_support = false;

  std::string completion() const { return with_support ? answer.whole() : answer.code; }
};

// The code in a Markdown fence that is longer than any run of backticks in it.
std::string fenced(std::string_view code, std::string_view language);

// Paragraphs, each after a newline and ending in one: Warp's version, what is defined already, the signatures to write,
// and any other name that Warp made up.
std::string interface_of(const Record& record, const Pair& pair);

}  // namespace kgen::exporting
