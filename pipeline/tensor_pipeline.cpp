#include "pipeline/tensor_pipeline.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "cuda/compile/headers.h"
#include "extractor/run/compare.h"
#include "support/version.h"
#include "tensor/exam.h"

namespace kgen {
namespace {

void check_tensor_categories(const std::vector<Weight>& categories) {
  for (const Weight& category : categories) {
    if (std::ranges::count(tensor::kCategories, category.name) > 0) continue;
    throw UsageError(fmt::format("--categories: --source tensor has no '{}': choose from {}", category.name,
                                 fmt::join(tensor::kCategories, ", ")));
  }
  if (!categories.empty() && std::ranges::none_of(categories, [](const Weight& it) { return it.weight > 0; }))
    throw UsageError("--categories: at least one weight must be above zero");
}

}  // namespace

tensor::Draft draft_of(const Record& record) {
  const Metadata& metadata = record.metadata;
  return {metadata.kernel_name,        metadata.category,          metadata.description,
          metadata.features,           metadata.structure,         record.python_source,
          record.numpy_source.value(), record.cuda_source.value(), record.cuda_unfused.value()};
}

TensorPipeline::TensorPipeline(Settings settings) : settings_(std::move(settings)) {
  check_suits_source(settings_);
  check_tensor_categories(settings_.generator.categories);
  check_nvidia_arch(settings_.nvidia_arch);
  if (emits_device_code()) cuda::check_arch(settings_.nvidia_arch);
  // Now, and not once the job has made its directory.
  if (emits_device_code() || settings_.verify != Verify::None) cuda::find_toolkit();
}

Kernel TensorPipeline::draft(std::uint64_t index) const {
  Kernel kernel;
  Record& record = kernel.record;
  record.source = Source::Tensor;
  Metadata& metadata = record.metadata = {.device = "cuda",
                                          .seed = settings_.seed,
                                          .index = index,
                                          .verified = std::string(name_of(settings_.verify)),
                                          .kgen_version = std::string(kgen_version()),
                                          .llvm_version = llvm_version(),
                                          .target = architectures(settings_),
                                          .opt = std::string(opt_level_name(settings_.opt_level))};
  attempt(kernel, [&] {
    tensor::Draft drawn = tensor::draw_program(settings_.seed, index, categories_at(index), settings_.generator.size);
    record.id = record_id(drawn.torch_source);
    record.python_source = std::move(drawn.torch_source);
    record.numpy_source = std::move(drawn.numpy_source);
    record.cuda_source = std::move(drawn.cuda_source);
    record.cuda_unfused = std::move(drawn.cuda_unfused);
    metadata.kernel_name = std::move(drawn.name);
    metadata.category = std::move(drawn.category);
    metadata.description = std::move(drawn.description);
    metadata.features = std::move(drawn.features);
    metadata.structure = drawn.structure;
    kernel.translated = true;
  });
  return kernel;
}

void TensorPipeline::finish(std::span<Kernel> kernels) const {
  for (Kernel& kernel : kernels) {
    if (settings_.verify == Verify::Compile) attempt(kernel, [&] { compile(kernel); });
    if (settings_.verify == Verify::Run) attempt(kernel, [&] { run(kernel); });
    if (emits_device_code()) attempt(kernel, [&] { add_device_code(kernel); });
    attempt(kernel, [&] { limit_size(kernel); });
  }
}

std::size_t TensorPipeline::chunk_size() const {
  return settings_.verify == Verify::None && !emits_device_code() ? 16 : 1;
}

// Without a choice of the user's, the generator has its own shares.
std::vector<std::string> TensorPipeline::categories_at(std::uint64_t index) const {
  const std::vector<Weight>& categories = settings_.generator.categories;
  if (categories.empty()) return {};
  std::vector<double> weights(categories.size());
  std::ranges::transform(categories, weights.begin(), &Weight::weight);
  return {categories[RandomStream(settings_.seed, index, "tensor category").weighted(weights)].name};
}

void TensorPipeline::compile(Kernel& kernel) const {
  for (const auto field : {&Record::cuda_source, &Record::cuda_unfused}) {
    const cuda::Run built = runner_.compile({*(kernel.record.*field)}).compiled();
    if (built.ok()) continue;
    const std::string_view name = std::ranges::find(kTextFields, field, &TextField::member)->name;
    kernel.rejection = {built.reason, fmt::format("{}: {}", name, built.detail)};
    return;
  }
}

void TensorPipeline::run(Kernel& kernel) const {
  std::vector<Example> examples = tensor::checked_examples(draft_of(kernel.record), runner_);
  for (const Example& example : examples) {
    if (!run::all_finite(example.launch.inputs) || !run::all_finite(example.outputs))
      throw Refusal("not_finite", "an example holds an infinity or a NaN, which JSON cannot");
  }
  kernel.record.examples = std::move(examples);
}

void TensorPipeline::add_device_code(Kernel& kernel) const {
  cuda::DeviceCode code = runner_.device_code(*kernel.record.cuda_source, {settings_.nvidia_arch, settings_.opt_level});
  kernel.rejection = std::move(code.rejection);
  if (kernel.rejection) return;
  if (settings_.emit.contains(Target::Nvvm)) kernel.record.nvvm_ir = std::move(code.nvvm_ir);
  if (settings_.emit.contains(Target::Ptx)) kernel.record.ptx = std::move(code.ptx);
}

void TensorPipeline::limit_size(Kernel& kernel) const {
  std::string text;
  append_record(text, kernel.record, settings_.layout);
  if (text.size() <= kLongestLine) return;
  throw Refusal(kRecordTooLarge,
                fmt::format("its record would take {} bytes, and the limit is {}", text.size(), kLongestLine));
}

bool TensorPipeline::emits_device_code() const {
  return settings_.emit.contains(Target::Nvvm) || settings_.emit.contains(Target::Ptx);
}

}  // namespace kgen
