// Gives each variable of the device its address in the Memory.
#include <llvm/Demangle/Demangle.h>

#include "cuda/instrument/ir.h"
#include "extractor/run/rejected.h"
#include "extractor/run/simt/retarget.h"

namespace kgen::cuda {
namespace {

constexpr unsigned kConstantAddressSpace = 4;

void find_functions(const llvm::Value& value, std::set<const llvm::Function*>& functions) {
  for (const llvm::User* user : value.users()) {
    if (const auto* instruction = llvm::dyn_cast<llvm::Instruction>(user)) functions.insert(instruction->getFunction());
    if (llvm::isa<llvm::ConstantExpr>(user)) find_functions(*user, functions);
  }
}

void charge_kernels(const llvm::GlobalVariable& global, std::size_t bytes, Executable& executable) {
  std::set<const llvm::Function*> functions;
  find_functions(global, functions);
  for (const llvm::Function* function : functions) {
    llvm::StringRef name = function->getName();
    if (name.consume_front(kLaunchPrefix)) executable.kernels[name.str()].shared_bytes += bytes;
  }
}

std::string short_name(const llvm::GlobalVariable& global) {
  if (global.hasPrivateLinkage()) return "a constant";
  const std::string name = llvm::demangle(global.getName());
  return "'" + name.substr(name.rfind(':') + 1) + "'";
}

Space space_of(const llvm::GlobalVariable& global) {
  if (global.getAddressSpace() == run::simt::kSharedAddressSpace) return Space::Shared;
  if (global.getSection() == kManagedSection) return Space::Mapped;
  if (global.getAddressSpace() == kConstantAddressSpace) return Space::Constant;
  return global.isConstant() ? Space::Literal : Space::Global;
}

}  // namespace

void place_variables(llvm::Module& module, Executable& executable) {
  std::size_t shared = Memory::kReservedShared;
  std::size_t windows = 0;
  Address mapped = common::kMapped;
  for (llvm::GlobalVariable& global : llvm::make_early_inc_range(module.globals())) {
    const Space space = space_of(global);
    const auto move_to = [&](Address address) {
      global.replaceAllUsesWith(constant_pointer(module.getContext(), address, global.getAddressSpace()));
    };
    if (global.getName().starts_with("llvm.")) {
      global.eraseFromParent();
      continue;
    }
    if (global.isDeclaration()) {
      if (space == Space::Shared) move_to(Memory::shared_address(0));
      continue;
    }
    Variable variable{global.getName().str(), short_name(global), space,
                      module.getDataLayout().getTypeAllocSize(global.getValueType())};
    if (space == Space::Shared) charge_kernels(global, variable.bytes, executable);
    variable.address =
        space == Space::Shared ? Memory::shared_address(++shared)
        : space == Space::Mapped
            ? std::exchange(mapped, llvm::alignTo(mapped + variable.bytes + 2 * Memory::kMargin, Memory::kMargin))
            : Memory::window_address(++windows);
    move_to(variable.address);
    if (shared > Memory::kSharedVariables || windows > Memory::kWindows / 2 || !common::holds(mapped)) {
      throw run::Rejected(run::reason::kUnsupported, "line 1: it has more variables on the device than kgen can keep");
    }
    // It stays, to hold the contents.
    global.setConstant(false);
    global.setSection("");
    global.setComdat(nullptr);
    global.setLinkage(llvm::GlobalValue::ExternalLinkage);
    global.setName("kgen.variable." + std::to_string(executable.variables.size()));
    if (space == Space::Shared) global.eraseFromParent();
    executable.variables.push_back(std::move(variable));
  }
}

}  // namespace kgen::cuda
