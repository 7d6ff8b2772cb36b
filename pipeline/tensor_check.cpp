#include "pipeline/tensor_check.h"

#include <fmt/core.h>

#include <algorithm>

#include "pipeline/tensor_pipeline.h"
#include "support/version.h"
#include "tensor/exam.h"

namespace kgen {
namespace {

using Faults = std::vector<std::string>;

// A record does not say which categories and size its job asked for, so each way is tried.
std::optional<tensor::Draft> drawn_again(const Record& record) {
  const Metadata& metadata = record.metadata;
  for (const std::vector<std::string>& categories : {std::vector<std::string>(), {metadata.category}}) {
    if (!categories.empty() && std::ranges::count(tensor::kCategories, metadata.category) == 0) continue;
    for (const KernelSize size : {KernelSize::Mixed, KernelSize::Small, KernelSize::Large}) {
      try {
        tensor::Draft draft = tensor::draw_program(metadata.seed, metadata.index, categories, size);
        if (draft.torch_source == record.python_source) return draft;
      } catch (const Refusal&) {
        continue;
      }
    }
  }
  return std::nullopt;
}

void compare_with_draw(const Record& record, Faults& faults) {
  const std::optional<tensor::Draft> drawn = drawn_again(record);
  if (!drawn) return faults.push_back("torch_source: is not what metadata.seed and metadata.index give");
  const tensor::Draft stored = draft_of(record);
  const auto compare = [&](std::string_view field, auto member) {
    if (stored.*member != *drawn.*member) faults.push_back(fmt::format("{}: is not what torch_source gives", field));
  };
  compare("numpy_source", &tensor::Draft::numpy_source);
  compare("cuda_source", &tensor::Draft::cuda_source);
  compare("cuda_unfused", &tensor::Draft::cuda_unfused);
  compare("metadata.kernel_name", &tensor::Draft::name);
  compare("metadata.category", &tensor::Draft::category);
  compare("metadata.features", &tensor::Draft::features);
  compare("metadata.structure", &tensor::Draft::structure);
}

void compare_device_code(const Record& record, cuda::Runner& runner, Faults& faults) {
  Settings settings;
  try {
    apply_setting(settings, "opt", record.metadata.opt);
    apply_setting(settings, "arch", record.metadata.target);
    cuda::check_arch(settings.nvidia_arch);
  } catch (const UsageError& error) {
    return faults.push_back(std::string("metadata.target: ") + error.what());
  }
  const cuda::DeviceCode code = runner.device_code(*record.cuda_source, {settings.nvidia_arch, settings.opt_level});
  if (record.nvvm_ir && record.nvvm_ir != code.nvvm_ir) faults.emplace_back("nvvm_ir: is not what cuda_source gives");
  if (record.ptx && record.ptx != code.ptx) faults.emplace_back("ptx: is not what cuda_source gives");
}

}  // namespace

Faults tensor_faults(const Record& record, cuda::Runner& runner, const std::function<void(std::string)>& note) {
  const Metadata& metadata = record.metadata;
  const bool same_release = metadata.kgen_version == kgen_version();
  Faults faults;
  if (same_release) {
    compare_with_draw(record, faults);
  } else {
    note(
        fmt::format("Tensor records of kgen {} were run on new examples. Only that version can confirm their own, "
                    "and their NumPy.",
                    metadata.kgen_version));
  }
  try {
    const bool is_run = metadata.verified == name_of(Verify::Run);
    if (is_run && tensor::checked_examples(draft_of(record), runner) != record.examples && same_release)
      faults.emplace_back("examples: are not what torch_source gives");
  } catch (const Refusal& refusal) {
    faults.push_back(fmt::format("torch_source: is rejected ({}): {}", refusal.reason(), refusal.what()));
  }
  if (!record.nvvm_ir && !record.ptx) return faults;
  if (same_release && metadata.llvm_version == llvm_version()) {
    compare_device_code(record, runner, faults);
  } else {
    note(fmt::format("Only kgen {} with LLVM {} can confirm the nvvm_ir and ptx of its records.", metadata.kgen_version,
                     metadata.llvm_version));
  }
  return faults;
}

}  // namespace kgen
