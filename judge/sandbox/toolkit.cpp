#include "judge/sandbox/toolkit.h"

#include <llvm/IR/Module.h>

#include "extractor/lower/program.h"
#include "extractor/run/rejected.h"
#include "judge/sandbox/warm_up.h"

namespace kgen::eval {
namespace {

// A further kernel costs as much as a few trials, so a short job would never win it back.
constexpr std::size_t kTrialsBeforeWarmingUp = 8;

// Unoptimised, which is quick and keeps the endless loops, wild reads and atomics that an optimiser may do away with.
compile::ClangSetup setup_for(const Toolset& toolset) {
  const Dialect& dialect = dialect_for(toolset.warp_version);
  compile::Target target = toolset.device == Device::Cpu
                               ? compile::cpu_target(0, dialect)
                               : compile::nvidia_target(0, CompileOptions().nvidia_arch, dialect);
  target.zero_unset_locals = false;
  target.marks_library = true;
  return {target, read_warp_headers(find_warp_headers(dialect))};
}

}  // namespace

Toolkit::Toolkit(const Toolset& toolset, run::Executor& executor) : executor_(executor), setup_(setup_for(toolset)) {
  lower::load_warp_functions(*setup_.target().dialect);
  warm_up();
}

void Toolkit::count_trial() {
  if (++trials_ >= kTrialsBeforeWarmingUp && warm_ups_ < warm_up_kernels().size()) warm_up();
}

void Toolkit::warm_up() {
  const compile::Target& target = setup_.target();
  const Translation kernel = translate(warm_up_kernels()[warm_ups_++], target.device, *target.dialect);
  std::unique_ptr<llvm::Module> module;
  const auto rejection = compile_in(warm_, request_for(kernel.signature.name, kernel.text), module);
  if (rejection || !warm_.reusable())
    throw InternalError("Clang cannot go on after its warm-up: " + rejection.value_or(Rejection()).detail);
  run::LoadOptions options{.watch_races = true, .keeps_library = true};
  if (target.device == Device::Cuda) options.gpu.emplace();
  executor_.load(*module, run::lay_out(kernel.signature), options);
}

llvm::Module& Toolkit::compile(const TrialCode& code) {
  CompileRequest request = request_for(code.layout.kernel_name, *code.cpp);
  if (!code.variants_agree) request.packed_arrays = code.packed_arrays;
  std::unique_ptr<llvm::Module> module;
  if (compile_in(warm_, request, module)) {
    // Only a clean Clang's verdict counts against the code, so that no diagnostic depends on the warm-up.
    request.packed_arrays = code.packed_arrays;
    used_clean_ = true;
    if (std::optional<Rejection> rejection = compile_in(clean_, request, module)) {
      const Rejection explained = code.explain(std::move(*rejection));
      throw run::Rejected(explained.reason, explained.detail);
    }
  }
  return *module.release();
}

CompileRequest Toolkit::request_for(const std::string& kernel_name, const KernelText& text) const {
  CompileRequest request{.kernel_name = kernel_name};
  (setup_.target().device == Device::Cpu ? request.cpu : request.cuda) = text;
  return request;
}

std::optional<Rejection> Toolkit::compile_in(compile::Session& session, const CompileRequest& request,
                                             std::unique_ptr<llvm::Module>& module) {
  CompileTimes unused;
  return session.compile(request, {.module = &module}, unused);
}

}  // namespace kgen::eval
