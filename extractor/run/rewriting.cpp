#include "extractor/run/rewriting.h"

#include <llvm/ADT/SmallVectorExtras.h>

namespace kgen::run {
namespace {

llvm::FunctionType* hook_type(llvm::Type* result, llvm::ArrayRef<llvm::Value*> arguments) {
  return llvm::FunctionType::get(result, llvm::map_to_vector(arguments, [](auto* it) { return it->getType(); }), false);
}

}  // namespace

llvm::Constant* pointer_to(llvm::IRBuilder<>& builder, const void* place) {
  return llvm::ConstantExpr::getIntToPtr(builder.getInt64(reinterpret_cast<std::uintptr_t>(place)), builder.getPtrTy());
}

llvm::Value* call_hook(llvm::IRBuilder<>& builder, llvm::Value* hook, llvm::Type* result,
                       llvm::ArrayRef<llvm::Value*> arguments) {
  return builder.CreateCall(hook_type(result, arguments), hook, arguments);
}

llvm::CallInst* call_hook(llvm::IRBuilder<>& builder, llvm::StringRef name, llvm::Type* result,
                          llvm::ArrayRef<llvm::Value*> arguments) {
  llvm::Module& module = *builder.GetInsertBlock()->getModule();
  return builder.CreateCall(module.getOrInsertFunction(name, hook_type(result, arguments)), arguments);
}

void call_hook(llvm::IRBuilder<>& builder, const char* name, llvm::ArrayRef<llvm::Value*> arguments) {
  call_hook(builder, llvm::StringRef(name), builder.getVoidTy(), arguments);
}

}  // namespace kgen::run
