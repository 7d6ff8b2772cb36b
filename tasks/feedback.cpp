#include "tasks/feedback.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <vector>

#include "support/utf8.h"
#include "support/words.h"

namespace kgen {
namespace {

constexpr int kMostErrors = 3;  // Later ones mostly follow from these.
constexpr std::size_t kLongestMessage = 1000;
constexpr std::size_t kLongestQuote = 200;
constexpr std::string_view kAnswerFile = "forward.cpp:";  // Clang's name for an answer to a Warp record.

std::vector<std::string_view> split_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(text.size(), lines.back().size() + 1));
  }
  return lines;
}

std::size_t leading_number(std::string_view text) {
  std::size_t number = 0;
  std::from_chars(text.begin(), text.end(), number);
  return number;
}

std::string shortened(std::string_view text, std::size_t longest) {
  std::string_view rest = text;
  while (!rest.empty() && text.size() - rest.size() < longest) take_code_point(rest);
  return fmt::format("{}{}", text.substr(0, text.size() - rest.size()), rest.empty() ? "" : " ...");
}

// Each of Clang's errors as "line N: what". One inside Warp's headers gets the line of the answer that led there.
std::vector<std::string> clang_errors(std::string_view report) {
  constexpr std::string_view kError = "error: ";
  std::vector<std::string> errors;
  bool lacks_line = false;
  for (const std::string_view line : split_lines(report)) {
    if (line.starts_with(' ')) continue;  // Quoted code.
    if (const std::size_t at = line.find(kError); at != words::npos) {
      errors.emplace_back(line.substr(at + kError.size()));
      lacks_line = true;
    }
    if (lacks_line && line.starts_with(kAnswerFile)) {
      errors.back().insert(0, fmt::format("line {}: ", leading_number(line.substr(kAnswerFile.size()))));
      lacks_line = false;
    }
  }
  errors.resize(std::min<std::size_t>(errors.size(), kMostErrors));
  return errors;
}

std::string with_quotes(std::string_view message, const std::vector<std::string_view>& code) {
  constexpr std::string_view kLine = "line ";
  std::string text = shortened(message, kLongestMessage);
  std::vector<std::size_t> quoted;
  words::for_each_match(message, kLine, [&](std::size_t at) {
    const std::size_t number = leading_number(message.substr(at + kLine.size()));
    if (number == 0 || number > code.size() || !words::starts_word(message, at)) return;
    if (quoted.size() == kMostErrors || std::ranges::count(quoted, number) > 0) return;
    quoted.push_back(number);
    text += fmt::format("\n{:5} | {}", number, shortened(python_strip(code[number - 1]), kLongestQuote));
  });
  return text;
}

// The reader has no list of the tests to look one up in.
std::string_view without_test_number(std::string_view detail) {
  for (const std::string_view label : {"example ", "fresh input ", "test "}) {
    const std::size_t end = detail.find_first_not_of("0123456789", label.size());
    if (detail.starts_with(label) && end != words::npos && detail.substr(end).starts_with(": "))
      return detail.substr(end + 2);
  }
  return detail;
}

std::string heading_for(std::string reason) {
  if (reason == "compile_error") return "It does not compile";
  if (reason == "wrong_output") return "It gives a wrong result";
  if (reason == "wrong_gradient") return "Its results are right, but its backward pass gives a wrong gradient";
  if (reason == "unsupported") return "It uses what cannot be run here";
  std::ranges::replace(reason, '_', ' ');
  return fmt::format("It fails ({})", reason);
}

}  // namespace

std::string feedback_on(const eval::Verdict& failure) {
  const bool is_clangs = failure.compiles == false && failure.detail.find(kAnswerFile) != words::npos;
  std::vector<std::string> messages = is_clangs ? clang_errors(failure.detail) : std::vector<std::string>();
  if (messages.empty()) messages.emplace_back(without_test_number(failure.detail));
  const std::vector<std::string_view> code = split_lines(failure.code);
  std::string text = heading_for(failure.reason) + ":";
  for (const std::string& message : messages) text += "\n" + with_quotes(message, code);
  return text;
}

}  // namespace kgen
