// What every pass that instruments a kernel's IR is made of.
#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

namespace kgen::run {

// A copy, for a loop that changes the function.
inline auto instructions_of(llvm::Function& function) {
  return llvm::to_vector(llvm::make_pointer_range(llvm::instructions(function)));
}

// To something in this process, so the code must run here.
llvm::Constant* pointer_to(llvm::IRBuilder<>& builder, const void* place);

// Calls a function of the runtime, which takes just these arguments.
llvm::Value* call_hook(llvm::IRBuilder<>& builder, llvm::Value* hook, llvm::Type* result,
                       llvm::ArrayRef<llvm::Value*> arguments);
// The same by its name, and with no result.
llvm::CallInst* call_hook(llvm::IRBuilder<>& builder, llvm::StringRef name, llvm::Type* result,
                          llvm::ArrayRef<llvm::Value*> arguments);
void call_hook(llvm::IRBuilder<>& builder, const char* name, llvm::ArrayRef<llvm::Value*> arguments = {});

}  // namespace kgen::run
