// Sends each access of device code through the Device, but for those to a known local variable, which are checked in
// place.
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

#include "cuda/instrument/ir.h"
#include "cuda/machine/device_calls.h"

namespace kgen::cuda {
namespace {

using llvm::dyn_cast;
using llvm::isa;
using Instructions = llvm::SmallPtrSet<const llvm::Instruction*, 16>;

constexpr std::uint64_t kWidestAccess = 16;

const llvm::Value* object_of(const llvm::Value* address) {
  llvm::SmallVector<const llvm::Value*> objects;
  llvm::getUnderlyingObjects(address, objects, nullptr, 0);
  return objects.size() == 1 ? objects.front() : nullptr;
}

// All that is computed from the value.
Instructions results_of(const llvm::Instruction& value) {
  Instructions found;
  for (llvm::SmallVector<const llvm::Value*> open{&value}; !open.empty();) {
    for (const llvm::User* user : open.pop_back_val()->users()) {
      if (found.insert(llvm::cast<llvm::Instruction>(user)).second) open.push_back(user);
    }
  }
  return found;
}

bool only_decides(const llvm::Instruction& value, int depth = 0) {
  return depth < 6 &&
         llvm::all_of(
             value.users(),
             [&](const llvm::User* user) {
               return isa<llvm::BranchInst, llvm::SwitchInst>(user) ||
                      (isa<llvm::CmpInst, llvm::CastInst, llvm::BinaryOperator, llvm::PHINode, llvm::SelectInst>(
                           user) &&
                       only_decides(*llvm::cast<llvm::Instruction>(user), depth + 1));
             });
}

// The volatile loads on which a loop waits.
Instructions find_polls(llvm::Function& function) {
  Instructions polls;
  std::optional<llvm::LoopInfo> loops;
  for (const llvm::Instruction& load : llvm::instructions(function)) {
    if (!isa<llvm::LoadInst>(load) || !load.isVolatile()) continue;
    if (!loops) loops.emplace(llvm::DominatorTree(function));
    const llvm::Loop* loop = loops->getLoopFor(load.getParent());
    const auto leaves = [&](const llvm::Instruction* user) {
      return user->isTerminator() && loop->contains(user) && loop->isLoopExiting(user->getParent());
    };
    if (loop != nullptr && llvm::any_of(results_of(load), leaves)) polls.insert(&load);
  }
  return polls;
}

bool has_fence(const llvm::Function& function) {
  return llvm::any_of(llvm::instructions(function), [](const llvm::Instruction& instruction) {
    const auto* call = dyn_cast<llvm::CallInst>(&instruction);
    return call != nullptr && call->getCalledOperand()->getName().starts_with("llvm.nvvm.membar");
  });
}

class Router {
 public:
  Router(llvm::Function& function, Executable& executable, std::vector<llvm::Instruction*>& marks)
      : function_(function),
        executable_(executable),
        marks_(marks),
        polls_(find_polls(function)),
        has_signals_(!polls_.empty() || has_fence(function)) {}

  void route(llvm::Instruction& instruction) {
    builder_.SetInsertPoint(&instruction);
    if (auto* load = dyn_cast<llvm::LoadInst>(&instruction))
      route_load(*load);
    else if (auto* store = dyn_cast<llvm::StoreInst>(&instruction))
      route_store(*store);
    else if (auto* update = dyn_cast<llvm::AtomicRMWInst>(&instruction))
      route_update(*update);
    else if (auto* swap = dyn_cast<llvm::AtomicCmpXchgInst>(&instruction))
      route_swap(*swap);
    else if (auto* block = dyn_cast<llvm::MemIntrinsic>(&instruction))
      route_block(*block);
  }

 private:
  std::uint64_t size_of(llvm::Type* type) const { return function_.getDataLayout().getTypeStoreSize(type); }
  llvm::Value* as_number(llvm::Value* address) { return builder_.CreatePtrToInt(address, builder_.getInt64Ty()); }

  Site& site_for(const llvm::Instruction& instruction, Access access, std::uint64_t bytes, llvm::Align alignment) {
    Site& site = add_site(executable_, instruction);
    site.access = access;
    site.bytes = bytes;
    site.alignment = std::min(alignment.value(), kWidestAccess);
    site.is_volatile = instruction.isVolatile();
    return site;
  }

