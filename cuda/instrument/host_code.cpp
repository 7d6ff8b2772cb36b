// Host code runs as it is, but keeps its line and counts its work.
#include <llvm/IR/InlineAsm.h>

#include "cuda/compile/frontend.h"
#include "cuda/instrument/ir.h"
#include "cuda/machine/device_calls.h"

namespace kgen::cuda {
namespace {

using llvm::dyn_cast;
using llvm::isa;

// The host's stand-in for each variable of the device gives way to the variable's address.
void bind_variables(llvm::Module& module, const Executable& executable) {
  llvm::Function* registration = module.getFunction("__cudaRegisterVar");
  if (registration == nullptr) return;
  for (llvm::User* user : registration->users()) {
    const auto* call = dyn_cast<llvm::CallInst>(user);
    if (call == nullptr || call->arg_size() < 3) continue;
    auto* stand_in = dyn_cast<llvm::GlobalVariable>(call->getArgOperand(1));
    const auto* text = dyn_cast<llvm::GlobalVariable>(call->getArgOperand(2));
    const auto* name =
        text != nullptr && text->hasInitializer() ? dyn_cast<llvm::ConstantDataArray>(text->getInitializer()) : nullptr;
    if (stand_in == nullptr || name == nullptr || !name->isCString()) continue;
    const auto variable = std::ranges::find(executable.variables, name->getAsCString().str(), &Variable::symbol);
    if (variable != executable.variables.end() && !stand_in->isConstant())
      stand_in->replaceAllUsesWith(constant_pointer(module.getContext(), variable->address));
  }
}

void add_construct_function(llvm::Module& module) {
  Builder builder(module.getContext());
  auto* type = llvm::FunctionType::get(builder.getVoidTy(), false);
  builder.SetInsertPoint(llvm::BasicBlock::Create(
      module.getContext(), "",
      llvm::Function::Create(type, llvm::GlobalValue::ExternalLinkage, kConstructFunction, module)));
  llvm::Function* registration = module.getFunction("__cuda_module_ctor");
  if (registration != nullptr) builder.CreateCall(type, registration);
  if (llvm::GlobalVariable* list = module.getNamedGlobal("llvm.global_ctors")) {
    for (const llvm::Value* item : list->getInitializer()->operand_values()) {
      llvm::Constant* constructor = llvm::cast<llvm::Constant>(item)->getAggregateElement(1);
      if (constructor != registration) builder.CreateCall(type, constructor);
    }
    list->eraseFromParent();
  }
  builder.CreateRetVoid();
}

// A run has one thread.
void drop_thread_locals(llvm::Module& module) {
  for (llvm::GlobalVariable& global : module.globals()) {
    if (!global.isThreadLocal() || global.isDeclaration()) continue;
    for (llvm::User* user : llvm::make_early_inc_range(global.users())) {
      if (auto* lookup = dyn_cast<llvm::IntrinsicInst>(user);
          lookup != nullptr && lookup->getIntrinsicID() == llvm::Intrinsic::threadlocal_address) {
        lookup->replaceAllUsesWith(&global);
        lookup->eraseFromParent();
      }
    }
    global.setThreadLocal(false);
  }
}

// Assembly, and the instructions that are not plain arithmetic, could ask the system or find the count of work.
void refuse_machine_code(llvm::CallInst& call) {
  const auto* code = dyn_cast<llvm::InlineAsm>(call.getCalledOperand());
  const llvm::StringRef name = code != nullptr ? "asm" : call.getCalledOperand()->getName();
  if (code == nullptr && (!name.starts_with("llvm.x86.") || name.starts_with("llvm.x86.sse"))) return;
  Builder builder(&call);
  if (code == nullptr || !code->getAsmString().empty() || !call.use_empty())
    call_hook(builder, hook::kUnsupported, builder.getVoidTy(), {builder.CreateGlobalString(name)});
  if (!call.use_empty()) call.replaceAllUsesWith(llvm::PoisonValue::get(call.getType()));
  call.eraseFromParent();
}

// The runtime's work is not counted, so none of the program's may be inlined into it.
void keep_work_out_of_runtime(llvm::Module& module) {
  for (llvm::Function& function : module) {
    if (!function.hasFnAttribute(kRuntimeMark)) continue;
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      if (auto* call = dyn_cast<llvm::CallBase>(&instruction)) call->setIsNoInline();
    }
  }
}

void note_line(Builder& builder, std::uint32_t line) {
  if (line != 0) builder.CreateStore(builder.getInt32(line), pointer_to(builder, &common::registers()->line), true);
}

std::uint64_t work_of(const llvm::Instruction& instruction) {
  if (isa<llvm::PHINode, llvm::BranchInst, llvm::AllocaInst, llvm::ReturnInst>(instruction)) return 0;
  // The code generator makes such a copy itself, where the library's would have counted.
  const auto* copy = dyn_cast<llvm::MemIntrinsic>(&instruction);
  const auto* bytes =
      copy != nullptr && copy->isForceInlined() ? dyn_cast<llvm::ConstantInt>(copy->getLength()) : nullptr;
  return operations_of(instruction) + (bytes != nullptr ? bytes->getZExtValue() / 4 : 0);
}

void note_lines(llvm::BasicBlock& block) {
  std::uint32_t noted = 0;
  for (llvm::Instruction& instruction : block) {
    if (!instruction.mayReadOrWriteMemory() && !instruction.isIntDivRem()) continue;
    Builder builder(&instruction);
    if (const std::uint32_t line = line_of(instruction); line != noted) note_line(builder, noted = line);
    if (isa<llvm::CallBase>(instruction)) noted = 0;
  }
}

void instrument(llvm::BasicBlock& block, bool is_runtime) {
  std::uint64_t work = 0;
  for (const llvm::Instruction& instruction : block) work += work_of(instruction);
  // What the runtime does belongs to the line that calls it.
  if (!is_runtime) note_lines(block);
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(block)) {
    if (auto* call = dyn_cast<llvm::CallInst>(&instruction)) refuse_machine_code(*call);
  }
  // At its start, since a call in it need not return.
  Builder builder(&block, block.getFirstInsertionPt());
  if (work > 0 && !is_runtime) call_hook(builder, hook::kWork, builder.getVoidTy(), {builder.getInt64(work)});
}

}  // namespace

void instrument_host_code(llvm::Module& module, const Loader& loader, const Executable& executable) {
  bind_variables(module, executable);
  add_construct_function(module);
  drop_thread_locals(module);
  keep_work_out_of_runtime(module);
  loader.run_passes(module, "always-inline,elim-avail-extern,globaldce,function(sroa<preserve-cfg>)");
  for (llvm::Function& function : module) {
    if (function.isDeclaration()) continue;
    for (llvm::BasicBlock& block : function) instrument(block, function.hasFnAttribute(kRuntimeMark));
    count_steps(function, &common::registers()->steps_left, note_line);
  }
}

}  // namespace kgen::cuda
