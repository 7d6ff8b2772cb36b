#include "judge/answer/program_answer.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <vector>

#include "judge/answer/answer_text.h"
#include "stages/cpp_declarations.h"
#include "support/cpp_tokens.h"
#include "support/utf8.h"
#include "support/words.h"

namespace kgen::eval {
namespace {

using OwnedNames = std::set<std::string, std::less<>>;

constexpr std::string_view kEntry = "solve";
// These keep the search linear in the length of the text.
constexpr std::size_t kLongestSignature = 4000;
constexpr int kMostEntryMentions = 300;
constexpr std::size_t kMostOtherBlocks = 30;

// "(...) {", unless the parameters or the body are only dots.
bool opens_definition(std::string_view text) {
  const std::vector<std::string_view> tokens = cpp_tokens(text);
  int depth = 0;
  for (std::size_t at = 0; at + 1 < tokens.size(); ++at) {
    depth += static_cast<int>(tokens[at] == "(") - static_cast<int>(tokens[at] == ")");
    if (depth > 0) continue;
    const std::size_t brace = at + (tokens[at + 1] == "noexcept" ? 2 : 1);
    return at > 0 && tokens[1] != "." && brace < tokens.size() && tokens[brace] == "{" &&
           (brace + 1 == tokens.size() || tokens[brace + 1] != ".");
  }
  return false;
}

bool defines_entry(std::string_view text) {
  std::size_t at = text.find(kEntry);
  for (int count = 0; count < kMostEntryMentions && at != words::npos; ++count, at = text.find(kEntry, at + 1)) {
    const std::string_view before = text.substr(at - std::min(at, kLongestSignature), std::min(at, kLongestSignature));
    const std::string_view line = before.substr(before.rfind('\n') + 1);
    const std::string_view type = python_strip(before);
    const std::string_view after = python_strip(text.substr(at + kEntry.size(), kLongestSignature));
    const bool is_typed = words::starts_word(text, at) && !type.empty() && words::is_letter(type.back());
    const bool is_quoted = line.find("//") != words::npos || std::ranges::count(line, '`') % 3 != 0;
    if (is_typed && !is_quoted && after.starts_with('(') && opens_definition(after)) return true;
  }
  return false;
}

// A function, a type, a macro or a constant. Empty for anything else, such as a statement that prose quotes.
std::string_view name_given_by(const CppDeclaration& declaration) {
  if (words::is_one_of(declaration.defines, {"for", "if", "while", "switch"})) return "";
  if (!declaration.defines.empty()) return declaration.defines;
  const std::vector<std::string_view> tokens = cpp_tokens(declaration.text);
  if (tokens.empty()) return "";
  constexpr std::string_view kDefine = "#define ";
  if (tokens[0].starts_with(kDefine)) return words::word_at(python_strip(tokens[0].substr(kDefine.size())), 0);
  if (tokens[0] == "typedef" && tokens.size() > 2) return tokens[tokens.size() - 2];
  if (!words::is_one_of(tokens[0], {"const", "constexpr", "static", "inline", "using", "__constant__", "__device__"}))
    return "";
  const auto end =
      std::ranges::find_if(tokens, [](std::string_view it) { return words::is_one_of(it, {"=", "[", "(", ";"}); });
  return end == tokens.end() || *end == "(" ? "" : end[-1];
}

bool is_include(const CppDeclaration& declaration) {
  const std::vector<std::string_view> tokens = cpp_tokens(declaration.text);
  return !tokens.empty() && tokens[0].starts_with("#include");
}

// The line breaks stay, so that a verdict counts lines as the answer does.
std::string without_definitions(std::string_view code, const OwnedNames& unwanted) {
  std::string kept;
  for (const CppDeclaration& declaration : split_declarations(code)) {
    const bool goes = unwanted.contains(name_given_by(declaration));
    kept += goes ? std::string(std::ranges::count(declaration.text, '\n'), '\n') : std::string(declaration.text);
  }
  return kept;
}

// A program that grows at its top.
class Assembly {
 public:
  explicit Assembly(std::string_view code) { prepend(code); }

  // Takes a block that defines a missing name, or only includes headers. What is defined already stays as it is.
  bool offer(std::string_view block) {
    const std::vector<CppDeclaration> declarations = split_declarations(block);
    const auto is_missing = [&](const CppDeclaration& it) {
      const std::string_view name = name_given_by(it);
      return used_.contains(name) && !defined_.contains(name) && !assigned_.contains(name);
    };
    if (declarations.empty() ||
        (std::ranges::none_of(declarations, is_missing) && !std::ranges::all_of(declarations, is_include)))
      return false;
    prepend(without_definitions(block, defined_));
    return true;
  }

  // A block above may need the headers of one below.
  std::string text() const { return includes_ + code_; }

 private:
  void prepend(std::string_view code) {
    for (const CppDeclaration& declaration : split_declarations(code)) {
      if (const std::string_view name = name_given_by(declaration); !name.empty()) defined_.emplace(name);
      if (is_include(declaration)) includes_.append(cpp_tokens(declaration.text)[0]) += '\n';
      for (const std::string_view name : declaration.uses) used_.emplace(name);
    }
    const std::vector<std::string_view> tokens = cpp_tokens(code);
    for (std::size_t at = 1; at + 1 < tokens.size(); ++at) {
      if (tokens[at] == "=" && tokens[at + 1] != "=") assigned_.emplace(tokens[at - 1]);
    }
    code_.insert(0, std::string(code) + "\n\n");
  }

  OwnedNames defined_ = {"main"};
  OwnedNames used_;
  OwnedNames assigned_;  // Locals, whose lines an explanation may quote.
  std::string includes_;
  std::string code_;
};

}  // namespace

ProgramAnswer find_program(std::string_view answer) {
  static const Notation kProgram{defines_entry};
  AnswerCode code = extract_code(answer, kProgram, kEntry);
  if (code.unfinished_reasoning) return {.unfinished_reasoning = true};
  ProgramAnswer found{code.block, without_definitions(code.block, {"main"})};
  Assembly assembly(found.alone);
  std::vector<std::string> others = fenced_blocks(answer, kProgram);
  std::erase(others, code.block);
  bool has_grown = false;
  // From the last, which is the newest. Twice, since a block may define what an earlier one uses.
  for (int round = 0; round < 2; ++round) {
    for (std::string& block : others | std::views::reverse | std::views::take(kMostOtherBlocks)) {
      if (!assembly.offer(block)) continue;
      has_grown = true;
      block.clear();
    }
  }
  if (has_grown) found.with_others = assembly.text();
  return found;
}

}  // namespace kgen::eval
