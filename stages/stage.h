// What --from and --to can name: the Python source, or any target of --emit.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "schemas/record.h"

namespace kgen::exporting {

struct Stage {
  using Field = std::optional<std::string> Record::*;

  std::string_view name;
  std::string_view language;  // For a Markdown fence.
  std::string_view title;     // For the prompt. {opt}, {nvidia} and {amd} come from the record.
  Field code = nullptr;       // None for python_source.
  Field support = nullptr;    // Only Warp's own C++ and CUDA have this.
  bool is_backward = false;

  bool is_python() const { return code == nullptr; }
  bool is_specification() const { return code == &Record::specification; }
  bool is_warp_output() const { return support != nullptr; }
  bool is_compiled() const { return !is_python() && !is_specification() && !is_warp_output(); }
  bool is_encoded() const { return code == &Record::lto_ir; }
  bool is_for_nvidia() const { return language == "cuda" || title.find("{nvidia}") != std::string_view::npos; }
};

// Throws UsageError, naming the flag and the choices.
const Stage& find_stage(std::string_view flag, std::string_view name);

const Stage& forward_stage(const Stage& backward);

// Such as "PTX for sm_80 at O2".
std::string stage_title(const Stage& stage, const Record& record);

struct Cleaning {
  bool strip_quoted_python = false;
  bool drop_unpredictable = false;
  bool self_contained = false;  // The helpers join the code, and the support is only declared.
};

struct StageText {
  std::string support;
  std::string code;

  std::string whole() const { return support.empty() ? code : support + "\n\n" + code; }
};

// The flags of `kgen batch` that give a record this stage.
std::string flags_for(const Stage& stage);

// Empty for a converted record that is for the other device. Throws UsageError if the record lacks the stage.
StageText stage_text(const Stage& stage, const Record& record, Cleaning cleaning);

// Each completion that some export gives for the record, without white space around it.
std::set<std::string, std::less<>> exported_completions(const Stage& stage, const Record& record);

}  // namespace kgen::exporting
