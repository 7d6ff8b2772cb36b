#pragma once

#include <string>
#include <string_view>

namespace kgen {

std::string to_base64(std::string_view bytes);

// Throws Error if the text is not base64.
std::string from_base64(std::string_view text);

}  // namespace kgen
