#include "extractor/run/jit.h"

#include <fmt/core.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/AsmParser/Parser.h>
#include <llvm/ExecutionEngine/Orc/AbsoluteSymbols.h>
#include <llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h>
#include <llvm/ExecutionEngine/Orc/SelfExecutorProcessControl.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Pass.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Transforms/Scalar/Scalarizer.h>

#include "extractor/run/instrument.h"
#include "extractor/run/library_split.h"
#include "extractor/run/rejected.h"
#include "extractor/run/simt/retarget.h"
#include "extractor/run/watch_accesses.h"
#include "extractor/run/worker_pool.h"
#include "extractor/run/x86_machine.h"

namespace kgen::run {
namespace {

namespace orc = llvm::orc;

void keep_first_error(const llvm::DiagnosticInfo* diagnostic, void* destination) {
  auto& text = *static_cast<std::string*>(destination);
  if (diagnostic->getSeverity() != llvm::DS_Error || !text.empty()) return;
  llvm::raw_string_ostream stream(text);
  llvm::DiagnosticPrinterRawOStream printer(stream);
  diagnostic->print(printer);
}

std::unique_ptr<llvm::Module> parse(const std::string& llvm_ir, llvm::LLVMContext& context, bool verify) {
  llvm::SMDiagnostic diagnostic;
  std::unique_ptr<llvm::Module> module = llvm::parseAssemblyString(llvm_ir, diagnostic, context);
  if (!module) {
    throw Rejected(reason::kBadIr, fmt::format("line {}: {}", diagnostic.getLineNo(), diagnostic.getMessage().str()));
  }
  std::string faults;
  llvm::raw_string_ostream stream(faults);
  if (verify && llvm::verifyModule(*module, &stream)) throw Rejected(reason::kBadIr, faults);
  return module;
}

}  // namespace

// All of it is set up once and serves every kernel.
struct Jit::State {
  // A kernel runs for microseconds, so the quickest code generator wins: no optimisation, and FastISel.
  std::unique_ptr<llvm::TargetMachine> machine = make_x86_machine(llvm::CodeGenOptLevel::None);
  llvm::SmallVector<char, 0> object;
  llvm::raw_svector_ostream object_stream{object};
  llvm::legacy::PassManager scalarizer;
  llvm::legacy::PassManager code_generator;
  orc::ExecutionSession session{
      llvm::cantFail(orc::SelfExecutorProcessControl::Create(nullptr, std::make_unique<orc::InPlaceTaskDispatcher>()))};
  orc::ObjectLinkingLayer linker{session};
  orc::JITDylib& runtime = session.createBareJITDylib("runtime");
  orc::JITDylib& kernel = session.createBareJITDylib("kernel");
  orc::JITDylib& library = session.createBareJITDylib("library");
  llvm::StringSet<> provided;
  llvm::StringSet<> in_library;
  std::string first_error;

  void check(llvm::Error error) {
    const std::string message = error ? llvm::toString(std::move(error)) : "";
    if (first_error.empty()) first_error = message;
    if (first_error.empty()) return;
    throw Rejected(first_error.starts_with("Symbols not found") ? reason::kUndefinedSymbol : reason::kBadIr,
                   first_error);
  }

  void require_supported(const llvm::Module& module) const {
    for (const llvm::Function& function : module) {
      const llvm::StringRef name = function.getName();
      if (function.isDeclaration() && simt::is_gpu_symbol(name) && !provided.contains(name)) {
        throw Rejected(reason::kUnsupported, fmt::format("kgen cannot run `{}` without a GPU", name.str()));
      }
    }
  }

  void add_code(llvm::Module& module, orc::JITDylib& home) {
    object.clear();
    code_generator.run(module);
    check(llvm::Error::success());
    check(linker.add(home, llvm::MemoryBuffer::getMemBufferCopy({object.data(), object.size()}, home.getName())));
  }

