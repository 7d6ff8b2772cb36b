#include "judge/answer/reasoning.h"

#include <algorithm>
#include <cctype>
#include <optional>
#include <set>

#include "judge/answer/mentions.h"
#include "support/utf8.h"
#include "support/words.h"

namespace kgen::eval {
namespace {

using words::npos;
constexpr std::size_t kLongestMarker = 40;

// As <NAME> and </NAME>, in any letter case, and with a namespace on either side, as in <seed:think>.
constexpr std::string_view kTags[] = {"think",  "thinking", "thought",    "thoughts",     "reasoning",
                                      "reason", "analysis", "scratchpad", "longcat_think"};

struct Brackets {
  std::string_view opening;
  std::string_view closing;
  bool in_words = false;  // Any answer could hold them, so they open reasoning only at its very start.
};

constexpr Brackets kBrackets[] = {
    {"[THINK]", "[/THINK]"},                                            // Mistral
    {"\u25C1think\u25B7", "\u25C1/think\u25B7"},                        // Kimi
    {"<|open|>think<|sep|>", "<|close|>think<|sep|>"},                  // Kimi K3
    {"<|START_THINKING|>", "<|END_THINKING|>"},                         // Cohere
    {"<|channel>thought", "<channel|>"},                                // Gemma
    {"<|inner_prefix|>", "<|inner_suffix|>"},                           // Apertus
    {"<|content_thinking|>", "<|content_text|>"},                       // Inkling
    {"to=self<|message|>", "to=user<|message|>"},                       // Muse
    {"<|begin_of_thought|>", "<|end_of_thought|>"},                     // OpenThoughts
    {"<|channel|>analysis", "<|channel|>final"},                        // gpt-oss
    {"analysis<|message|>", "<|channel|>final"},                        // The same, if the prompt ends in <|channel|>
    {"analysis", "assistantfinal", true},                               // The same, without special tokens
    {"Here is my thought process:", "Here is my response:", true},      // Granite
    {"Here are my reasoning steps:", "[BEGIN FINAL RESPONSE]", true}};  // Apriel

struct Marker {
  std::size_t start = 0;
  std::size_t end = 0;
  std::string_view kind;  // The same for the two of a pair.
  bool opens = false;
};

std::optional<Marker> tag_at(std::string_view text, std::size_t at) {
  const std::size_t length = text[at] == '<' ? text.substr(at, kLongestMarker).find('>') : npos;
  if (length == npos) return std::nullopt;
  const bool opens = text[at + 1] != '/';
  std::string name(text.substr(at, length).substr(opens ? 1 : 2));
  if (!std::ranges::all_of(name, [](char letter) { return words::is_letter(letter) || letter == ':'; })) return {};
  std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::tolower(letter); });
  for (const std::string_view tag : kTags) {
    if (name.substr(0, name.find(':')) == tag || name.substr(name.rfind(':') + 1) == tag)
      return Marker{at, at + length + 1, tag, opens};
  }
  return std::nullopt;
}

std::optional<Marker> marker_at(std::string_view text, std::size_t at) {
  const std::string_view rest = text.substr(at);
  for (const auto& [opening, closing, in_words] : kBrackets) {
    if (rest[0] == closing[0] && rest.starts_with(closing)) return Marker{at, at + closing.size(), closing, false};
    if (rest[0] != opening[0] || !rest.starts_with(opening)) continue;
    // A bare word runs straight into the reasoning, as in "analysisWe need".
    const std::string_view next = rest.substr(opening.size(), 1);
    const bool is_set_off = opening.ends_with(':') || (!next.empty() && next[0] >= 'A' && next[0] <= 'Z');
    if (!in_words || (at == 0 && is_set_off)) return Marker{at, at + opening.size(), closing, true};
  }
  return tag_at(text, at);
}

std::vector<Marker> markers_in(std::string_view text, const Notation& notation) {
  const std::vector<bool> mentions = find_mentions(text, notation);
  std::vector<Marker> markers;
  for (std::size_t at = 0; at < text.size();) {
    const std::optional<Marker> marker = mentions[at] ? std::nullopt : marker_at(text, at);
    if (marker) markers.push_back(*marker);
    at = marker ? marker->end : at + 1;
  }
  return markers;
}

// As in "no <think> is needed", or `std::vector<thought>`.
bool follows_word(std::string_view text, const Marker& marker) {
  const std::size_t last = text.substr(0, marker.start).find_last_not_of(' ');
  return last != npos && words::is_letter(text[last]) && text.substr(marker.start, 2) != "<|";
}

}  // namespace

Reply without_reasoning(std::string_view text, const Notation& notation) {
  text.remove_prefix(std::min(text.find_first_not_of("\r\n"), text.size()));
  const std::vector<Marker> markers = markers_in(text, notation);
  Reply reply;
  std::size_t start = 0;
  std::set<std::string_view> closed;
  std::set<std::string_view> never_closed;
  for (auto marker = markers.begin(); marker != markers.end(); ++marker) {
    const std::string_view passage = text.substr(start, marker->start - start);
    if (marker->opens) {
      const auto closes = [&](const Marker& other) { return !other.opens && other.kind == marker->kind; };
      const auto closing =
          never_closed.contains(marker->kind) ? markers.end() : std::find_if(marker, markers.end(), closes);
      if (closing == markers.end() && follows_word(text, *marker)) {
        never_closed.insert(marker->kind);
        continue;
      }
      reply.passages.push_back(passage);
      if (closing == markers.end()) return {std::move(reply.passages), true};
      marker = closing;
    } else if (!closed.contains(marker->kind)) {
      reply.passages.clear();
    } else {
      reply.passages.push_back(passage);  // A model may close its reasoning twice.
    }
    closed.insert(marker->kind);
    start = marker->end;
  }
  reply.passages.push_back(text.substr(start));
  return reply;
}

std::string_view reasoning_opened_by(std::string_view prompt) {
  prompt = python_strip(prompt);
  for (std::size_t at = prompt.size() - std::min(prompt.size(), kLongestMarker); at < prompt.size(); ++at) {
    const std::string_view tail = prompt.substr(at);
    const std::optional<Marker> marker = marker_at(tail, 0);
    if (marker && marker->opens && marker->end == tail.size()) return tail;
  }
  return "";
}

}  // namespace kgen::eval
