// Finds a whole CUDA program, which defines `solve`, among all else that a model writes.
#pragma once

#include <string>
#include <string_view>

namespace kgen::eval {

struct ProgramAnswer {
  std::string block;  // The last one that defines `solve`, tidied.
  std::string alone;  // The same without any `main`, but with its lines.
  // That, after the other blocks that may define what it uses. Empty if there are none.
  std::string with_others;
  bool unfinished_reasoning = false;
};

ProgramAnswer find_program(std::string_view answer);

}  // namespace kgen::eval
