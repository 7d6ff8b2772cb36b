// The rules that tensor programs are drawn from. They are the text files of this folder, in this notation:
//
//   dense:                                       A rule, followed by its alternatives.
//   - 3 linear: apply a linear layer             A weight, a word for the name, and a phrase for the description.
//     if $.ndim >= 2                             When it applies. `$` is the current tensor.
//     $weight: float[+hidden, $.shape[-1]]       A parameter, if anything uses it. `+hidden` is a new size.
//     $k, $p ~ {3; 1|5; 2}                       Text for `$k` and `$p`. Braces choose; `{~a|b}` changes no structure.
//     $n ~= $.ndim - 2                           The same, for a number that Python works out. A backquote ends a name.
//     $skip = $                                  Another name, or with more on the right a line of the program.
//     $projected := F.linear($, $weight)         A line whose result is the current tensor from then on.
//     > activation?40                            Another rule, here in 40% of draws. It sees these names.
//     " residual: add the input                  A further word and phrase.
//     also $skip                                 A further output.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kgen::tensor {

struct Alternative {
  double weight = 1;
  std::string_view caption;
  std::string_view condition;
  std::vector<std::string_view> lines;
};

const std::vector<Alternative>& alternatives_of(std::string_view rule);

// Whether a step follows one that it makes pointless, by their words in pointless.txt.
bool undoes_a_step(const std::vector<std::string>& words);

}  // namespace kgen::tensor
