#include "pipeline/pipeline.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "extractor/lower/ir.h"
#include "extractor/mlir/emit_mlir.h"
#include "extractor/mlir/tools.h"
#include "generators/generator.h"
#include "language/specification/specification.h"
#include "pipeline/base64.h"
#include "support/threads.h"
#include "support/version.h"

namespace kgen {
namespace {

// Nothing if the settings need no compiler.
std::optional<CompileOptions> compile_options(const Settings& settings, PipelineExtras extras) {
  CompileOptions options;
  options.dialect = &settings.dialect();
  options.opt_level = settings.opt_level;
  const bool runs = settings.verify == Verify::Run || extras.ir;
  options.llvm_ir = settings.emit.contains(Target::Llvm) || runs;
  options.assembly = settings.emit.contains(Target::Asm);
  options.object = extras.object;
  options.nvvm_ir = settings.emit.contains(Target::Nvvm) || (runs && settings.emits_for(Processor::Nvidia));
  options.ptx = settings.emit.contains(Target::Ptx);
  options.lto_ir = settings.emit.contains(Target::Lto);
  options.nvidia_arch = settings.nvidia_arch;
  options.check_cuda = settings.emit.contains(Target::Cuda) && settings.verify != Verify::None;
  const bool has_output =
      options.llvm_ir || options.assembly || options.object || options.nvvm_ir || options.ptx || options.lto_ir;
  return has_output || settings.verify != Verify::None ? std::optional(options) : std::nullopt;
}

constexpr std::size_t kRoomForIndex = 20;  // A real kernel gets its number later.

// No less than the record's JSON, and far quicker to find.
std::size_t size_bound(const Record& record) {
  constexpr std::size_t kPerCharacter = 6;
  constexpr std::size_t kPerValue = 32;
  constexpr std::size_t kPerArgument = 1024;
  std::size_t text = record.python_source.size() + record.metadata.description.size() + 4 * kPerArgument;
  if (record.specification) text += record.specification->size();
  for (const TextField& field : kTextFields) text += record.*field.member ? (record.*field.member)->size() : 0;
  std::size_t bound = text * kPerCharacter;
  if (!record.examples) return bound;
  for (const Example& example : *record.examples) {
    if (!example.launch.objects.empty()) return SIZE_MAX;
    // An input may come again as an output, a seed and a gradient.
    for (const Argument& input : example.launch.inputs) bound += 4 * (kPerArgument + kPerValue * input.values.size());
  }
  return bound;
}

// Generators avoid what a target would reject.
Settings with_preferences(Settings settings) {
  settings.generator.differentiable = settings.backward;
  settings.generator.for_mlir |= settings.emit.contains(Target::Mlir) || settings.emit.contains(Target::Amdgcn);
  return settings;
}

Metadata common_metadata(const Settings& settings) {
  Metadata metadata;
  metadata.device = settings.emits_for(Processor::Cpu) ? "cpu" : "cuda";
  metadata.verified = name_of(settings.verify);
  metadata.kgen_version = kgen_version();
  metadata.warp_version = settings.warp_version;
  metadata.llvm_version = llvm_version();
  metadata.target = architectures(settings);
  metadata.opt = opt_level_name(settings.opt_level);
  return metadata;
}

}  // namespace

Kernel extracted_kernel(std::string python_source, Origin origin, std::string description) {
  Kernel kernel;
  kernel.record.python_source = std::move(python_source);
  kernel.record.examples.emplace();
  kernel.record.metadata.category = kExtractedCategory;
  kernel.record.metadata.description = std::move(description);
  kernel.record.metadata.origin = std::move(origin);
  return kernel;
}

void check_targets(const Settings& settings) {
  check_nvidia_arch(settings.nvidia_arch);
  check_amd_arch(settings.amd_arch);
  if (settings.emit.contains(Target::Mlir)) load_mlir();
  if (settings.backward && !settings.emit.contains(Target::Cpp) && !settings.emit.contains(Target::Cuda))
    throw UsageError("--backward adds to cpp and cuda, so name one of them in --emit");
}

Settings text_only(Settings settings) {
  settings = with_preferences(std::move(settings));
  settings.emit = {*default_settings(settings.source).emit.begin()};
  settings.verify = Verify::None;
  return settings;
}

Pipeline::Pipeline(Settings settings, PipelineExtras extras)
    : settings_(with_preferences(std::move(settings))),
      dialect_(settings_.dialect()),
      common_metadata_(common_metadata(settings_)),
      longest_record_(extras.any_size ? SIZE_MAX : kLongestLine) {
  check_settings(settings_.generator);
  check_targets(settings_);
  if (emits(Target::Amdgcn)) amd_compiler_.emplace(settings_.amd_arch, settings_.opt_level);
  if (const auto options = compile_options(settings_, extras)) compiler_ = std::make_unique<Compiler>(*options);
  if (settings_.verify == Verify::Run) runner_ = std::make_unique<Runner>();
  if (settings_.backward && settings_.verify != Verify::None) backward_.emplace(settings_, runner_ || extras.ir);
}

Kernel Pipeline::draft(std::uint64_t index) const { return std::move(draft_all({&index, 1}).front()); }

// One stage at a time, since the code and tables of both do not fit the processor's caches together.
std::vector<Kernel> Pipeline::draft_all(std::span<const std::uint64_t> indices) const {
  std::vector<Kernel> kernels = transformed(indices, [this](std::uint64_t index) { return generate(index); });
  for (Kernel& kernel : kernels) {
    attempt(kernel, [&] { translate_for_cpu(kernel); });
    // Freed now, its memory serves the next kernel while it is still in the cache.
    if (!needs_mlir()) kernel.cpu.module.reset();
  }
  return kernels;
}

Kernel Pipeline::generate(std::uint64_t index) const {
  Kernel kernel;
  Metadata& metadata = kernel.record.metadata;
  metadata.seed = settings_.seed;
  metadata.index = index;
  attempt(kernel, [&] {
    GeneratedKernel generated = generate_kernel(settings_.generator, settings_.seed, index);
    kernel.record.python_source = std::move(generated.python_source);
    kernel.draw_launch = std::move(generated.draw_launch);
    metadata.category = std::move(generated.category);
    metadata.description = std::move(generated.description);
  });
  return kernel;
}

void Pipeline::finish(std::span<Kernel> kernels) const {
  const auto for_each = [&](void (Pipeline::*stage)(Kernel&) const) {
    for (Kernel& kernel : kernels) attempt(kernel, [&] { (this->*stage)(kernel); });
  };
  if (settings_.emits_for(Processor::Nvidia)) for_each(&Pipeline::translate_for_cuda);
  for_each(&Pipeline::limit_size);  // Before a huge text is compiled in vain.
  if (needs_mlir()) for_each(&Pipeline::translate_to_mlir);
  if (compiler_) compile(kernels);
  if (runner_) for_each(&Pipeline::run);
  if (backward_) for_each(&Pipeline::verify_backward);
  for_each(&Pipeline::fill_record);
  for_each(&Pipeline::limit_size);
}

std::size_t Pipeline::chunk_size() const { return compiler_ ? 8 : 32; }

void Pipeline::process(Kernel& kernel) const {
  attempt(kernel, [&] { translate_for_cpu(kernel); });
  finish({&kernel, 1});
}

void Pipeline::process(std::span<Kernel> kernels, int jobs) const {
  parallel_for(jobs, kernels.size(), [&](std::size_t i) { process(kernels[i]); });
}

CompileTimes Pipeline::compile_times() const { return compiler_ ? compiler_->times() : CompileTimes{}; }

void Pipeline::translate_for_cpu(Kernel& kernel) const {
  kernel.cpu = translate(kernel.record.python_source, Device::Cpu, dialect_);
  kernel.translated = true;
  Metadata& metadata = kernel.record.metadata;
  metadata.kernel_name = kernel.cpu.profile.kernel_name;
  metadata.structure = kernel.cpu.profile.structure;
  metadata.features = kernel.cpu.profile.features;
  metadata.block_size = block_size(Device::Cpu);
  metadata.shared_bytes = kernel.cpu.shared_bytes;
  // A real kernel's description says only where it is.
  kernel.record.specification =
      specification_of(kernel.cpu.module->tree, kernel.draw_launch ? metadata.description : "", *kernel.cpu.dialect);
  if (emits(Target::Cpp)) {
    kernel.record.cpp_forward = kernel.cpu.text.forward;
    kernel.record.cpp_support = kernel.cpu.text.support;
  }
  if (!settings_.backward) return;
  add_backward(kernel.cpu, Device::Cpu);
  metadata.backward = untested_backward(kernel.cpu.backward);
  if (emits(Target::Cpp)) {
    kernel.record.cpp_backward = kernel.cpu.backward.function;
    kernel.record.cpp_backward_support = kernel.cpu.backward.support;
  }
}

void Pipeline::translate_for_cuda(Kernel& kernel) const {
  kernel.cuda = translate(kernel.record.python_source, Device::Cuda, dialect_);
  kernel.record.metadata.block_size = block_size(Device::Cuda);
  kernel.record.metadata.shared_bytes = kernel.cuda.shared_bytes;
  if (emits(Target::Cuda)) {
    kernel.record.cuda_forward = kernel.cuda.text.forward;
    kernel.record.cuda_support = kernel.cuda.text.support;
  }
  if (emits(Target::Cuda) && settings_.backward) {
    add_backward(kernel.cuda, Device::Cuda);
    kernel.record.cuda_backward = kernel.cuda.backward.function;
    kernel.record.cuda_backward_support = kernel.cuda.backward.support;
  }
}

void Pipeline::translate_to_mlir(Kernel& kernel) const {
  std::string mlir = emit_mlir(kernel.cpu);
  if (amd_compiler_) {
    kernel.record.amdgcn = amd_compiler_->compile(mlir);
  } else {
    verify_mlir(mlir);
  }
  if (emits(Target::Mlir)) kernel.record.mlir = std::move(mlir);
}

void Pipeline::compile(std::span<Kernel> kernels) const {
  std::vector<CompileRequest> requests;
  for (const Kernel& kernel : kernels) {
    if (!kernel.rejection) requests.push_back({kernel.cpu.signature.name, kernel.cpu.text, kernel.cuda.text});
  }
  if (requests.empty()) return;
  std::vector<Compiled> results = compiler_->compile(requests);
  auto result = results.begin();
  for (Kernel& kernel : kernels) {
    if (kernel.rejection) continue;
    Compiled& compiled = *result++;
    kernel.rejection = std::move(compiled.rejection);
    if (kernel.rejection) continue;
    Record& record = kernel.record;
    kernel.llvm_ir = std::move(compiled.llvm_ir);
    kernel.nvvm_ir = std::move(compiled.nvvm_ir);
    kernel.object = std::move(compiled.object);
    if (emits(Target::Llvm)) record.llvm_ir = kernel.llvm_ir;
    if (emits(Target::Asm)) record.assembly = std::move(compiled.assembly);
    if (emits(Target::Nvvm)) record.nvvm_ir = kernel.nvvm_ir;
    if (emits(Target::Ptx)) record.ptx = std::move(compiled.ptx);
    if (emits(Target::Lto)) record.lto_ir = to_base64(compiled.lto_ir);
  }
}

void Pipeline::run(Kernel& kernel) const {
  if (!kernel.draw_launch) return run_observed(kernel);
  const RandomStream random(settings_.seed, kernel.record.metadata.index, "examples");
  RunOutcome outcome = runner_->make_examples(kernel.llvm_ir, kernel.cpu.signature, kernel.draw_launch, random);
  kernel.rejection = std::move(outcome.rejection);
  if (!kernel.rejection && settings_.emits_for(Processor::Nvidia)) {
    kernel.rejection = runner_->check_gpu_examples(kernel.nvvm_ir, kernel.cuda, outcome.examples);
    if (kernel.rejection) kernel.rejection->reason.insert(0, "gpu_");
  }
  if (!kernel.rejection) kernel.record.examples = std::move(outcome.examples);
}

// A real kernel is a record whatever becomes of its launches.
void Pipeline::run_observed(Kernel& kernel) const {
  RunOutcome outcome = runner_->pick_observed(kernel.llvm_ir, kernel.cpu.signature, std::move(kernel.observed));
  if (outcome.rejection) kernel.why_no_examples = outcome.rejection->reason;
  if (settings_.emits_for(Processor::Nvidia)) {
    std::erase_if(outcome.examples, [&](const Example& example) {
      const auto wrong = runner_->check_gpu_examples(kernel.nvvm_ir, kernel.cuda, {example});
      if (wrong) kernel.why_no_examples = "gpu_" + wrong->reason;
      return wrong.has_value();
    });
  }
  kernel.record.examples = std::move(outcome.examples);
}

void Pipeline::verify_backward(Kernel& kernel) const {
  backward_->compile(kernel);
  if (runner_) add_gradients(*runner_, kernel);
}

void Pipeline::limit_size(Kernel& kernel) const {
  Record& record = kernel.record;
  while (size_bound(record) > longest_record_) {
    std::string text;
    append_record(text, record, settings_.layout);
    if (text.size() + kRoomForIndex <= longest_record_) return;
    // A real kernel is a record with fewer examples, too.
    if (!record.metadata.origin || !record.examples || record.examples->empty()) {
      throw Refusal(kRecordTooLarge,
                    fmt::format("its record would take at least {} bytes, and the limit is {}: --emit fewer targets",
                                text.size(), longest_record_));
    }
    record.examples->pop_back();
    if (record.metadata.backward == kHasGradients && !has_gradients(record)) record.metadata.backward = kNotRun;
    if (!record.examples->empty()) continue;
    record.metadata.verified = name_of(Verify::Compile);
    kernel.why_no_examples = kRecordTooLarge;
  }
}

void Pipeline::fill_record(Kernel& kernel) const {
  kernel.record.id = record_id(kernel.record.python_source);
  for (const auto field : {&Metadata::device, &Metadata::verified, &Metadata::kgen_version, &Metadata::warp_version,
                           &Metadata::llvm_version, &Metadata::target, &Metadata::opt}) {
    kernel.record.metadata.*field = common_metadata_.*field;
  }
  if (runner_ && kernel.record.examples && kernel.record.examples->empty())
    kernel.record.metadata.verified = name_of(Verify::Compile);
}

}  // namespace kgen
