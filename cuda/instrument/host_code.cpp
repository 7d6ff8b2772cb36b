// Host code runs as it is, but keeps its line and its work in the Registers.
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InlineAsm.h>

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

void refuse_assembly(llvm::CallInst& call) {
  Builder builder(&call);
  if (!llvm::cast<llvm::InlineAsm>(call.getCalledOperand())->getAsmString().empty() || !call.use_empty()) {
    call_hook(builder, hook::kUnsupported, builder.getVoidTy(), {builder.CreateGlobalString("asm")});
  }
  if (!call.use_empty()) call.replaceAllUsesWith(llvm::PoisonValue::get(call.getType()));
  call.eraseFromParent();
}

void note_line(Builder& builder, std::uint32_t line) {
  if (line != 0) builder.CreateStore(builder.getInt32(line), pointer_to(builder, &registers.host_line), true);
}

void instrument(llvm::BasicBlock& block, bool is_work) {
  std::uint64_t work = 0;
  std::uint32_t noted = 0;
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(block)) {
    work += isa<llvm::BinaryOperator, llvm::UnaryOperator, llvm::CmpInst, llvm::LoadInst, llvm::StoreInst>(instruction)
                ? 1
                : 0;
    if (!instruction.mayReadOrWriteMemory() && !instruction.isIntDivRem()) continue;
    Builder builder(&instruction);
    if (const std::uint32_t line = line_of(instruction); line != noted) note_line(builder, noted = line);
    if (isa<llvm::CallBase>(instruction)) noted = 0;
    if (auto* call = dyn_cast<llvm::CallInst>(&instruction); call != nullptr && call->isInlineAsm())
      refuse_assembly(*call);
  }
  if (work == 0 || !is_work) return;
  Builder builder(block.getTerminator());
  llvm::Value* total = pointer_to(builder, &registers.host_work);
  builder.CreateStore(builder.CreateAdd(builder.CreateLoad(builder.getInt64Ty(), total), builder.getInt64(work)),
                      total);
}

// The program's own, or a library's that it uses, but not the runtime's.
bool does_work(const llvm::Function& function) {
  const llvm::DISubprogram* place = function.getSubprogram();
  return place != nullptr && !place->getFilename().ends_with("prelude.h") &&
         !place->getFilename().ends_with("cuda_runtime.h") && !place->getFilename().ends_with("vector_types.h");
}

}  // namespace

void instrument_host_code(llvm::Module& module, const Loader& loader, const Executable& executable) {
  bind_variables(module, executable);
  add_construct_function(module);
  drop_thread_locals(module);
  loader.run_passes(module, "always-inline,elim-avail-extern,globaldce,function(sroa<preserve-cfg>)");
  for (llvm::Function& function : module) {
    // What a kernel's stub does belongs to the line of the launch.
    if (function.isDeclaration() || function.getName().contains("__device_stub__")) continue;
    const bool is_work = does_work(function);
    for (llvm::BasicBlock& block : function) instrument(block, is_work);
    count_steps(function, registers.host_steps_left, note_line);
  }
}

}  // namespace kgen::cuda
