#include "judge/language.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "language/syntax.h"
#include "stages/cpp_declarations.h"
#include "support/error.h"
#include "support/utf8.h"
#include "support/words.h"

namespace kgen::eval {
namespace {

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

std::set<std::string> cpp_names(std::string_view block) {
  std::set<std::string> names;
  for (const CppDeclaration& declaration : split_declarations(block)) {
    if (!declaration.defines.empty()) names.emplace(declaration.defines);
  }
  return names;
}

std::set<std::string> python_names(std::string_view block) {
  std::set<std::string> names;
  const syntax::Tree tree = syntax::parse(block);
  for (const syntax::Node* statement : tree.statements) {
    if (!statement->decorators.empty() || statement->is(syntax::Kind::Class)) names.emplace(statement->text);
    for (const syntax::Node* target : syntax::targets_of(*statement)) {
      const auto is_lower = [](char letter) { return letter >= 'a' && letter <= 'z'; };
      if (target->is(syntax::Kind::Name) && std::ranges::none_of(target->text, is_lower)) names.emplace(target->text);
    }
  }
  return names;
}

using Text = std::string_view;

const Language kLanguages[] = {
    {.name = "cpp",
     .notation = {[](Text text) { return any_mention(text, kCpuSuffix, is_cpp_definition); }, cpp_names},
     .toolchain = kClang},
    {.name = "cuda",
     .notation = {[](Text text) { return any_mention(text, kCudaSuffix, is_cpp_definition); }, cpp_names},
     .toolchain = kClang,
     .on_gpu = true},
    {.name = "llvm",
     .notation = {.holds_answer = [](Text text) { return any_mention(text, kCpuSuffix, is_llvm_definition); },
                  .comment = ";",
                  .comment_may_touch_word = false,
                  .long_quotes = {}},
     .toolchain = kJit},
    {.name = "ptx",
     .notation = {[](Text text) { return any_mention(text, kCudaSuffix, is_ptx_definition); }},
     .toolchain = kPtxas,
     .on_gpu = true},
    {.name = "python",
     .notation = {.holds_answer = [](Text text) { return any_mention(text, "kernel", is_kernel_decorator); },
                  .names_defined = python_names,
                  .comment = "#",
                  .long_quotes = {{R"(""")", R"(""")"}, {"'''", "'''"}},
                  .has_labels = false},
     .toolchain = kLowering},
    {.name = "backward",
     .notation = {[](Text text) { return any_mention(text, "_cpu_kernel_backward", is_cpp_definition); }, cpp_names},
     .toolchain = kClang,
     .is_backward = true},
};

}  // namespace

const Language& language_named(std::string_view name) {
  const Language* found = std::ranges::find(kLanguages, name, &Language::name);
  if (found != std::end(kLanguages)) return *found;
  throw UsageError(fmt::format("unknown target '{}': choose from {}", name, language_names()));
}

std::string language_names() {
  std::vector<std::string_view> names;
  for (const Language& language : kLanguages) names.push_back(language.name);
  return fmt::to_string(fmt::join(names, ", "));
}

const Language* language_of(std::string_view text) {
  for (const Language& language : kLanguages) {
    if (language.notation.holds_answer(text)) return &language;
  }
  return nullptr;
}

}  // namespace kgen::eval
