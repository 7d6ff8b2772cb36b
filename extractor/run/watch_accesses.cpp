#include "extractor/run/watch_accesses.h"

#include <llvm/ADT/SCCIterator.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/CFG.h>

#include <cstdlib>
#include <memory>
#include <string>

#include "extractor/library_mark.h"
#include "extractor/run/race_detector.h"
#include "extractor/run/rewriting.h"

namespace kgen::run {
namespace {

using llvm::dyn_cast;

constexpr int kMostCallers = 8;  // In a chain, which may be a circle.

bool is_in_loop(const llvm::Instruction& instruction, int depth = 0) {
  for (auto part = llvm::scc_begin(instruction.getFunction()); !part.isAtEnd(); ++part) {
    if (part.hasCycle() && llvm::is_contained(*part, instruction.getParent())) return true;
  }
  const auto calls_in_loop = [&](const llvm::User* user) {
    const auto* call = dyn_cast<llvm::Instruction>(user);
    return call != nullptr && is_in_loop(*call, depth + 1);
  };
  return depth < kMostCallers && llvm::any_of(instruction.getFunction()->users(), calls_in_loop);
}

// Such as "atomic_add", or empty for any other function than Warp's atomic ones.
std::string atomic_name(const llvm::Function& function) {
  if (!function.getName().starts_with("_ZN2wp") || !function.getName().contains("atomic")) return "";
  const std::string mangled = function.getName().str();
  llvm::ItaniumPartialDemangler demangler;
  if (demangler.partialDemangle(mangled.c_str())) return "";
  const std::unique_ptr<char, decltype(&std::free)> name(demangler.getFunctionBaseName(nullptr, nullptr), std::free);
  return name != nullptr && llvm::StringRef(name.get()).contains("atomic") ? name.get() : "";
}

// With no compare-and-swap in any loop, none is tried again.
Access access_of_swaps(const llvm::Module& module) {
  for (const llvm::Function& function : module) {
    if (function.isDeclaration()) continue;
    if (atomic_name(function) == "atomic_cas" && is_in_loop(function.front().front())) return Access::Attempt;
    for (const llvm::Instruction& instruction : llvm::instructions(function)) {
      if (llvm::isa<llvm::AtomicCmpXchgInst>(instruction) && is_in_loop(instruction)) return Access::Attempt;
    }
  }
  return Access::Atomic;
}

Access access_of(const llvm::AtomicRMWInst& update) {
  using Update = llvm::AtomicRMWInst;
  const bool is_extremum = llvm::is_contained(
      {Update::Min, Update::Max, Update::UMin, Update::UMax, Update::FMin, Update::FMax}, update.getOperation());
  return is_extremum ? Access::Attempt : Access::Atomic;
}

// No array lies on the stack, or at an address that the code could know.
bool may_be_watched(const llvm::Value* address) {
  const llvm::Value* object = llvm::getUnderlyingObject(address);
  return !llvm::isa<llvm::AllocaInst>(object) && !llvm::isa<llvm::ConstantExpr>(object);
}

void report_accesses(llvm::Instruction& instruction, Access swap) {
  const auto report = [&](Access access, llvm::Value* address, llvm::Value* bytes) {
    if (!may_be_watched(address)) return;
    if (instruction.isAtomic() && access != Access::Attempt) access = Access::Atomic;
    llvm::IRBuilder<> builder(instruction.getNextNode());
    call_hook(builder, kAccessFunction,
              {builder.getInt32(static_cast<int>(access)),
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
    report(access_of(*update), update->getPointerOperand(), size_of(update->getValOperand()));
  } else if (auto* exchange = dyn_cast<llvm::AtomicCmpXchgInst>(&instruction)) {
    report(swap, exchange->getPointerOperand(), size_of(exchange->getNewValOperand()));
  } else if (auto* block = dyn_cast<llvm::MemIntrinsic>(&instruction)) {
    report(Access::Write, block->getRawDest(), block->getLength());
    if (auto* copy = dyn_cast<llvm::MemTransferInst>(block)) {
      report(Access::Read, copy->getRawSource(), copy->getLength());
    }
  }
}

void report_entry_and_exits(llvm::Function& function, Access access) {
  llvm::IRBuilder<> builder(&function.getEntryBlock(), function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  call_hook(builder, kEnterAtomicFunction, builder.getInt32(static_cast<int>(access)));
  for (llvm::BasicBlock& block : function) {
    if (!llvm::isa<llvm::ReturnInst>(block.getTerminator())) continue;
    builder.SetInsertPoint(block.getTerminator());
    call_hook(builder, kLeaveAtomicFunction);
  }
}

}  // namespace

void watch_accesses(llvm::Module& module) {
  const Access swap = access_of_swaps(module);
  for (llvm::Function& function : module) {
    if (function.isDeclaration()) continue;
    for (llvm::Instruction* instruction : instructions_of(function)) {
      if (llvm::isa<llvm::AtomicCmpXchgInst>(instruction)) {
        llvm::IRBuilder<> builder(instruction);
        call_hook(builder, kContendFunction);
        function.removeFnAttr(kLibraryMark);  // What a swap reports depends on the whole module.
      }
      report_accesses(*instruction, swap);
    }
    const std::string name = atomic_name(function);
    const Access kind = name == "atomic_cas"                           ? swap
                        : name == "atomic_min" || name == "atomic_max" ? Access::Attempt
                                                                       : Access::Atomic;
    if (name == "atomic_cas") function.removeFnAttr(kLibraryMark);
    if (!name.empty()) report_entry_and_exits(function, kind);
  }
}

}  // namespace kgen::run
