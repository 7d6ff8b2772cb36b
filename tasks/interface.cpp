#include "tasks/interface.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "stages/cleaning.h"
#include "stages/outline.h"
#include "stages/self_contained.h"

namespace kgen::exporting {
namespace {

std::string section(std::string_view heading, std::string_view code, std::string_view language) {
  return code.empty() ? "" : fmt::format("\n{}:\n\n{}\n", heading, fenced(code, language));
}

std::string version_and_block(const Record& record, const Stage& to) {
  if (record.metadata.warp_version.empty()) return "";
  const std::string block =
      to.is_for_nvidia() ? fmt::format(", with blocks of {} threads", record.metadata.block_size) : "";
  return fmt::format("\nThis is Warp {}{}.\n", record.metadata.warp_version, block);
}

std::string defined_already(const Record& record, const Pair& pair) {
  // Compiled code no longer shows where a helper ends and its caller begins.
  const auto shown = [&](const std::string& support) {
    return pair.from.is_compiled() ? support : declarations_of(support);
  };
  if (pair.cleaning.self_contained) return pair.answer.support;
  std::string own = pair.with_support ? "" : shown(pair.answer.support);
  if (!pair.to.is_backward) return own;
  std::string forward = shown(stage_text(forward_stage(pair.to), record, pair.cleaning).support);
  return own.empty() ? forward : StageText{forward, own}.whole();
}

// Those that the answer has and the prompt lacks.
std::string other_names(const Record& record, const Pair& pair, std::string_view prompt) {
  if (pair.to.is_python() || pair.to.is_specification()) return "";
  // LTO-IR hides its names, which are those of the CUDA that it came from.
  const std::string code = pair.to.is_encoded() ? record.cuda_support.value_or(record.cpp_support.value_or("")) + " " +
                                                      record.metadata.kernel_name + "_cuda_kernel_forward"
                                                : pair.completion();
  std::set<std::string> names = made_up_names(code, record.python_source);
  std::erase_if(names, [&](const std::string& name) { return prompt.find(name) != std::string_view::npos; });
  return names.empty() ? "" : fmt::format("\nUse these names: {}.\n", fmt::join(names, ", "));
}

}  // namespace

std::string fenced(std::string_view code, std::string_view language) {
  std::string fence = "```";
  while (code.find(fence) != std::string_view::npos) fence += fence;
  return fmt::format("{0}{1}\n{2}\n{0}", fence, language, code.substr(0, code.find_last_not_of('\n') + 1));
}

std::string interface_of(const Record& record, const Pair& pair) {
  std::string text = version_and_block(record, pair.to);
  if (pair.to.is_warp_output()) {
    text += section("These are defined already", defined_already(record, pair), pair.to.language);
    text += section("Write these functions", declarations_of(pair.completion()), pair.to.language);
  } else if (!pair.from.is_python() && !pair.from.is_specification()) {
    text += section("The kernel's Python has this outline", outline_of(record.python_source), "python");
  }
  return text + other_names(record, pair, pair.given.whole() + text);
}

}  // namespace kgen::exporting
