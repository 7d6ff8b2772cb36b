#include "stages/stage.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <vector>

#include "schemas/targets.h"
#include "stages/cleaning.h"
#include "stages/self_contained.h"
#include "support/error.h"
#include "support/utf8.h"

namespace kgen::exporting {
namespace {

constexpr Stage kStages[] = {
    {"python", "python", "NVIDIA Warp Python"},
    {"cpp", "cpp", "Warp's C++ for the CPU", &Record::cpp_forward, &Record::cpp_support},
    {"llvm", "llvm", "LLVM IR for x86-64 at {opt}", &Record::llvm_ir},
    {"asm", "asm", "x86-64 assembly at {opt}", &Record::assembly},
    {"cuda", "cuda", "Warp's CUDA C++", &Record::cuda_forward, &Record::cuda_support},
    {"nvvm", "llvm", "NVVM IR for {nvidia} at {opt}", &Record::nvvm_ir},
    {"ptx", "ptx", "PTX for {nvidia} at {opt}", &Record::ptx},
    {"lto", "text", "LTO-IR for {nvidia}, in base64", &Record::lto_ir},
    {"mlir", "mlir", "MLIR in the gpu dialect", &Record::mlir},
    {"amdgcn", "asm", "AMD GPU assembly for {amd} at {opt}", &Record::amdgcn},
    {"backward", "cpp", "Warp's backward C++ for the CPU", &Record::cpp_backward, &Record::cpp_backward_support, true},
    {"cuda-backward", "cuda", "Warp's backward CUDA C++", &Record::cuda_backward, &Record::cuda_backward_support, true},
    {"specification", "text", "a specification", &Record::specification},
};
static_assert(std::size(kStages) == std::size(kTargets) + 4, "each target is a stage");

// From a list such as "x86-64,sm_80".
std::string_view architecture(std::string_view list, std::string_view prefix) {
  list.remove_prefix(std::min(list.find(prefix), list.size()));
  return list.substr(0, list.find(','));
}

[[noreturn]] void refuse_missing(const Stage& wanted, const Record& record) {
  std::vector<std::string_view> present;
  for (const Stage& stage : kStages) {
    if (stage.is_python() || record.*stage.code) present.push_back(stage.name);
  }
  throw UsageError(fmt::format("record {0} has no {1} stage, only {2}: that needs a dataset made with {3}", record.id,
                               wanted.name, fmt::join(present, ", "), flags_for(wanted)));
}

}  // namespace

const Stage& find_stage(std::string_view flag, std::string_view name) {
  std::vector<std::string_view> names;
  for (const Stage& stage : kStages) {
    if (stage.name == name) return stage;
    names.push_back(stage.name);
  }
  throw UsageError(fmt::format("{}: unknown stage '{}': choose from {}", flag, name, fmt::join(names, ", ")));
}

const Stage& forward_stage(const Stage& backward) { return find_stage("", backward.language); }

std::string flags_for(const Stage& stage) {
  if (stage.is_specification()) return "kgen 0.2.0 or later";
  return stage.is_backward ? fmt::format("--emit {} --backward", stage.language) : fmt::format("--emit {}", stage.name);
}

std::string stage_title(const Stage& stage, const Record& record) {
  const Metadata& metadata = record.metadata;
  return fmt::format(fmt::runtime(stage.title), fmt::arg("opt", metadata.opt),
                     fmt::arg("nvidia", architecture(metadata.target, "sm_")),
                     fmt::arg("amd", architecture(metadata.target, "gfx")));
}

StageText stage_text(const Stage& stage, const Record& record, Cleaning cleaning) {
  if (stage.is_python()) return {.code = record.python_source};
  const std::optional<std::string>& code = record.*stage.code;
  if (!code && record.is_converted() && stage.is_warp_output() && !stage.is_backward) return {};
  if (!code) refuse_missing(stage, record);
  StageText text{.code = *code};
  if (stage.is_warp_output()) {
    text.support = (record.*stage.support).value_or("");
    if (cleaning.self_contained) {
      const auto [helpers, given] = part_support(text.support);
      text = {given, StageText{helpers, text.code}.whole()};
    }
    if (cleaning.drop_unpredictable) text.support = without_empty_adjoints(text.support);
    for (std::string* part : {&text.support, &text.code}) {
      if (cleaning.strip_quoted_python) *part = without_quoted_python(*part);
      if (cleaning.drop_unpredictable) *part = without_line_markers(*part);
    }
  }
  if (cleaning.drop_unpredictable) {
    const std::vector<std::string> names = hashed_struct_names(text.whole(), record.python_source);
    for (std::string* part : {&text.support, &text.code}) *part = without_struct_hashes(std::move(*part), names);
  }
  if (cleaning.self_contained) text.support = declarations_of(text.support);
  return text;
}

std::set<std::string, std::less<>> exported_completions(const Stage& stage, const Record& record) {
  std::set<std::string, std::less<>> texts;
  for (const Cleaning cleaning :
       {Cleaning{false, false}, {false, true}, {true, false}, {true, true}, {false, true, true}, {true, true, true}}) {
    const StageText exported = stage_text(stage, record, cleaning);
    if (exported.code.empty()) break;
    texts.emplace(python_strip(exported.code));
    texts.emplace(python_strip(exported.whole()));
  }
  return texts;
}

}  // namespace kgen::exporting
