#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "cli/commands.h"
#include "cuda/compile/headers.h"
#include "extractor/compile/toolchain.h"
#include "extractor/mlir/amd_compiler.h"
#include "extractor/mlir/tools.h"
#include "extractor/run/cuda_runner.h"

namespace kgen::cli {
namespace {

// Something that a user can ask for, and the components that it cannot do without.
struct Ability {
  std::string_view request;
  std::vector<std::string_view> needs;
};

std::vector<Component> all_components() {
  std::vector<Component> components = compiler_components();
  components.push_back(probe_component("MLIR", load_mlir));
  components.push_back(probe_component("ROCm libs", find_rocm_math_library));
  components.push_back(probe_component("CUDA", [] { return cuda::find_toolkit().nvidia_headers.front(); }));
  components.push_back(probe_component("GPU", describe_gpu));
  return components;
}

std::vector<Ability> all_abilities() {
  return {
      {"--emit cpp", {}},
      {"--emit llvm", {"Warp"}},
      {"--emit asm", {"Warp"}},
      {"--emit cuda", {}},
      {"--emit nvvm", {"Warp"}},
      {"--emit ptx", {"Warp", "libdevice"}},
      {"--emit lto", {"Warp", "NVRTC"}},
      {"--emit mlir", {"MLIR"}},
      {"--emit amdgcn", {"MLIR", "ROCm libs"}},
      {"--verify compile", {"Warp"}},
      {"--verify run", {"Warp"}},
      {"run", {"CUDA"}},
      {"validate --device cuda", {"GPU"}},
  };
}

void print_toolchain() {
  const std::vector<Component> components = all_components();
  fmt::print("Components\n");
  for (const Component& component : components) {
    fmt::print("  {:<12}{:<9}{}\n", component.name, component.found ? "found" : "missing", component.detail);
  }

  fmt::print("\nWhat works\n");
  for (Ability ability : all_abilities()) {
    std::erase_if(ability.needs, [&](std::string_view name) {
      return std::ranges::any_of(components, [&](const Component& part) { return part.found && part.name == name; });
    });
    const std::string verdict =
        ability.needs.empty() ? "yes" : fmt::format("no, needs {}", fmt::join(ability.needs, " and "));
    fmt::print("  {:<24}{}\n", ability.request, verdict);
  }

  fmt::print("\nArchitectures for --arch\n  {:<12}{}\n", "NVIDIA", fmt::join(nvidia_architectures(), " "));
  fmt::print("  {:<12}{}\n", "AMD", fmt::join(amd_architectures(), " "));
}

}  // namespace

void add_toolchain_command(CLI::App& app) {
  app.add_subcommand("toolchain", "List the tools that were found, which targets work, and how to get the rest")
      ->callback(print_toolchain);
}

}  // namespace kgen::cli
