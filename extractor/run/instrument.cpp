#include "extractor/run/instrument.h"

#include <fmt/core.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Transforms/Utils/Local.h>

#include "extractor/run/jit.h"
#include "extractor/run/rejected.h"
#include "extractor/run/rewriting.h"
#include "extractor/run/simt/retarget.h"

namespace kgen::run {
namespace {

using llvm::dyn_cast;
using llvm::isa;

constexpr std::size_t kMaxGlobalBytes = 16 << 20;

// Accepts the name as it is, or mangled as C++.
llvm::Function& find_forward(llvm::Module& module, std::string_view kernel_name) {
  const std::string name = fmt::format("{}_cpu_kernel_forward", kernel_name);
  const std::string mangled = fmt::format("_Z{}{}", name.size(), name);
  auto* pointer = llvm::PointerType::get(module.getContext(), 0);
  auto* type = llvm::FunctionType::get(llvm::Type::getVoidTy(module.getContext()),
                                       {pointer, llvm::Type::getInt64Ty(module.getContext()), pointer}, false);
  for (llvm::Function& function : module) {
    if (function.isDeclaration() || (function.getName() != name && !function.getName().starts_with(mangled))) continue;
    if (function.getFunctionType() == type && function.getCallingConv() == llvm::CallingConv::C) return function;
  }
  throw Rejected(reason::kBadIr, fmt::format("the module does not define void {}(ptr, i64, ptr)", name));
}

// Keeps what the forward function reaches, all of it private to the module.
void isolate(llvm::Module& module, llvm::Function& forward) {
  for (llvm::GlobalVariable& variable : llvm::make_early_inc_range(module.globals())) {
    if (variable.hasAppendingLinkage() && variable.use_empty()) variable.eraseFromParent();
  }
  for (llvm::GlobalObject& object : module.global_objects()) {
    object.setComdat(nullptr);
    object.setSection("");
    object.setThreadLocalMode(llvm::GlobalValue::NotThreadLocal);
    if (!object.isDeclaration()) object.setLinkage(llvm::GlobalValue::InternalLinkage);
  }
  forward.setLinkage(llvm::GlobalValue::ExternalLinkage);
  for (bool erased = true; erased;) {
    erased = false;
    for (llvm::Function& function : llvm::make_early_inc_range(module)) {
      function.removeDeadConstantUsers();
      if (&function == &forward || !function.use_empty()) continue;
      function.eraseFromParent();
      erased = true;
    }
  }
}

// Nothing that a kernel can call throws, and unwind tables are slow to emit and to link.
void drop_exceptions(llvm::Function& function) {
  function.removeFnAttr(llvm::Attribute::UWTable);
  function.addFnAttr(llvm::Attribute::NoUnwind);
  if (!function.hasPersonalityFn()) return;
  for (llvm::BasicBlock& block : function) {
    if (auto* invoke = dyn_cast<llvm::InvokeInst>(block.getTerminator())) llvm::changeToCall(invoke);
  }
  llvm::removeUnreachableBlocks(function);
  function.setPersonalityFn(nullptr);
}

// An undefined value would be whatever a register held last, which differs from run to run.
void define_undefined_values(llvm::Instruction& instruction) {
  for (llvm::Use& operand : instruction.operands()) {
    auto* constant = dyn_cast<llvm::Constant>(operand);
    if (constant == nullptr || (!isa<llvm::UndefValue>(constant) && !constant->containsUndefOrPoisonElement())) {
      continue;
    }
    llvm::Type* type = constant->getType();
    operand = llvm::Constant::replaceUndefsWith(
        constant, llvm::Constant::getNullValue(isa<llvm::UndefValue>(constant) ? type : type->getScalarType()));
  }
}

// Warp adds an array's extent to a negative index. That is no branch of the kernel's own.
bool wraps_an_index(const llvm::SelectInst& select) {
  const auto* compare = dyn_cast<llvm::ICmpInst>(select.getCondition());
  if (compare == nullptr || compare->getPredicate() != llvm::CmpInst::ICMP_SLT || !select.hasOneUse()) return false;
  const auto* sum = dyn_cast<llvm::BinaryOperator>(select.user_back());
  return sum != nullptr && sum->getOpcode() == llvm::Instruction::Add &&
         llvm::is_contained(sum->operands(), compare->getOperand(0));
}

// The conditions on which the instruction decides. The optimiser turns an `if` into any of these.
llvm::SmallVector<llvm::Value*> conditions_of(llvm::Instruction& instruction, llvm::IRBuilder<>& builder) {
  if (auto* branch = dyn_cast<llvm::BranchInst>(&instruction); branch != nullptr && branch->isConditional()) {
    return {branch->getCondition()};
  }
  if (auto* select = dyn_cast<llvm::SelectInst>(&instruction)) {
    if (select->getType()->isIntOrIntVectorTy(1) || wraps_an_index(*select)) return {};
    return {select->getCondition()};
  }
  if (auto* cast = dyn_cast<llvm::CastInst>(&instruction); cast != nullptr && cast->getSrcTy()->isIntegerTy(1)) {
    return {cast->getOperand(0)};
  }
  if (auto* extremum = dyn_cast<llvm::MinMaxIntrinsic>(&instruction)) {
    return {builder.CreateICmp(extremum->getPredicate(), extremum->getLHS(), extremum->getRHS())};
  }
  llvm::SmallVector<llvm::Value*> matches;
  if (auto* choice = dyn_cast<llvm::SwitchInst>(&instruction)) {
    for (const auto& option : choice->cases()) {
      matches.push_back(builder.CreateICmpEQ(choice->getCondition(), option.getCaseValue()));
    }
  }
  return matches;
}

// Stores each condition in a byte of its own, from `count` on, and returns the new count.
std::size_t record_decisions(llvm::Function& function, llvm::GlobalVariable& table, std::size_t count) {
  for (llvm::BasicBlock& block : function) {
    llvm::SmallPtrSet<llvm::Value*, 8> recorded;
    for (llvm::Instruction& instruction : block) {
      llvm::IRBuilder<> builder(&instruction);
      for (llvm::Value* condition : conditions_of(instruction, builder)) {
        // How two addresses compare depends on where memory happens to lie.
        const auto* compare = dyn_cast<llvm::ICmpInst>(condition);
        if (compare != nullptr && compare->getOperand(0)->getType()->isPointerTy()) continue;
        if (isa<llvm::Constant>(condition) || !recorded.insert(condition).second) continue;
        llvm::Type* bytes = condition->getType()->getWithNewBitWidth(8);
        builder.CreateAlignedStore(builder.CreateZExt(condition, bytes),
                                   builder.CreateConstGEP1_64(builder.getInt8Ty(), &table, count), llvm::Align(1));
        count += function.getDataLayout().getTypeStoreSize(bytes);
      }
    }
  }
  return count;
}

void count_steps(llvm::Function& function) {
  llvm::SmallVector<std::pair<const llvm::BasicBlock*, const llvm::BasicBlock*>> back_edges;
  llvm::FindFunctionBackedges(function, back_edges);
  const auto targets = llvm::make_second_range(back_edges);
  const llvm::SmallPtrSet<const llvm::BasicBlock*, 8> loop_headers(targets.begin(), targets.end());
  for (llvm::BasicBlock& block : function) {
    llvm::IRBuilder<> builder(&block, block.getFirstInsertionPt());
    if (loop_headers.contains(&block)) call_hook(builder, kStepFunction);
  }
}

std::vector<Export> export_writable_globals(llvm::Module& module) {
  std::vector<Export> exports;
  std::size_t total = 0;
  for (llvm::GlobalVariable& variable : module.globals()) {
    if (variable.isDeclaration()) continue;
    const std::size_t bytes = module.getDataLayout().getTypeAllocSize(variable.getValueType());
    if (bytes > kMaxGlobalBytes - total) {
      throw Rejected(reason::kMemory, fmt::format("its global variables take over {} MB", kMaxGlobalBytes >> 20));
    }
    total += bytes;
    if (variable.isConstant()) continue;
    variable.setName("kgen.global");
    variable.setLinkage(llvm::GlobalValue::ExternalLinkage);
    exports.push_back({variable.getName().str(), bytes, variable.getAddressSpace() == simt::kSharedAddressSpace});
  }
  return exports;
}

Export add_decision_table(llvm::Module& module) {
  // The table's size is known only at the end, so a stand-in takes its place until then.
  llvm::Type* byte = llvm::Type::getInt8Ty(module.getContext());
  auto* stand_in = new llvm::GlobalVariable(module, byte, false, llvm::GlobalValue::ExternalLinkage, nullptr);
  std::size_t count = 0;
  for (llvm::Function& function : module) count = record_decisions(function, *stand_in, count);
  Export result;
  if (count > 0) {
    auto* type = llvm::ArrayType::get(byte, count);
    auto* table = new llvm::GlobalVariable(module, type, false, llvm::GlobalValue::ExternalLinkage,
                                           llvm::Constant::getNullValue(type), "kgen.decisions");
    table->setDSOLocal(true);
    stand_in->replaceAllUsesWith(table);
    result = {table->getName().str(), count};
  }
  stand_in->eraseFromParent();
  return result;
}

}  // namespace

Instrumented instrument(llvm::Module& module, std::string_view kernel_name, bool coverage) {
  llvm::Function& forward = find_forward(module, kernel_name);
  for (llvm::Function& function : module) {
    if (!function.isDeclaration()) drop_exceptions(function);
  }
  isolate(module, forward);
  // The caller passes its own copy of the launch bounds, so one function type serves every launch rank.
  forward.removeParamAttr(0, llvm::Attribute::ByVal);
  for (llvm::User* user : forward.users()) {
    auto* call = dyn_cast<llvm::CallInst>(user);
    if (call != nullptr && call->getCalledFunction() == &forward) call->removeParamAttr(0, llvm::Attribute::ByVal);
  }

  Instrumented result{.forward = forward.getName().str(), .globals = export_writable_globals(module)};
  if (coverage) result.decisions = add_decision_table(module);
  for (llvm::Function& function : module) {
    if (function.isDeclaration()) continue;
    count_steps(function);
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      define_undefined_values(instruction);
      if (const auto* local = dyn_cast<llvm::AllocaInst>(&instruction)) {
        result.local_bytes += local->getAllocationSize(module.getDataLayout()).value_or(llvm::TypeSize::getZero());
      }
    }
  }
  return result;
}

}  // namespace kgen::run
