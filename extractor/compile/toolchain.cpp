#include "extractor/compile/toolchain.h"

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>
#include <sstream>

#include "extractor/compile/compiler.h"
#include "extractor/compile/files.h"
#include "extractor/compile/header_cache.h"
#include "extractor/compile/nvrtc.h"
#include "support/version.h"

namespace kgen {
namespace {

std::string describe_nvrtc() {
  const compile::Nvrtc nvrtc;
  return fmt::format("{} at {}", nvrtc.version(), nvrtc.path());
}

std::string describe_ptxas() {
  std::istringstream folders(compile::environment("PATH").value_or(""));
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (std::string path = folder + "/ptxas"; access(path.c_str(), X_OK) == 0) return path;
  }
  if (const auto path = compile::find_in_cuda_toolkit("bin/ptxas")) return *path;
  throw Error("kgen does not need it. To assemble the PTX yourself, install the CUDA toolkit");
}

std::string describe_cache() {
  constexpr const char* kAdvice = "so each run precompiles Warp's headers again. Set KGEN_CACHE_DIR to another folder";
  const auto folder = compile::cache_folder();
  if (!folder) throw Error(fmt::format("HOME is not set, {}", kAdvice));
  std::error_code ignored;
  std::filesystem::path nearest = std::filesystem::absolute(*folder, ignored);
  while (nearest.has_relative_path() && !std::filesystem::exists(nearest, ignored)) nearest = nearest.parent_path();
  if (!std::filesystem::is_directory(nearest, ignored) || access(nearest.c_str(), W_OK) != 0) {
    throw Error(fmt::format("{} cannot be written, {}", *folder, kAdvice));
  }
  return *folder;
}

}  // namespace

Component probe_component(std::string name, const std::function<std::string()>& describe) {
  try {
    std::string detail = describe();
    return {std::move(name), true, std::move(detail)};
  } catch (const Error& error) {
    return {std::move(name), false, error.what()};
  }
}

std::vector<Component> compiler_components() {
  return {
      {"LLVM", true, llvm_version() + ", with Clang"},
      probe_component("Warp", [] { return fmt::format("{} at {}", kWarpVersion, compile::find_warp_headers()); }),
      probe_component("libdevice", compile::find_libdevice),
      probe_component("NVRTC", describe_nvrtc),
      probe_component("ptxas", describe_ptxas),
      probe_component("cache", describe_cache),
  };
}

std::vector<std::string> nvidia_architectures() { return compile::nvidia_architecture_names(); }

}  // namespace kgen
