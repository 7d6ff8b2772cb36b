// UTF-8 text, treated as Python treats a str.
#pragma once

#include <string>
#include <string_view>

namespace kgen {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

bool is_ascii(std::string_view text);
void append_utf8(std::string& text, char32_t code_point);

// Removes the first character from the text, which must not be empty. A byte that is not UTF-8 gives -1.
int take_code_point(std::string_view& text);

// The offset of the first byte that is not UTF-8, or npos.
std::size_t find_invalid_utf8(std::string_view text);

int count_code_points(std::string_view text);

// str.strip(), which removes Unicode spaces too.
std::string_view python_strip(std::string_view text);

// True if all that is not ASCII in the word is a letter, which every Python takes in a name.
bool is_sure_identifier(std::string_view word);

// The name as Python respells it, by NFKC: the word itself, or else text that lives as long as the program.
std::string_view python_identifier(std::string_view word);

}  // namespace kgen
