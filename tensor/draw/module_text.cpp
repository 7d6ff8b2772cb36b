#include "tensor/draw/module_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "support/words.h"
#include "tensor/read/read.h"

namespace kgen::tensor {
namespace {

constexpr std::size_t kProseWidth = 84;
constexpr std::size_t kMostWordsInATitle = 4;

bool is_small_step(const std::string& word) {
  return words::is_one_of(word, {"scale", "divide", "shift", "clamp", "softcap", "bias", "gain", "affine", "weigh",
                                 "mask", "dropout", "mean", "sum", "weighted", "masked_mean"});
}

std::string as_paragraph(std::string text) {
  for (std::size_t start = 0; text.size() - start > kProseWidth; start += 5) {
    start = text.rfind(' ', start + kProseWidth);
    text.replace(start, 1, "\n    ");
  }
  return text;
}

std::string docstring_of(const Sketch& sketch, bool has_summary) {
  std::string text = has_summary ? as_paragraph(description_of(sketch)) + "\n\n" : "\n";
  for (const auto& [parameter, node] : sketch.program.parameters()) {
    if (node) text += "    " + declaration_of(parameter) + "\n";
  }
  std::vector<std::string> needs;
  const Sizes least = sketch.program.least_sizes();
  for (const std::string& size : sketch.program.sizes) {
    if (least.at(size) > 1) needs.push_back(fmt::format("{} >= {}", size, least.at(size)));
  }
  if (!needs.empty()) text += "\n    " + as_paragraph(fmt::format("Needs {}.", fmt::join(needs, ", "))) + "\n";
  return "    \"\"\"" + text + "    \"\"\"\n";
}

std::string signature_of(const Sketch& sketch, bool annotates_tensors) {
  std::vector<std::string> parameters;
  for (const auto& [parameter, node] : sketch.program.parameters()) {
    if (parameter.role == Parameter::Role::Input)
      parameters.push_back(parameter.name + (annotates_tensors ? ": torch.Tensor" : ""));
    if (parameter.role == Parameter::Role::Number)
      parameters.push_back(declaration_of({parameter.name, parameter.role, parameter.type}));
  }
  std::string line = fmt::format("def forward({}):\n", fmt::join(parameters, ", "));
  return line.size() <= 100 ? line : fmt::format("def forward(\n    {},\n):\n", fmt::join(parameters, ",\n    "));
}

std::string body_of(const Sketch& sketch, bool returns_directly) {
  std::vector<std::string> lines = sketch.statements;
  const std::string last = sketch.outputs[0] + " = ";
  if (returns_directly && sketch.outputs.size() == 1 && lines.back().starts_with(last)) {
    lines.back().replace(0, last.size(), "return ");
  } else {
    lines.push_back(fmt::format("return {}", fmt::join(sketch.outputs, ", ")));
  }
  return fmt::format("    {}\n", fmt::join(lines, "\n    "));
}

}  // namespace

std::string description_of(const Sketch& sketch) {
  const std::span phrases(sketch.phrases);
  std::string text = phrases.back();
  if (phrases.size() > 1) text = fmt::format("{}, then {}", fmt::join(phrases.first(phrases.size() - 1), ", "), text);
  text[0] = static_cast<char>(std::toupper(text[0]));
  return text + ".";
}

// Small steps are the first to be left out, and then those before the last.
std::string title_of(const Sketch& sketch) {
  std::vector<std::string> words = sketch.words;
  words.erase(std::unique(words.begin(), words.end()), words.end());
  while (words.size() > kMostWordsInATitle) {
    const auto small = std::ranges::find_if(words, is_small_step);
    words.erase(small != words.end() ? small : words.end() - 2);
  }
  return fmt::format("{}", fmt::join(words, "_"));
}

std::string module_text(const Sketch& sketch, RandomStream& random) {
  std::string function = signature_of(sketch, random.chance(0.3));
  function += docstring_of(sketch, random.chance(0.6));
  function += body_of(sketch, random.chance(0.8));
  const auto import_if = [&](const char* mention, const char* line) {
    return function.find(mention) != std::string::npos ? line : "";
  };
  return fmt::format("{}import torch\n{}\n\n{}", import_if("math.", "import math\n\n"),
                     import_if("F.", "import torch.nn.functional as F\n"), function);
}

}  // namespace kgen::tensor
