#include "cuda/compile/build.h"

#include <llvm/IR/DebugInfo.h>
#include <llvm/Support/Regex.h>

#include "cuda/checks/all_checks.h"
#include "cuda/host/runtime.h"
#include "cuda/instrument/ir.h"
#include "cuda/machine/device_calls.h"
#include "extractor/run/c_runtime.h"
#include "extractor/run/simt/gpu_runtime.h"

namespace kgen::cuda {
namespace {

struct Runtime {
  std::vector<run::RuntimeSymbol> symbols;  // The first of a name counts.
  Names names;

  void add(const std::vector<run::RuntimeSymbol>& more) {
    llvm::append_range(symbols, more);
    for (const run::RuntimeSymbol& symbol : more) names.insert(symbol.name);
  }
};

struct Workshop {
  Workshop() {
    for (const auto& part :
         {device_calls(), checked_accesses(), run::simt::instructions(), run::simt::libdevice(), run::c_runtime()})
      device.add(part);
    // These follow pointers unchecked, so only the code generator may call them.
    const llvm::Regex unchecked("^(__nv_(fast_)?)?(mem|sincos)");
    std::erase_if(device.names, [&](const std::string& name) { return unchecked.match(name); });
    host.add(host::runtime());
    host.add(host::counted_functions());
  }

  Loader loader;
  llvm::LLVMContext context;
  Runtime device;
  Runtime host;
  Executable executable;
};

// It is never freed, since the process ends without cleaning up.
Workshop& workshop() {
  static auto* made = new Workshop;
  return *made;
}

template <typename Pointer>
void look_up(Pointer& pointer, int module, const std::string& symbol) {
  pointer = reinterpret_cast<Pointer>(workshop().loader.address_of(module, symbol));
}

void build_for_device(llvm::Module& module, const Toolkit& toolkit, bool optimize) {
  auto& [loader, context, runtime, host, executable] = workshop();
  contain_module(module);
  link_libdevice(module, toolkit.libdevice, runtime.names);
  loader.adopt(module);
  prepare_kernels(module, loader, executable);
  place_variables(module, executable);
  instrument_device_code(module, runtime.names, executable);
  refuse_missing_symbols(module, [&](const std::string& name) {
    return runtime.names.contains(name) ? Standing::Provided : Standing::Missing;
  });
  llvm::StripDebugInfo(module);
  const int loaded = loader.add(module, runtime.symbols, optimize);
  for (auto& [name, kernel] : executable.kernels) look_up(kernel.code, loaded, std::string(kLaunchPrefix) + name);
  for (std::size_t index = 0; index < executable.variables.size(); ++index) {
    Variable& variable = executable.variables[index];
    if (variable.space != Space::Shared) look_up(variable.data, loaded, "kgen.variable." + std::to_string(index));
  }
}

void build_for_host(llvm::Module& module) {
  auto& [loader, context, device, runtime, executable] = workshop();
  contain_module(module);
  loader.adopt(module);
  instrument_host_code(module, loader, executable);
  refuse_missing_symbols(module, [&](const std::string& name) {
    return runtime.names.contains(name) ? Standing::Provided : host::standing_of(name, loader.library_of(name));
  });
  llvm::StripDebugInfo(module);
  const int loaded = loader.add(module, runtime.symbols, false);
  look_up(executable.construct, loaded, kConstructFunction);
  look_up(executable.entry, loaded, kEntryFunction);
}

}  // namespace

void prepare_to_build() { workshop(); }

const Executable& build(const Source& source, const Toolkit& toolkit, const Precompiled& headers) {
  llvm::LLVMContext& context = workshop().context;
  build_for_device(*translate(source, Side::Device, headers, context).release(), toolkit, source.optimize);
  build_for_host(*translate(source, Side::Host, headers, context).release());
  return workshop().executable;
}

}  // namespace kgen::cuda
