#include "extractor/compile/nvvm_dialect.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/AttributeMask.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "extractor/compile/module_copy.h"

namespace kgen::compile {
namespace {

using llvm::Attribute;

constexpr int kFirstArchitecture = 100;

// Every attribute but those that a kernel's meaning or its calls depend on, and the common hints that libNVVM knows.
llvm::AttributeMask unknown_attributes() {
  constexpr Attribute::AttrKind kKept[] = {
      Attribute::Alignment, Attribute::AlwaysInline, Attribute::ByVal,     Attribute::Convergent,
      Attribute::ImmArg,    Attribute::InlineHint,   Attribute::NoAlias,   Attribute::NoInline,
      Attribute::NoReturn,  Attribute::NoUndef,      Attribute::NoUnwind,  Attribute::OptimizeNone,
      Attribute::ReadOnly,  Attribute::SExt,         Attribute::StructRet, Attribute::ZExt};
  llvm::AttributeMask mask;
  for (int kind = Attribute::None + 1; kind < Attribute::EndAttrKinds; ++kind) {
    if (!llvm::is_contained(kKept, kind)) mask.addAttribute(static_cast<Attribute::AttrKind>(kind));
  }
  return mask;
}

template <typename FunctionOrCall>
void remove_attributes(FunctionOrCall& owner, const llvm::AttributeMask& mask) {
  llvm::AttributeList list = owner.getAttributes();
  for (const unsigned index : list.indexes()) list = list.removeAttributesAtIndex(owner.getContext(), index, mask);
  owner.setAttributes(list);
}

llvm::CallInst* call_by_name(llvm::IRBuilder<>& builder, llvm::StringRef name, llvm::Type* result,
                             llvm::ArrayRef<llvm::Value*> arguments) {
  const auto types = llvm::map_to_vector(arguments, [](const llvm::Value* value) { return value->getType(); });
  llvm::Module& module = *builder.GetInsertBlock()->getModule();
  llvm::CallInst* call =
      builder.CreateCall(module.getOrInsertFunction(name, llvm::FunctionType::get(result, types, false)), arguments);
  call->setConvergent();
  return call;
}

// `llvm.fabs.f32` is `__nv_fabsf`.
std::string libdevice_name(const llvm::IntrinsicInst& call) {
  const llvm::StringRef name = llvm::Intrinsic::getBaseName(call.getIntrinsicID()).split('.').second;
  return ("__nv_" + name + (call.getType()->isFloatTy() ? "f" : "")).str();
}

// Replaces a call of an intrinsic that has been renamed or added since, or that libNVVM leaves to libdevice.
void use_older_intrinsic(llvm::IntrinsicInst& call) {
  llvm::IRBuilder<> builder(&call);
  const auto count_votes = [&](llvm::StringRef name) {
    llvm::Value* vote = builder.CreateZExt(call.getArgOperand(1), builder.getInt32Ty());
    return builder.CreateTrunc(call_by_name(builder, name, builder.getInt32Ty(), vote), call.getType());
  };
  llvm::Value* result = nullptr;
  switch (call.getIntrinsicID()) {
    case llvm::Intrinsic::lifetime_start:
    case llvm::Intrinsic::lifetime_end: break;
    case llvm::Intrinsic::nvvm_barrier_cta_sync_aligned_all:
      call_by_name(builder, "llvm.nvvm.barrier0", builder.getVoidTy(), {});
      break;
    case llvm::Intrinsic::nvvm_barrier_cta_red_popc_aligned_all: result = count_votes("llvm.nvvm.barrier0.popc"); break;
    case llvm::Intrinsic::nvvm_barrier_cta_red_and_aligned_all: result = count_votes("llvm.nvvm.barrier0.and"); break;
    case llvm::Intrinsic::nvvm_barrier_cta_red_or_aligned_all: result = count_votes("llvm.nvvm.barrier0.or"); break;
    case llvm::Intrinsic::cos:
    case llvm::Intrinsic::exp:
    case llvm::Intrinsic::exp2:
    case llvm::Intrinsic::fabs:
    case llvm::Intrinsic::log:
    case llvm::Intrinsic::nearbyint:
    case llvm::Intrinsic::pow:
    case llvm::Intrinsic::rint:
    case llvm::Intrinsic::round:
    case llvm::Intrinsic::sin:
    case llvm::Intrinsic::trunc:
      if (!call.getType()->isFloatTy() && !call.getType()->isDoubleTy()) return;
      result =
          call_by_name(builder, libdevice_name(call), call.getType(), llvm::SmallVector<llvm::Value*>(call.args()));
      break;
    default: return;
  }
  if (result != nullptr) call.replaceAllUsesWith(result);
  call.eraseFromParent();
}

void add_version(llvm::Module& module) {
  llvm::IRBuilder<> builder(module.getContext());
  const auto number = [&](int value) { return llvm::ConstantAsMetadata::get(builder.getInt32(value)); };
  module.getOrInsertNamedMetadata("nvvmir.version")
      ->addOperand(llvm::MDNode::get(module.getContext(), {number(2), number(0)}));
}

}  // namespace

bool libnvvm_reads_ir_for(const Target& target) {
  return target.device == Device::Cuda &&
         std::stoi(target.processor.substr(std::string_view("sm_").size())) >= kFirstArchitecture;
}

std::string print_for_libnvvm(const llvm::Module& module) {
  const std::unique_ptr<llvm::Module> copy = llvm::CloneModule(module);
  const llvm::AttributeMask unknown = unknown_attributes();
  for (llvm::Function& function : *copy) {
    for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
      if (auto* compare = llvm::dyn_cast<llvm::ICmpInst>(&instruction)) compare->setSameSign(false);
      if (auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction)) remove_attributes(*call, unknown);
      if (auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction)) use_older_intrinsic(*call);
    }
  }
  for (llvm::Function& function : llvm::make_early_inc_range(*copy)) {
    remove_attributes(function, unknown);
    if (function.isDeclaration() && function.use_empty()) function.eraseFromParent();
  }
  add_version(*copy);
  return print_module(*copy);
}

}  // namespace kgen::compile
