#include "dataset_tools/eval/probe.h"

#include <llvm/AsmParser/Parser.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/SourceMgr.h>

#include <bit>
#include <cmath>

#include "support/error.h"

namespace kgen::eval {
namespace {

constexpr std::size_t kMostComparisons = 4000;
constexpr std::size_t kMostOperands = 1 << 20;

// How far one operation is moved at most, relative to its operands, by the bits of its type. The wider types have
// room for a wide margin over a real rounding error.
double amplitude(int bits) { return bits == 16 ? 0x1p-10 : bits == 32 ? 0x1p-20 : 0x1p-44; }

enum class Operation : std::uint8_t { Sum, Product, Quotient, Root, Narrowing, Function };

struct Probe {
  Disturbance disturbance;
  Trace trace;
  std::size_t operands_seen = 0;
  std::uint32_t caller = 0;  // The kernel's last call, which the code stores here itself.
};
Probe probe;
std::uint32_t branch_count = 0;

std::uint64_t mixed(std::uint64_t bits) {
  bits = (bits ^ (bits >> 32)) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 29)) * 0xd6e8feb86659fd93;
  return bits ^ (bits >> 32);
}

// A hash of what noise leaves of a number, so that a pattern and its mirror image see the same one.
std::uint64_t leading_bits(double value, int bits) {
  const int ignored = bits == 16 ? 48 : 44;
  return mixed((std::bit_cast<std::uint64_t>(std::abs(value)) + (3ULL << (ignored - 3))) >> ignored);
}

bool is_power_of_two(double value) { return (std::bit_cast<std::uint64_t>(value) << 12) == 0; }

bool is_exact(Operation operation, double result, double left, double right, int bits) {
  if (operation == Operation::Sum && (left == 0 || right == 0)) return true;
  if (operation == Operation::Product && is_power_of_two(left)) return true;
  if ((operation == Operation::Product || operation == Operation::Quotient) && is_power_of_two(right)) return true;
  if (operation == Operation::Narrowing) return result == left;
  if (probe.disturbance.noise == Noise::All || !is_short(result) || !is_short(left) || !is_short(right)) return false;
  switch (operation) {
    case Operation::Sum: return bits > 16 || std::abs(left) + std::abs(right) <= 8;
    case Operation::Product: return result == left * right;
    case Operation::Root: return result * result == left;
    case Operation::Function: return left == 0 || left == 1;
    default: return false;  // Another answer may multiply by the reciprocal.
  }
}

// The noise depends on the numbers alone, so the same arithmetic gives the same result, as real rounding does.
double on_arithmetic(double result, double left, double right, int operation_number, int bits) {
  const Disturbance& disturbance = probe.disturbance;
  const auto operation = static_cast<Operation>(operation_number);
  ++probe.trace.operations;
  if (std::isinf(result) && std::isfinite(left) && std::isfinite(right)) {
    probe.trace.made_infinity = true;
    if (disturbance.spoils_infinities) return NAN;
  }
  if (disturbance.noise == Noise::None || !std::isfinite(result) || is_exact(operation, result, left, right, bits)) {
    return result;
  }
  // In another order, a sum's terms are rounded at their own size, however much they cancel.
  const double size = operation == Operation::Sum ? std::max(std::abs(left), std::abs(right)) : std::abs(result);
  const std::uint64_t key = leading_bits(left, bits) + leading_bits(right, bits);
  const std::uint64_t draw = mixed(key + 8ULL * (disturbance.pattern / 2) + operation_number);
  const double sign = ((draw ^ disturbance.pattern) & 1) != 0 ? 1 : -1;
  return result + sign * (0.55 + 0.45 * static_cast<double>(draw >> 54) / 1024) * amplitude(bits) * size;
}

double on_decision(double value) {
  const std::size_t index = probe.operands_seen++;
  const Trace* baseline = probe.disturbance.baseline;
  if (baseline == nullptr) {
    if (index < kMostOperands) probe.trace.operands.push_back(value);
    return value;
  }
  if (index >= baseline->operands.size()) return value;
  const double undisturbed = baseline->operands[index];
  return is_short(undisturbed) && std::abs(value - undisturbed) < 0.05 ? undisturbed : value;
}

int on_comparison(int outcome, double left, double right, std::uint32_t number, int in_builtin) {
  const Site site = (Site{in_builtin != 0 ? probe.caller : 0} << 32) | number;
  const Disturbance& disturbance = probe.disturbance;
  if (disturbance.noise == Noise::None && probe.trace.comparisons.size() < kMostComparisons) {
    probe.trace.comparisons.push_back({site, left, right, in_builtin != 0});
  }
  ++probe.trace.operations;
  probe.trace.outcomes = probe.trace.outcomes * 1'000'003 + outcome;
  return site == disturbance.flipped_site && order_of(left, right) == disturbance.flipped_order ? 1 - outcome : outcome;
}

void on_branch(std::uint32_t way) {
  ++probe.trace.operations;
  if (way < probe.trace.branches.size()) probe.trace.branches[way] = 1;  // Some runs start no probe.
}

// Warp ends a helper's name with a number. Its headers have some functions outside its namespace too.
bool is_kernels_own(llvm::StringRef symbol) {
  const std::string demangled = llvm::demangle(symbol);
  const llvm::StringRef name = llvm::StringRef(demangled).split('(').first;
  return name.contains("_cpu_kernel_") || (!name.contains("::") && name.rtrim("0123456789").ends_with("_"));
}

