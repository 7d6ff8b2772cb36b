#include "pipeline/backward_stage.h"

#include <algorithm>

#include "extractor/adjoint_kernel.h"
#include "extractor/run/compare.h"
#include "extractor/run/gradients.h"
#include "extractor/run/rejected.h"

namespace kgen {
namespace {

Translation own_adjoint(const Translation& translation, Device device) {
  return adjoint_kernel(translation, device, translation.backward.function);
}

// One example of the adjoint kernel for each that has seeds, as Runner::find_gradients() gives them.
RunOutcome confirmed_gradients(Runner& runner, const Kernel& kernel, const std::vector<Example>& seeded) {
  RunOutcome outcome = runner.find_gradients(kernel.llvm_ir, kernel.adjoint_llvm_ir, kernel.cpu.signature, seeded);
  outcome.examples.resize(seeded.size());
  if (outcome.rejection && outcome.rejection->reason == run::reason::kWrongGradient &&
      !kernel.cpu.backward.known_flaw.empty())
    outcome.rejection->reason = kernel.cpu.backward.known_flaw;
  if (kernel.adjoint_nvvm_ir.empty()) return outcome;

  std::vector<Example> confirmed = outcome.examples;
  std::erase_if(confirmed, [](const Example& example) { return !example.gradients; });
  if (confirmed.empty()) return outcome;
  auto wrong = runner.check_gpu_examples(kernel.adjoint_nvvm_ir, own_adjoint(kernel.cuda, Device::Cuda), confirmed);
  if (!wrong) return outcome;
  wrong->reason.insert(0, "gpu_");
  return {wrong, std::vector<Example>(seeded.size())};
}

}  // namespace

std::string untested_backward(const BackwardText& text) {
  using enum BackwardText::Absence;
  return std::string(text.absence == OptedOut ? "disabled" : text.absence == RefusedByWarp ? "no_adjoint" : kNotRun);
}

// Unoptimised CPU code is the quickest to make, and shows each read of a variable that the replay has not set.
BackwardStage::BackwardStage(const Settings& settings, bool for_running)
    : cpu_({.opt_level = 0, .llvm_ir = for_running, .marks_library = true, .dialect = &settings.dialect()}) {
  if (!settings.emit.contains(Target::Cuda)) return;
  gpu_.emplace(CompileOptions{.opt_level = settings.opt_level,
                              .nvvm_ir = for_running,
                              .nvidia_arch = settings.nvidia_arch,
                              .check_cuda = true,
                              .cuda_only = true,
                              .dialect = &settings.dialect()});
}

void BackwardStage::compile(Kernel& kernel) const {
  if (kernel.cpu.backward.function.empty()) return;
  Translation cpu = own_adjoint(kernel.cpu, Device::Cpu);
  CompileRequest request{cpu.signature.name, std::move(cpu.text)};
  Compiled for_cpu = std::move(cpu_.compile({&request, 1}).front());
  Compiled for_gpu;
  if (gpu_ && !for_cpu.rejection) {
    request.cuda = own_adjoint(kernel.cuda, Device::Cuda).text;
    for_gpu = std::move(gpu_->compile({&request, 1}).front());
  }
  if (for_cpu.rejection || for_gpu.rejection) {
    kernel.no_gradients = for_cpu.rejection ? for_cpu.rejection : for_gpu.rejection;
    if (for_gpu.rejection) kernel.no_gradients->reason.insert(0, "gpu_");
    kernel.record.metadata.backward = kernel.no_gradients->reason;
    return;
  }
  kernel.adjoint_llvm_ir = std::move(for_cpu.llvm_ir);
  kernel.adjoint_nvvm_ir = std::move(for_gpu.nvvm_ir);
}

void add_gradients(Runner& runner, Kernel& kernel) {
  Record& record = kernel.record;
  if (kernel.adjoint_llvm_ir.empty() || !record.examples || record.examples->empty()) return;
  RandomStream random(record.metadata.seed, record.metadata.index, "gradient seeds");
  const run::ArgumentLayout layout = run::lay_out(kernel.cpu.signature);
  std::vector<Example> seeded = *record.examples;
  for (Example& example : seeded) example.gradients = {run::draw_seeds(layout, example.outputs, random)};
  RunOutcome outcome = confirmed_gradients(runner, kernel, seeded);
  for (std::size_t index = 0; index < seeded.size(); ++index)
    (*record.examples)[index].gradients = std::move(outcome.examples[index].gradients);
  if (!has_gradients(record)) kernel.no_gradients = outcome.rejection.value_or(Rejection{run::reason::kCrash});
  record.metadata.backward = kernel.no_gradients ? kernel.no_gradients->reason : kHasGradients;
}

std::optional<Rejection> check_gradients(Runner& runner, const Kernel& kernel, std::vector<Example> examples) {
  std::erase_if(examples, [](const Example& example) { return !example.gradients; });
  if (examples.empty()) return std::nullopt;
  if (kernel.adjoint_llvm_ir.empty())
    return kernel.no_gradients.value_or(Rejection{untested_backward(kernel.cpu.backward), "there is no backward code"});
  const RunOutcome outcome = confirmed_gradients(runner, kernel, examples);
  if (outcome.rejection) return outcome.rejection;
  const run::ArgumentLayout layout = run::lay_out(kernel.cpu.signature);
  for (std::size_t index = 0; index < examples.size(); ++index) {
    const Gradients& stored = *examples[index].gradients;
    Launch before = run::normalized(layout, examples[index].launch);
    for (Argument& input : before.inputs) input.values = run::final_gradient(input, {stored.seeds});
    const std::vector<Argument> derived = outcome.examples[index].gradients.value_or(Gradients()).expected;
    if (const auto difference = run::first_difference(layout, before, stored.expected, derived, run::Tolerance::ByType))
      return Rejection{run::reason::kWrongOutput, "the gradient of " + *difference};
  }
  return std::nullopt;
}

}  // namespace kgen
