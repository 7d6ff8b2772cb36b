#include "judge/answer/mentions.h"

#include <algorithm>
#include <cctype>

#include "support/words.h"

namespace kgen::eval {
namespace {

using words::npos;
constexpr std::size_t kLongestQuotation = 8000;

bool is_one_of(char letter, std::string_view letters) { return letters.find(letter) != npos; }

bool starts_marker(std::string_view text) {
  return text.starts_with("\u25C1") || (text.size() > 1 && is_one_of(text[0], "<[") && text[1] != ' ');
}

// In these, # and // start no comment.
bool is_sentence(std::string_view line) {
  return starts_marker(line) || (line.size() > 2 && std::isupper(static_cast<unsigned char>(line[0])) != 0 &&
                                 (std::islower(static_cast<unsigned char>(line[1])) != 0 || line[0] == 'I'));
}

class Scanner {
 public:
  Scanner(std::string_view text, const Notation& notation)
      : text_(text), notation_(notation), mentions_(text.size() + 1) {}

  std::vector<bool> scan() {
    for (std::size_t at = 0; at < text_.size();) {
      if (at >= line_end_) {
        line_end_ = std::min(text_.find('\n', at), text_.size()) + 1;
        in_sentence_ = is_sentence(text_.substr(at));
      }
      at = step(at);
    }
    return std::move(mentions_);
  }

 private:
  // These return where to go on.
  std::size_t step(std::size_t at) {
    const std::string_view rest = text_.substr(at);
    const char before = at == 0 ? '\n' : text_[at - 1];
    if (rest.starts_with("```")) return std::min(text_.find_first_not_of('`', at), text_.size());
    if (!in_sentence_ || is_one_of(before, ">]")) {
      if (rest.starts_with(notation_.comment) && (notation_.comment_may_touch_word || !words::is_letter(before)))
        return comment(at);
      for (const auto& [opening, closing] : notation_.long_quotes) {
        if (rest.starts_with(opening)) return quotation(at, closing);
      }
    }
    return is_one_of(rest[0], "\"`") || (rest[0] == '\'' && !words::is_letter(before)) ? string(at) : at + 1;
  }

  std::size_t mention(std::size_t start, std::size_t end) {
    std::fill(mentions_.begin() + static_cast<long>(start), mentions_.begin() + static_cast<long>(end), true);
    return end;
  }

  // A draft may end in a comment, and then the real marker follows with no space between.
  std::size_t comment(std::size_t start) {
    for (std::size_t at = start + 1; at + 1 < line_end_; ++at) {
      if (is_one_of(text_[at - 1], " \t#/;(\"'`") && starts_marker(text_.substr(at))) return mention(at, line_end_);
    }
    return line_end_;
  }

  std::size_t string(std::size_t start) {
    for (std::size_t at = start + 1; at + 1 < line_end_; at += text_[at] == '\\' ? 2 : 1) {
      // A quote before a letter opens a string, so the first one was stray.
      if (text_[at] == text_[start]) return words::word_at(text_, at + 1).empty() ? mention(start, at + 1) : start + 1;
      if (at - start > kLongestQuotation) return at;
    }
    return start + 1;
  }

  // Of several lines. One that a draft leaves open must not take in the answer.
  std::size_t quotation(std::size_t start, std::string_view closing) {
    const std::size_t content = start + closing.size();
    if (start < unclosed_until_) return content;
    const std::string_view ahead = text_.substr(content, kLongestQuotation);
    const std::size_t length = ahead.find(closing);
    if (length == npos) unclosed_until_ = content + ahead.size();
    if (length == npos || notation_.holds_answer(ahead.substr(0, length))) return content;
    return mention(start, content + length + closing.size());
  }

  std::string_view text_;
  const Notation& notation_;
  std::vector<bool> mentions_;
  std::size_t line_end_ = 0;  // Past its line break.
  bool in_sentence_ = false;
  std::size_t unclosed_until_ = 0;
};

}  // namespace

std::vector<bool> find_mentions(std::string_view text, const Notation& notation) {
  return Scanner(text, notation).scan();
}

}  // namespace kgen::eval
