#include "judge/draw/add_probes.h"

#include <llvm/Demangle/Demangle.h>

#include <cmath>

#include "extractor/run/rewriting.h"
#include "judge/draw/probe.h"
#include "judge/draw/probe_hooks.h"
#include "support/words.h"

namespace kgen::eval {
namespace {

using namespace hooks;
using words::is_one_of;

// Warp ends a helper's name with a number. Its headers have some functions outside its namespace too.
bool is_kernels_own(llvm::StringRef symbol) {
  const std::string demangled = llvm::demangle(symbol);
  const llvm::StringRef name = llvm::StringRef(demangled).split('(').first;
  return name.contains("_cpu_kernel_") || name.contains("_cuda_kernel_") ||
         (!name.contains("::") && name.rtrim("0123456789").ends_with("_"));
}

// "clamp" for wp::clamp. Empty outside Warp's namespace, and for a member of a class in it.
llvm::StringRef builtin_name(const llvm::Function& function) {
  llvm::StringRef rest = function.getName();
  unsigned length = 0;
  return rest.consume_front("_ZN2wp") && !rest.consumeInteger(10, length) ? rest.take_front(length) : "";
}

bool asks_if_finite(const llvm::Function& function) {
  return is_one_of(builtin_name(function), {"isnan", "isinf", "isfinite"});
}

// "sin" for sin, sinf, __nv_sinf and llvm.sin.f32.
llvm::StringRef math_name(const llvm::Function& function) {
  llvm::StringRef name = function.getName();
  if (name.consume_front("llvm.")) return name.split('.').first;
  name.consume_front("__nv_");
  if (function.getReturnType()->isFloatTy()) name.consume_back("f");
  return name;
}

bool is_real(const llvm::Value* value) { return value->getType()->isFloatTy() || value->getType()->isDoubleTy(); }

bool is_infinity(const llvm::Value* value) {
  const auto* constant = llvm::dyn_cast<llvm::ConstantFP>(value);
  return constant != nullptr && constant->isInfinity();
}

class Rewriter {
 public:
  explicit Rewriter(llvm::LLVMContext& context) : builder_(context) {}

  void rewrite(llvm::Function& function) {
    const llvm::StringRef name = function.getName();
    in_builtin_ = name.starts_with("_ZN2wp") || name.starts_with("_ZNK2wp");
    in_own_code_ = !in_builtin_ && is_kernels_own(name);
    // Warp computes with a float16 by widening it.
    in_half_ = in_builtin_ && name.contains("4half");
    builtin_ = builtin_name(function);
    for (llvm::Instruction* instruction : run::instructions_of(function)) rewrite(*instruction);
    if (builtin_ == "clamp" && !function.isDeclaration() && !in_half_) check_limits(function);
  }

 private:
  void rewrite(llvm::Instruction& instruction) {
    using llvm::Instruction;
    switch (instruction.getOpcode()) {
      case Instruction::FAdd:
      case Instruction::FSub: return disturb(instruction, Operation::Sum);
      case Instruction::FMul: return disturb(instruction, Operation::Product);
      case Instruction::FDiv: return disturb(instruction, Operation::Quotient);
      case Instruction::FPTrunc: return disturb(instruction, Operation::Narrowing);
      case Instruction::FPToSI:
      case Instruction::FPToUI: check_conversion(instruction); [[fallthrough]];
      case Instruction::FRem: return decide(instruction);
      case Instruction::Add: return check_overflow(instruction, llvm::Intrinsic::sadd_with_overflow);
      case Instruction::Sub: return check_overflow(instruction, llvm::Intrinsic::ssub_with_overflow);
      case Instruction::Mul: return check_overflow(instruction, llvm::Intrinsic::smul_with_overflow);
      case Instruction::Shl:
      case Instruction::LShr:
      case Instruction::AShr: return check_shift(instruction);
      case Instruction::GetElementPtr: return check_component(llvm::cast<llvm::GetElementPtrInst>(instruction));
      case Instruction::FCmp: decide(instruction); [[fallthrough]];
      case Instruction::ICmp: return watch(llvm::cast<llvm::CmpInst>(instruction));
      case Instruction::Call: return rewrite_call(llvm::cast<llvm::CallInst>(instruction));
      case Instruction::Br: return count_branch(llvm::cast<llvm::BranchInst>(instruction));
      default: return;
    }
  }

