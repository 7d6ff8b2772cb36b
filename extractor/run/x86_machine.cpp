#include "extractor/run/x86_machine.h"

#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>

#include "support/error.h"

namespace kgen::run {

std::unique_ptr<llvm::TargetMachine> make_x86_machine(llvm::CodeGenOptLevel level, const char* features) {
  LLVMInitializeX86TargetInfo();
  LLVMInitializeX86Target();
  LLVMInitializeX86TargetMC();
  LLVMInitializeX86AsmPrinter();
  const llvm::Triple triple("x86_64-unknown-linux-gnu");
  std::string problem;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple, problem);
  if (target == nullptr) throw Error("this LLVM cannot compile for x86-64: " + problem);
  llvm::TargetOptions options;
  options.TrapUnreachable = true;
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  return std::unique_ptr<llvm::TargetMachine>(target->createTargetMachine(
      triple, "x86-64", features, options, llvm::Reloc::PIC_, llvm::CodeModel::Small, level));
}

}  // namespace kgen::run
