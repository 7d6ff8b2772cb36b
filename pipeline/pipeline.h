// Takes Warp kernels to records. A target is a row in schemas/targets.h and a stage in pipeline.cpp.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "extractor/compile/compiler.h"
#include "extractor/mlir/amd_compiler.h"
#include "extractor/run/runner.h"
#include "pipeline/backward_stage.h"
#include "pipeline/kernel.h"
#include "schemas/settings.h"

namespace kgen {

// A kernel from a user's project, for Pipeline::process().
Kernel extracted_kernel(std::string python_source, Origin origin, std::string description = "");

// Throws UsageError for an unknown architecture, and Error if MLIR is asked for and missing.
void check_targets(const Settings& settings);

// The same kernels or programs, but nothing compiled or run.
Settings text_only(Settings settings);

class Pipeline final : public RecordSource {
 public:
  // Throws UsageError for settings that cannot work, and Error if a tool that they need is missing.
  explicit Pipeline(Settings settings, PipelineExtras extras = {});

  // Generates and translates.
  Kernel draft(std::uint64_t index) const override;
  std::vector<Kernel> draft_all(std::span<const std::uint64_t> indices) const override;
  // Every later stage: the other targets, compiling and running.
  void finish(std::span<Kernel> kernels) const override;
  std::size_t chunk_size() const override;

  // For kernels whose source is given. With verify Run, their examples come from Kernel::observed.
  void process(Kernel& kernel) const;
  void process(std::span<Kernel> kernels, int jobs) const;

  CompileTimes compile_times() const override;

 private:
  Kernel generate(std::uint64_t index) const;
  void translate_for_cpu(Kernel& kernel) const;
  void translate_for_cuda(Kernel& kernel) const;
  void translate_to_mlir(Kernel& kernel) const;
  void compile(std::span<Kernel> kernels) const;
  void run(Kernel& kernel) const;
  void run_observed(Kernel& kernel) const;
  void verify_backward(Kernel& kernel) const;
  void fill_record(Kernel& kernel) const;
  void limit_size(Kernel& kernel) const;

  bool emits(Target target) const { return settings_.emit.contains(target); }
  bool needs_mlir() const { return emits(Target::Mlir) || amd_compiler_.has_value(); }

  Settings settings_;
  const Dialect& dialect_;
  Metadata common_metadata_;
  std::size_t longest_record_;
  std::unique_ptr<Compiler> compiler_;     // None if nothing is compiled.
  std::unique_ptr<Runner> runner_;         // None if nothing is run.
  std::optional<BackwardStage> backward_;  // None if no backward code is compiled.
  std::optional<AmdCompiler> amd_compiler_;
};

}  // namespace kgen
