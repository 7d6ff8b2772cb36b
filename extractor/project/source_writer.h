// Builds a stand-alone source out of statements from a project's files, remembering where each line came from.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "extractor/project/edits.h"
#include "extractor/project/scope.h"

namespace kgen::project {

struct GatheredSource {
  std::string text;
  std::vector<Position> lines;  // For each line of the text: its own line, and the column at which it started.
  std::set<int> respelled;      // The lines whose columns are not the file's.

  Position position_of(SourceLocation location) const;
};

enum class ClassForm : std::uint8_t {
  Struct,
  Enum,
  Subtype,  // A name for a vector or matrix type.
  Group,    // Any other class.
};

ClassForm class_form(const Node& definition);

// The statements of a class's body that make it what it is. Any other is kept only if it is in use.
bool is_essential(ClassForm form, const Node& member);

// How the text of a record differs from the project's.
struct Selection {
  Edits edits;
  std::unordered_set<const Node*> members;                 // Those of classes that are in use.
  std::unordered_map<const Node*, std::string> respelled;  // Statements that lose some part.
};

class SourceWriter {
 public:
  explicit SourceWriter(const Selection& selection) : selection_(selection), edits_(selection.edits) {}

  // As written, moved to the left margin.
  void write(const PythonModule& module, const Node& statement);
  void write_line(std::string_view text, const Position& origin);

  // Starts a new paragraph, unless both this one and the last are of the same one-line sort.
  enum class Sort : std::uint8_t { None, Import, Constant, Definition };
  void separate(Sort sort);

  GatheredSource take() { return std::move(source_); }

 private:
  void write_statement(const PythonModule& module, const Node& statement, std::string_view margin);
  void write_class(const PythonModule& module, const Node& definition, std::string_view margin);
  void write_class_header(const PythonModule& module, const Node& definition, std::string_view margin);
  void write_assignment(const PythonModule& module, const Node& statement, std::string_view indentation);
  void write_lines(const PythonModule& module, int first, int last, std::string_view margin);

  const Selection& selection_;
  const Edits& edits_;
  GatheredSource source_;
  Sort last_sort_ = Sort::None;
};

}  // namespace kgen::project
