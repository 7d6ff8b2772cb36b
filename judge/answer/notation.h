// How an answer is told from the prose around it.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace kgen::eval {

// The defaults are C's.
struct Notation {
  // The text may be partly prose. A call or a mention does not count.
  bool (*holds_answer)(std::string_view text);
  // What a block defines at its top level. Null if an answer is always one block.
  std::set<std::string> (*names_defined)(std::string_view block) = nullptr;
  std::string_view comment = "//";
  bool comment_may_touch_word = true;
  std::vector<std::pair<std::string_view, std::string_view>> long_quotes = {{"/*", "*/"}};
  bool has_labels = true;
};

}  // namespace kgen::eval
