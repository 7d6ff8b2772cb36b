// What kgen finds around itself.
#pragma once

#include <optional>
#include <string>

namespace kgen {

// Nothing if the file cannot be read.
std::optional<std::string> try_read_file(const std::string& path);

// Nothing if the variable is unset or empty.
std::optional<std::string> environment(const char* name);

// The folder above the program's own: the checkout, or where kgen is installed.
std::string install_prefix();

}  // namespace kgen
