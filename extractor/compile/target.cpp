#include "extractor/compile/target.h"

#include <fmt/core.h>

#include <string_view>
#include <utility>

#include "extractor/compile/cuda_shim.h"
#include "language/compile_rules.h"
#include "support/error.h"

namespace kgen::compile {
namespace {

// Each architecture with the oldest PTX version that has all that Warp's headers use, so that most drivers load it.
constexpr std::pair<std::string_view, int> kNvidiaArchitectures[] = {
    {"sm_75", 78},  {"sm_80", 78},   {"sm_86", 78},  {"sm_87", 78},  {"sm_89", 78},  {"sm_90", 78},   {"sm_90a", 80},
    {"sm_100", 86}, {"sm_100a", 86}, {"sm_103", 88}, {"sm_110", 90}, {"sm_120", 87}, {"sm_120a", 87}, {"sm_121", 88},
};

int checked_level(int opt_level) {
  if (opt_level < 0 || opt_level > 3) {
    throw UsageError(fmt::format("unknown optimisation level O{}: choose O0, O1, O2 or O3", opt_level));
  }
  return opt_level;
}

std::string settings(Device device) {
  return fmt::format("#define WP_TILE_BLOCK_DIM {}\n#define WP_NO_CRT\n", block_size(device));
}

constexpr std::string_view kIncludes = "#include \"builtin.h\"\n#include \"deterministic.h\"\n";

// The macros that a kernel's text relies on.
std::string macros(const Target& target) {
  const Device device = target.device;
  const char* thread = device == Device::Cpu ? "task_index" : "_idx";
  std::string text = fmt::format("#define builtin_tid1d() wp::{}({}, dim)\n",
                                 kernel_is_template(target) ? "linear_tid<wp_linear_tid>" : "tid", thread);
  std::string indices = "i1";
  for (int rank = 2; rank <= 4; ++rank) {
    indices += fmt::format(", i{}", rank);
    text += fmt::format("#define builtin_tid{0}d({1}) wp::tid({1}, {2}, dim)\n", rank, indices, thread);
  }
  text += "#define builtin_block_dim() wp::block_dim()\n";
  for (const char* type : {"float", "int"}) {
    text += fmt::format("#define {0}(x) cast_{0}(x)\n#define adj_{0}(...) adj_cast_{0}(__VA_ARGS__)\n", type);
  }
  if (device == Device::Cuda) {
    text += R"(#define __debugbreak() __brkpt()
#define WP_MAXNREG(count) __maxnreg__(count)
#define WP_ENABLE_SMEM_SPILLING()
#if __CUDA_ARCH__ < 900
#define WP_CLUSTER_DIMS(...)
#else
#define WP_CLUSTER_DIMS(...) __cluster_dims__(__VA_ARGS__)
#endif
)";
  }
  return text;
}

}  // namespace

Target cpu_target(int opt_level, const Dialect& dialect) {
  return {Device::Cpu, checked_level(opt_level), "x86_64-pc-linux-gnu", "x86-64", "", &dialect};
}

Target nvidia_target(int opt_level, const std::string& arch, const Dialect& dialect) {
  std::string known;
  for (const auto& [name, ptx_version] : kNvidiaArchitectures) {
    if (name == arch) {
      return {Device::Cuda, checked_level(opt_level),           "nvptx64-nvidia-cuda",
              arch,         fmt::format("+ptx{}", ptx_version), &dialect};
    }
    known += fmt::format("{}{}", known.empty() ? "" : ", ", name);
  }
  throw UsageError(fmt::format("unknown NVIDIA architecture '{}': choose one of {}", arch, known));
}

std::vector<std::string> nvidia_architecture_names() {
  std::vector<std::string> names;
  for (const auto& architecture : kNvidiaArchitectures) names.emplace_back(architecture.first);
  return names;
}

// Warp calls Clang's front end directly, so what the clang command would add (exceptions, errno, vectorisers) is off.
// Two of Warp's settings are left out: F16C, which generic x86-64 lacks, and tiles on the caller's stack, without
// which the forward function needs no set-up.
std::vector<std::string> clang_flags(const Target& target) {
  std::vector<std::string> flags = {
      "-triple",    target.triple, "-target-cpu",       target.processor,       fmt::format("-O{}", target.opt_level),
      "-std=c++17", "-DNDEBUG",    "-ffp-contract=off", "-discard-value-names", "-fdeclspec"};
  if (target.device == Device::Cpu) {
    flags.insert(flags.end(), {"-x", "c++", "-tune-cpu", "generic", "-pic-level", "2"});
  } else {
    flags.insert(flags.end(), {"-x", "cuda", "-fcuda-is-device", "-target-feature", target.features, "-D__CUDACC__",
                               "-mrelocation-model", "static", "-fno-threadsafe-statics"});
    if (target.zero_unset_locals) flags.emplace_back("-ftrivial-auto-var-init=zero");
  }
  return flags;
}

std::vector<std::string> nvrtc_flags(const Target& target) {
  return {"--gpu-architecture=compute_" + target.processor.substr(std::string_view("sm_").size()),
          "--std=c++17",
          "--define-macro=NDEBUG",
          "--define-macro=WP_ENABLE_MATHDX=0",
          "--fmad=false",
          "--device-as-default-execution-space",
          "--extra-device-vectorization",
          "--restrict",
          "--disable-warnings",
          "-dlto",
          "--relocatable-device-code=true"};
}

std::string fixed_header(const Target& target) {
  return fmt::format("{}{}{}", settings(target.device), kIncludes, macros(target));
}

std::string clang_prelude(const Target& target) {
  if (target.device == Device::Cpu) return fixed_header(target);
  // NVRTC takes every function for a device function, and many in Warp's headers are not marked.
  return fmt::format(
      "{}#include \"crt.h\"\n{}#pragma clang force_cuda_host_device begin\n{}"
      "#pragma clang force_cuda_host_device end\n{}",
      settings(target.device), kCudaShim, kIncludes, macros(target));
}

bool kernel_is_template(const Target& target) {
  return target.device == Device::Cpu && target.dialect->compile.cpu_kernel_is_template;
}

std::string forward_name(const std::string& kernel_name, Device device) {
  return kernel_name + (device == Device::Cpu ? "_cpu_kernel_forward" : "_cuda_kernel_forward");
}

}  // namespace kgen::compile
