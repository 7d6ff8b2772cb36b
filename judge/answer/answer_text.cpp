#include "judge/answer/answer_text.h"

#include <algorithm>
#include <cctype>
#include <set>
#include <tuple>
#include <vector>

#include "judge/answer/mentions.h"
#include "judge/answer/reasoning.h"
#include "judge/language.h"
#include "support/utf8.h"
#include "support/words.h"

namespace kgen::eval {
namespace {

using words::npos;
constexpr std::size_t kLongestTag = 60;
constexpr std::size_t kMostBlocks = 100;  // That are searched for helpers.
constexpr int kDeepestTags = 4;

constexpr std::string_view kAnswerTags[] = {"answer", "final_answer", "solution", "code"};
// The tokens of chat templates that do not follow the pattern <|NAME|>.
constexpr std::string_view kPlainTokens[] = {
    "</s>",    "<eos>",         "<bos>",         "<pad>",           "<EOS>",   "<EOT>",
    "[EOS]",   "[PAD]",         "<end_of_turn>", "<start_of_turn>", "<turn|>", "[INST]",
    "[/INST]", "<end_of_text>", "<seed:eos>",    "</longcat_s>",    "[e~[",    "[END FINAL RESPONSE]"};
constexpr std::pair<std::string_view, std::string_view> kTokenBrackets[] = {
    {"<|", "|>"}, {"<\uFF5C", "\uFF5C>"}, {"[|", "|]"}};

std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
    text.remove_prefix(lines.back().size());
  }
  return lines;
}

bool is_blank(std::string_view text) { return python_strip(text).empty(); }

// The length of the chat template's token at the start of the text, or 0.
std::size_t token_length(std::string_view text) {
  for (const std::string_view token : kPlainTokens) {
    if (text.starts_with(token)) return token.size();
  }
  for (const auto& [opening, closing] : kTokenBrackets) {
    if (!text.starts_with(opening)) continue;
    const std::size_t end = text.substr(0, kLongestTag).find(closing, opening.size());
    if (end != npos && text.substr(0, end).find_first_of(" \n") == npos) return end + closing.size();
  }
  return 0;
}

// What a model writes after it has ended its turn is not its answer.
std::string_view first_turn(std::string_view text, const Notation& notation) {
  const std::vector<bool> mentions = find_mentions(text, notation);
  std::string_view first;
  std::size_t start = 0;
  for (std::size_t at = 0; at <= text.size(); at = std::min(text.find_first_of("<[", at + 1), text.size())) {
    const std::size_t length = mentions[at] ? 0 : token_length(text.substr(at));
    if (at < start || (length == 0 && at < text.size())) continue;
    const std::string_view turn = text.substr(start, at - start);
    if (notation.holds_answer(turn)) return turn;
    if (is_blank(first)) first = turn;
    if (at == text.size()) break;
    start = at + length;
  }
  return first;
}

// The last passage with a kernel, up to the end of the turn. A model may also explain itself after it has answered.
std::string_view final_passage(const Reply& reply, const Notation& notation) {
  std::string_view chosen;
  bool has_kernel = false;
  for (const std::string_view passage : reply.passages) {
    const std::string_view turn = first_turn(passage, notation);
    if (notation.holds_answer(turn)) {
      if (turn.end() != passage.end()) return turn;
      chosen = turn;
      has_kernel = true;
    } else if (!has_kernel && !is_blank(turn)) {
      chosen = turn;
    }
  }
  return chosen;
}

// The last kernel between <NAME> and </NAME>. The prompt may have opened the tag, and a stop word may have cut its end.
std::optional<std::string_view> inside_tag(std::string_view text, const std::vector<bool>& mentions,
                                           std::string_view name, const Notation& notation) {
  const std::string opening = "<" + std::string(name);
  const std::string closing = "</" + std::string(name) + ">";
  std::optional<std::string_view> found;
  std::size_t start = 0;
  bool inside = true;
  for (std::size_t at = text.find('<'); at != npos; at = text.find('<', at + 1)) {
    if (mentions[at]) continue;
    const std::string_view tag = text.substr(at, text.substr(at, kLongestTag).find('>') + 1);
    if (tag == closing) {
      const std::string_view content = text.substr(start, at - std::min(at, start));
      if (inside && notation.holds_answer(content)) found = content;
      inside = false;
    } else if (tag == opening + ">" || (tag.starts_with(opening + " ") && tag.find('=') != npos)) {
      start = at + tag.size();
      inside = true;
    }
  }
  if (inside && start > 0 && notation.holds_answer(text.substr(start))) found = text.substr(start);
  return found;
}

