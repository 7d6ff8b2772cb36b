#include "cuda/compile/device_code.h"

#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Target/TargetMachine.h>

#include "extractor/compile/backend.h"
#include "extractor/compile/module_copy.h"
#include "extractor/compile/nvvm_dialect.h"
#include "extractor/run/rejected.h"

namespace kgen::cuda {
namespace {

void optimize_module(llvm::Module& module, llvm::TargetMachine& machine, int level) {
  using Level = llvm::OptimizationLevel;
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager call_graphs;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder(&machine);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(call_graphs);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, call_graphs, modules);
  builder.buildPerModuleDefaultPipeline(std::array{Level::O0, Level::O1, Level::O2, Level::O3}[level])
      .run(module, modules);
}

// The front end has read the program as for sm_80, whose code suits every later GPU. Only kernels stay visible.
void retarget(llvm::Module& module, const compile::Target& target) {
  for (llvm::Function& function : module) {
    function.removeFnAttr("target-cpu");
    function.removeFnAttr("target-features");
    if (function.isDeclaration()) continue;
    function.addFnAttr("target-cpu", target.processor);
    function.addFnAttr("target-features", target.features);
    if (function.getCallingConv() == llvm::CallingConv::PTX_Kernel) continue;
    function.setLinkage(llvm::GlobalValue::InternalLinkage);
    function.setComdat(nullptr);
  }
}

void add_libdevice(llvm::Module& module, const std::string& path) {
  llvm::SMDiagnostic problem;
  std::unique_ptr<llvm::Module> library = llvm::getLazyIRFileModule(path, problem, module.getContext());
  if (library) {
    library->setTargetTriple(module.getTargetTriple());
    library->setDataLayout(module.getDataLayout());
  }
  if (!library || llvm::Linker::linkModules(module, std::move(library), llvm::Linker::LinkOnlyNeeded))
    throw run::Rejected(run::reason::kUnsupported, "kgen cannot link " + path);
}

}  // namespace

DeviceCode emit_device_code(const Source& source, const Toolkit& toolkit, const Precompiled& headers) try {
  const compile::FatalErrorTrap trap;
  const auto& [arch, level] = *source.emitted_for;
  const compile::Target target = compile::nvidia_target(level, arch, oldest_dialect());
  // Neither is freed, since the process ends here, perhaps after a fatal error.
  auto& context = *new llvm::LLVMContext;
  llvm::Module& module = *translate(source, Side::Device, headers, context).release();
  compile::Backend backend(target, context);
  llvm::StripDebugInfo(module);
  retarget(module, target);
  optimize_module(module, backend.machine(), level);
  DeviceCode code{.nvvm_ir = compile::libnvvm_reads_ir_for(target) ? compile::print_for_libnvvm(module)
                                                                   : compile::print_module(module)};
  add_libdevice(module, toolkit.libdevice);
  retarget(module, target);
  optimize_module(module, backend.machine(), level);
  code.ptx = backend.emit(module, compile::CodeForm::Assembly);
  return code;
} catch (const compile::BackendFailure& failure) {
  throw run::Rejected("backend_error", failure.what());
}

}  // namespace kgen::cuda