  void count_branch(llvm::BranchInst& branch) {
    if (!in_own_code_ || !branch.isConditional() || llvm::isa<llvm::Constant>(branch.getCondition())) return;
    builder_.SetInsertPoint(&branch);
    llvm::Value* way = builder_.CreateZExt(branch.getCondition(), builder_.getInt32Ty());
    call_hook(on_branch, builder_.getVoidTy(), {builder_.CreateAdd(way, builder_.getInt32(branch_count))});
    branch_count += 2;
  }

  void rewrite_call(llvm::CallInst& call) {
    const llvm::Function* callee = call.getCalledFunction();
    if (callee == nullptr) return;
    builder_.SetInsertPoint(&call);
    if (asks_if_finite(*call.getFunction()) && !call.arg_empty() && is_real(call.getArgOperand(0))) {
      call_hook(on_asking_if_finite, builder_.getVoidTy(), {wide(call.getArgOperand(0))});
    }
    if (!callee->isDeclaration()) {
      if (!in_builtin_) builder_.CreateStore(builder_.getInt32(++count_), run::pointer_to(builder_, &registers.caller));
      return check_index(call);
    }
    if (!is_real(&call) || call.arg_empty() || !is_real(call.getArgOperand(0))) return;
    const llvm::StringRef name = math_name(*callee);
    if (llvm::is_contained({"floor", "ceil", "trunc", "round", "rint", "nearbyint", "roundeven", "fmod"}, name)) {
      decide(call);
    } else if (llvm::is_contained({"fmin", "fmax", "minnum", "maxnum"}, name)) {
      report(builder_.getFalse(), wide(call.getArgOperand(0)), wide(call.getArgOperand(1)), kExtremum);
    } else if (llvm::is_contained({"exp", "exp2", "expm1", "tanh", "sinh", "cosh", "pow"}, name)) {
      disturb(call, Operation::Exponential);
    } else if (!llvm::is_contained({"fabs", "copysign", "ldexp", "nvvm"}, name)) {
      disturb(call, name == "sqrt" ? Operation::Root : Operation::Function);
    }
  }

  void note_hazard(llvm::Value* condition, Hazard hazard) {
    llvm::Value* place = run::pointer_to(builder_, &registers.hazards);
    llvm::Value* bit =
        builder_.CreateMul(builder_.CreateZExt(condition, builder_.getInt32Ty()), builder_.getInt32(hazard));
    builder_.CreateStore(builder_.CreateOr(builder_.CreateLoad(builder_.getInt32Ty(), place), bit), place);
  }

  // Every element of an array is reached through wp::index, and every view through wp::byte_offset.
  void check_index(llvm::CallInst& call) {
    const llvm::Function& callee = *call.getCalledFunction();
    const bool makes_view =
        builtin_name(callee) == "byte_offset" && is_one_of(builtin_, {"view", "byte_offset_helper"});
    if (!makes_view && !is_one_of(builtin_name(callee), {"index", "index_grad"})) return;
    const std::string signature = llvm::demangle(callee.getName());
    const bool is_indexed = signature.find("(wp::indexedarray_t<") != std::string::npos;
    if (!is_indexed && signature.find("(wp::array_t<") == std::string::npos) return;
    llvm::SmallVector<llvm::Value*> arguments{call.getArgOperand(0), builder_.getInt32(is_indexed ? 1 : 0),
                                              builder_.getInt32(call.arg_size() - 1)};
    const auto indices = llvm::drop_begin(call.args());
    arguments.append(indices.begin(), indices.end());
    arguments.resize(3 + run::kMaxRank, builder_.getInt32(0));
    llvm::Value* in_bounds = call_hook(on_index, builder_.getInt32Ty(), arguments);
    for (llvm::Use& index : indices) index = builder_.CreateMul(index, in_bounds);
  }

