// Small file helpers for finding and caching what the compiler needs.
#pragma once

#include <optional>
#include <string>

namespace kgen {

// Nothing if the file cannot be read.
std::optional<std::string> try_read_file(const std::string& path);

// Nothing if the variable is unset or empty.
std::optional<std::string> environment(const char* name);

}  // namespace kgen
