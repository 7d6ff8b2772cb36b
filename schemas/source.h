// Where records come from. pipeline/by_source.h has what each source does; this is what its records look like.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace kgen {

enum class Source : std::uint8_t { Warp, Tensor };

struct SourceInfo {
  Source source;
  std::string_view name;           // As --source spells it.
  std::string_view program_field;  // The key of Record::python_source.
  std::string_view module_head;    // What makes a module of that text.
  bool is_launched;                // Examples have a `dim`, and their outputs are among their inputs.

  // For cards.
  std::string_view title;
  std::string_view long_title;
  std::string_view paired_with;
  std::string_view program_description;
  std::string_view tag;
};

// In the order of the enum.
inline constexpr std::array<SourceInfo, 2> kSources = {{
    {Source::Warp, "warp", "python_source", "import warp as wp\n\n", true, "Warp kernels",
     "kernels in NVIDIA Warp's Python dialect", "its compiled forms",
     "One kernel and all that it needs. With `import warp as wp` above it, it is a module", "nvidia-warp"},
    {Source::Tensor, "tensor", "torch_source", "", false, "Tensor programs", "tensor programs in PyTorch",
     "a fused CUDA program", "A module that defines `forward` with PyTorch", "pytorch"},
}};

constexpr const SourceInfo& source_info(Source source) { return kSources[static_cast<int>(source)]; }
constexpr std::string_view name_of(Source source) { return source_info(source).name; }

}  // namespace kgen