// The usual names, and that of any other tag which opens a line.
std::vector<std::string_view> tag_names(std::string_view text) {
  std::vector<std::string_view> names(std::begin(kAnswerTags), std::end(kAnswerTags));
  for (const std::string_view line : lines_of(text)) {
    const std::string_view content = python_strip(line);
    if (!content.starts_with('<') || names.size() >= kMostBlocks) continue;
    const std::string_view name = words::word_at(content, content.starts_with("</") ? 2 : 1);
    if (!name.empty() && std::ranges::count(names, name) == 0) names.push_back(name);
  }
  return names;
}

std::string_view without_tags(std::string_view text, const Notation& notation) {
  for (int depth = 0; depth < kDeepestTags; ++depth) {
    const std::vector<bool> mentions = find_mentions(text, notation);
    std::optional<std::string_view> content;
    for (const std::string_view name : tag_names(text)) {
      if (!content) content = inside_tag(text, mentions, name, notation);
    }
    if (!content) break;
    text = *content;
  }
  return text;
}

// The white space and quotation marks that Markdown puts before a line.
std::string_view margin_of(std::string_view line) { return line.substr(0, line.find_first_not_of(" \t>")); }

std::string dedented(std::string_view text) {
  const std::vector<std::string_view> lines = lines_of(text);
  std::optional<std::string_view> common;
  for (const std::string_view line : lines) {
    const std::string_view margin = margin_of(line);
    if (is_blank(line.substr(margin.size()))) continue;
    common = margin.substr(0, std::ranges::mismatch(margin, common.value_or(margin)).in1 - margin.begin());
  }
  std::string result;
  for (const std::string_view line : lines) {
    result += line.substr(std::min(margin_of(line).size(), common.value_or("").size()));
  }
  return result;
}

bool toggles_docstring(std::string_view line) {
  int quotes = 0;
  words::for_each_match(line, R"(""")", [&](std::size_t) { ++quotes; });
  return quotes % 2 != 0;
}

// The text between fences. Odd pieces are blocks, unless the prompt opened the first fence.
std::vector<std::string> split_at_fences(std::string_view text) {
  std::vector<std::string> pieces(1);
  bool in_docstring = false;
  for (std::string_view line : lines_of(text)) {
    if (toggles_docstring(line)) in_docstring = !in_docstring;
    const std::size_t margin = margin_of(line).size();
    std::size_t fence = line.substr(margin).starts_with("~~~") ? margin : line.find("```");
    const bool is_comment = line.substr(margin).starts_with("//") || line.substr(margin).starts_with('#');
    if (fence == npos || is_comment || (in_docstring && fence > 0)) {
      pieces.back() += line;
      continue;
    }
    in_docstring = false;
    for (; fence != npos; fence = line.find("```")) {
      pieces.back() += line.substr(0, fence);
      pieces.emplace_back();
      line.remove_prefix(std::min(line.find_first_not_of(line[fence], fence), line.size()));
      // What follows on the line names the language, unless it is plainly code.
      if (line.find_first_of("(@") == npos) line = "";
      const std::string_view first_word = line.substr(0, line.find(' '));
      if (first_word == "cpp" || first_word == "c++" || first_word == "cuda") line.remove_prefix(first_word.size());
    }
    pieces.back() += line;
  }
  return pieces;
}

// A sentence at the left margin. No line of code in these languages looks like one, except a label.
bool is_prose(std::string_view line) {
  const std::string_view text = python_strip(line);
  if (line.starts_with("**")) return true;
  if (text.empty() || std::isupper(static_cast<unsigned char>(line.front())) == 0) return false;
  return std::string_view(".:!?").find(text.back()) != npos && text.find_first_of(";{}") == npos;
}

