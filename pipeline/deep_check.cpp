#include "pipeline/deep_check.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "extractor/mlir/tools.h"
#include "pipeline/known_faults.h"
#include "pipeline/tensor_check.h"

namespace kgen {
namespace {

std::string first_difference(std::string_view stored, std::string_view derived) {
  const std::size_t offset = std::ranges::mismatch(stored, derived).in1 - stored.begin();
  const std::size_t line_start = offset == 0 ? 0 : stored.rfind('\n', offset - 1) + 1;
  const std::size_t start = std::max(line_start, offset - std::min<std::size_t>(offset, 60));
  const auto excerpt = [&](std::string_view text) {
    return text.substr(start, std::min<std::size_t>(text.find('\n', start) - start, 120));
  };
  return fmt::format("its line {} has `{}`, but the source gives `{}`",
                     1 + std::ranges::count(stored.substr(0, offset), '\n'), excerpt(stored), excerpt(derived));
}

void compare_metadata(const Metadata& stored, const Metadata& derived, std::vector<std::string>& faults) {
  const auto compare = [&](std::string_view field, const auto& has, const auto& should_have) {
    if (has != should_have) {
      faults.push_back(fmt::format("metadata.{}: is {}, but the source gives {}", field, has, should_have));
    }
  };
  const auto hex = [](std::uint64_t value) { return fmt::format("{:016x}", value); };
  const auto list = [](const std::vector<std::string>& names) { return fmt::format("[{}]", fmt::join(names, ", ")); };
  compare("kernel_name", stored.kernel_name, derived.kernel_name);
  compare("block_size", stored.block_size, derived.block_size);
  compare("shared_bytes", stored.shared_bytes, derived.shared_bytes);
  // Running may have told more of backward code that compiles.
  if (stored.backward && derived.backward && (stored.verified != name_of(Verify::Run) || derived.backward != kNotRun))
    compare("backward", *stored.backward, *derived.backward);
  if (stored.kgen_version != derived.kgen_version) return;
  compare("structure", hex(stored.structure), hex(derived.structure));
  compare("features", list(stored.features), list(derived.features));
}

// Verifies the record's own MLIR, and runs it on the CPU if there are examples.
std::optional<Rejection> check_mlir(const Record& record, const KernelSignature& signature, Runner& runner) {
  try {
    verify_mlir(*record.mlir);
    if (!record.examples || record.examples->empty()) return std::nullopt;
    return runner.check_examples(mlir_to_cpu_ir(*record.mlir, signature), signature, *record.examples);
  } catch (const Refusal& refusal) {
    return Rejection{std::string(refusal.reason()), refusal.what()};
  }
}

}  // namespace

DeepCheck::DeepCheck(Device device) {
  if (device == Device::Cuda) gpu_.emplace();
}

std::vector<std::string> DeepCheck::faults(const Record& record) {
  if (record.source == Source::Tensor) {
    if (gpu_)
      throw UsageError("--device cuda launches one kernel of each record, and a tensor record is a whole program");
    return tensor_faults(record, programs_, [this](std::string text) { note(std::move(text)); });
  }
  const bool has_examples = record.examples && !record.examples->empty();
  if (gpu_ && (!record.ptx || !record.examples)) {
    throw Error("--device cuda needs records with ptx and examples: make them with --emit ptx and --verify run");
  }
  try {
    dialect_of(record);
  } catch (const Error& error) {
    return {std::string("metadata.warp_version: ") + error.what()};
  }
  Settings settings;
  try {
    settings = settings_of(record);
  } catch (const UsageError& error) {
    return {std::string("metadata.target: ") + error.what()};
  }
  const Kernel kernel = deriver_.derive(record, settings, {.ir = has_examples});
  if (kernel.rejection) {
    return {fmt::format("python_source: is rejected ({}): {}", kernel.rejection->reason, kernel.rejection->detail)};
  }
  if (record.is_converted()) {
    note("Records in the older format were translated and compiled, but their C++ was not compared: it holds hashes.");
    return {};
  }

  std::vector<std::string> faults;
  const Metadata& stored = record.metadata;
  const Metadata& derived = kernel.record.metadata;
  const bool same_tools = stored.kgen_version == derived.kgen_version && stored.llvm_version == derived.llvm_version;
  for (const TextField& field : kTextFields) {
    const std::optional<std::string>& text = record.*field.member;
    if (!text || text == kernel.record.*field.member) continue;
    if (same_tools || field.target == Target::Cpp || field.target == Target::Cuda) {
      faults.push_back(fmt::format("{}: {}", field.name, first_difference(*text, *(kernel.record.*field.member))));
    } else {
      note(fmt::format("{} differs in records of kgen {} with LLVM {}. Only those versions can confirm it.", field.name,
                       stored.kgen_version, stored.llvm_version));
    }
  }
  compare_metadata(stored, derived, faults);
  if (has_examples) run_examples(record, kernel, faults);
  if (const auto wrong = record.mlir ? check_mlir(record, kernel.cpu.signature, runner_) : std::nullopt) {
    faults.push_back(fmt::format("mlir: {}: {}", wrong->reason, wrong->detail));
  }
  if (const auto wrong = gpu_ && faults.empty() ? gpu_->fault(record, kernel.cuda) : std::nullopt) {
    faults.push_back(fmt::format("ptx: on the GPU: {}: {}", wrong->reason, wrong->detail));
  }
  return faults;
}

void DeepCheck::run_examples(const Record& record, const Kernel& derived, std::vector<std::string>& faults) {
  const std::vector<Example>& examples = *record.examples;
  const auto passes = [&](std::string_view field, const std::optional<Rejection>& wrong) {
    if (wrong) faults.push_back(fmt::format("{}: {}: {}", field, wrong->reason, wrong->detail));
    return !wrong;
  };
  // No code can be blamed for missing an example that the source does not give.
  if (!passes("examples", runner_.check_examples(derived.llvm_ir, derived.cpu.signature, examples))) return;
  passes("examples.gradients", check_gradients(runner_, derived, examples));
  if (record.llvm_ir && record.llvm_ir != derived.llvm_ir) {
    passes("llvm_ir", runner_.check_examples(*record.llvm_ir, derived.cpu.signature, examples));
  }
  if (record.nvvm_ir) {
    passes("nvvm_ir", runner_.check_gpu_examples(*record.nvvm_ir, derived.cuda, examples));
  } else if (!derived.nvvm_ir.empty() && record.ptx == derived.record.ptx) {
    // PTX cannot run here, but the IR that gives the same PTX can.
    const char* field = record.ptx ? "ptx" : record.cuda_forward ? "cuda_forward" : "lto_ir";
    passes(field, runner_.check_gpu_examples(derived.nvvm_ir, derived.cuda, examples));
  } else if (record.ptx && !gpu_ && may_lack_tile_guards(record)) {
    faults.push_back(fmt::format(
        "ptx: kgen {} often made it wrong for tiles, and only a GPU can tell. `kgen export` derives it again",
        record.metadata.kgen_version));
  }
}

void DeepCheck::note(std::string text) {
  const std::scoped_lock lock(mutex_);
  notes_.insert(std::move(text));
}

}  // namespace kgen
