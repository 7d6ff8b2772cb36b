#include "generators/text/prose.h"

#include <algorithm>
#include <vector>

#include "support/ranges.h"
#include "support/text.h"

namespace kgen::gen {
namespace {

constexpr std::size_t kMostInputsNamed = 6;

// "a", "a and b", "a, b and c".
std::string listed(std::span<const std::string> items) {
  std::string text;
  for (std::size_t index = 0; index < items.size(); ++index) {
    text.append(index == 0 ? "" : index + 1 == items.size() ? " and " : ", ").append(items[index]);
  }
  return text;
}

}  // namespace

std::string plural(std::string_view noun) {
  if (noun.ends_with("ex")) return std::string(noun.substr(0, noun.size() - 2)) + "ices";
  if (noun.ends_with('y') && !noun.ends_with("ay") && !noun.ends_with("ey"))
    return std::string(noun.substr(0, noun.size() - 1)) + "ies";
  if (noun.ends_with("ss") || noun.ends_with('x') || noun.ends_with("sh") || noun.ends_with("ch"))
    return std::string(noun) + "es";
  return std::string(noun) + (noun.ends_with('s') ? "" : "s");
}

std::string capitalized(std::string text) { return text.replace(0, 1, upper_case(text.substr(0, 1))); }

std::string filled_in(std::string_view text, std::string_view what, const Domain& domain) {
  std::string result(text);
  for (std::size_t at = 0; (at = result.find(kWhat, at)) != std::string::npos;) result.replace(at, kWhat.size(), what);
  for (std::size_t at = 0; (at = result.find(kItem, at)) != std::string::npos;) {
    const bool is_plural = result[at + kItem.size()] == 's';
    result.replace(at, kItem.size() + (is_plural ? 1 : 0), is_plural ? plural(domain.noun) : domain.noun);
  }
  return result;
}

std::string wording(const Phrase& phrase, const Program& program) {
  if (phrase.about) return filled_in(phrase.text, phrase.about->words, *program.domain);
  const auto words_of = [](const Noun* topic) { return std::string(topic->words); };
  return filled_in(phrase.text, listed(transformed(program.topics, words_of)), *program.domain);
}

std::string purpose_of(const Program& program) {
  std::string text(program.purpose.text);
  if (program.is_single) text.replace(text.find(kEachItem), kEachItem.size(), "a single ITEM");
  return capitalized(wording({text}, program));
}

std::string description(const Program& program, const Names& names) {
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  for (VariableId variable = 0; variable < std::ssize(program.variables); ++variable) {
    const Variable& info = program.variables[variable];
    if (info.storage != Storage::Array && info.storage != Storage::Parameter) continue;
    if (!info.output) inputs.push_back("`" + names.qualified(program, variable) + "`");
    if (info.written) outputs.push_back("`" + names.qualified(program, variable) + "`");
  }
  std::string text = purpose_of(program);
  if (!inputs.empty() && inputs.size() <= kMostInputsNamed)
    text += ". It reads " + listed(inputs) + ", and writes ";
  else
    text += ". It writes ";
  text += listed(outputs);
  std::vector<std::string> steps;
  for (const Step& step : program.steps) {
    if (step.summary.text == kComputeWhat && contains(program.topics, step.summary.about)) continue;
    if (std::string words = wording(step.summary, program); !contains(steps, words)) steps.push_back(std::move(words));
  }
  for (const std::string& step : steps) text.append(&step == steps.data() ? ". Steps: " : "; ").append(step);
  return text + ".";
}

}  // namespace kgen::gen
