#include "generators/text/prose.h"

#include <algorithm>
#include <vector>

#include "support/ranges.h"
#include "support/text.h"

namespace kgen::gen {
namespace {

// The summaries of the `limit` steps that say most, in the order in which they run.
std::vector<std::string> main_phrases(const Program& program, std::size_t limit) {
  if (!program.purpose.empty()) return {wording(program.purpose, *program.domain)};
  std::vector<const Step*> steps;
  for (const Step& step : program.steps) {
    if (!step.guard && !step.summary.empty()) steps.push_back(&step);
  }
  while (steps.size() > limit) {
    const auto general = std::ranges::find_if(steps, [](const Step* step) { return step->general; });
    steps.erase(general == steps.end() ? steps.begin() : general);
  }
  return transformed(steps, [&](const Step* step) { return wording(step->summary, *program.domain); });
}

}  // namespace

std::string wording(const Phrase& phrase, const Domain& domain) {
  std::string text(phrase.text);
  if (const std::size_t at = text.find('%'); at != std::string::npos) text.replace(at, 1, domain.noun);
  const Role* subject = phrase.subject;
  if (!subject || is_abstract(*subject) || subject->key.find('_') != std::string_view::npos) return text;
  const std::string_view vague = subject->form == Form::Vector ? "the vector" : "the value";
  const std::size_t at = text.find(vague);
  if (at != std::string::npos && text[at + vague.size()] != 's') text.replace(at + 4, vague.size() - 4, subject->key);
  return text;
}

std::string capitalized(const std::string& text) { return upper_case(text.substr(0, 1)) + text.substr(1); }

std::string third_person(std::string_view phrase) {
  const std::string_view verb = phrase.substr(0, phrase.find(' '));
  std::string text(verb);
  if (verb.ends_with('y') && !verb.ends_with("ay")) {
    text.replace(text.size() - 1, 1, "ie");
  } else if (verb.ends_with('s') || verb.ends_with('x') || verb.ends_with("sh") || verb.ends_with("ch") ||
             verb.ends_with('o')) {
    text += 'e';
  }
  return text.append("s").append(phrase.substr(verb.size()));
}

std::string listed(std::span<const std::string> items) {
  std::string text;
  for (std::size_t index = 0; index < items.size(); ++index) {
    text.append(index == 0 ? "" : index + 1 == items.size() ? " and " : ", ").append(items[index]);
  }
  return text;
}

std::string docstring(const Program& program, std::size_t width) {
  for (std::size_t limit = 3;; --limit) {
    const std::string text = listed(main_phrases(program, limit));
    if (text.size() < width || limit == 1) return text.empty() ? text : capitalized(text) + ".";
  }
}

std::string summary(const Program& program) { return listed(transformed(main_phrases(program, 4), third_person)); }

std::string description(const Program& program, const Names& names) {
  std::string work = summary(program);
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  for (VariableId variable = 0; variable < std::ssize(program.variables); ++variable) {
    const Variable& info = program.variables[variable];
    if (info.storage != Storage::Array) continue;
    if (!info.output) inputs.push_back("`" + names.qualified(program, variable) + "`");
    if (info.written) outputs.push_back("`" + names.qualified(program, variable) + "`");
  }
  if (work.empty() && !inputs.empty()) work = "evaluates an expression of " + listed(inputs);
  if (!program.purpose.empty()) return capitalized(work) + ", writing to " + listed(outputs) + ".";
  const std::string opening = "For each " + std::string(program.domain->noun) + ", ";
  if (work.empty()) return opening + "writes " + listed(outputs) + ".";
  return opening + work + ", writing to " + listed(outputs) + ".";
}

}  // namespace kgen::gen