// For code that no fence sets apart from the sentences before and after it.
std::string without_prose(std::string_view text, const Notation& notation) {
  std::string code;
  bool quoted = false;
  std::size_t sentences = 0;
  for (const std::string_view line : lines_of(text)) {
    if (!quoted && is_prose(line) && ++sentences < kMostBlocks) {
      if (!notation.holds_answer(code)) continue;
      const bool is_label = notation.has_labels && python_strip(line).find(' ') == npos &&
                            std::ranges::count(code, '{') > std::ranges::count(code, '}');
      if (!is_label) break;
    }
    if (toggles_docstring(line) || line.find("/*") != npos) quoted = !quoted;
    if (line.find("*/") != npos) quoted = false;
    code += line;
  }
  return code;
}

bool spells(std::string_view code, std::string_view name) {
  bool found = false;
  words::for_each_match(code, name, [&](std::size_t at) {
    found = found || (words::starts_word(code, at) && words::word_at(code, at) == name);
  });
  return found;
}

std::string with_needed_blocks(std::string code, const std::vector<std::string>& pieces, const Notation& notation) {
  if (notation.names_defined == nullptr) return code;
  std::set<std::string> defined = notation.names_defined(code);
  for (std::size_t index = std::min(pieces.size(), kMostBlocks); index-- > 0;) {
    if (index % 2 == 0 || language_of(pieces[index])) continue;
    const std::string block = tidied(dedented(pieces[index]));
    std::set<std::string> names = notation.names_defined(block);
    const auto is_missing = [&](const std::string& name) { return !defined.contains(name) && spells(code, name); };
    if (names.size() > kMostBlocks || std::ranges::none_of(names, is_missing)) continue;
    code = block + "\n\n" + code;
    defined.merge(names);
  }
  return code;
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(kSpace)));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

std::string tidied(std::string_view text) {
  text = trimmed(text);
  std::string result;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] != '\r' || text[at + 1] != '\n') result += text[at];  // Trimmed text never ends in one.
  }
  return result;
}

std::optional<std::string_view> final_words(std::string_view answer, const Notation& notation) {
  if (answer.starts_with(kByteOrderMark)) answer.remove_prefix(kByteOrderMark.size());
  const Reply reply = without_reasoning(answer, notation);
  const std::string_view passage = final_passage(reply, notation);
  if (reply.ends_in_reasoning && !notation.holds_answer(passage)) return std::nullopt;
  return without_tags(passage, notation);
}

AnswerCode extract_code(std::string_view answer, const Notation& notation, std::string_view kernel_name) {
  const std::optional<std::string_view> words = final_words(answer, notation);
  if (!words) return {.unfinished_reasoning = true};
  const std::vector<std::string> pieces = split_at_fences(*words);

  const auto merit = [&](std::size_t index) {
    const bool has_kernel = notation.holds_answer(pieces[index]);
    const bool named = has_kernel && pieces[index].find("def " + std::string(kernel_name) + "(") != npos;
    const bool fenced = index % 2 != 0;
    return std::tuple(has_kernel, fenced, named, has_kernel ? index : npos - index);
  };
  std::size_t chosen = 0;
  auto best = merit(0);
  for (std::size_t index = 1; index < pieces.size(); ++index) {
    if (const auto candidate = merit(index); candidate > best) std::tie(best, chosen) = std::pair(candidate, index);
  }
  std::string block = dedented(pieces[chosen]);
  if (chosen % 2 == 0 && std::get<0>(best)) block = dedented(without_prose(block, notation));
  block = tidied(block);
  return {block, with_needed_blocks(block, pieces, notation)};
}

std::vector<std::string> fenced_blocks(std::string_view answer, const Notation& notation) {
  const std::vector<std::string> pieces = split_at_fences(final_words(answer, notation).value_or(""));
  std::vector<std::string> blocks;
  for (std::size_t index = 1; index < pieces.size(); index += 2) blocks.push_back(tidied(dedented(pieces[index])));
  return blocks;
}

}  // namespace kgen::eval
