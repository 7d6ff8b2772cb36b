// Cuts C++ into tokens, without a compiler. Any text at all gives some answer.
#pragma once

#include <string_view>
#include <vector>

namespace kgen {

// Views into the code, without its comments. A directive is one token, and so are `::` and `->`.
std::vector<std::string_view> cpp_tokens(std::string_view code);

}  // namespace kgen
