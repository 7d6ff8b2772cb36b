#include "judge/language.h"

#include <fmt/core.h>

#include <utility>

#include "support/error.h"
#include "support/utf8.h"
#include "support/words.h"

namespace kgen::eval {
namespace {

constexpr std::pair<Language, std::string_view> kNames[] = {
    {Language::Cpp, "cpp"}, {Language::Cuda, "cuda"},     {Language::Llvm, "llvm"},
    {Language::Ptx, "ptx"}, {Language::Python, "python"}, {Language::Backward, "backward"},
};
constexpr std::string_view kCpuSuffix = "_cpu_kernel_forward";
constexpr std::string_view kCudaSuffix = "_cuda_kernel_forward";

// How far to look around a name. It keeps the search linear in the length of the text.
constexpr std::size_t kLongestHead = 300;
constexpr std::size_t kLongestParameters = 20'000;
constexpr int kMostMentions = 1000;

// The text on either side of a mention.
struct Mention {
  std::string_view before;
  std::string_view after;

  std::string_view line() const { return before.substr(before.rfind('\n') + 1); }
};

template <typename Predicate>
bool any_mention(std::string_view text, std::string_view needle, Predicate predicate) {
  std::size_t at = text.find(needle);
  for (int count = 0; count < kMostMentions && at != std::string_view::npos; ++count, at = text.find(needle, at + 1)) {
    const std::size_t head = std::min(at, kLongestHead);
    if (predicate(Mention{text.substr(at - head, head), text.substr(at + needle.size(), kLongestParameters)})) {
      return true;
    }
  }
  return false;
}

bool holds(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

bool is_cpp_definition(const Mention& mention) {
  std::string_view before = mention.before;
  while (!before.empty() && words::is_letter(before.back())) before.remove_suffix(1);
  before = python_strip(before);
  // CUDA's attributes may stand between the type and the name.
  const bool typed = before.ends_with("void") || (before.ends_with(')') && holds(mention.line(), "void"));
  const std::string_view after = python_strip(mention.after);
  if (!typed || holds(mention.line(), "//") || !after.starts_with('(')) return false;
  const std::size_t end = after.find_first_of("{;`");
  return end == std::string_view::npos || after[end] == '{';
}

bool is_llvm_definition(const Mention& mention) {
  return holds(mention.line(), "define ") && holds(mention.line(), "@") && !holds(mention.line(), "`");
}

bool is_ptx_definition(const Mention& mention) {
  return holds(mention.line(), ".entry") && !holds(mention.line(), "`");
}

// @kernel, @wp.kernel or @warp.kernel(...).
bool is_kernel_decorator(const Mention& mention) {
  std::string_view before = mention.before;
  if (before.ends_with('.')) {
    before.remove_suffix(1);
    while (!before.empty() && words::is_letter(before.back())) before.remove_suffix(1);
  }
  const std::string_view rest_of_line = python_strip(mention.after.substr(0, mention.after.find('\n')));
  return before.ends_with('@') && !holds(mention.line(), "#") && !holds(mention.line(), "//") &&
         (rest_of_line.empty() || rest_of_line.starts_with('(') || rest_of_line.starts_with('#'));
}

}  // namespace

std::string_view language_name(Language language) {
  return std::ranges::find(kNames, language, [](const auto& entry) { return entry.first; })->second;
}

Language language_named(std::string_view name) {
  for (const auto& [language, spelling] : kNames) {
    if (spelling == name) return language;
  }
  throw UsageError(fmt::format("unknown target '{}': choose cuda, ptx, cpp, llvm, python or backward", name));
}

bool defines_kernel(std::string_view text, Language language) {
  switch (language) {
    case Language::Cpp: return any_mention(text, kCpuSuffix, is_cpp_definition);
    case Language::Cuda: return any_mention(text, kCudaSuffix, is_cpp_definition);
    case Language::Llvm: return any_mention(text, kCpuSuffix, is_llvm_definition);
    case Language::Ptx: return any_mention(text, kCudaSuffix, is_ptx_definition);
    case Language::Backward: return any_mention(text, "_cpu_kernel_backward", is_cpp_definition);
    case Language::Python: break;
  }
  return any_mention(text, "kernel", is_kernel_decorator);
}

std::optional<Language> language_of(std::string_view text) {
  for (const auto& [language, spelling] : kNames) {
    if (defines_kernel(text, language)) return language;
  }
  return std::nullopt;
}

}  // namespace kgen::eval
