// Python files as people save them.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "language/diagnostics.h"

namespace kgen::project {

struct SourceFile {
  std::string path;                              // As the user would type it.
  std::string text;                              // UTF-8, with "\n" for line ends.
  std::vector<std::pair<int, int>> device_code;  // The first and last line of each kernel and helper.
};

// Decodes as Python does: by a BOM or a coding line, else as UTF-8. Throws Refusal.
std::string decode_python(std::string bytes);

// For text that is already decoded: drops a BOM, and makes every line end "\n".
std::string plain_python(std::string text);

// A place in a user's file.
struct Position {
  std::shared_ptr<const SourceFile> file;
  SourceLocation location;
};

// "path:line:column: HEADLINE", then the line with a caret under the place, unless it may hold an unread value.
std::string describe_at(const Position& position, std::string_view headline);

// The .py files at or below the path, sorted. Hidden folders and virtual environments are passed over.
std::vector<std::string> find_python_files(const std::string& path);

}  // namespace kgen::project
