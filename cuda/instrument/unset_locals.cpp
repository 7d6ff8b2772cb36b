// Local variables start with a fill. Where that may still be there when the program uses one, a test looks for it.
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/PatternMatch.h>

#include "cuda/instrument/ir.h"
#include "cuda/machine/device_calls.h"

namespace kgen::cuda {
namespace {

using llvm::dyn_cast;

// Whether the instruction only carries the fill along, or is one of those with which SROA spreads and merges it.
bool carries(const llvm::Instruction& user) {
  using namespace llvm::PatternMatch;
  return llvm::isa<llvm::PHINode, llvm::BitCastInst, llvm::IntToPtrInst, llvm::ZExtInst, llvm::TruncInst,
                   llvm::SelectInst, llvm::InsertElementInst, llvm::ExtractElementInst, llvm::ShuffleVectorInst,
                   llvm::InsertValueInst, llvm::ExtractValueInst>(user) ||
         user.isBitwiseLogicOp() || user.isShift() || match(&user, m_Mul(m_ZExt(m_Value()), m_Constant()));
}

void test_before(llvm::Instruction& place, llvm::Value* value, const llvm::Instruction& blamed,
                 Executable& executable) {
  Builder builder(&place);
  if (value->getType()->isPointerTy()) value = builder.CreatePtrToInt(value, builder.getInt64Ty());
  const unsigned bits = value->getType()->getPrimitiveSizeInBits();
  if (bits == 0) return;
  const unsigned piece = bits % 32 == 0 ? 32 : bits;
  value = builder.CreateBitCast(value, builder.getIntNTy(bits));
  llvm::Value* found = builder.getFalse();
  for (unsigned shift = 0; shift < bits; shift += piece) {
    const llvm::APInt fill =
        llvm::APInt::getSplat(std::max(piece, 8U), {8, std::to_integer<unsigned>(kUnsetByte)}).trunc(piece);
    llvm::Value* part =
        builder.CreateTrunc(shift == 0 ? value : builder.CreateLShr(value, shift), builder.getIntNTy(piece));
    llvm::Value* holds = builder.CreateICmpEQ(part, builder.getInt(fill));
    found = shift == 0 ? holds : builder.CreateOr(found, holds);
  }
  enter_branch(builder, found, place);
  call_hook(builder, hook::kReadUnset, builder.getVoidTy(), {builder.getInt32(add_site(executable, blamed).id)});
}

}  // namespace

void check_unset_values(llvm::Function& function, Executable& executable) {
  llvm::SmallVector<llvm::Value*> open;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    const auto* call = dyn_cast<llvm::CallInst>(&instruction);
    if (call != nullptr && call->getCalledOperand()->getName() == hook::kLocalFill) open.push_back(&instruction);
  }
  llvm::SmallPtrSet<const llvm::Value*, 16> seen;  // With the variables that are filled in memory.
  std::vector<std::pair<llvm::Instruction*, llvm::Value*>> uses;
  while (!open.empty()) {
    llvm::Value* value = open.pop_back_val();
    for (llvm::User* each : value->users()) {
      auto* user = llvm::cast<llvm::Instruction>(each);
      if (const auto* fill = dyn_cast<llvm::MemSetInst>(user)) {
        seen.insert(llvm::getUnderlyingObject(fill->getDest()));
      } else if (!carries(*user)) {
        uses.emplace_back(user, value);
      } else if (seen.insert(user).second) {
        open.push_back(user);
      }
    }
  }
  for (llvm::Instruction* instruction : instructions_of(function)) {
    const auto* load = dyn_cast<llvm::LoadInst>(instruction);
    const llvm::Value* object = load != nullptr ? llvm::getUnderlyingObject(load->getPointerOperand()) : nullptr;
    if (llvm::isa_and_nonnull<llvm::AllocaInst>(object) && seen.contains(object))
      test_before(*instruction->getNextNode(), instruction, *load, executable);
  }
  for (const auto& [user, value] : uses) test_before(*user, value, *user, executable);
}

}  // namespace kgen::cuda
