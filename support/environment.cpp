#include "support/environment.h"

#include <cstdlib>
#include <filesystem>

#include "support/error.h"
#include "support/file.h"

namespace kgen {

std::optional<std::string> try_read_file(const std::string& path) {
  try {
    return read_file(path);
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::optional<std::string> environment(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

std::string install_prefix() { return std::filesystem::path(program_folder()).parent_path(); }

}  // namespace kgen
