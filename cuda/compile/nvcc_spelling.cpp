#include "cuda/compile/nvcc_spelling.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include <map>
#include <vector>

#include "support/cpp_tokens.h"

namespace kgen::cuda {
namespace {

using Tokens = std::vector<std::string_view>;

struct Respelling {
  std::size_t length;
  std::string_view text;
};
using Respellings = std::map<const char*, Respelling>;  // By where they start.

// Some formatters write a launch as `k << <1, 32 >> >()`.
void join_chevrons(const Tokens& tokens, Respellings& changes) {
  std::string_view wanted = "<";
  for (std::size_t at = 1; at + 3 < tokens.size(); ++at) {
    if (tokens[at] != wanted || tokens[at + 1] != wanted || tokens[at + 2] != wanted) continue;
    if (wanted == "<" ? tokens[at - 1] == "operator" : tokens[at + 3] != "(") continue;
    if (tokens[at].data() + 1 == tokens[at + 1].data()) {
      changes[tokens[at + 1].data()] = {1, wanted == "<" ? "<<" : ">>"};
      changes[tokens[at + 2].data()] = {1, ""};
    }
    wanted = wanted == "<" ? ">" : "<";
  }
}

void respell_directives(const Tokens& tokens, Respellings& changes) {
  const llvm::Regex unroll("^#[ \t]*pragma[ \t]+unroll");
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const std::string_view token = tokens[at];
    if (!token.starts_with('#')) continue;
    // NVIDIA's headers must not take Clang for nvcc, so only the program's own tests find a macro, by another name.
    for (std::size_t start = 0; (start = token.find("__NVCC__", start)) != std::string_view::npos; ++start)
      changes[&token[start]] = {8, "__KGEN__"};
    // nvcc ignores a hint that no loop follows.
    const std::string_view next = at + 1 < tokens.size() ? tokens[at + 1] : "";
    if (next != "for" && next != "while" && next != "do" && unroll.match(token))
      changes[&token[token.find("unroll")]] = {0, "ignored "};
  }
}

// In a template with operands, nvcc lets a register such as %laneid have one percent sign.
void escape_registers(const Tokens& tokens, Respellings& changes) {
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (tokens[at] != "asm" && tokens[at] != "__asm" && tokens[at] != "__asm__") continue;
    std::size_t end = at;
    while (end < tokens.size() && !tokens[end].starts_with(':') && tokens[end] != ")") ++end;
    for (; at < end && end < tokens.size() && tokens[end] != ")"; ++at) {
      const std::string_view text = tokens[at];
      for (std::size_t sign = 0; (sign = text.find('%', sign)) < text.size() - 1; sign += 2) {
        if (text.starts_with('"') && llvm::isAlpha(text[sign + 1])) changes[&text[sign]] = {0, "%"};
      }
    }
  }
}

}  // namespace

std::string spelt_for_clang(std::string_view text) {
  const Tokens tokens = cpp_tokens(text);
  Respellings changes;
  join_chevrons(tokens, changes);
  respell_directives(tokens, changes);
  escape_registers(tokens, changes);
  std::string result;
  const char* next = text.data();
  for (const auto& [start, change] : changes) {
    if (start < next) continue;
    result.append(next, start).append(change.text);
    next = start + change.length;
  }
  return result.append(next, text.data() + text.size());
}

}  // namespace kgen::cuda