  // These builtins take a component's number from the kernel.
  void check_component(llvm::GetElementPtrInst& element) {
    const auto* components = llvm::dyn_cast<llvm::ArrayType>(element.getSourceElementType());
    const bool takes_number = builtin_.starts_with("extract") || builtin_.starts_with("index") ||
                              builtin_.starts_with("assign") || builtin_.ends_with("_inplace") || builtin_ == "vec_t";
    if (!takes_number || components == nullptr || element.getNumIndices() != 2) return;
    llvm::Use& index = element.getOperandUse(2);
    if (llvm::isa<llvm::Constant>(index)) return;
    builder_.SetInsertPoint(&element);
    llvm::Value* outside =
        builder_.CreateICmpUGE(index, llvm::ConstantInt::get(index->getType(), components->getNumElements()));
    note_hazard(outside, kOutOfBounds);
    index = builder_.CreateSelect(outside, llvm::Constant::getNullValue(index->getType()), index);
  }

  // A builtin's sums with a constant count its loops.
  void check_overflow(llvm::Instruction& instruction, llvm::Intrinsic::ID checked) {
    const bool is_arithmetic =
        builtin_ == "abs" || builtin_ == "neg" || !llvm::isa<llvm::Constant>(instruction.getOperand(1));
    if (!instruction.hasNoSignedWrap() || !instruction.getType()->isIntegerTy() || !is_arithmetic) return;
    builder_.SetInsertPoint(&instruction);
    llvm::Value* result = builder_.CreateBinaryIntrinsic(checked, instruction.getOperand(0), instruction.getOperand(1));
    note_hazard(builder_.CreateExtractValue(result, 1), kSignedOverflow);
  }

  void check_shift(llvm::Instruction& shift) {
    llvm::Value* count = shift.getOperand(1);
    if (llvm::isa<llvm::Constant>(count) || !count->getType()->isIntegerTy()) return;
    builder_.SetInsertPoint(&shift);
    llvm::Value* width = llvm::ConstantInt::get(count->getType(), count->getType()->getIntegerBitWidth());
    note_hazard(builder_.CreateICmpUGE(count, width), kLongShift);
  }

  void check_conversion(llvm::Instruction& conversion) {
    if (!is_real(conversion.getOperand(0))) return;
    const bool is_signed = conversion.getOpcode() == llvm::Instruction::FPToSI;
    const double end = std::ldexp(1.0, conversion.getType()->getIntegerBitWidth() - (is_signed ? 1 : 0));
    builder_.SetInsertPoint(&conversion);
    llvm::Value* value = wide(conversion.getOperand(0));
    const auto number = [&](double it) { return llvm::ConstantFP::get(builder_.getDoubleTy(), it); };
    llvm::Value* below = builder_.CreateFCmpULE(value, number(is_signed ? -end - 1 : -1));
    note_hazard(builder_.CreateOr(below, builder_.CreateFCmpUGE(value, number(end))), kLostConversion);
  }

