#include "extractor/compile/toolchain.h"

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>
#include <sstream>

#include "extractor/compile/compiler.h"
#include "extractor/compile/header_cache.h"
#include "extractor/compile/nvrtc.h"
#include "support/environment.h"

namespace kgen {
namespace {

// The version that a new job takes.
const Dialect& default_dialect() {
  const std::optional<WarpInstall> own = users_warp();
  const Dialect* dialect = own ? find_dialect(own->version) : nullptr;
  return dialect != nullptr ? *dialect : newest_dialect();
}

std::string describe_warp() {
  const Dialect& dialect = default_dialect();
  return fmt::format("{} at {}", dialect.version, find_warp_headers(dialect));
}

std::string describe_nvrtc() {
  const compile::Nvrtc nvrtc;
  return fmt::format("{} at {}", nvrtc.version(), nvrtc.path());
}

std::string describe_ptxas() {
  if (const auto path = find_ptxas()) return *path;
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

std::optional<std::string> find_ptxas() {
  std::istringstream folders(environment("PATH").value_or(""));
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (std::string path = folder + "/ptxas"; access(path.c_str(), X_OK) == 0) return path;
  }
  return find_in_cuda_toolkit("bin/ptxas");
}

Component probe_component(std::string name, const std::function<std::string()>& describe) {
  try {
    std::string detail = describe();
    return {std::move(name), true, std::move(detail)};
  } catch (const Error& error) {
    return {std::move(name), false, error.what()};
  }
}

std::vector<Component> compiler_components() {
  std::vector<Component> components = {
      {"LLVM", true, llvm_version() + ", with Clang"},
      probe_component("Warp", describe_warp),
  };
  for (const Dialect& dialect : supported_dialects()) {
    if (&dialect == &default_dialect()) continue;
    components.push_back(
        probe_component(fmt::format("Warp {}", dialect.version), [&] { return find_warp_headers(dialect); }));
  }
  components.insert(components.end(),
                    {
                        probe_component("libdevice", [] { return find_libdevice(default_dialect()); }),
                        probe_component("NVRTC", describe_nvrtc),
                        probe_component("ptxas", describe_ptxas),
                        probe_component("cache", describe_cache),
                    });
  return components;
}

std::vector<std::string> nvidia_architectures() { return compile::nvidia_architecture_names(); }

}  // namespace kgen