  Instrumented compile(llvm::Module& module, const ArgumentLayout& layout, LoadOptions options) {
    module.getContext().setDiagnosticHandlerCallBack(keep_first_error, &first_error);
    module.setTargetTriple(machine->getTargetTriple());
    module.setDataLayout(machine->createDataLayout());
    if (options.gpu) simt::retarget(module, layout);
    scalarizer.run(module);
    Instrumented exports = instrument(module, layout.kernel_name, options.coverage);
    if (options.gpu) require_supported(module);
    if (options.watch_races) watch_accesses(module);
    if (options.keeps_library) {
      const std::string variant = fmt::format(".{:d}{:d}", options.gpu.has_value(), options.watch_races);
      if (const auto part = split_off_library(module, variant, in_library, options.extends_library))
        add_code(*part, library);
    }
    add_code(module, kernel);
    return exports;
  }

  template <typename T>
  T* address_of(const std::string& symbol) {
    auto found = session.lookup(orc::makeJITDylibSearchOrder(&kernel, orc::JITDylibLookupFlags::MatchAllSymbols),
                                session.intern(symbol));
    check(found.takeError());
    return found->getAddress().toPtr<T*>();
  }
};

Jit::Jit(std::span<const RuntimeSymbol> runtime) : state_(std::make_unique<State>()) {
  State& state = *state_;
  LLVMInitializeX86AsmParser();
  llvm::install_bad_alloc_error_handler([](void*, const char*, bool) { _Exit(kOutOfMemoryStatus); });
  // FastISel gives up on a block at its first short vector, and the general selector takes several times as long.
  state.scalarizer.add(llvm::createScalarizerPass({.ScalarizeLoadStore = true}));
  llvm::MCContext* unused = nullptr;
  if (state.machine->addPassesToEmitMC(state.code_generator, unused, state.object_stream)) {
    throw InternalError("LLVM cannot emit machine code");
  }
  state.session.setErrorReporter([&state](llvm::Error error) {
    const std::string message = llvm::toString(std::move(error));
    if (state.first_error.empty()) state.first_error = message;
  });
  orc::SymbolMap symbols;
  for (const RuntimeSymbol& symbol : runtime) {
    state.provided.insert(symbol.name);
    symbols[state.session.intern(symbol.name)] = {orc::ExecutorAddr::fromPtr(symbol.address),
                                                  llvm::JITSymbolFlags::Exported | llvm::JITSymbolFlags::Callable};
  }
  llvm::cantFail(state.runtime.define(orc::absoluteSymbols(std::move(symbols))));
  state.kernel.addToLinkOrder(state.runtime);
  state.library.addToLinkOrder(state.runtime);
}

Jit::~Jit() { llvm::consumeError(state_->session.endSession()); }

LoadedKernel Jit::load(const std::string& llvm_ir, const ArgumentLayout& layout, LoadOptions options) {
  llvm::LLVMContext context;
  std::string ignored;
  context.setDiagnosticHandlerCallBack(keep_first_error, &ignored);
  return load(*parse(llvm_ir, context, options.verify), layout, options);
}

LoadedKernel Jit::load(llvm::Module& module, const ArgumentLayout& layout, LoadOptions options) {
  State& state = *state_;
  const bool last_failed = !state.first_error.empty();
  state.first_error.clear();
  state.check(state.kernel.clear());
  if (last_failed) {
    // One function that cannot be linked spoils all that came with it.
    state.in_library.clear();
    state.check(state.library.clear());
  }
  state.session.getSymbolStringPool()->clearDeadEntries();
  state.kernel.removeFromLinkOrder(state.library);
  if (options.keeps_library) state.kernel.addToLinkOrder(state.library);

  const Instrumented exports = state.compile(module, layout, options);
  LoadedKernel kernel{.forward = state.address_of<void(void*, std::size_t, void*)>(exports.forward),
                      .local_bytes = exports.local_bytes};
  if (exports.decisions.bytes > 0) {
    kernel.decisions = {state.address_of<std::uint8_t>(exports.decisions.symbol), exports.decisions.bytes};
  }
  for (const Export& global : exports.globals) {
    kernel.globals.emplace_back(state.address_of<std::byte>(global.symbol), global.bytes);
    if (global.shared) kernel.shared.push_back(kernel.globals.back());
  }
  return kernel;
}

}  // namespace kgen::run
