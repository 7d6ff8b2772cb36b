// Takes tensor programs to records.
#pragma once

#include "cuda/runner.h"
#include "pipeline/kernel.h"
#include "schemas/settings.h"
#include "tensor/draft.h"

namespace kgen {

// The texts and the name of a tensor record.
tensor::Draft draft_of(const Record& record);

class TensorPipeline final : public RecordSource {
 public:
  // Throws UsageError for settings that cannot work, and Error if a tool that they need is missing.
  explicit TensorPipeline(Settings settings);

  // Draws the program, and prints all its texts.
  Kernel draft(std::uint64_t index) const override;
  // Compiles and runs them.
  void finish(std::span<Kernel> kernels) const override;
  std::size_t chunk_size() const override;

 private:
  std::vector<std::string> categories_at(std::uint64_t index) const;
  void compile(Kernel& kernel) const;
  void run(Kernel& kernel) const;
  void add_device_code(Kernel& kernel) const;
  void limit_size(Kernel& kernel) const;

  bool emits_device_code() const;

  Settings settings_;
  mutable cuda::Runner runner_;
};

}  // namespace kgen
