// Sets a model's reasoning, with its drafts, apart from what it says to the user.
#pragma once

#include <string_view>
#include <vector>

#include "judge/answer/notation.h"

namespace kgen::eval {

struct Reply {
  std::vector<std::string_view> passages;  // Before, between and after the reasoning.
  bool ends_in_reasoning = false;
};

// If the first marker closes reasoning, the chat template has opened it.
Reply without_reasoning(std::string_view text, const Notation& notation);

// The marker at the end of a prompt that leaves reasoning open, or nothing.
std::string_view reasoning_opened_by(std::string_view prompt);

}  // namespace kgen::eval
