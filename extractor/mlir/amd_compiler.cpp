#include "extractor/mlir/amd_compiler.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/Core.h>
#include <llvm-c/Error.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/Linker.h>
#include <llvm-c/Target.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <mutex>

#include "extractor/compile/backend.h"
#include "extractor/mlir/refusals.h"
#include "extractor/mlir/tools.h"
#include "support/file.h"

namespace kgen {
namespace {

constexpr const char* kTriple = "amdgcn-amd-amdhsa";

struct Architecture {
  std::string_view name;
  int isa_version;
  int wavefront;
};
constexpr Architecture kArchitectures[] = {{"gfx90a", 9010, 64}, {"gfx942", 9402, 64}, {"gfx1100", 11000, 32}};

const Architecture& architecture(const std::string& name) {
  const auto* found = std::ranges::find(kArchitectures, name, &Architecture::name);
  if (found == std::end(kArchitectures)) {
    throw UsageError(
        fmt::format("unknown AMD architecture '{}': choose from {}", name, fmt::join(amd_architectures(), ", ")));
  }
  return *found;
}

// ROCDL asks ROCm's other library for the size of a block. That one is tied to the code objects of its release, so
// kgen reads the size itself, 12 bytes into the hidden arguments.
constexpr std::string_view kBlockSizeFunction = R"(
define linkonce_odr i64 @__ockl_get_local_size(i32 %axis) alwaysinline {
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %sizes = getelementptr i8, ptr addrspace(4) %hidden, i64 12
  %place = getelementptr i16, ptr addrspace(4) %sizes, i32 %axis
  %size = load i16, ptr addrspace(4) %place
  %wide = zext i16 %size to i64
  ret i64 %wide
}
)";

// The math library is the same for every GPU, and reads these constants. ROCm ships each as a file of its own, but an
// older release has none for a newer GPU.
std::string support_code(const Architecture& arch) {
  std::string text(kBlockSizeFunction);
  const auto define = [&](std::string_view name, std::string_view type, int value) {
    text += fmt::format("@__oclc_{} = linkonce_odr hidden addrspace(4) constant {} {}\n", name, type, value);
  };
  define("ISA_version", "i32", arch.isa_version);
  define("wavefrontsize64", "i8", static_cast<int>(arch.wavefront == 64));
  define("correctly_rounded_sqrt32", "i8", 1);
  for (const std::string_view shortcut : {"daz_opt", "finite_only_opt", "unsafe_math_opt"}) define(shortcut, "i8", 0);
  return text;
}

template <auto Dispose>
struct Disposer {
  void operator()(auto* handle) const { Dispose(handle); }
};
template <typename Handle, auto Dispose>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Disposer<Dispose>>;
using Message = Owned<char*, LLVMDisposeMessage>;

[[noreturn]] void fail(const std::string& message) { throw Refusal(reason::kAmdgcnError, message); }

void collect_error(LLVMDiagnosticInfoRef diagnostic, void* errors) {
  if (LLVMGetDiagInfoSeverity(diagnostic) != LLVMDSError) return;
  static_cast<std::string*>(errors)->append(Message(LLVMGetDiagInfoDescription(diagnostic)).get()).append("\n");
}

std::string_view name_of(LLVMValueRef value) {
  std::size_t length = 0;
  const char* name = LLVMGetValueName2(value, &length);
  return {name, length};
}

// One kernel's way through LLVM. All is made afresh, so that its assembly does not depend on earlier kernels.
class Compilation {
 public:
  Compilation(const std::string& arch, int opt_level) : arch_(arch), opt_level_(opt_level) {
    static std::once_flag initialized;
    std::call_once(initialized, [] {
      LLVMInitializeAMDGPUTargetInfo();
      LLVMInitializeAMDGPUTarget();
      LLVMInitializeAMDGPUTargetMC();
      LLVMInitializeAMDGPUAsmPrinter();
    });
    LLVMTargetRef target = nullptr;
    if (LLVMGetTargetFromTriple(kTriple, &target, nullptr) != 0) throw InternalError("LLVM has no AMDGPU back end");
    machine_.reset(LLVMCreateTargetMachine(target, kTriple, arch.c_str(), "",
                                           static_cast<LLVMCodeGenOptLevel>(opt_level), LLVMRelocPIC,
                                           LLVMCodeModelDefault));
    LLVMContextSetDiagnosticHandler(context_.get(), collect_error, &errors_);
  }

  void read(const std::string& llvm_ir) { module_ = parse(llvm_ir); }

  // The library's functions are linkonce, so only those that the kernel calls are read and linked.
  void link_library(const std::string& bitcode) {
    LLVMModuleRef library = nullptr;
    LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRange(bitcode.data(), bitcode.size(), "ocml", 0);
    if (LLVMGetBitcodeModuleInContext2(context_.get(), buffer, &library) != 0) {
      throw Error("LLVM cannot read ROCm's ocml.bc: " + errors_);
    }
    link(library);
  }

  void link_text(const std::string& llvm_ir) { link(parse(llvm_ir)); }

