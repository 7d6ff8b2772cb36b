// What --emit can name, and the record fields that each target fills.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "schemas/record.h"

namespace kgen {

enum class Target : std::uint8_t { Cpp, Llvm, Asm, Cuda, Nvvm, Ptx, Lto, Mlir, Amdgcn };
using Targets = std::set<Target>;

enum class Processor : std::uint8_t { Cpu, Nvidia, Amd, AnyGpu };

struct TargetInfo {
  Target target;
  std::string_view name;
  Processor processor;
  bool depends_on_arch;
};

// In the order of the enum.
inline constexpr TargetInfo kTargets[] = {
    {Target::Cpp, "cpp", Processor::Cpu, false},      {Target::Llvm, "llvm", Processor::Cpu, true},
    {Target::Asm, "asm", Processor::Cpu, true},       {Target::Cuda, "cuda", Processor::Nvidia, false},
    {Target::Nvvm, "nvvm", Processor::Nvidia, true},  {Target::Ptx, "ptx", Processor::Nvidia, true},
    {Target::Lto, "lto", Processor::Nvidia, true},    {Target::Mlir, "mlir", Processor::AnyGpu, false},
    {Target::Amdgcn, "amdgcn", Processor::Amd, true},
};

constexpr const TargetInfo& target_info(Target target) { return kTargets[static_cast<int>(target)]; }

struct TextField {
  std::string_view name;
  std::optional<std::string> Record::* member;
  Target target;
  std::string_view file_name;  // For `kgen sample -o`.
  std::string_view description;
  bool base64 = false;
  bool backward = false;                      // Only with --backward.
  std::optional<Source> only = Source::Warp;  // None if every source has it.

  bool belongs_to(Source source) const { return only.value_or(source) == source; }
  bool is_in(Source source, const Targets& targets, bool with_backward) const {
    return belongs_to(source) && targets.contains(target) && (with_backward || !backward);
  }
};

// In the order in which records list them.
inline constexpr TextField kTextFields[] = {
    {"cpp_forward", &Record::cpp_forward, Target::Cpp, "forward.cpp", "The forward function that Warp generates"},
    {"cpp_support", &Record::cpp_support, Target::Cpp, "support.cpp", "The structs and helpers that come before it"},
    {"cpp_backward", &Record::cpp_backward, Target::Cpp, "backward.cpp",
     "The backward function that Warp generates; empty if the kernel has none", false, true},
    {"cpp_backward_support", &Record::cpp_backward_support, Target::Cpp, "backward_support.cpp",
     "The helpers' adjoints, which replace their stubs in `cpp_support`", false, true},
    {"llvm_ir", &Record::llvm_ir, Target::Llvm, "kernel.ll", "An LLVM module with this kernel alone"},
    {"asm", &Record::assembly, Target::Asm, "kernel.s", "CPU assembly"},
    {"cuda_forward", &Record::cuda_forward, Target::Cuda, "forward.cu", "The CUDA kernel that Warp generates"},
    {"cuda_support", &Record::cuda_support, Target::Cuda, "support.cu", "The structs and helpers that come before it"},
    {"cuda_backward", &Record::cuda_backward, Target::Cuda, "backward.cu",
     "The backward CUDA kernel that Warp generates; empty if the kernel has none", false, true},
    {"cuda_backward_support", &Record::cuda_backward_support, Target::Cuda, "backward_support.cu",
     "The helpers' adjoints, which replace their stubs in `cuda_support`", false, true},
    {"numpy_source", &Record::numpy_source, Target::Cuda, "kernel_numpy.py",
     "The same with NumPy; empty where NumPy cannot say it", false, false, Source::Tensor},
    {"cuda_source", &Record::cuda_source, Target::Cuda, "fused.cu",
     "A whole CUDA program that defines `solve`, with fused kernels", false, false, Source::Tensor},
    {"cuda_unfused", &Record::cuda_unfused, Target::Cuda, "unfused.cu",
     "The same with a plain kernel for each operator", false, false, Source::Tensor},
    {"nvvm_ir", &Record::nvvm_ir, Target::Nvvm, "kernel.nvvm.ll", "NVVM IR", false, false, std::nullopt},
    {"ptx", &Record::ptx, Target::Ptx, "kernel.ptx", "PTX", false, false, std::nullopt},
    {"lto_ir", &Record::lto_ir, Target::Lto, "kernel.ltoir", "NVIDIA's LTO-IR, in base64", true},
    {"mlir", &Record::mlir, Target::Mlir, "kernel.mlir", "An MLIR `gpu.module`"},
    {"amdgcn", &Record::amdgcn, Target::Amdgcn, "kernel.amdgcn.s", "AMD GPU assembly"},
};

// The targets whose fields the record has.
inline Targets targets_of(const Record& record) {
  Targets targets;
  for (const TextField& field : kTextFields) {
    if (record.*field.member) targets.insert(field.target);
  }
  return targets;
}

}  // namespace kgen
