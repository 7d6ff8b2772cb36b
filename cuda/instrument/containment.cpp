// Takes away the ways round the checks that C++ and Clang's extensions offer.
#include <fmt/core.h>
#include <llvm/IR/InlineAsm.h>

#include "cuda/instrument/ir.h"
#include "cuda/machine/device_calls.h"
#include "extractor/run/rejected.h"

namespace kgen::cuda {
namespace {

using llvm::dyn_cast;
using llvm::isa;

constexpr unsigned kFirstSegmentSpace = 256;  // x86's, for GS, FS and short pointers.

[[noreturn]] void refuse_feature(std::uint32_t line, llvm::StringRef feature) {
  throw run::Rejected(run::reason::kUnsupported,
                      fmt::format("line {}: it uses `{}`, which kgen cannot run", std::max(line, 1U), feature.str()));
}

bool is_in_segment(const llvm::Value* value) {
  return value->getType()->isPtrOrPtrVectorTy() && value->getType()->getPointerAddressSpace() >= kFirstSegmentSpace;
}

// Whether it could use memory or registers other than through the Device.
bool is_unchecked(const llvm::CallInst& call) {
  llvm::StringRef name = call.getCalledOperand()->getName();
  if (!name.consume_front("llvm.") || isa<llvm::MemIntrinsic>(call)) return false;
  for (const char* start :
       {"nvvm.", "lifetime.", "invariant.", "launder.", "strip.", "prefetch", "ptrmask", "objectsize", "is.constant"}) {
    if (name.starts_with(start)) return false;
  }
  return name.starts_with("x86.") || name.starts_with("eh.") || name.contains("register") ||
         llvm::any_of(call.args(), [](const llvm::Value* value) { return value->getType()->isPtrOrPtrVectorTy(); });
}

// The code generator would trust these, and might drop a check that they make needless.
bool is_promise(const llvm::Instruction& instruction) {
  const auto* call = dyn_cast<llvm::IntrinsicInst>(&instruction);
  return call != nullptr && (isa<llvm::AssumeInst>(call) || call->getIntrinsicID() == llvm::Intrinsic::stackrestore);
}

void check_target(llvm::CallInst& call, Executable& executable) {
  Builder builder(&call);
  llvm::Value* target = builder.CreatePtrToInt(call.getCalledOperand(), builder.getInt64Ty());
  llvm::Value* is_wild = builder.getTrue();
  for (llvm::Function& function : *call.getModule()) {
    if (function.getFunctionType() != call.getFunctionType() || function.getName().starts_with("kgen.") ||
        function.isIntrinsic() || !function.hasAddressTaken()) {
      continue;
    }
    is_wild =
        builder.CreateAnd(is_wild, builder.CreateICmpNE(target, builder.CreatePtrToInt(&function, target->getType())));
  }
  enter_branch(builder, is_wild, call);
  call_hook(builder, hook::kBadCall, builder.getVoidTy(), {builder.getInt32(add_site(executable, call).id)});
}

// The callee makes the copy, with accesses that are checked.
void copy_parameters(llvm::Function& function) {
  Builder builder(&function.front().front());
  for (llvm::Argument& parameter : function.args()) {
    if (!parameter.hasByValAttr()) continue;
    llvm::AllocaInst* copy = Builder(&function.front().front()).CreateAlloca(parameter.getParamByValType());
    copy->setAlignment(std::max(copy->getAlign(), parameter.getParamAlign().valueOrOne()));
    parameter.replaceAllUsesWith(copy);
    builder.CreateMemCpy(copy, {}, &parameter, {}, *copy->getAllocationSize(function.getDataLayout()));
    parameter.removeAttr(llvm::Attribute::ByVal);
  }
}

// Through a pointer of unknown origin, a thread may use only these parts of its stack.
void announce_variables(llvm::Function& function) {
  const auto instructions = instructions_of(function);
  if (llvm::none_of(instructions, llvm::IsaPred<llvm::AllocaInst>)) return;
  Builder builder(&function.front().front());
  const bool returns = !function.getName().starts_with(kLaunchPrefix);
  llvm::Value* count = returns ? call_hook(builder, hook::kCountLocals, builder.getInt64Ty(), {}) : nullptr;
  for (llvm::Instruction* instruction : instructions) {
    if (auto* variable = dyn_cast<llvm::AllocaInst>(instruction)) {
      builder.SetInsertPoint(variable->getNextNode());
      // No stack has room for more, and their size must not wrap.
      Builder before(variable);
      llvm::Value* items = before.CreateZExtOrTrunc(variable->getArraySize(), before.getInt64Ty());
      llvm::Value* most = before.getInt64(1 << 24);
      items = before.CreateSelect(before.CreateICmpULT(items, most), items, most);
      variable->setOperand(0, items);
      const std::uint64_t bytes = function.getDataLayout().getTypeAllocSize(variable->getAllocatedType());
      call_hook(builder, hook::kAddLocal, builder.getVoidTy(),
                {variable, builder.CreateMul(items, builder.getInt64(bytes))});
    } else if (returns && isa<llvm::ReturnInst>(instruction)) {
      builder.SetInsertPoint(instruction);
      call_hook(builder, hook::kKeepLocals, builder.getVoidTy(), {count});
    }
  }
}

}  // namespace

void contain_module(llvm::Module& module) {
  for (llvm::GlobalValue& value : module.global_values()) {
    const llvm::StringRef name = value.getName().ltrim('\1');
    if (name.starts_with("kgen.") || name.contains(':'))
      throw run::Rejected(reason::kCompileError, fmt::format("line 1: the name `{}` is kgen's own", name.str()));
    if (isa<llvm::GlobalIFunc>(value)) refuse_feature(0, "ifunc");
  }
  // Data in a section for code could be run.
  for (llvm::GlobalVariable& global : module.globals()) {
    global.setAttributes({});
    if (global.getSection() != kManagedSection && !global.getName().starts_with("llvm.")) global.setSection("");
  }
  for (llvm::Function& function : module) {
    function.setSection("");
    function.removeFnAttr(llvm::Attribute::Naked);
    for (const llvm::Instruction& instruction : llvm::instructions(function)) {
      if (is_in_segment(&instruction) || llvm::any_of(instruction.operand_values(), is_in_segment))
        refuse_feature(line_of(instruction), "address_space");
      const auto* call = dyn_cast<llvm::CallBase>(&instruction);
      if (call != nullptr && call->isInlineAsm() && !isa<llvm::CallInst>(call))
        refuse_feature(line_of(instruction), "asm");
    }
  }
}

void contain_device_code(llvm::Function& function, Executable& executable) {
  function.setCallingConv(llvm::CallingConv::C);
  copy_parameters(function);
  announce_variables(function);
  for (llvm::Instruction* instruction : instructions_of(function)) {
    instruction->dropPoisonGeneratingAnnotations();
    if (isa<llvm::IndirectBrInst, llvm::InvokeInst, llvm::VAArgInst>(instruction))
      refuse_feature(line_of(*instruction), instruction->getOpcodeName());
    if (isa<llvm::UnreachableInst>(instruction)) Builder(instruction).CreateIntrinsic(llvm::Intrinsic::trap, {});
    auto* call = dyn_cast<llvm::CallInst>(instruction);
    if (call == nullptr) continue;
    if (is_promise(*call)) {
      call->eraseFromParent();
      continue;
    }
    if (is_unchecked(*call)) refuse_feature(line_of(*call), call->getCalledOperand()->getName());
    call->setCallingConv(llvm::CallingConv::C);
    call->setTailCallKind(llvm::CallInst::TCK_None);
    for (unsigned index = 0; index < call->arg_size(); ++index) call->removeParamAttr(index, llvm::Attribute::ByVal);
    if (!call->isInlineAsm() && call->getCalledFunction() == nullptr) check_target(*call, executable);
  }
}

}  // namespace kgen::cuda