  // The last argument is the site.
  llvm::Value* call(std::string_view hook, llvm::Type* result, llvm::SmallVector<llvm::Value*> arguments,
                    std::uint32_t site) {
    arguments.push_back(builder_.getInt32(site));
    const Site& place = executable_.sites[site];
    const bool is_sized = place.is_plain() && (hook == hook::kLoad || hook == hook::kStore);
    llvm::CallInst* made =
        call_hook(builder_, is_sized ? hook::sized(hook, place.bytes) : std::string(hook), result, arguments);
    marks_.resize(executable_.sites.size());
    return marks_[site] = made;
  }

  // Whether the address is the thread's own. If so, its bounds are checked.
  bool stays_local(llvm::Instruction& instruction, llvm::Value* address, llvm::Value* bytes, Access access) {
    const llvm::Value* object = object_of(address);
    const auto* parameters = function_.getName().starts_with(kLaunchPrefix) ? function_.getArg(0) : nullptr;
    const auto* variable = llvm::dyn_cast_or_null<llvm::AllocaInst>(object);
    if (variable != nullptr ? !variable->isStaticAlloca() : object == nullptr || object != parameters) return false;
    llvm::Value* size =
        builder_.getInt64(variable != nullptr ? variable->getAllocationSize(function_.getDataLayout())->getFixedValue()
                                              : parameters->getDereferenceableBytes());
    std::int64_t known = 0;
    llvm::Value* offset = llvm::GetPointerBaseWithConstantOffset(address, known, function_.getDataLayout()) == object
                              ? builder_.getInt64(known)
                              : builder_.CreateSub(as_number(address), as_number(const_cast<llvm::Value*>(object)));
    llvm::Value* leaves = builder_.CreateOr(builder_.CreateICmpUGT(offset, builder_.CreateSub(size, bytes)),
                                            builder_.CreateICmpUGT(bytes, size));
    if (leaves == builder_.getFalse()) return true;
    enter_branch(builder_, leaves, instruction);
    call_hook(builder_, hook::kLeaveLocal, builder_.getVoidTy(),
              {offset, size, builder_.getInt32(site_for(instruction, access, 0, {}).id)});
    builder_.SetInsertPoint(&instruction);
    return true;
  }

  void store_through_device(llvm::Value* address, llvm::Value* value, std::uint32_t site) {
    llvm::AllocaInst*& slot = slots_[value->getType()];
    if (slot == nullptr) slot = Builder(&function_.front().front()).CreateAlloca(value->getType());
    builder_.CreateStore(value, slot);
    call(hook::kStore, builder_.getVoidTy(), {as_number(address), slot}, site);
  }

  llvm::Value* load_through_device(const char* hook, llvm::Value* address, llvm::Type* type, std::uint32_t site) {
    return builder_.CreateAlignedLoad(type, call(hook, builder_.getPtrTy(), {as_number(address)}, site), llvm::Align());
  }

  static void replace(llvm::Instruction& instruction, llvm::Value* value) {
    instruction.replaceAllUsesWith(value);
    instruction.eraseFromParent();
  }

  void route_load(llvm::LoadInst& load) {
    const std::uint64_t bytes = size_of(load.getType());
    if (stays_local(load, load.getPointerOperand(), builder_.getInt64(bytes), Access::Read))
      return load.setAlignment({});
    Site& site = site_for(load, Access::Read, bytes, load.getAlign());
    site.acquires = load.isAtomic() || polls_.contains(&load);
    site.only_decides = only_decides(load);
    replace(load, load_through_device(hook::kLoad, load.getPointerOperand(), load.getType(), site.id));
  }

  void route_store(llvm::StoreInst& store) {
    const std::uint64_t bytes = size_of(store.getValueOperand()->getType());
    if (stays_local(store, store.getPointerOperand(), builder_.getInt64(bytes), Access::Write))
      return store.setAlignment({});
    Site& site = site_for(store, Access::Write, bytes, store.getAlign());
    site.signals = store.isAtomic() || (store.isVolatile() && has_signals_);
    store_through_device(store.getPointerOperand(), store.getValueOperand(), site.id);
    store.eraseFromParent();
  }

