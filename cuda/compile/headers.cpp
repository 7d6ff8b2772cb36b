#include "cuda/compile/headers.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "support/environment.h"
#include "support/error.h"
#include "support/python.h"

namespace kgen::cuda {
namespace {

namespace fs = std::filesystem;

// The list is short, since each set that is used takes room in the cache.
constexpr std::string_view kSlowHeaders[] = {
    "iostream", "vector", "algorithm", "cuda_fp16.h", "cuda_bf16.h", "mma.h", "cooperative_groups.h", "cub/cub.cuh"};

bool has_all(const Toolkit& toolkit) {
  std::error_code ignored;
  const auto exists = [&](const std::string& path) { return fs::exists(path, ignored); };
  return exists(toolkit.libdevice) && std::ranges::all_of(toolkit.nvidia_headers, exists);
}

// Each `nvidia` package that may be installed, best first.
std::vector<fs::path> candidate_folders() {
  if (const auto chosen = environment("KGEN_NVIDIA_DIR")) return {*chosen};
  std::vector<fs::path> folders = {fs::path(install_prefix()).parent_path().parent_path() /
                                   "nvidia"};  // Beside a wheel's.
  std::error_code ignored;
  for (const fs::path root : python_environments()) {
    for (const fs::path& python : fs::directory_iterator(root / "lib", ignored))
      folders.push_back(python / "site-packages/nvidia");
  }
  return folders;
}

std::string clang_headers() {
  std::error_code ignored;
  const fs::path installed = fs::path(install_prefix()) / "share/kgen/clang";
  return fs::exists(installed, ignored) ? installed.string() : KGEN_CLANG_HEADERS;
}

std::string_view without_blanks_and_comments(std::string_view text) {
  for (;;) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n\xEF\xBB\xBF"), text.size()));
    if (!text.starts_with("//") && !text.starts_with("/*")) return text;
    const std::string_view end = text[1] == '/' ? "\n" : "*/";
    const std::size_t length = text.find(end, 2);
    if (length == std::string_view::npos) return {};
    text.remove_prefix(length + end.size());
  }
}

}  // namespace

Toolkit find_toolkit() {
  for (const fs::path& folder : candidate_folders()) {
    std::error_code ignored;
    const fs::path root = fs::weakly_canonical(folder, ignored);
    Toolkit toolkit{{root / "cuda_runtime/include", root / "cuda_nvcc/include", root / "cuda_cccl/include"},
                    root / "cuda_nvcc/nvvm/libdevice/libdevice.10.bc",
                    clang_headers(),
                    KGEN_CLANG};
    if (has_all(toolkit)) return toolkit;
  }
  throw Error(
      "CUDA programs need NVIDIA's headers, which were not found. Run scripts/setup, or `pip install "
      "'kgen-data[cuda]'`, "
      "or set KGEN_NVIDIA_DIR to a `nvidia` package that has cuda_runtime, cuda_nvcc and cuda_cccl");
}

std::string prelude_text() {
  return
#include "prelude.cuh.inc"
#include "runtime_api.cuh.inc"
      ;
}

HeaderSet leading_headers(std::string_view source) {
  HeaderSet headers = 0;
  while ((source = without_blanks_and_comments(source)).starts_with("#include")) {
    const std::size_t open = source.find_first_of("<\"");
    const std::size_t close = source.find_first_of(">\"", open + 1);
    if (open == std::string_view::npos || close == std::string_view::npos) break;
    const auto* found = std::ranges::find(kSlowHeaders, source.substr(open + 1, close - open - 1));
    if (found != std::end(kSlowHeaders)) headers |= 1U << (found - kSlowHeaders);
    source.remove_prefix(close + 1);
  }
  return headers;
}

std::string include_lines(HeaderSet headers) {
  std::string lines;
  for (std::size_t bit = 0; bit < std::size(kSlowHeaders); ++bit) {
    if ((headers >> bit & 1) != 0) lines += fmt::format("#include <{}>\n", kSlowHeaders[bit]);
  }
  return lines;
}

}  // namespace kgen::cuda