  void check_limits(llvm::Function& clamp) {
    if (clamp.arg_size() != 3) return;
    llvm::Value* low = clamp.getArg(1);
    if (!is_real(low) && !low->getType()->isIntegerTy()) return;
    const bool is_unsigned = llvm::demangle(clamp.getName()).find("unsigned") != std::string::npos;
    const auto above = is_real(low)  ? llvm::CmpInst::FCMP_OGT
                       : is_unsigned ? llvm::CmpInst::ICMP_UGT
                                     : llvm::CmpInst::ICMP_SGT;
    builder_.SetInsertPoint(clamp.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    note_hazard(builder_.CreateCmp(above, low, clamp.getArg(2)), kCrossedLimits);
  }

  template <typename Hook>
  llvm::Value* call_hook(Hook* hook, llvm::Type* result, llvm::ArrayRef<llvm::Value*> arguments) {
    return run::call_hook(builder_, run::pointer_to(builder_, reinterpret_cast<void*>(hook)), result, arguments);
  }

  llvm::Value* wide(llvm::Value* value) { return builder_.CreateFPExt(value, builder_.getDoubleTy()); }

  // Gives the instruction's users what `make` builds after it.
  template <typename Make>
  void replace_result(llvm::Instruction& instruction, Make make) {
    const auto uses = llvm::to_vector(llvm::make_pointer_range(instruction.uses()));
    builder_.SetInsertPoint(instruction.getNextNode());
    llvm::Value* replacement = make();
    for (llvm::Use* use : uses) use->set(replacement);
  }

  void disturb(llvm::Instruction& instruction, Operation operation) {
    llvm::Type* type = instruction.getType();
    if (!type->isFloatingPointTy() || !is_real(instruction.getOperand(0))) return;
    const bool is_binary = instruction.getNumOperands() > 1 && is_real(instruction.getOperand(1));
    const unsigned bits = in_half_ && operation == Operation::Sum ? 16 : type->getScalarSizeInBits();
    replace_result(instruction, [&] {
      llvm::Value* result = wide(&instruction);
      llvm::Value* left = wide(instruction.getOperand(0));
      llvm::Value* right = is_binary ? wide(instruction.getOperand(1)) : left;
      llvm::Value* moved = call_hook(
          on_arithmetic, builder_.getDoubleTy(),
          {result, left, right, builder_.getInt32(static_cast<unsigned>(operation)), builder_.getInt32(bits)});
      return builder_.CreateFPTrunc(moved, type);
    });
  }

  void decide(llvm::Instruction& instruction) {
    builder_.SetInsertPoint(&instruction);
    for (llvm::Use& operand : instruction.operands()) {
      if (!is_real(operand) || llvm::isa<llvm::Constant>(operand)) continue;
      llvm::Value* value = call_hook(on_decision, builder_.getDoubleTy(), {wide(operand)});
      operand = builder_.CreateFPTrunc(value, operand->getType());
    }
  }

  llvm::Value* report(llvm::Value* outcome, llvm::Value* left, llvm::Value* right, int traits) {
    llvm::Value* number = builder_.CreateZExt(outcome, builder_.getInt32Ty());
    return builder_.CreateIsNotNull(call_hook(on_comparison, builder_.getInt32Ty(),
                                              {number, left, right, builder_.getInt32(++count_),
                                               builder_.getInt32(traits | (in_builtin_ ? kInBuiltin : 0))}));
  }

  void watch(llvm::CmpInst& comparison) {
    const bool is_integer = comparison.getOperand(0)->getType()->isIntegerTy();
    // A builtin's other integer comparisons run its loops and index its arrays.
    const bool watches_integers = !in_builtin_ || is_one_of(builtin_, {"min", "max", "clamp", "abs", "sign"});
    if (is_integer ? !watches_integers : !is_real(comparison.getOperand(0))) return;
    const auto number = [&](llvm::Value* value) {
      if (!is_integer) return wide(value);
      return comparison.isUnsigned() ? builder_.CreateUIToFP(value, builder_.getDoubleTy())
                                     : builder_.CreateSIToFP(value, builder_.getDoubleTy());
    };
    replace_result(comparison, [&] {
      llvm::Value* left = number(comparison.getOperand(0));
      llvm::Value* right = number(comparison.getOperand(1));
      if (in_own_code_ && (is_infinity(left) || is_infinity(right)))
        call_hook(on_asking_if_finite, builder_.getVoidTy(), {is_infinity(left) ? right : left});
      return report(&comparison, left, right,
                    (is_integer ? kOfIntegers : 0) | (comparison.isEquality() ? kEquality : 0));
    });
  }

  llvm::IRBuilder<> builder_;
  std::uint32_t count_ = 0;  // Of calls and comparisons.
  bool in_builtin_ = false;
  bool in_own_code_ = false;
  bool in_half_ = false;
  llvm::StringRef builtin_;  // The name of the function that is being rewritten.
};

}  // namespace

void add_probes(llvm::Module& module) {
  branch_count = 0;
  Rewriter rewriter(module.getContext());
  for (llvm::Function& function : module) rewriter.rewrite(function);
}

}  // namespace kgen::eval
