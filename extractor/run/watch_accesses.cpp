#include "extractor/run/watch_accesses.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include <cstdlib>
#include <memory>
#include <string>

#include "extractor/run/race_detector.h"

namespace kgen::run {
namespace {

using llvm::dyn_cast;

bool is_atomic_of_warp(const llvm::Function& function) {
  if (!function.getName().starts_with("_ZN2wp") || !function.getName().contains("atomic")) return false;
  const std::string mangled = function.getName().str();
  llvm::ItaniumPartialDemangler demangler;
  if (demangler.partialDemangle(mangled.c_str())) return false;
  const std::unique_ptr<char, decltype(&std::free)> name(demangler.getFunctionBaseName(nullptr, nullptr), std::free);
  return name != nullptr && llvm::StringRef(name.get()).contains("atomic");
}

void report_accesses(llvm::Instruction& instruction, llvm::FunctionCallee hook) {
  const auto report = [&](Access access, llvm::Value* address, llvm::Value* bytes) {
    if (llvm::isa<llvm::AllocaInst>(llvm::getUnderlyingObject(address))) return;
    llvm::IRBuilder<> builder(instruction.getNextNode());
    builder.CreateCall(hook, {builder.getInt32(static_cast<int>(instruction.isAtomic() ? Access::Atomic : access)),
                              builder.CreatePointerBitCastOrAddrSpaceCast(address, builder.getPtrTy()),
                              builder.CreateZExtOrTrunc(bytes, builder.getInt64Ty())});
  };
  const auto size_of = [&](const llvm::Value* value) {
    return llvm::ConstantInt::get(llvm::Type::getInt64Ty(value->getContext()),
                                  instruction.getDataLayout().getTypeStoreSize(value->getType()).getKnownMinValue());
  };
  if (auto* load = dyn_cast<llvm::LoadInst>(&instruction)) {
    report(Access::Read, load->getPointerOperand(), size_of(load));
  } else if (auto* store = dyn_cast<llvm::StoreInst>(&instruction)) {
    report(Access::Write, store->getPointerOperand(), size_of(store->getValueOperand()));
  } else if (auto* update = dyn_cast<llvm::AtomicRMWInst>(&instruction)) {
    report(Access::Atomic, update->getPointerOperand(), size_of(update->getValOperand()));
  } else if (auto* exchange = dyn_cast<llvm::AtomicCmpXchgInst>(&instruction)) {
    report(Access::Atomic, exchange->getPointerOperand(), size_of(exchange->getNewValOperand()));
  } else if (auto* block = dyn_cast<llvm::MemIntrinsic>(&instruction)) {
    report(Access::Write, block->getRawDest(), block->getLength());
    if (auto* copy = dyn_cast<llvm::MemTransferInst>(block)) {
      report(Access::Read, copy->getRawSource(), copy->getLength());
    }
  }
}

void report_entry_and_exits(llvm::Function& function, llvm::FunctionCallee hook) {
  llvm::IRBuilder<> builder(&function.getEntryBlock(), function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  builder.CreateCall(hook, builder.getInt32(1));
  for (llvm::BasicBlock& block : function) {
    if (!llvm::isa<llvm::ReturnInst>(block.getTerminator())) continue;
    builder.SetInsertPoint(block.getTerminator());
    builder.CreateCall(hook, llvm::ConstantInt::getSigned(builder.getInt32Ty(), -1));
  }
}

}  // namespace

void watch_accesses(llvm::Module& module) {
  llvm::IRBuilder<> types(module.getContext());
  const llvm::FunctionCallee access = module.getOrInsertFunction(kAccessFunction, types.getVoidTy(), types.getInt32Ty(),
                                                                 types.getPtrTy(), types.getInt64Ty());
  const llvm::FunctionCallee atomic =
      module.getOrInsertFunction(kAtomicFunction, types.getVoidTy(), types.getInt32Ty());
  for (llvm::Function& function : module) {
    if (function.isDeclaration()) continue;
    for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
      report_accesses(instruction, access);
    }
    if (is_atomic_of_warp(function)) report_entry_and_exits(function, atomic);
  }
}

}  // namespace kgen::run
