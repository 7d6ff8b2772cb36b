#include "extractor/compile/session.h"

#include <fmt/core.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Module.h>

#include "extractor/compile/backend.h"
#include "extractor/compile/frontend.h"
#include "extractor/compile/module_copy.h"
#include "extractor/compile/nvvm_dialect.h"
#include "extractor/compile/optimizer.h"
#include "extractor/library_mark.h"
#include "support/cpu_clock.h"

namespace kgen::compile {
namespace {

// What the CUDA driver or LLVM's back end supplies.
bool gpu_provides(llvm::StringRef name) {
  return llvm::is_contained({"vprintf", "malloc", "free", "__assertfail", "__nvvm_reflect"}, name);
}

std::optional<Rejection> find_undefined(const llvm::Module& module, llvm::function_ref<bool(llvm::StringRef)> allowed) {
  for (const llvm::Function& function : module) {
    if (function.isDeclaration() && !function.isIntrinsic() && !function.use_empty() && !allowed(function.getName())) {
      return Rejection{"undefined_symbol", llvm::demangle(function.getName()) + " is called but not defined"};
    }
  }
  return std::nullopt;
}

// Warp declares it as bytes and keeps 16-byte values in it. NVRTC aligns it for them unasked; Clang does not.
void align_dynamic_shared_memory(llvm::Module& module) {
  constexpr unsigned kSharedAddressSpace = 3;
  for (llvm::GlobalVariable& variable : module.globals()) {
    if (variable.isDeclaration() && variable.getAddressSpace() == kSharedAddressSpace) {
      variable.setAlignment(llvm::Align(16));
    }
  }
}

[[noreturn]] void refuse_libdevice(llvm::Error error) {
  throw Error(fmt::format("libdevice is damaged ({}): install Warp or the CUDA toolkit again",
                          llvm::toString(std::move(error))));
}

}  // namespace

struct Session::State {
  State(const ClangSetup& setup, bool generates_code, std::string_view libdevice_bitcode)
      : device(setup.target().device),
        for_libnvvm(libnvvm_reads_ir_for(setup.target())),
        library_version(setup.target().marks_library ? setup.target().dialect->version : ""),
        frontend(setup, generates_code ? &context : nullptr) {
    if (!generates_code) return;
    backend.emplace(setup.target(), context);
    optimizer.emplace(backend->machine(), setup.target().opt_level);
    if (libdevice_bitcode.empty()) return;
    auto module = llvm::getLazyBitcodeModule(llvm::MemoryBufferRef(libdevice_bitcode, "libdevice"), context);
    if (!module) refuse_libdevice(module.takeError());
    libdevice = std::move(*module);
  }

  std::optional<Rejection> generate(const std::string& kernel_name, const Outputs& outputs) {
    auto module = optimizer->optimize_kernel(frontend.forward(), forward_name(kernel_name, device),
                                             [this](const llvm::Function& used) { return frontend.owns(used); });
    // Functions with C names may come from the C library or libdevice.
    if (auto missing = find_undefined(*module, [](llvm::StringRef name) { return !name.starts_with("_Z"); })) {
      return missing;
    }
    if (device == Device::Cuda) align_dynamic_shared_memory(*module);
    if (!library_version.empty()) mark_library(*module);
    if (outputs.ir != nullptr) *outputs.ir = for_libnvvm ? print_for_libnvvm(*module) : print_module(*module);
    if (libdevice != nullptr) {
      link_libdevice(*module);
      if (auto missing = find_undefined(*module, gpu_provides)) return missing;
    }
    if (outputs.assembly != nullptr) *outputs.assembly = backend->emit(*module, CodeForm::Assembly);
    if (outputs.object != nullptr) *outputs.object = backend->emit(*module, CodeForm::Object);
    if (outputs.module != nullptr) *outputs.module = std::move(module);
    return std::nullopt;
  }

  void mark_library(llvm::Module& module) const {
    for (llvm::Function& function : module) {
      if (function.hasLinkOnceODRLinkage() && !frontend.owns(function))
        function.addFnAttr(kLibraryMark, library_version);
    }
  }

  void link_libdevice(llvm::Module& module) {
    bool linked = false;
    import_bodies(module, [&](llvm::Function& wanted) -> llvm::Function* {
      llvm::Function* body = libdevice->getFunction(wanted.getName());
      if (body == nullptr || body->isDeclaration()) return nullptr;
      if (llvm::Error error = body->materialize()) refuse_libdevice(std::move(error));
      linked = true;
      return body;
    });
    if (!linked) return;
    for (llvm::Function& function : llvm::drop_begin(module)) {
      if (!function.isDeclaration()) function.setLinkage(llvm::GlobalValue::InternalLinkage);
    }
    optimizer->inline_libdevice(module);
  }

  Device device;
  bool for_libnvvm;
  std::string_view library_version;  // Empty if functions are not to be marked.
  llvm::LLVMContext context;
  Frontend frontend;
  std::unique_ptr<llvm::Module> libdevice;
  std::optional<Backend> backend;
  std::optional<Optimizer> optimizer;
};

Session::Session(const ClangSetup& setup, bool generates_code, std::string_view libdevice)
    : state_(std::make_unique<State>(setup, generates_code, libdevice)) {}

Session::~Session() = default;

std::optional<Rejection> Session::compile(const CompileRequest& request, const Outputs& outputs, CompileTimes& times) {
  try {
    const FatalErrorTrap trap;
    {
      const CpuTimer timer(times.frontend);
      if (auto rejection = state_->frontend.load(request)) return rejection;
    }
    if (!outputs.any()) return std::nullopt;
    auto rejection = state_->generate(request.kernel_name, outputs);
    times.optimizer += state_->optimizer->take_seconds();
    return rejection;
  } catch (const FatalError& failure) {
    [[maybe_unused]] const State* abandoned = state_.release();
    return Rejection{"backend_error", failure.what()};
  } catch (const BackendFailure& failure) {
    state_.reset();
    return Rejection{"backend_error", failure.what()};
  }
}

bool Session::reusable() const { return state_ != nullptr && state_->frontend.reusable(); }

}  // namespace kgen::compile
