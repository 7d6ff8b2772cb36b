#include "tasks/repair/fault.h"

#include <algorithm>

namespace kgen::repair {

std::string edited(std::string_view code, std::vector<Edit> edits) {
  std::ranges::sort(edits, {}, [](const Edit& edit) { return edit.place.data(); });
  std::string text;
  const char* done = code.begin();
  for (const Edit& edit : edits) {
    if (edit.place.begin() < done) continue;
    text.append(done, edit.place.begin()).append(edit.text);
    done = edit.place.end();
  }
  return text.append(done, code.end());
}

std::string_view lines_around(std::string_view code, std::string_view part) {
  const std::size_t start = std::string_view(code.begin(), part.begin()).rfind('\n') + 1;
  const std::size_t end = std::min(code.find('\n', part.end() - code.begin()), code.size() - 1) + 1;
  return code.substr(start, end - start);
}

std::string_view indentation_at(std::string_view code, std::string_view part) {
  const std::string_view lines = lines_around(code, part);
  return lines.substr(0, lines.find_first_not_of(" \t"));
}

std::string dedented(std::string_view lines, std::size_t spaces) {
  std::string text;
  while (!lines.empty()) {
    const std::string_view line = lines_around(lines, lines.substr(0, 0));
    text += line.substr(std::min({spaces, line.find_first_not_of(" \t"), line.size()}));
    lines.remove_prefix(line.size());
  }
  return text;
}

}  // namespace kgen::repair
