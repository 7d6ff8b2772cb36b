#include "extractor/compile/backend.h"

#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/ErrorHandling.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <mutex>

#include "support/error.h"

namespace kgen::compile {
namespace {

thread_local bool trap_is_set = false;

void on_fatal_error(void*, const char* reason, bool) {
  if (trap_is_set) throw FatalError(reason);
  llvm::errs() << "LLVM ERROR: " << reason << "\n";
}

void collect_error(const llvm::DiagnosticInfo* diagnostic, void* errors) {
  if (diagnostic->getSeverity() != llvm::DS_Error) return;
  llvm::raw_string_ostream stream(*static_cast<std::string*>(errors));
  llvm::DiagnosticPrinterRawOStream printer(stream);
  diagnostic->print(printer);
  stream << "\n";
}

void initialize_llvm() {
  static std::once_flag once;
  std::call_once(once, [] {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
    LLVMInitializeX86AsmParser();
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
    llvm::install_fatal_error_handler(on_fatal_error);
  });
}

std::unique_ptr<llvm::TargetMachine> make_machine(const Target& target) {
  initialize_llvm();
  const llvm::Triple triple(target.triple);
  std::string problem;
  const llvm::Target* found = llvm::TargetRegistry::lookupTarget(triple, problem);
  if (found == nullptr) throw InternalError(problem);
  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  options.MCOptions.AsmVerbose = true;
  return std::unique_ptr<llvm::TargetMachine>(
      found->createTargetMachine(triple, target.processor, target.features, options, llvm::Reloc::PIC_, std::nullopt,
                                 *llvm::CodeGenOpt::getLevel(target.opt_level)));
}

}  // namespace

FatalErrorTrap::FatalErrorTrap() {
  initialize_llvm();
  trap_is_set = true;
}

FatalErrorTrap::~FatalErrorTrap() { trap_is_set = false; }

Backend::Backend(const Target& target, llvm::LLVMContext& context) : target_(target), machine_(make_machine(target)) {
  context.setDiagnosticHandlerCallBack(collect_error, &errors_);
}

Backend::~Backend() = default;

std::string Backend::emit(const llvm::Module& module, CodeForm form) {
  const std::unique_ptr<llvm::Module> copy = llvm::CloneModule(module);
  // NVIDIA's machine numbers calls for as long as it lives, and the numbers show in PTX.
  const auto fresh = target_.device == Device::Cuda ? make_machine(target_) : nullptr;
  llvm::TargetMachine& machine = fresh != nullptr ? *fresh : *machine_;
  llvm::SmallString<0> code;
  llvm::raw_svector_ostream stream(code);
  {
    auto passes = std::make_unique<llvm::legacy::PassManager>();
    passes->add(new llvm::TargetLibraryInfoWrapperPass(module.getTargetTriple()));
    using Type = llvm::CodeGenFileType;
    if (machine.addPassesToEmitFile(*passes, stream, nullptr,
                                    form == CodeForm::Object ? Type::ObjectFile : Type::AssemblyFile)) {
      throw InternalError("LLVM cannot emit this kind of file");
    }
    llvm::legacy::PassManager* running = passes.release();  // Abandoned if a fatal error interrupts it.
    running->run(*copy);
    passes.reset(running);
  }
  if (!errors_.empty()) throw BackendFailure(errors_);
  return code.str().str();
}

}  // namespace kgen::compile
