// Turns a kernel into code for one thread on the CPU, which tells the Device all that it does.
#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/InlineAsm.h>

#include "cuda/instrument/ir.h"
#include "cuda/machine/device_calls.h"
#include "extractor/run/simt/retarget.h"

namespace kgen::cuda {
namespace {

using llvm::dyn_cast;
using llvm::isa;
using Marks = std::vector<llvm::Instruction*>;  // For each site, where it is.

constexpr std::string_view kNvvm = "llvm.nvvm.";

BasicBlock weigh(const llvm::BasicBlock& block) {
  BasicBlock weight;
  for (const llvm::Instruction& instruction : block) {
    const auto* call = dyn_cast<llvm::CallInst>(&instruction);
    const llvm::StringRef name = call != nullptr ? call->getCalledOperand()->getName() : "";
    if (name.starts_with("llvm.nvvm.read") || name.starts_with("kgen.") ||
        llvm::isa_and_nonnull<llvm::LifetimeIntrinsic>(call))
      continue;
    const bool computes = isa<llvm::BinaryOperator, llvm::UnaryOperator, llvm::CmpInst>(instruction) ||
                          (call != nullptr && !call->getType()->isVoidTy() && !call->mayHaveSideEffects());
    const std::uint32_t operations = computes ? operations_of(instruction) : 0;
    weight.arithmetic += operations;
    weight.instructions += std::max(operations, call != nullptr || instruction.mayReadOrWriteMemory() ? 1U : 0U);
  }
  return weight;
}

// The counters are added last, so that nothing takes them for the program's.
std::vector<llvm::Instruction*> weigh_blocks(llvm::Function& function, Executable& executable) {
  std::vector<llvm::Instruction*> ends;
  for (llvm::BasicBlock& block : function) {
    executable.blocks.push_back(weigh(block));
    ends.push_back(block.getTerminator());
  }
  return ends;
}

void add_counters(llvm::Function& function, const std::vector<llvm::Instruction*>& ends, std::uint32_t first) {
  Builder builder(&*function.front().getFirstNonPHIOrDbgOrAlloca());
  llvm::Value* counters =
      builder.CreateLoad(builder.getPtrTy(), pointer_to(builder, static_cast<const void*>(&registers.lane_counters)));
  for (llvm::Instruction* end : ends) {
    builder.SetInsertPoint(end);
    const std::uint64_t row = std::uint64_t{2} * first++ * run::kWarpSize;
    llvm::Value* index = builder.getInt64(row);
    if (const auto* branch = dyn_cast<llvm::BranchInst>(end); branch != nullptr && branch->isConditional()) {
      index = builder.CreateAdd(builder.CreateShl(builder.CreateZExt(branch->getCondition(), builder.getInt64Ty()), 5),
                                index);
    }
    llvm::Value* counter = builder.CreateGEP(builder.getInt32Ty(), counters, index);
    builder.CreateStore(builder.CreateAdd(builder.CreateLoad(builder.getInt32Ty(), counter), builder.getInt32(1)),
                        counter);
  }
}

std::uint32_t mark_site(llvm::Instruction& instruction, Executable& executable, Marks& marks) {
  const std::uint32_t site = add_site(executable, instruction).id;
  Builder builder(&instruction);
  marks.resize(executable.sites.size());
  marks[site] = builder.CreateStore(builder.getInt32(site), pointer_to(builder, &registers.site));
  return site;
}

llvm::Value* to_word(Builder& builder, llvm::Value* value) {
  if (value->getType()->isPointerTy()) return builder.CreatePtrToInt(value, builder.getInt64Ty());
  const unsigned bits = value->getType()->getPrimitiveSizeInBits();
  return bits == 0
             ? builder.getInt64(0)
             : builder.CreateZExtOrTrunc(builder.CreateBitCast(value, builder.getIntNTy(bits)), builder.getInt64Ty());
}

llvm::Value* from_word(Builder& builder, llvm::Value* word, llvm::Type* type) {
  if (type->isPointerTy()) return builder.CreateIntToPtr(word, type);
  return builder.CreateBitCast(builder.CreateZExtOrTrunc(word, builder.getIntNTy(type->getPrimitiveSizeInBits())),
                               type);
}

// Has the interpreter of PTX stand in for inline assembly, or for an intrinsic.
void interpret(llvm::Instruction& instruction, std::string text, std::uint32_t site, Executable& executable) {
  auto* call = dyn_cast<llvm::CallInst>(&instruction);
  llvm::Type* type = instruction.getType();
  llvm::SmallVector<llvm::Type*> results;
  if (!type->isVoidTy())
    results = type->isStructTy() ? llvm::to_vector(type->subtypes()) : llvm::SmallVector<llvm::Type*>{type};
  const unsigned arguments = call != nullptr ? call->arg_size() : 0;
  const auto* code = call != nullptr ? dyn_cast<llvm::InlineAsm>(call->getCalledOperand()) : nullptr;
  if (code == nullptr && call != nullptr) text = ptx::intrinsic_text(text, results.size(), arguments);
  ptx::Statement statement = ptx::parse(text, results.size() + arguments);
  statement.site = site;

  Builder builder(&instruction.getFunction()->front().front());
  llvm::Value* words = builder.CreateAlloca(llvm::ArrayType::get(builder.getInt64Ty(), statement.operands));
  builder.SetInsertPoint(&instruction);
  const auto slot = [&](std::size_t index) { return builder.CreateConstGEP1_64(builder.getInt64Ty(), words, index); };
  for (unsigned index = 0; index < arguments; ++index) {
    llvm::Value* argument = call->getArgOperand(index);
    const auto* number = code != nullptr ? dyn_cast<llvm::ConstantInt>(argument) : nullptr;
    builder.CreateStore(number != nullptr ? builder.getInt64(number->getSExtValue()) : to_word(builder, argument),
                        slot(results.size() + index));
  }
  // An operand such as "+r" is a result that starts with the value of an argument.
  const auto constraints = code != nullptr ? code->ParseConstraints() : llvm::InlineAsm::ConstraintInfoVector();
  for (std::size_t index = 0; index < constraints.size(); ++index) {
    if (constraints[index].isIndirect || (index < results.size() && results[index]->getPrimitiveSizeInBits() > 64))
      statement.unknown = "with an operand in memory or of 128 bits";
    if (constraints[index].hasMatchingInput())
      builder.CreateStore(builder.CreateLoad(builder.getInt64Ty(), slot(constraints[index].MatchingInput)),
                          slot(index));
  }
  call_hook(builder, hook::kPtx, builder.getVoidTy(), {builder.getInt32(executable.statements.size()), words});
  executable.statements.push_back(std::move(statement));
  llvm::Value* result = results.empty() ? nullptr : llvm::PoisonValue::get(type);
  for (unsigned index = 0; index < results.size(); ++index) {
    llvm::Value* part = from_word(builder, builder.CreateLoad(builder.getInt64Ty(), slot(index)), results[index]);
    result = type->isStructTy() ? builder.CreateInsertValue(result, part, index) : part;
  }
  if (result != nullptr) instruction.replaceAllUsesWith(result);
  instruction.eraseFromParent();
}

// A shared address may have been kept in 32 bits.
void widen_shared_address(llvm::AddrSpaceCastInst& cast) {
  if (cast.getSrcAddressSpace() != run::simt::kSharedAddressSpace) return;
  Builder builder(&cast);
  llvm::Value* address =
      builder.CreateOr(builder.CreatePtrToInt(cast.getPointerOperand(), builder.getInt64Ty()), Memory::kFirstWindow);
  cast.replaceAllUsesWith(builder.CreateIntToPtr(address, cast.getType()));
  cast.eraseFromParent();
}

// A kernel reads these as its thread starts, with no call.
bool read_coordinate(llvm::CallInst& call, llvm::StringRef name) {
  constexpr std::array<llvm::StringRef, 4> kNames = {"tid", "ctaid", "ntid", "nctaid"};
  if (!call.getFunction()->getName().starts_with(kLaunchPrefix) || !name.consume_front("llvm.nvvm.read.ptx.sreg."))
    return false;
  const auto [which, axis] = name.split('.');
  const auto* found = llvm::find(kNames, which);
  if (found == kNames.end() || axis.size() != 1 || axis[0] < 'x' || axis[0] > 'z' || !call.getType()->isIntegerTy(32))
    return false;
  const run::simt::Dim3& place = registers.coordinates[found - kNames.begin()];
  Builder builder(&*call.getFunction()->front().getFirstNonPHIOrDbgOrAlloca());
  call.replaceAllUsesWith(builder.CreateLoad(call.getType(),
                                             pointer_to(builder, axis == "x"   ? &place.x
                                                                 : axis == "y" ? &place.y
                                                                               : &place.z),
                                             true));
  call.eraseFromParent();
  return true;
}

void route_call(llvm::CallInst& call, const Names& provided, Executable& executable, Marks& marks) {
  if (const auto* code = dyn_cast<llvm::InlineAsm>(call.getCalledOperand())) {
    return interpret(call, code->getAsmString().str(), mark_site(call, executable, marks), executable);
  }
  const llvm::StringRef name = call.getCalledOperand()->getName();
  if (name == "llvm.trap") return interpret(call, "trap", mark_site(call, executable, marks), executable);
  if (!name.starts_with(kNvvm)) {
    if (!name.starts_with("llvm.") && !name.starts_with("kgen.") && !call.doesNotAccessMemory())
      mark_site(call, executable, marks);
    return;
  }
  if (read_coordinate(call, name)) return;
  const std::uint32_t site = name.starts_with("llvm.nvvm.read") ? 0 : mark_site(call, executable, marks);
  if (name.starts_with("llvm.nvvm.barrier") && name.contains("aligned.all")) executable.barriers[site];
  const std::string symbol = run::simt::intrinsic_symbol(name);
  if (provided.contains(symbol) && !name.contains("membar")) return run::simt::call_instead(call, symbol);
  interpret(call, name.substr(kNvvm.size()).str(), site, executable);
}

void find_sites_past_barriers(const Marks& marks, Executable& executable) {
  for (auto& [barrier, past] : executable.barriers) {
    if (barrier >= marks.size() || marks[barrier] == nullptr) continue;
    const llvm::BasicBlock* block = marks[barrier]->getParent();
    llvm::SmallPtrSet<const llvm::BasicBlock*, 32> later(llvm::from_range, llvm::depth_first(block));
    for (const llvm::BasicBlock* earlier : llvm::inverse_depth_first(block)) later.erase(earlier);
    for (std::uint32_t site = 0; site < marks.size(); ++site) {
      if (marks[site] != nullptr && later.contains(marks[site]->getParent())) past.push_back(site);
    }
  }
}

// Returns the bytes of its variables.
std::size_t instrument(llvm::Function& function, const Names& provided, Executable& executable) {
  const std::uint32_t first_block = executable.blocks.size();
  const std::vector<llvm::Instruction*> ends = weigh_blocks(function, executable);
  Marks marks;
  std::size_t local_bytes = 0;
  contain_device_code(function, executable);
  check_unset_values(function, executable);
  route_accesses(function, executable, marks);
  for (llvm::Instruction* instruction : instructions_of(function)) {
    if (auto* variable = dyn_cast<llvm::AllocaInst>(instruction)) {
      local_bytes += variable->getAllocationSize(function.getDataLayout()).value_or(llvm::TypeSize::getZero());
    } else if (isa<llvm::LifetimeIntrinsic>(instruction)) {
      instruction->eraseFromParent();
    } else if (auto* call = dyn_cast<llvm::CallInst>(instruction)) {
      route_call(*call, provided, executable, marks);
    } else if (auto* cast = dyn_cast<llvm::AddrSpaceCastInst>(instruction)) {
      widen_shared_address(*cast);
    } else if (isa<llvm::FenceInst>(instruction)) {
      interpret(*instruction, "membar.gl;", 0, executable);
    }
  }
  find_sites_past_barriers(marks, executable);
  add_counters(function, ends, first_block);
  count_steps(function, &registers.steps_left, [&](Builder& builder, std::uint32_t line) {
    Site& site = add_site(executable, function.front().front());
    site.line = line;
    if (line != 0) builder.CreateStore(builder.getInt32(site.id), pointer_to(builder, &registers.site));
  });
  return local_bytes;
}

}  // namespace

Site& add_site(Executable& executable, const llvm::Instruction& instruction) {
  return executable.sites.emplace_back(Site{static_cast<std::uint32_t>(executable.sites.size()), line_of(instruction)});
}

void instrument_device_code(llvm::Module& module, const Names& provided, Executable& executable) {
  std::size_t functions_bytes = 0;
  for (llvm::Function& function : module) {
    if (!function.isDeclaration() && !function.getName().starts_with(kLaunchPrefix))
      functions_bytes += instrument(function, provided, executable);
  }
  executable.function_blocks.end = executable.blocks.size();
  for (auto& [name, kernel] : executable.kernels) {
    kernel.blocks.first = executable.blocks.size();
    kernel.local_bytes =
        functions_bytes + instrument(*module.getFunction(std::string(kLaunchPrefix) + name), provided, executable);
    kernel.blocks.end = executable.blocks.size();
  }
}

}  // namespace kgen::cuda
