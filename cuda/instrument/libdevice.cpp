// The runner has the common math functions. NVIDIA's own library gives all the others.
#include <llvm/IRReader/IRReader.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/SourceMgr.h>

#include "cuda/instrument/ir.h"
#include "extractor/run/rejected.h"

namespace kgen::cuda {
namespace {

// The runner's functions cannot follow a device pointer.
bool is_native(const llvm::Function& function, const Names& provided) {
  return provided.contains(std::string_view(function.getName())) &&
         llvm::none_of(function.args(),
                       [](const llvm::Argument& argument) { return argument.getType()->isPointerTy(); });
}

void link_missing(llvm::Module& module, const std::string& path, const Names& provided) {
  llvm::SMDiagnostic problem;
  std::unique_ptr<llvm::Module> library = llvm::getLazyIRFileModule(path, problem, module.getContext());
  if (!library) throw run::Rejected(run::reason::kUnsupported, "kgen cannot read " + path);
  for (llvm::Function& function : *library) {
    if (is_native(function, provided)) function.deleteBody();
  }
  library->setTargetTriple(module.getTargetTriple());
  library->setDataLayout(module.getDataLayout());
  if (llvm::Linker::linkModules(module, std::move(library), llvm::Linker::LinkOnlyNeeded)) {
    throw run::Rejected(run::reason::kUnsupported, "kgen cannot link " + path);
  }
}

// As nvcc answers by default: subnormal numbers are kept, and square roots are exact.
void answer_questions(llvm::Function& reflect) {
  for (llvm::User* user : llvm::make_early_inc_range(reflect.users())) {
    auto* call = llvm::dyn_cast<llvm::CallInst>(user);
    if (call == nullptr) continue;
    const auto* text = llvm::dyn_cast<llvm::GlobalVariable>(call->getArgOperand(0)->stripPointerCasts());
    const auto* letters = text != nullptr && text->hasInitializer()
                              ? llvm::dyn_cast<llvm::ConstantDataArray>(text->getInitializer())
                              : nullptr;
    const llvm::StringRef question = letters != nullptr && letters->isCString() ? letters->getAsCString() : "";
    call->replaceAllUsesWith(llvm::ConstantInt::get(call->getType(), question == "__CUDA_ARCH"             ? 800
                                                                     : question.starts_with("__CUDA_PREC") ? 1
                                                                                                           : 0));
    call->eraseFromParent();
  }
}

}  // namespace

void link_libdevice(llvm::Module& module, const std::string& path, const Names& provided) {
  const auto is_wanted = [](const llvm::Function& function) {
    return function.isDeclaration() && function.getName().starts_with("__nv_");
  };
  if (llvm::any_of(module, [&](const llvm::Function& function) {
        return is_wanted(function) && !is_native(function, provided);
      })) {
    link_missing(module, path, provided);
  }
  for (llvm::Function& function : module) {
    if (function.getName() == "__nvvm_reflect" || function.getName() == "llvm.nvvm.reflect") answer_questions(function);
    if (!is_wanted(function) || !is_native(function, provided)) continue;
    function.setDoesNotAccessMemory();
    function.setWillReturn();
    if (function.getName() == "__nv_fmaf" || function.getName() == "__nv_fma") {
      function.replaceAllUsesWith(
          llvm::Intrinsic::getOrInsertDeclaration(&module, llvm::Intrinsic::fma, function.getReturnType()));
    }
  }
}

}  // namespace kgen::cuda
