// The flags of `kgen export`. docs/training.md describes each.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "language/difficulty.h"
#include "schemas/settings.h"
#include "tasks/task.h"

namespace kgen::exporting {

// TRL calls the first three standard prompt-completion, conversational language modelling, and conversational
// prompt-completion.
enum class Form : std::uint8_t { PromptCompletion, Messages, Chat, KernelBench };
inline constexpr std::array<std::string_view, 4> kFormNames = {"prompt-completion", "messages", "chat", "kernelbench"};

enum class Format : std::uint8_t { Jsonl, ZstdJsonl, Parquet };
inline constexpr std::array<std::string_view, 3> kFormatNames = {"jsonl", "jsonl.zst", "parquet"};  // And extensions.

inline std::string_view name_of(Form form) { return kFormNames[static_cast<int>(form)]; }
inline std::string_view name_of(Format format) { return kFormatNames[static_cast<int>(format)]; }

struct RowOptions {
  PromptOptions prompts;
  Form form = Form::PromptCompletion;
  std::string system;
  bool extra_columns = false;
  bool with_record = false;
  std::string tokenizer;
};

// Both ends are allowed.
struct Bounds {
  std::optional<std::uint64_t> low;
  std::optional<std::uint64_t> high;

  bool is_set() const { return low || high; }
  bool allows(std::uint64_t value) const { return value >= low.value_or(0) && value <= high.value_or(value); }
};

struct FilterOptions {
  std::vector<std::string> categories;  // Any of these.
  std::vector<std::string> features;    // All of these.
  std::vector<std::string> without_categories;
  std::vector<std::string> without_features;
  Bounds lines;  // Of the kernel.
  Bounds chars;  // Of all the text of a row.
  Bounds tokens;
  std::optional<Difficulty> difficulty;
  std::vector<std::string> without_structures_of;  // Paths of records.
};

inline constexpr std::uint64_t kMostElements = 1 << 24;  // And the default. The harness keeps indices in float32.

struct ExportOptions {
  std::string path;
  std::string output;
  RowOptions rows;
  FilterOptions filter;
  Format format = Format::Jsonl;
  std::uint64_t file_bytes = 256 * kMegabyte;  // Of JSON, before it is compressed.
  std::optional<Split> split;                  // For every row.
  std::optional<std::uint64_t> elements;       // For KernelBench.
  bool overwrite = false;
  int jobs = 0;
};

}  // namespace kgen::exporting
