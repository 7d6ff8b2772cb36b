#include "extractor/run/simt/retarget.h"

#include <fmt/core.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

#include "extractor/run/rejected.h"

namespace kgen::run::simt {
namespace {

constexpr std::string_view kIntrinsicPrefix = "intrinsic:";
constexpr std::string_view kPtxPrefix = "ptx:";

llvm::Function& find_kernel(llvm::Module& module, const ArgumentLayout& layout) {
  const std::string name = layout.kernel_name + "_cuda_kernel_forward";
  llvm::Function* kernel = module.getFunction(name);
  if (kernel == nullptr || kernel->isDeclaration() || kernel->getCallingConv() != llvm::CallingConv::PTX_Kernel) {
    throw Rejected(reason::kBadIr, "the module does not define the kernel " + name);
  }
  if (kernel->arg_size() != layout.parameter_offsets.size() + 1) {
    throw Rejected(reason::kBadIr, fmt::format("{} has {} parameters, not {}", name, kernel->arg_size(),
                                               layout.parameter_offsets.size() + 1));
  }
  return *kernel;
}

void add_forward(llvm::Function& kernel, const ArgumentLayout& layout) {
  llvm::IRBuilder<> builder(kernel.getContext());
  auto* type = llvm::FunctionType::get(builder.getVoidTy(),
                                       {builder.getPtrTy(), builder.getInt64Ty(), builder.getPtrTy()}, false);
  auto* forward = llvm::Function::Create(type, llvm::GlobalValue::ExternalLinkage,
                                         layout.kernel_name + "_cpu_kernel_forward", kernel.getParent());
  builder.SetInsertPoint(llvm::BasicBlock::Create(kernel.getContext(), "", forward));
  llvm::SmallVector<llvm::Value*> arguments;
  for (const llvm::Argument& parameter : kernel.args()) {
    llvm::Value* address = arguments.empty()
                               ? forward->getArg(0)
                               : builder.CreateConstGEP1_32(builder.getInt8Ty(), forward->getArg(2),
                                                            layout.parameter_offsets[arguments.size() - 1]);
    arguments.push_back(parameter.hasByValAttr() ? builder.CreateAddrSpaceCast(address, parameter.getType())
                                                 : builder.CreateAlignedLoad(parameter.getType(), address, {}));
  }
  kernel.setCallingConv(llvm::CallingConv::C);
  builder.CreateCall(&kernel, arguments)->setAttributes(kernel.getAttributes().removeFnAttributes(kernel.getContext()));
  builder.CreateRetVoid();
}

// Empty if the CPU can make the call as it is.
std::string stand_in_for(const llvm::CallInst& call) {
  if (const auto* code = llvm::dyn_cast<llvm::InlineAsm>(call.getCalledOperand())) {
    return code->getAsmString().empty() ? "" : ptx_symbol(code->getAsmString());
  }
  const llvm::StringRef name = call.getCalledOperand()->getName();
  return name.starts_with("llvm.nvvm.") ? intrinsic_symbol(name) : "";
}

// All of a kernel's `extern __shared__` arrays start at one address.
void bind_dynamic_shared_memory(llvm::Module& module) {
  llvm::GlobalVariable* bound = nullptr;
  for (llvm::GlobalVariable& variable : module.globals()) {
    if (!variable.isDeclaration() || variable.getAddressSpace() != kSharedAddressSpace) continue;
    if (bound != nullptr) {
      variable.replaceAllUsesWith(bound);
      continue;
    }
    bound = &variable;
    variable.setName(kDynamicSharedMemory);
  }
}

}  // namespace

std::string intrinsic_symbol(std::string_view name) { return fmt::format("{}{}", kIntrinsicPrefix, name); }

std::string ptx_symbol(std::string_view text) {
  std::string symbol = fmt::format("{}{}", kPtxPrefix, text);
  std::erase_if(symbol, [](char letter) { return letter <= ' ' || letter == '{' || letter == '}'; });
  return symbol;
}

bool is_gpu_symbol(std::string_view symbol) {
  return symbol.starts_with(kIntrinsicPrefix) || symbol.starts_with(kPtxPrefix) || symbol.starts_with("__nv");
}

void call_instead(llvm::CallInst& call, const std::string& symbol) {
  call.setCalledFunction(call.getModule()->getOrInsertFunction(symbol, call.getFunctionType()));
  call.setAttributes({});
  for (unsigned index = 0; index < call.arg_size(); ++index) {
    llvm::Type* type = call.getArgOperand(index)->getType();
    if (type->isIntegerTy() && type->getIntegerBitWidth() < 32) call.addParamAttr(index, llvm::Attribute::ZExt);
  }
}

void retarget(llvm::Module& module, const ArgumentLayout& layout) {
  add_forward(find_kernel(module, layout), layout);
  bind_dynamic_shared_memory(module);
  for (llvm::Function& function : module) {
    function.removeFnAttr("target-cpu");
    function.removeFnAttr("target-features");
    // A fibre's stack has one guard page, which a large frame could otherwise step over.
    function.addFnAttr("probe-stack", "inline-asm");
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
      if (const std::string symbol = call != nullptr ? stand_in_for(*call) : ""; !symbol.empty()) {
        call_instead(*call, symbol);
      }
    }
  }
  // The runtime is too far away for the short addresses that a GPU's code may use.
  for (llvm::GlobalObject& object : module.global_objects()) {
    if (object.isDeclaration() && object.hasDefaultVisibility()) object.setDSOLocal(false);
  }
}

}  // namespace kgen::run::simt
