// Plain text, whatever the locale.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kgen {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

// Of ASCII letters alone.
std::string upper_case(std::string_view text);
std::string lower_case(std::string_view text);

// As Python's str.split(separator): there is one more part than there are separators.
std::vector<std::string_view> split(std::string_view text, char separator);

}  // namespace kgen
