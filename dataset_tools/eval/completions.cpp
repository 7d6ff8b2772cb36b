#include "dataset_tools/eval/completions.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "support/error.h"
#include "support/utf8.h"

namespace kgen::eval {
namespace {

using nlohmann::json;

constexpr std::string_view kSpace = " \t\r\n";

std::string_view trimmed(std::string_view text) {
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(kSpace)));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

// Removes the first line from `text` and returns it with its ending.
std::string_view take_line(std::string_view& text, char ending) {
  const std::string_view line = text.substr(0, std::min(text.find(ending), text.size() - 1) + 1);
  text.remove_prefix(line.size());
  return line;
}

// These return what is wrong with the line, or nothing.
std::string read_object(json& line, Completion& completion) {
  if (!line.is_object()) return R"(not an object such as {"id": ..., "completion": ...})";

  const json& id = line["id"];
  if (id.is_number_unsigned()) {  // pandas turns an id that happens to have no letters into a number.
    completion.id = fmt::format("{:016}", id.get<std::uint64_t>());
  } else if (id.is_string()) {
    completion.id = trimmed(id.get_ref<const std::string&>());
  } else {
    return R"("id" is missing or is not a string)";
  }

  std::optional<std::string> text = completion_text(line["completion"]);
  if (!text) return R"("completion" is missing or is not a string)";
  completion.text = std::move(*text);
  return "";
}

std::string read_line(std::string_view text, Completion& completion) {
  if (text.ends_with(',')) text.remove_suffix(1);
  try {
    json line = json::parse(text);
    return read_object(line, completion);
  } catch (const json::parse_error& error) {
    return fmt::format("not valid JSON at byte {}", error.byte);
  } catch (const json::exception&) {
    return "not valid JSON";
  }
}

}  // namespace

std::optional<std::string> completion_text(const json& completion) {
  if (completion.is_string()) return completion.get<std::string>();
  if (!completion.is_array() || completion.empty() || !completion.back().is_object()) return std::nullopt;
  // A message that only calls a tool has no content.
  const json content = completion.back().value("content", json());
  if (content.is_null()) return completion.back().contains("role") ? std::optional("") : std::nullopt;
  return content.is_string() ? std::optional(content.get<std::string>()) : std::nullopt;
}

std::vector<Completion> parse_completions(std::string_view jsonl) {
  if (jsonl.starts_with("\xFF\xFE") || jsonl.starts_with("\xFE\xFF")) throw Error("it is UTF-16; save it as UTF-8");
  std::vector<Completion> completions;
  // json.dump() of a list of lines, which are then numbered by their place in it.
  if (json list = trimmed(jsonl).starts_with('[') ? json::parse(jsonl, nullptr, false) : json(); list.is_array()) {
    for (json& item : list) {
      Completion& completion = completions.emplace_back(Completion{completions.size() + 1});
      completion.problem = read_object(item, completion);
    }
    return completions;
  }
  const char ending = jsonl.find('\n') == std::string_view::npos ? '\r' : '\n';
  for (std::uint64_t number = 1; !jsonl.empty(); ++number) {
    const std::string_view line = trimmed(take_line(jsonl, ending));
    if (line.empty()) continue;
    Completion& completion = completions.emplace_back(Completion{number});
    completion.problem = read_line(line, completion);
  }
  return completions;
}

std::string tidied(std::string_view text) {
  text = trimmed(text);
  std::string result;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] != '\r' || text[at + 1] != '\n') result += text[at];  // Trimmed text never ends in one.
  }
  return result;
}

}  // namespace kgen::eval
