#include "cuda/instrument/ir.h"

#include <fmt/core.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "cuda/compile/frontend.h"
#include "cuda/machine/device_calls.h"
#include "extractor/run/rejected.h"

namespace kgen::cuda {

std::uint32_t line_of(const llvm::Instruction& instruction) {
  for (const llvm::DILocation* place = instruction.getDebugLoc(); place != nullptr; place = place->getInlinedAt()) {
    if (place->getLine() != 0 && place->getFilename().ends_with(kMainFile)) return place->getLine();
  }
  return 0;
}

std::uint32_t operations_of(const llvm::Instruction& instruction) {
  std::uint64_t most = 1;
  const auto measure = [&](const llvm::Value* value) {
    llvm::Type* type = value->getType();
    if (const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type))
      most = std::max<std::uint64_t>(most, vector->getNumElements());
    if (type->isSized()) most = std::max<std::uint64_t>(most, instruction.getDataLayout().getTypeStoreSize(type) / 8);
  };
  measure(&instruction);
  llvm::for_each(instruction.operand_values(), measure);
  return most;
}

llvm::Constant* constant_pointer(llvm::LLVMContext& context, Address address, unsigned space) {
  return llvm::ConstantExpr::getIntToPtr(llvm::ConstantInt::get(llvm::Type::getInt64Ty(context), address),
                                         llvm::PointerType::get(context, space));
}

void enter_branch(Builder& builder, llvm::Value* condition, llvm::Instruction& instruction) {
  llvm::MDNode* seldom = llvm::MDBuilder(builder.getContext()).createUnlikelyBranchWeights();
  builder.SetInsertPoint(llvm::SplitBlockAndInsertIfThen(condition, instruction.getIterator(), false, seldom));
}

void count_steps(llvm::Function& function, std::int64_t* steps,
                 const std::function<void(Builder&, std::uint32_t)>& on_none_left) {
  llvm::SmallVector<std::pair<const llvm::BasicBlock*, const llvm::BasicBlock*>> edges;
  llvm::FindFunctionBackedges(function, edges);
  std::vector<llvm::Instruction*> jumps;
  for (const auto& edge : edges) jumps.push_back(const_cast<llvm::Instruction*>(edge.first->getTerminator()));
  for (llvm::Instruction* jump : jumps) {
    Builder builder(jump);
    llvm::Value* left =
        builder.CreateSub(builder.CreateLoad(builder.getInt64Ty(), pointer_to(builder, steps)), builder.getInt64(1));
    builder.CreateStore(left, pointer_to(builder, steps));
    enter_branch(builder, builder.CreateIsNeg(left), *jump);
    on_none_left(builder, line_of(*jump));
    call_hook(builder, hook::kOutOfSteps, builder.getVoidTy(), {});
  }
}

void refuse_missing_symbols(llvm::Module& module, const std::function<Standing(const std::string&)>& standing_of) {
  for (llvm::GlobalObject& object : module.global_objects()) {
    auto* function = llvm::dyn_cast<llvm::Function>(&object);
    if (!object.isDeclaration() || object.use_empty() || (function != nullptr && function->isIntrinsic())) continue;
    Standing standing = standing_of(object.getName().str());
    if (standing == Standing::Provided) continue;
    if (object.hasExternalWeakLinkage()) {
      object.replaceAllUsesWith(llvm::Constant::getNullValue(object.getType()));
      continue;
    }
    const std::string name = llvm::demangle(object.getName());
    if (standing == Standing::Missing && (name.starts_with("cu") || name.starts_with("nv") || name.starts_with("__") ||
                                          name.starts_with("operator new") || name.starts_with("operator delete"))) {
      standing = Standing::Unsupported;
    }
    if (standing == Standing::Missing || function == nullptr) {
      const auto* user = llvm::dyn_cast<llvm::Instruction>(*object.user_begin());
      throw run::Rejected(standing == Standing::Missing     ? reason::kCompileError
                          : standing == Standing::Forbidden ? run::reason::kForbiddenCall
                                                            : run::reason::kUnsupported,
                          fmt::format("line {}: `{}` is not {}", std::max(user != nullptr ? line_of(*user) : 0, 1U),
                                      name, standing == Standing::Missing ? "defined" : "given to a program"));
    }
    function->setLinkage(llvm::GlobalValue::InternalLinkage);
    function->setAttributes({});
    Builder builder(llvm::BasicBlock::Create(module.getContext(), "", function));
    call_hook(builder, standing == Standing::Forbidden ? hook::kForbidden : hook::kUnsupported, builder.getVoidTy(),
              {builder.CreateGlobalString(name)});
    builder.CreateUnreachable();
  }
}

}  // namespace kgen::cuda
