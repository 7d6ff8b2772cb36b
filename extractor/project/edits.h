// Replacements in the text of a project's files, which are made as that text is copied into a record.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace kgen::project {

// Every view is of a file's own text, and is known by its address.
class Edits {
 public:
  void replace(std::string_view original, std::string replacement);
  bool covers(std::string_view text) const;

  // With the replacements that overlap it. One that spans lines is all on its first, and leaves the others empty.
  std::string apply(std::string_view text) const;

 private:
  struct Edit {
    const char* start;
    std::string replacement;
  };

  std::map<const char*, Edit> by_end_;
};

}  // namespace kgen::project
