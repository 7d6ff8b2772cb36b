// Tells a marker that a model only mentions, as in `# </think>`, from one that shapes its answer.
#pragma once

#include <string_view>
#include <vector>

#include "judge/answer/notation.h"

namespace kgen::eval {

// For each byte, whether a marker that starts there is in a comment, a string or inline code. The text may be partly
// prose, and its code cut short, so a quote counts only if it is closed.
std::vector<bool> find_mentions(std::string_view text, const Notation& notation);

}  // namespace kgen::eval