  // Only one thread runs at a time, so an atomic is a read and a write.
  std::uint32_t atomic_site(const llvm::Instruction& instruction, llvm::Type* type, bool is_attempt) {
    Site& site =
        site_for(instruction, is_attempt ? Access::Attempt : Access::Atomic, size_of(type), llvm::Align(size_of(type)));
    site.acquires = !instruction.use_empty();
    return site.id;
  }

  void route_update(llvm::AtomicRMWInst& update) {
    using Update = llvm::AtomicRMWInst;
    const bool is_attempt = llvm::is_contained({Update::Min, Update::Max, Update::UMin, Update::UMax, Update::FMin,
                                                Update::FMax, Update::Or, Update::And, Update::Xchg},
                                               update.getOperation());
    const std::uint32_t site = atomic_site(update, update.getType(), is_attempt);
    llvm::Value* old = load_through_device(hook::kPeek, update.getPointerOperand(), update.getType(), site);
    store_through_device(update.getPointerOperand(),
                         llvm::buildAtomicRMWValue(update.getOperation(), builder_, old, update.getValOperand()), site);
    replace(update, old);
  }

  void route_swap(llvm::AtomicCmpXchgInst& swap) {
    llvm::Type* type = swap.getNewValOperand()->getType();
    const std::uint32_t site = atomic_site(swap, type, true);
    llvm::Value* old = load_through_device(hook::kPeek, swap.getPointerOperand(), type, site);
    llvm::Value* matches = builder_.CreateICmpEQ(old, swap.getCompareOperand());
    store_through_device(swap.getPointerOperand(), builder_.CreateSelect(matches, swap.getNewValOperand(), old), site);
    replace(swap, builder_.CreateInsertValue(builder_.CreateInsertValue(llvm::PoisonValue::get(swap.getType()), old, 0),
                                             matches, 1));
  }

  void route_block(llvm::MemIntrinsic& block) {
    auto* copy = dyn_cast<llvm::MemTransferInst>(&block);
    llvm::Value* bytes = builder_.CreateZExtOrTrunc(block.getLength(), builder_.getInt64Ty());
    const bool to_local = stays_local(block, block.getRawDest(), bytes, Access::Write);
    const bool from_local = copy == nullptr || stays_local(block, copy->getRawSource(), bytes, Access::Read);
    llvm::Align piece(kWidestAccess);
    if (!to_local) piece = std::min(piece, block.getDestAlign().valueOrOne());
    if (!from_local) piece = std::min(piece, copy->getSourceAlign().valueOrOne());
    block.setDestAlignment(llvm::Align());
    if (copy != nullptr) copy->setSourceAlignment(llvm::Align());
    if (to_local && from_local) return;
    const auto* known = dyn_cast<llvm::ConstantInt>(bytes);
    piece = llvm::commonAlignment(piece, known != nullptr ? known->getZExtValue() : 1);
    const std::uint32_t site = site_for(block, copy != nullptr ? Access::Read : Access::Write, piece.value(), piece).id;
    llvm::Value* to = as_number(block.getRawDest());
    if (copy != nullptr) {
      site_for(block, Access::Write, piece.value(), piece);
      call(hook::kCopy, builder_.getVoidTy(), {to, as_number(copy->getRawSource()), bytes}, site);
      marks_[site + 1] = marks_[site];
    } else {
      call(hook::kFill, builder_.getVoidTy(),
           {to, builder_.CreateZExt(block.getArgOperand(1), builder_.getInt32Ty()), bytes}, site);
    }
    block.eraseFromParent();
  }

  llvm::Function& function_;
  Executable& executable_;
  std::vector<llvm::Instruction*>& marks_;
  Instructions polls_;
  bool has_signals_;
  Builder builder_{function_.getContext()};
  std::map<llvm::Type*, llvm::AllocaInst*> slots_;
};

}  // namespace

void route_accesses(llvm::Function& function, Executable& executable, std::vector<llvm::Instruction*>& marks) {
  Router router(function, executable, marks);
  for (llvm::Instruction* instruction : instructions_of(function)) router.route(*instruction);
}

}  // namespace kgen::cuda
