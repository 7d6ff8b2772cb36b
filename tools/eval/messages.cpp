#include "tools/eval/messages.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <ranges>

#include "judge/answer/reasoning.h"
#include "support/utf8.h"

namespace kgen::eval {
namespace {

using nlohmann::json;

constexpr const char* kOnlyReasoning = "<think>";

// A table has null for the keys that only other rows have, so the two are alike.
const json& member(const json& object, const char* key) {
  static const json kNull;
  const auto found = object.find(key);
  return found == object.end() ? kNull : *found;
}

bool is_one_of(const json& value, std::initializer_list<std::string_view> names) {
  return value.is_string() && std::ranges::count(names, value.get_ref<const std::string&>()) > 0;
}

bool is_reasoning(const json& part) {
  return is_one_of(member(part, "type"), {"thinking", "redacted_thinking", "reasoning", "reasoning_text", "think"}) ||
         member(part, "thought") == true || is_one_of(member(part, "channel"), {"analysis"});
}

bool is_message(const json& item) { return !member(item, "role").is_null() || !member(item, "content").is_null(); }

bool is_models(const json& message) {
  const json& role = member(message, "role");
  return is_message(message) && (role.is_null() || is_one_of(role, {"assistant", "model"}));
}

std::optional<std::string> content_text(const json& content, bool has_reasoned) {
  if (!content.is_null() && !content.is_string() && !content.is_array()) return std::nullopt;
  std::string text;
  for (const json& part : content) {  // A string is its own only part.
    const json& type = member(part, "type");
    const json& said = part.is_string() ? part : member(part, "text");
    has_reasoned |= is_reasoning(part);
    if (said.is_string() && !is_reasoning(part) && (type.is_null() || is_one_of(type, {"text", "output_text"}))) {
      text += said.get_ref<const std::string&>();
    } else if (!text.empty()) {
      text += '\n';
    }
  }
  return has_reasoned && python_strip(text).empty() ? kOnlyReasoning : text;
}

std::optional<std::string> message_text(const json& message) {
  if (!is_models(message)) return std::nullopt;
  if (is_reasoning(message)) return kOnlyReasoning;
  const auto is_given = [&](const char* key) {
    const json& reasoning = member(message, key);
    return reasoning.is_string() && !reasoning.get_ref<const std::string&>().empty();
  };
  return content_text(member(message, "content"),
                      std::ranges::any_of(std::array{"reasoning_content", "reasoning", "thinking"}, is_given));
}

std::optional<std::string> reply_text(const json& reply) {
  if (reply.is_string()) return reply.get<std::string>();
  if (!reply.is_array()) return message_text(reply);
  for (const json& message : std::views::reverse(reply)) {
    if (is_models(message)) return message_text(message);
  }
  // A list of strings would be several samples.
  const auto is_part = [](const json& item) { return item.is_object() && !is_message(item); };
  return !reply.empty() && std::ranges::all_of(reply, is_part) ? content_text(reply, false) : std::nullopt;
}

}  // namespace

std::optional<std::string> completion_text(const json& completion) {
  // Beside a null completion, `messages` may be an exported row's, which end with the reference.
  if (!completion.contains("completion"))
    return reply_text(completion.contains("messages") ? member(completion, "messages") : completion);
  const json& prompt = member(completion, "prompt");
  const json& reply = member(completion, "completion");
  if (!prompt.is_string() || !reply.is_string()) return reply_text(reply);
  return std::string(reasoning_opened_by(prompt.get_ref<const std::string&>())) + reply.get<std::string>();
}

}  // namespace kgen::eval
