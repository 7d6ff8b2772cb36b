#include "extractor/project/source_writer.h"

#include <algorithm>

#include "extractor/lower/lower.h"
#include "support/utf8.h"

namespace kgen::project {
namespace {

// Python counts indentation from a form feed, and Warp would take it for a line's end.
std::string_view after_form_feed(std::string_view line) {
  return line.substr(line.substr(0, line.find_first_not_of(" \t\f")).rfind('\f') + 1);
}

std::string_view indentation_of(const PythonModule& module, const Node& statement) {
  const std::string_view line = after_form_feed(module.tree.lines[statement.first_line - 1]);
  return line.substr(0, line.find_first_not_of(" \t"));
}

std::string_view without_margin(std::string_view line, std::string_view margin) {
  return line.starts_with(margin) ? line.substr(margin.size()) : line;
}

bool is_docstring(const Node& member) {
  return member.is(Kind::Pass) || (member.is(Kind::Expression) && member[0].is_literal());
}

bool starts_line(const PythonModule& module, const Node& statement) {
  const std::string_view line = module.tree.lines[statement.location.line - 1];
  return python_strip(line.substr(0, statement.location.column)).empty();
}

// One such as __slots__ or an enum's _ignore_, which changes how its class behaves.
bool assigns_special_name(const Node& member) {
  return std::ranges::any_of(syntax::targets_of(member), [](const Node* target) {
    return target->text.starts_with('_') && target->text.ends_with('_');
  });
}

}  // namespace

Position GatheredSource::position_of(SourceLocation location) const {
  const bool known = location.line >= 1 && location.line <= std::ssize(lines);
  Position position = known ? lines[location.line - 1] : lines.back();
  if (!respelled.contains(location.line)) position.location.column += location.column;
  return position;
}

ClassForm class_form(const Node& definition) {
  if (has_decorator(definition, "struct")) return ClassForm::Struct;
  const auto is_composite = [](const Node* base) {
    const std::string_view name = syntax::decorator_name(*base).text;
    return name.starts_with("vec") || name.starts_with("mat") || name.starts_with("quat") ||
           name.starts_with("transform") || name.starts_with("spatial_");
  };
  if (std::ranges::any_of(definition.children, is_composite)) return ClassForm::Subtype;
  const auto is_enum = [](const Node* base) { return base->text.ends_with("Enum") || base->text.ends_with("Flag"); };
  return std::ranges::any_of(definition.children, is_enum) ? ClassForm::Enum : ClassForm::Group;
}

bool is_essential(ClassForm form, const Node& member) {
  if (form == ClassForm::Group || is_docstring(member)) return false;
  if (form == ClassForm::Subtype) return member.text.starts_with("__") || member.source.starts_with("_");
  if (member.is(Kind::Function))
    return form == ClassForm::Enum && (member.text == "__new__" || member.text == "_generate_next_value_");
  if (member.is(Kind::Annotated) && form == ClassForm::Struct) return true;
  return (!member.is(Kind::Assign) && !member.is(Kind::Annotated)) || assigns_special_name(member);
}

void SourceWriter::write_line(std::string_view text, const Position& origin) {
  if (source_.text.size() > kMaxSourceBytes)
    throw ProjectRefusal(reason::kLimitExceeded, "the kernel and all that it needs come to more than 4 MB", origin);
  (source_.text += text) += '\n';
  source_.lines.push_back(origin);
}

void SourceWriter::separate(Sort sort) {
  const bool around_definition = sort == Sort::Definition || last_sort_ == Sort::Definition;
  const int gap = last_sort_ == Sort::None ? 0 : around_definition ? 2 : static_cast<int>(sort != last_sort_);
  for (int line = 0; line < gap; ++line) write_line("", Position(source_.lines.back()));
  last_sort_ = sort;
}

void SourceWriter::write(const PythonModule& module, const Node& statement) {
  const std::string_view margin = indentation_of(module, statement);
  // A kernel leaves its class behind.
  if (has_decorator(statement, "kernel") && statement.decorators[0]->is_name("staticmethod"))
    return write_lines(module, statement.decorators[1]->first_line, statement.last_line, margin);
  write_statement(module, statement, margin);
}

void SourceWriter::write_statement(const PythonModule& module, const Node& statement, std::string_view margin) {
  if (statement.is(Kind::Class)) return write_class(module, statement, margin);
  if (statement.body.empty())
    return write_assignment(module, statement, without_margin(indentation_of(module, statement), margin));
  write_lines(module, statement.first_line, statement.last_line, margin);
}

void SourceWriter::write_lines(const PythonModule& module, int first, int last, std::string_view margin) {
  for (int number = first; number <= last; ++number) {
    const std::string_view line = module.tree.lines[number - 1];
    const std::string_view moved = without_margin(after_form_feed(line), margin);
    write_line(edits_.apply(moved), {module.file, {number, static_cast<int>(line.size() - moved.size())}});
  }
}

// Only the statement itself, since it may share its line. Later lines stay put, since they may be inside a string.
void SourceWriter::write_assignment(const PythonModule& module, const Node& statement, std::string_view indentation) {
  std::string text(indentation);
  const auto respelled = selection_.respelled.find(&statement);
  const bool is_whole = respelled == selection_.respelled.end();
  Position origin = module.position(statement);
  if (is_whole) origin.location.column -= static_cast<int>(text.size());
  // The record has no `from __future__ import annotations`, so Python would evaluate a constant's annotation.
  const bool drops_annotation = statement.is(Kind::Annotated) && statement.children.size() > 1 &&
                                statement.annotation->text != "int" && statement.annotation->text != "float" &&
                                statement.annotation->text != "bool";
  if (!is_whole) {
    text += respelled->second;
  } else if (drops_annotation) {
    const std::string_view rest =
        statement.source.substr(statement.annotation->source.end() - statement.source.begin());
    text += edits_.apply(statement[0].source) + ' ' + edits_.apply(rest.substr(rest.find('=')));
  } else {
    text += edits_.apply(statement.source);
  }
  const std::string_view last_line = module.tree.lines[statement.last_line - 1];
  const std::string_view after(statement.source.end(), last_line.end());
  // A comment may be about what is left out.
  if (is_whole && starts_line(module, statement) && python_strip(after).starts_with('#')) text += after;
  for (std::size_t start = 0; start <= text.size(); origin.location = {origin.location.line + 1, 0}) {
    const std::size_t end = std::min(text.find('\n', start), text.size());
    write_line(std::string_view(text).substr(start, end - start), origin);
    if (!is_whole) source_.respelled.insert(static_cast<int>(source_.lines.size()));
    start = end + 1;
  }
}

// Without the comments below it, which may be about a member that is left out.
void SourceWriter::write_class_header(const PythonModule& module, const Node& definition, std::string_view margin) {
  const Node& first = *definition.body[0];
  if (!starts_line(module, first)) {
    write_lines(module, definition.first_line, first.first_line - 1, margin);
    std::string_view line = module.tree.lines[first.first_line - 1].substr(0, first.location.column);
    line = without_margin(after_form_feed(line.substr(0, line.rfind(':') + 1)), margin);
    return write_line(edits_.apply(line), module.position(definition));
  }
  const auto has_code = [&](int number) {
    const std::string_view line = python_strip(module.tree.lines[number - 1]);
    return !line.empty() && !line.starts_with('#');
  };
  int last = first.first_line - 1;
  while (!has_code(last)) --last;
  write_lines(module, definition.first_line, last, margin);
}

void SourceWriter::write_class(const PythonModule& module, const Node& definition, std::string_view margin) {
  const ClassForm form = class_form(definition);
  const auto is_needed = [&](const Node* member) {
    return is_essential(form, *member) || selection_.members.contains(member);
  };
  const auto is_whole = [&](const Node* member) {
    return (is_needed(member) || is_docstring(*member)) && !selection_.respelled.contains(member);
  };
  if (form == ClassForm::Struct && std::ranges::all_of(definition.body, is_whole))
    return write_lines(module, definition.first_line, definition.last_line, margin);
  const std::string indentation(without_margin(indentation_of(module, definition), margin));
  if (form == ClassForm::Group) {
    write_line(indentation + "class " + edits_.apply(definition.text) + ":", module.position(definition));
  } else {
    write_class_header(module, definition, margin);
  }
  const Node& first = *definition.body[0];
  const std::string inner = starts_line(module, first)
                                ? std::string(without_margin(indentation_of(module, first), margin))
                                : indentation + "    ";
  for (const Node* member : definition.body) {
    if (!is_needed(member)) continue;
    member->body.empty() ? write_assignment(module, *member, inner) : write_statement(module, *member, margin);
  }
  if (std::ranges::none_of(definition.body, is_needed)) write_line(inner + "pass", module.position(definition));
}

}  // namespace kgen::project
