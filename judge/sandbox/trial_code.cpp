#include "judge/sandbox/trial_code.h"

#include <llvm/Support/BLAKE3.h>

#include <algorithm>
#include <unordered_map>

#include "extractor/run/job.h"
#include "support/cpp_tokens.h"

namespace kgen::eval {
namespace {

// Whether Clang might cut the text into other tokens than cpp_tokens() does, or let it see its own layout or names.
bool hides_meaning(std::string_view text) {
  const auto is_odd = [](char letter) {
    return letter == '\\' || (letter >= 0 && letter < ' ' && letter != '\n' && letter != '\t');
  };
  return std::ranges::any_of(text, is_odd) || text.find("R\"") != std::string_view::npos;
}

bool token_hides_meaning(std::string_view token) {
  const auto holds = [&](std::string_view part) { return token.find(part) != std::string_view::npos; };
  if (token.front() == '#') return !token.starts_with("#line ") || holds("/") || holds("var_");
  if (token.front() == '_')
    return holds("LINE") || holds("COLUMN") || holds("FUNC") || holds("func") || holds("asm") || holds("__builtin");
  return token == "asm" || token == "$";
}

// With one space for each gap, and Warp's variables numbered as they appear. Its headers offer no such names.
std::optional<std::string> tidied_code(std::string_view text) {
  if (hides_meaning(text)) return std::nullopt;
  std::string result;
  std::unordered_map<std::string_view, std::size_t> variables;
  const char* last_end = text.data();
  for (const std::string_view token : cpp_tokens(text)) {
    if (token_hides_meaning(token)) return std::nullopt;
    if (token.data() != last_end && !result.empty()) result += ' ';
    last_end = token.data() + token.size();
    if (token.starts_with("var_") && std::ranges::all_of(token, [](char letter) { return letter > 0; })) {
      result += "var_" + std::to_string(variables.try_emplace(token, variables.size()).first->second);
    } else {
      result += token;
    }
  }
  return result;
}

}  // namespace

std::string fingerprint_of(const TrialCode& code) {
  run::Writer facts;
  if (code.cpp) {
    // The files stay apart, as a comment or a declaration may not run on from one to the other.
    const std::optional<std::string> tidy = tidied_code(code.cpp->support + "\n@\n" + code.cpp->forward);
    facts.put(tidy);
    if (!tidy) facts.put(std::vector{code.cpp->support, code.cpp->forward});
  }
  facts.put(code.llvm_ir);
  facts.put(code.layout);
  facts.put(code.gpu);
  facts.put(code.packed_arrays);
  facts.put(code.needs_block);
  facts.put(code.misfit);
  llvm::BLAKE3 hash;
  hash.update(facts.take());
  const auto digest = hash.final();
  return {digest.begin(), digest.end()};
}

}  // namespace kgen::eval
