#include "tools/eval/completions.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "judge/answer/answer_text.h"
#include "schemas/byte_source.h"
#include "schemas/reader.h"
#include "support/error.h"
#include "support/utf8.h"
#include "tools/eval/messages.h"

namespace kgen::eval {
namespace {

using nlohmann::json;

constexpr std::size_t kLargestFile = std::size_t{8} << 30;

// Removes the first line from `text` and returns it with its ending.
std::string_view take_line(std::string_view& text, char ending) {
  const std::string_view line = text.substr(0, std::min(text.find(ending), text.size() - 1) + 1);
  text.remove_prefix(line.size());
  return line;
}

bool is_surrogate(std::string_view text, std::string_view second_digits) {
  return text.size() >= 6 && (text.starts_with("\\ud") || text.starts_with("\\uD")) &&
         second_digits.find(text[3]) != std::string_view::npos;
}

// Python also writes NaN, which is how pandas says null, Infinity, and half of a surrogate pair.
std::string as_strict_json(std::string_view text) {
  constexpr std::string_view kHigh = "89abAB";
  constexpr std::string_view kLow = "cdefCDEF";
  std::string strict;
  const auto take = [&](std::size_t count, std::string_view instead = {}) {
    strict += instead.empty() ? text.substr(0, count) : instead;
    text.remove_prefix(std::min(count, text.size()));
  };
  for (bool in_string = false; !text.empty();) {
    in_string ^= text[0] == '"';
    if (is_surrogate(text, kHigh) && is_surrogate(text.substr(6), kLow)) {
      take(12);
    } else if (is_surrogate(text, kHigh) || is_surrogate(text, kLow)) {
      take(6, "\\ufffd");
    } else if (!in_string &&
               (text.starts_with("NaN") || text.starts_with("Infinity") || text.starts_with("-Infinity"))) {
      take(text[0] == 'N' ? 3 : text.find('y') + 1, "null");
    } else {
      take(text[0] == '\\' ? 2 : 1);
    }
  }
  return strict;
}

class Parser {
 public:
  void add_object(std::uint64_t number, json& line) {
    Completion& completion = completions_.emplace_back(Completion{number});
    if (!line.is_object()) {
      completion.problem = R"(not an object such as {"id": ..., "completion": ...})";
      return;
    }
    const json& id = line["id"];
    if (id.is_number_unsigned()) {  // pandas turns an id that happens to have no letters into a number.
      completion.id = fmt::format("{:016}", id.get<std::uint64_t>());
    } else if (id.is_string()) {
      completion.id = trimmed(id.get_ref<const std::string&>());
    } else {
      completion.problem = R"("id" is missing or is not a string)";
    }
    const bool has_column = line.contains("completion") || line.contains("messages");
    has_column_ |= has_column;
    if (has_column) completion.text = completion_text(line).value_or("");
  }

  void add_line(std::uint64_t number, std::string_view text) {
    if (text.ends_with(',')) text.remove_suffix(1);
    try {
      json line = json::parse(as_strict_json(text));
      add_object(number, line);
    } catch (const json::parse_error& error) {
      completions_.push_back({.line = number, .problem = fmt::format("not valid JSON at byte {}", error.byte)});
    } catch (const json::exception&) {
      completions_.push_back({.line = number, .problem = "not valid JSON"});
    }
  }

  // One line without a completion is a model's failure. A whole file without any is the wrong file.
  std::vector<Completion> finish() {
    for (Completion& completion : completions_) {
      if (!has_column_ && completion.problem.empty()) completion.problem = R"(it has no "completion" or "messages")";
    }
    return std::move(completions_);
  }

 private:
  std::vector<Completion> completions_;
  bool has_column_ = false;
};

std::string read_text(const std::string& path) {
  std::string text;
  if (std::error_code ignored; std::filesystem::is_directory(path, ignored)) {
    for (RecordReader reader(path); const auto line = reader.next_text(); text += '\n') {
      std::ranges::replace_copy(*line, std::back_inserter(text), '\n', ' ');
    }
    return text;
  }
  const ByteSource source = open_bytes(path);
  for (std::vector<char> block(kMegabyte); const std::size_t count = source(block);) {
    text.append(block.data(), count);
    if (text.size() > kLargestFile) throw Error(fmt::format("{} is larger than {} GB", path, kLargestFile >> 30));
  }
  return text;
}

}  // namespace

std::vector<Completion> parse_completions(std::string_view jsonl) {
  if (jsonl.starts_with("\xFF\xFE") || jsonl.starts_with("\xFE\xFF")) throw Error("it is UTF-16; save it as UTF-8");
  Parser parser;
  // json.dump() of a list of lines, which are then numbered by their place in it.
  if (json list = trimmed(jsonl).starts_with('[') ? json::parse(as_strict_json(jsonl), nullptr, false) : json();
      list.is_array()) {
    for (std::size_t index = 0; index < list.size(); ++index) parser.add_object(index + 1, list[index]);
    return parser.finish();
  }
  const char ending = jsonl.find('\n') == std::string_view::npos ? '\r' : '\n';
  for (std::uint64_t number = 1; !jsonl.empty(); ++number) {
    if (const std::string_view line = trimmed(take_line(jsonl, ending)); !line.empty()) parser.add_line(number, line);
  }
  return parser.finish();
}

std::vector<Completion> read_completions(const std::string& path) {
  const std::string text = read_text(path);
  try {
    return parse_completions(text);
  } catch (const Error& error) {
    throw Error(fmt::format("cannot read {}: {}", path, error.what()));
  }
}

}  // namespace kgen::eval
