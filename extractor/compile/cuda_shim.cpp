#include "extractor/compile/cuda_shim.h"

#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Regex.h>

namespace kgen::compile {
namespace {

// Rewrites each stretch of text that starts with `marker` and matches the pattern within its next few lines.
void rewrite(std::string& text, std::string_view marker, const llvm::Regex& pattern, llvm::StringRef replacement) {
  constexpr std::size_t kReach = 200;
  for (std::size_t at = text.find(marker); at != std::string::npos; at = text.find(marker, at + 1)) {
    text.replace(at, kReach, pattern.sub(replacement, text.substr(at, kReach)));
  }
}

}  // namespace

void adapt_for_clang_cuda(WarpHeaders& headers) {
  // NVRTC skips the constructor of a shared vector or struct. Clang refuses it, so it gets plain bytes.
  const llvm::Regex shared_variable(R"(^__shared__ ([A-Z][A-Za-z]*) ([A-Za-z0-9_]+)(\[[^;]*\])?;)");
  for (auto& [name, text] : headers) rewrite(text, "__shared__ ", shared_variable, R"(KGEN_SHARED(\2, \1\3);)");

  // Under Clang, Warp's texture fetches just return zero. Without their bodies, a kernel that uses one is refused.
  if (const auto texture = headers.find("texture.h"); texture != headers.end()) {
    rewrite(texture->second, "__device__ T tex", llvm::Regex("^([^{]*)\\{\n[^\n]*\n[^\n]*\n\\}"), "\\1;\n\n\n");
  }
}

}  // namespace kgen::compile
