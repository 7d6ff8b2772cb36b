#include "extractor/run/library_split.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "extractor/library_mark.h"

namespace kgen::run {
namespace {

using Functions = llvm::SmallPtrSet<const llvm::Value*, 32>;

// Variables stay with the kernel, since each launch resets them.
bool needs_only(const llvm::Function& function, const Functions& library) {
  for (const llvm::Instruction& instruction : llvm::instructions(function)) {
    for (const llvm::Value* operand : instruction.operands()) {
      if (!llvm::isa<llvm::Constant>(operand) || llvm::isa<llvm::ConstantData>(operand)) continue;
      const auto* callee = llvm::dyn_cast<llvm::Function>(operand);
      if (callee == nullptr || (!callee->isDeclaration() && !library.contains(callee))) return false;
    }
  }
  return true;
}

Functions separable_functions(const llvm::Module& module) {
  Functions library;
  for (const llvm::Function& function : module) {
    if (!function.isDeclaration() && function.hasFnAttribute(kLibraryMark)) library.insert(&function);
  }
  for (bool shrank = true; shrank;) {
    shrank = false;
    for (const llvm::Function& function : module) {
      if (library.contains(&function) && !needs_only(function, library)) shrank |= library.erase(&function);
    }
  }
  return library;
}

}  // namespace

std::unique_ptr<llvm::Module> split_off_library(llvm::Module& module, llvm::StringRef variant,
                                                llvm::StringSet<>& compiled, bool may_extend) {
  Functions library = separable_functions(module);
  Functions fresh;
  for (llvm::Function& function : module) {
    if (!library.contains(&function)) continue;
    const std::string name =
        (function.getName() + "." + function.getFnAttribute(kLibraryMark).getValueAsString() + variant).str();
    if (!may_extend && !compiled.contains(name)) {
      library.erase(&function);
      continue;
    }
    function.setName(name);
    function.setLinkage(llvm::GlobalValue::ExternalLinkage);
    function.setDSOLocal(false);
    if (compiled.insert(function.getName()).second) fresh.insert(&function);
  }
  std::unique_ptr<llvm::Module> part;
  if (!fresh.empty()) {
    llvm::ValueToValueMapTy copies;
    part = llvm::CloneModule(module, copies, [&](const llvm::GlobalValue* value) { return fresh.contains(value); });
  }
  for (llvm::Function& function : module) {
    if (library.contains(&function)) function.deleteBody();
  }
  return part;
}

}  // namespace kgen::run
