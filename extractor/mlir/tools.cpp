#include "extractor/mlir/tools.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <filesystem>

#include "extractor/mlir/plugin/plugin.h"
#include "extractor/mlir/refusals.h"
#include "support/file.h"

namespace kgen {
namespace {

#ifdef KGEN_WITH_MLIR
constexpr bool kBuiltWithMlir = true;
#else
constexpr bool kBuiltWithMlir = false;
#endif

// docs/mlir-and-amd.md gives the same passes to mlir-opt.
constexpr std::string_view kCommonPasses =
    "convert-vector-to-scf{full-unroll},expand-strided-metadata,lower-affine,convert-scf-to-cf,convert-vector-to-llvm";

constexpr std::string_view kPluginName = "libkgen_mlir_plugin.so";

struct Plugin {
  std::string path;
  decltype(&kgen_mlir_process) process;
};

Plugin open_plugin() {
  if (!kBuiltWithMlir) {
    throw Error("kgen was built without MLIR: install libmlir-22-dev, and build again with -DKGEN_MLIR=ON");
  }
  // Beside the program in a build folder, and under lib/ once installed.
  const std::filesystem::path folder = program_folder();
  std::string path = folder / kPluginName;
  if (!std::filesystem::exists(path)) path = folder.parent_path() / "lib/kgen" / kPluginName;
  void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  void* function = library != nullptr ? dlsym(library, "kgen_mlir_process") : nullptr;
  if (function == nullptr) {
    throw Error(fmt::format("MLIR cannot be loaded ({}): run scripts/setup, or install kgen again", dlerror()));
  }
  return {path, reinterpret_cast<decltype(Plugin::process)>(function)};
}

const Plugin& plugin() {
  static const Plugin opened = open_plugin();
  return opened;
}

std::string process(std::string_view text, std::string_view pipeline) {
  std::string output;
  if (!plugin().process(text, pipeline, output)) throw Refusal(reason::kMlirInvalid, output);
  return output;
}

}  // namespace

std::string load_mlir() { return plugin().path; }

void verify_mlir(std::string_view mlir) { process(mlir, ""); }

std::string mlir::lower(std::string_view text, std::string_view anchor, std::string_view passes) {
  const std::string all = fmt::format("{},{},reconcile-unrealized-casts", kCommonPasses, passes);
  return process(text, "builtin.module(" + (anchor.empty() ? all : fmt::format("{}({})", anchor, all)) + ")");
}

std::string mlir_to_rocdl_ir(std::string_view mlir, std::string_view arch) {
  return mlir::lower(mlir, "gpu.module", fmt::format("convert-gpu-to-rocdl{{chipset={}}}", arch));
}

}  // namespace kgen
