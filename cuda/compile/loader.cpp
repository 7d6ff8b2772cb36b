#include "cuda/compile/loader.h"

#include <dlfcn.h>
#include <llvm/ExecutionEngine/Orc/AbsoluteSymbols.h>
#include <llvm/ExecutionEngine/Orc/EHFrameRegistrationPlugin.h>
#include <llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h>
#include <llvm/ExecutionEngine/Orc/SelfExecutorProcessControl.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>

#include <map>

#include "cuda/run.h"
#include "extractor/run/rejected.h"
#include "extractor/run/worker_pool.h"
#include "extractor/run/x86_machine.h"

namespace kgen::cuda {
namespace {

namespace orc = llvm::orc;

class Symbols : public orc::DefinitionGenerator {
 public:
  Symbols(const Loader& loader, const std::vector<run::RuntimeSymbol>& runtime) : loader_(loader) {
    for (const auto& [name, address] : runtime) runtime_.emplace(name, address);
  }

  llvm::Error tryToGenerate(orc::LookupState&, orc::LookupKind, orc::JITDylib& home, orc::JITDylibLookupFlags,
                            const orc::SymbolLookupSet& wanted) override {
    orc::SymbolMap found;
    for (const auto& [symbol, flags] : wanted) {
      const std::string name = (*symbol).str();
      void* address = runtime_.contains(name) ? runtime_.at(name) : loader_.library_symbol(name);
      if (address != nullptr) found[symbol] = {orc::ExecutorAddr::fromPtr(address), llvm::JITSymbolFlags::Exported};
    }
    return found.empty() ? llvm::Error::success() : home.define(orc::absoluteSymbols(std::move(found)));
  }

 private:
  const Loader& loader_;
  std::map<std::string, void*> runtime_;
};

}  // namespace

struct Loader::State {
  // Only an explicit fma uses the instruction, and the C library's gives the same bits, slowly.
  const char* features = __builtin_cpu_supports("fma") ? "+fma" : "";
  std::unique_ptr<llvm::TargetMachine> quick = run::make_x86_machine(llvm::CodeGenOptLevel::None, features);
  std::unique_ptr<llvm::TargetMachine> careful = run::make_x86_machine(llvm::CodeGenOptLevel::Less, features);
  orc::ExecutionSession session{
      llvm::cantFail(orc::SelfExecutorProcessControl::Create(nullptr, std::make_unique<orc::InPlaceTaskDispatcher>()))};
  orc::ObjectLinkingLayer linker{session};
  std::vector<orc::JITDylib*> modules;
  void* libraries = dlopen("libstdc++.so.6", RTLD_NOW);  // With those that it needs.
  std::string first_error;

  void check(llvm::Error error) const {
    if (!error) return;
    const std::string message = llvm::toString(std::move(error));
    throw run::Rejected(reason::kCompileError,
                        "line 1: it cannot be linked: " + (first_error.empty() ? message : first_error));
  }
};

Loader::Loader() {
  llvm::install_bad_alloc_error_handler([](void*, const char*, bool) { _Exit(run::kOutOfMemoryStatus); });
  state_ = std::make_unique<State>();
  State& state = *state_;
  if (state.libraries == nullptr) throw Error("CUDA programs need libstdc++.so.6, which was not found");
  state.linker.addPlugin(llvm::cantFail(orc::EHFrameRegistrationPlugin::Create(state.session)));
  state.session.setErrorReporter([&state](llvm::Error error) {
    const std::string message = llvm::toString(std::move(error));
    if (state.first_error.empty()) state.first_error = message;
  });
}

Loader::~Loader() { llvm::consumeError(state_->session.endSession()); }

void Loader::adopt(llvm::Module& module) const {
  module.setTargetTriple(state_->quick->getTargetTriple());
  module.setDataLayout(state_->quick->createDataLayout());
  module.setModuleInlineAsm("");
  for (llvm::Function& function : module) {
    for (const char* name : {"target-cpu", "target-features", "tune-cpu"}) function.removeFnAttr(name);
  }
}

void Loader::run_passes(llvm::Module& module, const char* pipeline) const {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager components;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder;
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
  llvm::ModulePassManager passes;
  state_->check(builder.parsePassPipeline(passes, pipeline));
  passes.run(module, modules);
}

int Loader::add(llvm::Module& module, const std::vector<run::RuntimeSymbol>& runtime, bool optimize) {
  State& state = *state_;
  // The runtime is too far away for short addresses.
  for (llvm::GlobalObject& object : module.global_objects()) {
    if (!object.isDeclaration()) continue;
    object.setVisibility(llvm::GlobalValue::DefaultVisibility);
    object.setDSOLocal(false);
  }
  llvm::SmallVector<char, 0> object;
  llvm::raw_svector_ostream stream(object);
  llvm::legacy::PassManager generator;
  llvm::MCContext* unused = nullptr;
  if ((optimize ? state.careful : state.quick)->addPassesToEmitMC(generator, unused, stream)) {
    throw InternalError("LLVM cannot emit machine code");
  }
  generator.run(module);
  orc::JITDylib& home = state.session.createBareJITDylib(std::to_string(state.modules.size()));
  home.addGenerator(std::make_unique<Symbols>(*this, runtime));
  state.check(state.linker.add(home, llvm::MemoryBuffer::getMemBufferCopy({object.data(), object.size()})));
  state.modules.push_back(&home);
  return static_cast<int>(state.modules.size()) - 1;
}

void* Loader::address_of(int module, const std::string& symbol) {
  State& state = *state_;
  auto found = state.session.lookup(
      orc::makeJITDylibSearchOrder(state.modules[module], orc::JITDylibLookupFlags::MatchAllSymbols),
      state.session.intern(symbol));
  state.check(found.takeError());
  return found->getAddress().toPtr<void*>();
}

std::string_view Loader::library_of(const std::string& name) const {
  Dl_info place{};
  void* address = dlsym(state_->libraries, name.c_str());
  return address != nullptr && dladdr(address, &place) != 0 ? place.dli_fname : "";
}

void* Loader::library_symbol(const std::string& name) const {
  void* own = dlsym(state_->libraries, name.c_str());
  // This program may stand in for it, as mimalloc does for malloc.
  void* in_use = own != nullptr ? dlsym(RTLD_DEFAULT, name.c_str()) : nullptr;
  return in_use != nullptr ? in_use : own;
}

}  // namespace kgen::cuda
