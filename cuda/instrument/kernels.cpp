// Makes each kernel one function with its variables in registers. No step here adds, moves or repeats an access or a
// barrier, so the checks see what the program says.
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

#include "cuda/instrument/ir.h"
#include "cuda/machine/device_calls.h"

namespace kgen::cuda {
namespace {

using llvm::dyn_cast;

constexpr const char* kPasses =
    "globaldce,cgscc(inline<only-mandatory>,function(sroa<preserve-cfg>,early-cse,simplifycfg<no-speculate-blocks>)),"
    "globaldce,function(sroa<preserve-cfg>,early-cse,adce)";

// A thread's function takes the kernel's parameters from one buffer.
void add_launcher(llvm::Function& function, Kernel& kernel) {
  const llvm::DataLayout& layout = function.getDataLayout();
  Builder builder(function.getContext());
  auto* type = llvm::FunctionType::get(builder.getVoidTy(), {builder.getPtrTy()}, false);
  auto* launcher = llvm::Function::Create(type, llvm::GlobalValue::ExternalLinkage, kLaunchPrefix + function.getName(),
                                          function.getParent());
  builder.SetInsertPoint(llvm::BasicBlock::Create(function.getContext(), "", launcher));
  llvm::SmallVector<llvm::Value*> arguments;
  std::uint32_t end = 0;
  for (const llvm::Argument& parameter : function.args()) {
    llvm::Type* held = parameter.hasByValAttr() ? parameter.getParamByValType() : parameter.getType();
    const Parameter place{static_cast<std::uint32_t>(llvm::alignTo(end, 16)),
                          static_cast<std::uint32_t>(layout.getTypeAllocSize(held))};
    kernel.parameters.push_back(place);
    end = place.offset + place.bytes;
    llvm::Value* address = builder.CreateConstGEP1_32(builder.getInt8Ty(), launcher->getArg(0), place.offset);
    arguments.push_back(parameter.hasByValAttr() ? builder.CreateAddrSpaceCast(address, parameter.getType())
                                                 : builder.CreateLoad(held, address));
  }
  if (end > 0) launcher->addDereferenceableParamAttr(0, end);
  function.getFnAttribute("nvvm.maxntid").getValueAsString().getAsInteger(10, kernel.max_threads);
  function.setCallingConv(llvm::CallingConv::C);
  builder.CreateCall(&function, arguments)
      ->setAttributes(function.getAttributes().removeFnAttributes(function.getContext()));
  builder.CreateRetVoid();
}

// A float4 moves in one access, which SROA would otherwise cut into four.
void keep_whole(llvm::MemCpyInst& copy) {
  const auto* length = dyn_cast<llvm::ConstantInt>(copy.getLength());
  const std::uint64_t bytes = length != nullptr ? length->getZExtValue() : 0;
  const llvm::Align from = copy.getSourceAlign().valueOrOne();
  const llvm::Align to = copy.getDestAlign().valueOrOne();
  const auto is_local = [](const llvm::Value* address) {
    return llvm::isa<llvm::AllocaInst>(llvm::getUnderlyingObject(address));
  };
  if (bytes > 16 || !llvm::isPowerOf2_64(bytes) || std::min(from, to).value() < bytes ||
      (is_local(copy.getSource()) && is_local(copy.getDest())))
    return;
  Builder builder(&copy);
  llvm::Type* type = bytes > 4 ? static_cast<llvm::Type*>(llvm::FixedVectorType::get(builder.getInt32Ty(), bytes / 4))
                               : builder.getIntNTy(8 * bytes);
  builder.CreateAlignedStore(builder.CreateAlignedLoad(type, copy.getRawSource(), from, copy.isVolatile()),
                             copy.getRawDest(), to, copy.isVolatile());
  copy.eraseFromParent();
}

// Where the program sets the variable, this leaves no trace.
void fill_variable(llvm::IntrinsicInst& start) {
  auto* variable = dyn_cast<llvm::AllocaInst>(start.getArgOperand(0));
  const auto bytes = variable != nullptr ? variable->getAllocationSize(start.getDataLayout()) : std::nullopt;
  if (!bytes) return;
  for (const llvm::Instruction* next = start.getNextNode(); next != nullptr; next = next->getNextNode()) {
    if (!llvm::is_contained(next->operand_values(), variable)) continue;
    const auto* store = dyn_cast<llvm::StoreInst>(next);
    if (store != nullptr && store->getValueOperand()->getType() == variable->getAllocatedType()) return;
    break;
  }
  Builder builder(start.getNextNode());
  builder.SetCurrentDebugLocation({});
  llvm::CallInst* fill = call_hook(builder, hook::kLocalFill, builder.getInt8Ty(), {});
  fill->setDoesNotAccessMemory();
  fill->setDoesNotThrow();
  fill->addFnAttr(llvm::Attribute::WillReturn);
  builder.CreateMemSet(variable, fill, bytes->getFixedValue(), variable->getAlign());
}

// SROA would drop an access at a constant offset outside its variable.
void check_constant_offset(llvm::Instruction& access, Executable& executable) {
  const llvm::DataLayout& layout = access.getDataLayout();
  std::int64_t offset = 0;
  const llvm::Value* base =
      llvm::GetPointerBaseWithConstantOffset(llvm::getLoadStorePointerOperand(&access), offset, layout);
  std::optional<llvm::TypeSize> bytes;
  if (const auto* variable = dyn_cast<llvm::AllocaInst>(base)) bytes = variable->getAllocationSize(layout);
  if (const auto* parameter = dyn_cast<llvm::Argument>(base); parameter != nullptr && parameter->hasByValAttr())
    bytes = layout.getTypeAllocSize(parameter->getParamByValType());
  if (!bytes || static_cast<std::uint64_t>(offset) < bytes->getFixedValue()) return;
  Site& site = add_site(executable, access);
  site.access = llvm::isa<llvm::LoadInst>(access) ? Access::Read : Access::Write;
  Builder builder(&access);
  call_hook(builder, hook::kLeaveLocal, builder.getVoidTy(),
            {builder.getInt64(offset), builder.getInt64(bytes->getFixedValue()), builder.getInt32(site.id)});
}

// C++ leaves these undefined. A GPU saturates a conversion, shifts all bits out, and does not trap on a division.
void give_gpu_meaning(llvm::Instruction& instruction) {
  Builder builder(&instruction);
  llvm::Type* type = instruction.getType();
  if (!type->isIntegerTy()) return;
  llvm::Value* result = nullptr;
  if (llvm::isa<llvm::FPToSIInst, llvm::FPToUIInst>(instruction)) {
    llvm::Value* real = instruction.getOperand(0);
    const auto convert =
        llvm::isa<llvm::FPToSIInst>(instruction) ? llvm::Intrinsic::fptosi_sat : llvm::Intrinsic::fptoui_sat;
    llvm::Type* whole = builder.getIntNTy(std::max(32U, type->getIntegerBitWidth()));
    result = builder.CreateTrunc(builder.CreateIntrinsic(convert, {whole, real->getType()}, {real}), type);
  } else if (instruction.isShift() || instruction.isIntDivRem()) {
    llvm::Value* left = instruction.getOperand(0);
    llvm::Value* right = instruction.getOperand(1);
    const auto operation = static_cast<llvm::Instruction::BinaryOps>(instruction.getOpcode());
    llvm::Constant* zero = llvm::ConstantInt::get(type, 0);
    llvm::Constant* all_ones = llvm::Constant::getAllOnesValue(type);
    if (instruction.isShift()) {
      llvm::Constant* last = llvm::ConstantInt::get(type, type->getIntegerBitWidth() - 1);
      llvm::Value* fits = builder.CreateICmpULE(right, last);
      if (fits == builder.getTrue()) return;
      result = builder.CreateSelect(fits, builder.CreateBinOp(operation, left, right),
                                    operation == llvm::Instruction::AShr ? builder.CreateAShr(left, last) : zero);
    } else {
      llvm::Value* is_zero = builder.CreateICmpEQ(right, zero);
      if (is_zero == builder.getFalse()) return;
      result = builder.CreateSelect(
          is_zero, all_ones,
          builder.CreateBinOp(operation, left, builder.CreateSelect(is_zero, llvm::ConstantInt::get(type, 1), right)));
    }
  }
  if (result == nullptr) return;
  instruction.replaceAllUsesWith(result);
  instruction.eraseFromParent();
}

void prepare(llvm::Function& function, Executable& executable) {
  function.addFnAttr(llvm::Attribute::SanitizeThread);  // No load is then made ahead of its condition.
  function.addFnAttr(llvm::Attribute::NullPointerIsValid);
  function.addFnAttr("probe-stack", "inline-asm");  // A fibre's stack has one guard page.
  if (function.getName().starts_with(kLaunchPrefix)) return;
  function.setLinkage(llvm::GlobalValue::InternalLinkage);
  function.setComdat(nullptr);
  function.removeFnAttr(llvm::Attribute::OptimizeNone);
  function.removeFnAttr(llvm::Attribute::NoInline);
  function.addFnAttr(llvm::Attribute::AlwaysInline);
  for (llvm::Instruction* instruction : instructions_of(function)) {
    auto* intrinsic = dyn_cast<llvm::IntrinsicInst>(instruction);
    if (auto* copy = dyn_cast<llvm::MemCpyInst>(instruction)) {
      keep_whole(*copy);
    } else if (intrinsic != nullptr && intrinsic->getIntrinsicID() == llvm::Intrinsic::lifetime_start) {
      fill_variable(*intrinsic);
    } else if (llvm::isa<llvm::LoadInst, llvm::StoreInst>(instruction)) {
      check_constant_offset(*instruction, executable);
    } else {
      give_gpu_meaning(*instruction);
    }
  }
}

// PTX's `exit`, which CUB uses, is a return once all is inlined.
void return_at_exits(llvm::Function& launcher) {
  for (llvm::BasicBlock& block : launcher) {
    const auto exit = llvm::find_if(block, [](const llvm::Instruction& instruction) {
      const auto* call = dyn_cast<llvm::CallInst>(&instruction);
      const auto* code = call != nullptr ? dyn_cast<llvm::InlineAsm>(call->getCalledOperand()) : nullptr;
      return code != nullptr && code->getAsmString().trim() == "exit;";
    });
    if (exit == block.end()) continue;
    llvm::changeToUnreachable(&*exit);
    block.getTerminator()->eraseFromParent();
    Builder(&block).CreateRetVoid();
  }
  llvm::EliminateUnreachableBlocks(launcher);
}

}  // namespace

void prepare_kernels(llvm::Module& module, const Loader& loader, Executable& executable) {
  for (llvm::Function& function : module) {
    if (function.getCallingConv() == llvm::CallingConv::PTX_Kernel && !function.isDeclaration()) {
      add_launcher(function, executable.kernels[function.getName().str()]);
    }
  }
  for (llvm::Function& function : module) {
    if (!function.isDeclaration()) prepare(function, executable);
  }
  loader.run_passes(module, kPasses);
  for (const auto& [name, kernel] : executable.kernels)
    return_at_exits(*module.getFunction(std::string(kLaunchPrefix) + name));
}

}  // namespace kgen::cuda
