#include "tensor/print/code.h"

#include <fmt/core.h>

#include <algorithm>
#include <climits>

#include "support/words.h"

namespace kgen::tensor {
namespace {

constexpr std::size_t kLineWidth = 96;

bool is_mention(std::string_view text, std::size_t at, std::string_view name) {
  return words::starts_word(text, at) && words::word_at(text, at) == name && (at == 0 || text[at - 1] != '.');
}

// One in a loop counts as several.
int mentions_in(std::span<const Statement> statements, std::string_view name) {
  int count = 0;
  for (const Statement& statement : statements) {
    if (statement.text.starts_with("//")) continue;
    const int inside = count_mentions(statement.text, name) + mentions_in(statement.body, name);
    count += statement.kind == Statement::Kind::Loop ? 2 * inside : inside;
  }
  return count;
}

void replace_mention(std::string& text, const Statement& definition) {
  for (std::size_t at = text.find(definition.defines); at != words::npos; at = text.find(definition.defines, at + 1)) {
    if (!is_mention(text, at, definition.defines)) continue;
    const std::string_view before = std::string_view(text).substr(0, at);
    const std::size_t end = at + definition.defines.size();
    const bool opens = at == 0 || before.ends_with(" = ") || before.ends_with("+= ") || before.ends_with('(') ||
                       before.ends_with(", ");
    const bool closes = end == text.size() || std::string_view(";,)").find(text[end]) != words::npos;
    text.replace(at, end - at, opens && closes ? definition.value.text : definition.value.operand(Binding::Primary));
    return;
  }
}

void inline_into(std::span<Statement> statements, const Statement& definition) {
  for (Statement& statement : statements) {
    if (statement.text.starts_with("//")) continue;
    replace_mention(statement.text, definition);
    if (statement.value.text == definition.defines) statement.value.binding = definition.value.binding;
    replace_mention(statement.value.text, definition);
    inline_into(statement.body, definition);
  }
}

void tidy(Statements& statements) {
  for (std::size_t at = statements.size(); at-- > 0;) {
    const Statement& statement = statements[at];
    if (statement.defines.empty()) continue;
    const std::span<Statement> rest = std::span(statements).subspan(at + 1);
    const int mentions = mentions_in(rest, statement.defines);
    const bool is_copied = !rest.empty() && rest[0].text.ends_with("= " + statement.defines + ";");
    const bool gives_way =
        statement.inlining == Inlining::Always || (statement.inlining == Inlining::IfOnlyCopied && is_copied);
    if (mentions > 1 || (mentions == 1 && !gives_way)) continue;
    inline_into(rest, statement);
    statements.erase(statements.begin() + static_cast<std::ptrdiff_t>(at));
  }
}

int count_divisions(const Index& index) {
  int count = 0;
  index.for_each_atom([&](const Atom& atom) { count += atom.has_operands() ? 1 : 0; });
  return count;
}

// Breaks at the last space that is in the fewest brackets, and follows an operator or a comma.
std::string wrapped(const std::string& indent, const std::string& text, bool is_continued = false) {
  if (indent.size() + text.size() <= kLineWidth || text.starts_with("//")) return indent + text + "\n";
  std::size_t best = 0;
  int best_rank = INT_MAX;
  int depth = 0;
  for (std::size_t at = 1; at + indent.size() < kLineWidth; ++at) {
    depth += (text[at] == '(' || text[at] == '[' ? 1 : 0) - (text[at] == ')' || text[at] == ']' ? 1 : 0);
    if (text.compare(at, 3, "<<<") == 0 || text.compare(at, 3, ">>>") == 0) depth += text[at] == '<' ? 2 : -2;
    const std::size_t kind = std::string_view(",?:&|+-=*/").find(text[at - 1]);
    if (text[at] != ' ' || kind == words::npos || at < 24) continue;
    const int rank = 2 * depth + (text[at - 1] == '*' || text[at - 1] == '/' ? 1 : 0);
    if (rank <= best_rank) std::tie(best, best_rank) = std::pair(at, rank);
  }
  if (best == 0) return indent + text + "\n";
  return indent + text.substr(0, best) + "\n" +
         wrapped(is_continued ? indent : indent + "    ", text.substr(best + 1), true);
}

}  // namespace

int count_mentions(std::string_view text, std::string_view name) {
  int count = 0;
  words::for_each_match(text, name, [&](std::size_t at) { count += is_mention(text, at, name) ? 1 : 0; });
  return count;
}

std::string text_of(const Statements& statements, int depth) {
  const std::string indent(2 * static_cast<std::size_t>(depth), ' ');
  std::string text;
  for (std::size_t at = 0; at < statements.size(); ++at) {
    const Statement& statement = statements[at];
    const bool has_else = at + 1 < statements.size() && statements[at + 1].text == "else";
    const bool is_short = statement.body.size() == 1 && statement.body[0].kind == Statement::Kind::Line && !has_else &&
                          indent.size() + statement.text.size() + statement.body[0].text.size() < kLineWidth - 10;
    if (statement.kind == Statement::Kind::Line) {
      text += statement.text.empty() ? "\n" : wrapped(indent, statement.text);
    } else if (statement.text == "else") {
      text.pop_back();
      text += " else {\n" + text_of(statement.body, depth + 1) + indent + "}\n";
    } else if (is_short) {
      text += indent + statement.text + " " + statement.body[0].text + "\n";
    } else {
      text += wrapped(indent, statement.text + " {") + text_of(statement.body, depth + 1) + indent + "}\n";
    }
  }
  return text;
}

Code::Code(Names taken, Names for_loops) : scopes_(1), taken_(std::move(taken)), for_loops_(std::move(for_loops)) {}

void Code::line(std::string text) { add({std::move(text)}); }

void Code::add(Statement statement) { scopes_.back().statement.body.push_back(std::move(statement)); }

std::string Code::claim(const std::string& wanted) {
  std::string name = wanted;
  for (int number = 2; taken_.contains(name) || for_loops_.contains(name); ++number)
    name = wanted + std::to_string(number);
  taken_.insert(name);
  scopes_.back().names.insert(name);
  return name;
}

void Code::release(const std::string& name) {
  taken_.erase(name);
  scopes_.back().names.erase(name);
}

std::string Code::define(std::string_view type, const std::string& wanted, const Expression& value, Inlining inlining) {
  std::string name = claim(wanted);
  add({.text = fmt::format("const {} {} = {};", type, name, value.text),
       .defines = name,
       .value = value,
       .inlining = inlining});
  return name;
}

void Code::open(std::string header, Statement::Kind kind) {
  scopes_.push_back({.statement = {std::move(header), kind}, .is_barrier = kind != Statement::Kind::Loop});
}

void Code::open_loop(const Index& variable, const std::string& first, const std::string& step) {
  const std::string& name = variable.atom()->key;
  const std::string next = step.empty() ? "++" + name : name + " += " + step;
  open(fmt::format("for (int {0} = {1}; {0} < {2}; {3})", name, first, c_text(variable.atom()->left), next),
       Statement::Kind::Loop);
  introduce(variable);
}

void Code::close() { add(detach()); }

Statement Code::detach() {
  Scope scope = std::move(scopes_.back());
  scopes_.pop_back();
  for (const std::string& name : scope.names) taken_.erase(name);
  tidy(scope.statement.body);
  return std::move(scope.statement);
}

void Code::introduce(const Index& variable) {
  taken_.insert(variable.atom()->key);
  scopes_.back().names.insert(variable.atom()->key);
}

Index Code::new_variable(const std::string& wanted, const Index& extent) {
  const std::string name = claim(wanted);
  release(name);
  return Index::variable(name, extent);
}

Index Code::bind(const std::string& wanted, const std::string& value) {
  return Index::variable(define("int", wanted, value));
}

Index Code::flat_variable(const Indices& variables, const std::string& wanted) {
  if (variables.size() == 1) return variables[0];
  const Names outside = for_loops_;
  for_loops_.merge(variables_in(variables));
  Index flat = new_variable(wanted, product_of(extents_of(variables)));
  for_loops_ = outside;
  return flat;
}

void Code::unflatten(const Index& flat, const Indices& variables) {
  if (variables.size() == 1) return;
  const Indices position = position_of(flat, extents_of(variables));
  for (std::size_t axis = 0; axis < variables.size(); ++axis) {
    const std::string& name = variables[axis].atom()->key;
    introduce(variables[axis]);
    scopes_.back().definitions[name] = position[axis];
    add({.text = fmt::format("const int {} = {};", name, c_text(position[axis])), .defines = name});
  }
}

Index Code::shortest(const Index& offset) const {
  Index best = rejoined(offset);
  for (const Scope& scope : scopes_) {
    if (scope.definitions.empty()) continue;
    Index other = rejoined(best.substituted([&](const Atom& atom) {
      const auto found = scope.definitions.find(atom.key);
      return found == scope.definitions.end() ? std::nullopt : std::optional(found->second);
    }));
    if (other.terms().size() < best.terms().size() && count_divisions(other) <= count_divisions(best))
      best = std::move(other);
  }
  return best;
}

const Expression* Code::find(const std::string& key) const {
  for (const Scope& scope : scopes_) {
    if (const auto found = scope.values.find(key); found != scope.values.end()) return &found->second;
  }
  return nullptr;
}

Expression Code::hoisted(const Names& variables, const std::function<Expression()>& write) {
  const auto is_needed = [&](const Scope& scope) {
    return scope.is_barrier ||
           std::ranges::any_of(variables, [&](const auto& name) { return scope.names.contains(name); });
  };
  std::vector<Scope> inner;
  for (; !is_needed(scopes_.back()); scopes_.pop_back()) inner.push_back(std::move(scopes_.back()));
  Expression value = write();
  scopes_.insert(scopes_.end(), std::make_move_iterator(inner.rbegin()), std::make_move_iterator(inner.rend()));
  return value;
}

}  // namespace kgen::tensor