// "sin" for sin, sinf and llvm.sin.f32.
llvm::StringRef math_name(const llvm::Function& function) {
  llvm::StringRef name = function.getName();
  if (name.consume_front("llvm.")) return name.split('.').first;
  if (function.getReturnType()->isFloatTy()) name.consume_back("f");
  return name;
}

bool is_real(const llvm::Value* value) { return value->getType()->isFloatTy() || value->getType()->isDoubleTy(); }

class Rewriter {
 public:
  explicit Rewriter(llvm::LLVMContext& context) : builder_(context) {}

  void rewrite(llvm::Function& function) {
    const llvm::StringRef name = function.getName();
    in_builtin_ = name.starts_with("_ZN2wp") || name.starts_with("_ZNK2wp");
    in_own_code_ = !in_builtin_ && is_kernels_own(name);
    // Warp computes with a float16 by widening it.
    in_half_ = in_builtin_ && name.contains("4half");
    // A builtin's other integer comparisons run its loops and index its arrays.
    watches_integers_ = !in_builtin_ || llvm::any_of(std::array{"3minE", "3maxE", "5clampE", "3absE", "4signE"},
                                                     [&](const char* builtin) { return name.contains(builtin); });
    std::vector<llvm::Instruction*> originals;
    for (llvm::Instruction& instruction : llvm::instructions(function)) originals.push_back(&instruction);
    for (llvm::Instruction* instruction : originals) rewrite(*instruction);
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
      case Instruction::FRem:
      case Instruction::FPToSI:
      case Instruction::FPToUI: return decide(instruction);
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
    if (!callee->isDeclaration()) {
      builder_.SetInsertPoint(&call);
      if (!in_builtin_) builder_.CreateStore(builder_.getInt32(++count_), address(&probe.caller));
      return;
    }
    if (!is_real(&call) || call.arg_empty() || !is_real(call.getArgOperand(0))) return;
    const llvm::StringRef name = math_name(*callee);
    if (llvm::is_contained({"floor", "ceil", "trunc", "round", "rint", "nearbyint", "roundeven", "fmod"}, name)) {
      decide(call);
    } else if (llvm::is_contained({"fmin", "fmax", "minnum", "maxnum"}, name)) {
      builder_.SetInsertPoint(&call);
      report(builder_.getFalse(), wide(call.getArgOperand(0)), wide(call.getArgOperand(1)));
    } else if (!llvm::is_contained({"fabs", "copysign", "ldexp"}, name)) {
      disturb(call, name == "sqrt" ? Operation::Root : Operation::Function);
    }
  }

  llvm::Value* address(const void* pointer) {
    return builder_.CreateIntToPtr(builder_.getInt64(reinterpret_cast<std::uintptr_t>(pointer)), builder_.getPtrTy());
  }

  template <typename Hook>
  llvm::Value* call_hook(Hook* hook, llvm::Type* result, llvm::ArrayRef<llvm::Value*> arguments) {
    llvm::SmallVector<llvm::Type*> types;
    for (const llvm::Value* argument : arguments) types.push_back(argument->getType());
    return builder_.CreateCall(llvm::FunctionType::get(result, types, false), address(reinterpret_cast<void*>(hook)),
                               arguments);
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

  llvm::Value* report(llvm::Value* outcome, llvm::Value* left, llvm::Value* right) {
    llvm::Value* number = builder_.CreateZExt(outcome, builder_.getInt32Ty());
    return builder_.CreateIsNotNull(
        call_hook(on_comparison, builder_.getInt32Ty(),
                  {number, left, right, builder_.getInt32(++count_), builder_.getInt32(in_builtin_)}));
  }

  void watch(llvm::CmpInst& comparison) {
    const bool is_integer = comparison.getOperand(0)->getType()->isIntegerTy();
    if (is_integer ? !watches_integers_ : !is_real(comparison.getOperand(0))) return;
    const auto number = [&](llvm::Value* value) {
      if (!is_integer) return wide(value);
      return comparison.isUnsigned() ? builder_.CreateUIToFP(value, builder_.getDoubleTy())
                                     : builder_.CreateSIToFP(value, builder_.getDoubleTy());
    };
    replace_result(comparison, [&] {
      llvm::Value* left = number(comparison.getOperand(0));
      return report(&comparison, left, number(comparison.getOperand(1)));
    });
  }

  llvm::IRBuilder<> builder_;
  std::uint32_t count_ = 0;  // Of calls and comparisons.
  bool in_builtin_ = false;
  bool in_own_code_ = false;
  bool in_half_ = false;
  bool watches_integers_ = false;
};

}  // namespace

bool is_short(double value) { return std::abs(value) < 4096 && value * 256 == std::trunc(value * 256); }

std::string with_probes(const std::string& llvm_ir) {
  llvm::LLVMContext context;
  llvm::SMDiagnostic diagnostic;
  const std::unique_ptr<llvm::Module> module = llvm::parseAssemblyString(llvm_ir, diagnostic, context);
  if (!module) throw InternalError("LLVM cannot read Clang's IR: " + diagnostic.getMessage().str());
  branch_count = 0;
  Rewriter rewriter(context);
  for (llvm::Function& function : *module) rewriter.rewrite(function);
  std::string text;
  llvm::raw_string_ostream(text) << *module;
  return text;
}

void start_probe(const Disturbance& disturbance) {
  probe = {disturbance};
  probe.trace.branches.resize(branch_count);
}

Trace finish_probe() { return std::exchange(probe, {}).trace; }

}  // namespace kgen::eval