  void optimize() {
    for (LLVMValueRef function = LLVMGetFirstFunction(module_); function != nullptr;
         function = LLVMGetNextFunction(function)) {
      if (LLVMIsDeclaration(function) == 0) retarget(function);
    }
    for (LLVMValueRef global = LLVMGetFirstGlobal(module_); global != nullptr; global = LLVMGetNextGlobal(global)) {
      if (LLVMIsDeclaration(global) == 0) make_private(global);
    }
    // Even at O0 the library's tests of its options must go, since each side may use another GPU's instructions.
    const std::string passes = opt_level_ == 0
                                   ? "globaldce,always-inline,ipsccp,function(instsimplify,simplifycfg),globaldce"
                                   : fmt::format("globaldce,default<O{}>", opt_level_);
    const Owned<LLVMPassBuilderOptionsRef, LLVMDisposePassBuilderOptions> options(LLVMCreatePassBuilderOptions());
    LLVMConsumeError(LLVMRunPasses(module_, passes.c_str(), machine_.get(), options.get()));
    for (LLVMValueRef function = LLVMGetFirstFunction(module_); function != nullptr;
         function = LLVMGetNextFunction(function)) {
      if (LLVMIsDeclaration(function) != 0 && LLVMGetIntrinsicID(function) == 0) {
        fail(fmt::format("the device library does not define {}", name_of(function)));
      }
    }
  }

  std::string assembly() {
    LLVMMemoryBufferRef buffer = nullptr;
    char* problem = nullptr;
    if (LLVMTargetMachineEmitToMemoryBuffer(machine_.get(), module_, LLVMAssemblyFile, &problem, &buffer) != 0) {
      errors_ += Message(problem).get();
    }
    const Owned<LLVMMemoryBufferRef, LLVMDisposeMemoryBuffer> owned(buffer);
    if (!errors_.empty()) fail(errors_);
    return {LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer)};
  }

 private:
  // The context owns the module.
  LLVMModuleRef parse(const std::string& text) {
    const Owned<LLVMMemoryBufferRef, LLVMDisposeMemoryBuffer> buffer(
        LLVMCreateMemoryBufferWithMemoryRange(text.data(), text.size(), "kernel", 1));
    LLVMModuleRef module = nullptr;
    char* problem = nullptr;
    if (LLVMParseIRInContext2(context_.get(), buffer.get(), &module, &problem) != 0) fail(Message(problem).get());
    adopt(module);
    return module;
  }

  void adopt(LLVMModuleRef module) {
    LLVMSetTarget(module, kTriple);
    const Owned<LLVMTargetDataRef, LLVMDisposeTargetData> layout(LLVMCreateTargetDataLayout(machine_.get()));
    LLVMSetModuleDataLayout(module, layout.get());
  }

  void link(LLVMModuleRef other) {
    adopt(other);
    if (LLVMLinkModules2(module_, other) != 0) fail(errors_);
  }

  static void make_private(LLVMValueRef global) {
    LLVMSetVisibility(global, LLVMDefaultVisibility);
    LLVMSetLinkage(global, LLVMInternalLinkage);
  }

  // The library names the features of older GPUs, which would keep its functions from being inlined.
  void retarget(LLVMValueRef function) {
    for (const std::string_view key : {"target-cpu", "target-features"}) {
      LLVMRemoveStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, key.data(), key.size());
    }
    LLVMAddTargetDependentFunctionAttr(function, "target-cpu", arch_.c_str());
    if (LLVMGetFunctionCallConv(function) != LLVMAMDGPUKERNELCallConv) make_private(function);
  }

  const std::string& arch_;
  int opt_level_;
  std::string errors_;
  Owned<LLVMTargetMachineRef, LLVMDisposeTargetMachine> machine_;
  Owned<LLVMContextRef, LLVMContextDispose> context_{LLVMContextCreate()};
  LLVMModuleRef module_ = nullptr;
};

}  // namespace

AmdCompiler::AmdCompiler(std::string arch, int opt_level)
    : arch_(std::move(arch)), opt_level_(opt_level), support_code_(support_code(architecture(arch_))) {
  load_mlir();
  math_library_ = read_file(find_rocm_math_library());
}

std::string AmdCompiler::compile(std::string_view mlir) const {
  const std::string llvm_ir = mlir_to_rocdl_ir(mlir, arch_);
  auto compilation = std::make_unique<Compilation>(arch_, opt_level_);
  try {
    const compile::FatalErrorTrap trap;
    compilation->read(llvm_ir);
    if (llvm_ir.find("@__ocml_") != std::string::npos) compilation->link_library(math_library_);
    compilation->link_text(support_code_);
    compilation->optimize();
    return compilation->assembly();
  } catch (const compile::BackendFailure& failure) {
    [[maybe_unused]] const Compilation* abandoned = compilation.release();  // LLVM left it half done.
    fail(failure.what());
  }
}

std::vector<std::string> amd_architectures() {
  std::vector<std::string> names;
  for (const Architecture& arch : kArchitectures) names.emplace_back(arch.name);
  return names;
}

void check_amd_arch(const std::string& arch) { architecture(arch); }

std::string find_rocm_math_library() {
  const char* chosen = std::getenv("KGEN_ROCM_DEVICE_LIBS");
  const std::vector<std::string> folders =
      chosen != nullptr
          ? std::vector<std::string>{chosen}
          : std::vector<std::string>{"/usr/lib/x86_64-linux-gnu/amdgcn/bitcode", "/opt/rocm/amdgcn/bitcode"};
  for (const std::string& folder : folders) {
    if (std::string path = folder + "/ocml.bc"; access(path.c_str(), R_OK) == 0) return path;
  }
  throw Error(
      fmt::format("ROCm's ocml.bc is not in {}: install rocm-device-libs, or set KGEN_ROCM_DEVICE_LIBS to its folder",
                  fmt::join(folders, " or ")));
}

}  // namespace kgen
