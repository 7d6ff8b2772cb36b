// Builds a stand-alone source out of statements from a project's files, remembering where each line came from.
#pragma once

#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "extractor/project/edits.h"
#include "extractor/project/scope.h"

namespace kgen::project {

struct GatheredSource {
  std::string text;
  std::vector<Position> lines;  // For each line of the text: its own line, and the column at which it started.

  Position position_of(SourceLocation location) const;
};

enum class ClassForm : std::uint8_t {
  Struct,
  Enum,
  Subtype,  // A name for a vector or matrix type.
  Group,    // Any other class, of which only the members in use are kept.
};

ClassForm class_form(const Node& definition);

// The statements of a struct's or enum's body that make it what it is.
bool is_essential(ClassForm form, const Node& member);

class SourceWriter {
 public:
  using Kept = std::unordered_set<const Node*>;

  explicit SourceWriter(const Edits& edits) : edits_(edits) {}

  // As written, moved to the left margin. `kept` says which members of a group to write.
  void write(const PythonModule& module, const Node& statement, const Kept& kept);
  void write_line(std::string_view text, const Position& origin);

  // Starts a new paragraph, unless both this one and the last are of the same one-line sort.
  enum class Sort : std::uint8_t { None, Import, Constant, Definition };
  void separate(Sort sort);

  GatheredSource take() { return std::move(source_); }

 private:
  void write_statement(const PythonModule& module, const Node& statement, std::string_view margin, const Kept& kept);
  void write_class(const PythonModule& module, const Node& definition, std::string_view margin, const Kept& kept);
  void write_assignment(const PythonModule& module, const Node& statement, std::string_view margin);
  void write_lines(const PythonModule& module, int first, int last, std::string_view margin);

  const Edits& edits_;
  GatheredSource source_;
  Sort last_sort_ = Sort::None;
  bool in_struct_ = false;
};

}  // namespace kgen::project
