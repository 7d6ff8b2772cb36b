// Given a kernel at one stage, write it at another. The judge compiles and runs the answer.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <memory>
#include <set>

#include "pipeline/known_faults.h"
#include "stages/cleaning.h"
#include "stages/outline.h"
#include "stages/self_contained.h"
#include "stages/stage.h"
#include "tasks/prompt.h"
#include "tasks/task.h"

namespace kgen {
namespace {

using namespace exporting;

// One record, as a row shows it.
struct Pair {
  const Stage& from;
  const Stage& to;
  Cleaning cleaning;  // Of the answer.
  StageText given;
  StageText answer;
  bool with_support = false;

  std::string completion() const { return with_support ? answer.whole() : answer.code; }
};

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

// What a prompt must say beside the kernel, so that it determines its answer.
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

std::string prompt_for(const Record& record, const Pair& pair, std::string_view text) {
  const StageText& answer = pair.answer;
  return fill_template(
      text, {
                {"code", [&] { return pair.given.whole(); }},
                {"fenced_code", [&] { return fenced(pair.given.whole(), pair.from.language); }},
                {"interface", [&] { return interface_of(record, pair); }},
                {"support", [&] { return answer.support; }},
                {"fenced_support", [&] { return fenced(answer.support, pair.to.language); }},
                {"signatures", [&] { return declarations_of(answer.code); }},
                {"fenced_signatures", [&] { return fenced(declarations_of(answer.code), pair.to.language); }},
                {"from", [&] { return stage_title(pair.from, record); }},
                {"to", [&] { return stage_title(pair.to, record); }},
                {"name", [&] { return record.metadata.kernel_name; }},
                {"description", [&] { return record.metadata.description; }},
            });
}

PromptOptions options_for(const eval::Language& target) {
  return {.from = find_stage("target", target.name).is_python() ? "specification" : "python",
          .to = std::string(target.name),
          .self_contained = target.may_define_helpers()};
}

void settle(PromptOptions& options) {
  const Stage& from = find_stage("--from", options.from);
  const Stage& to = find_stage("--to", options.to.value_or("cpp"));
  options.to = to.name;
  if (&from == &to) throw UsageError(fmt::format("--from and --to are both {}: name two stages", to.name));
  if (options.with_support && !to.is_warp_output())
    throw UsageError("--with-support needs --to cpp or --to cuda, or a backward stage");
  if (options.self_contained && (!to.is_warp_output() || to.is_backward || options.with_support))
    throw UsageError("--self-contained needs --to cpp or --to cuda, without --with-support");
  if (options.self_contained && !options.drop_unpredictable)
    throw UsageError("--self-contained drops what is unpredictable, so it cannot go with --keep-unpredictable");

  // Where the quotations would give the answer away, or the prompt has none to copy.
  if (!options.strip_quoted_python)
    options.strip_quoted_python = to.is_python() || from.is_compiled() || from.is_specification();
  // It ends in a single newline, which tokenizers do not merge with the completion's first word.
  if (!options.prompt) {
    options.prompt = from.is_specification()
                         ? "Write this kernel in {to}.\n\n{code}\n{interface}"
                         : "Translate this kernel from {from} to {to}.\n\n{fenced_code}\n{interface}";
  }
  const auto prompt_showing = [&](const char* code) {
    return prompt_for({.cpp_forward = "", .cuda_forward = ""}, {from, to, {}, {.code = code}, {}}, *options.prompt);
  };
  if (prompt_showing("a") == prompt_showing("b") && options.prompt->find("{description}") == std::string::npos)
    throw UsageError("--prompt: the template does not show the kernel: put {code} or {fenced_code} in it");
}

Exercise pose(Record& record, const PromptOptions& options, eval::Sandbox&) {
  Pair pair{.from = find_stage("--from", options.from),
            .to = find_stage("--to", *options.to),
            .cleaning = {*options.strip_quoted_python, options.drop_unpredictable},
            .with_support = options.with_support};
  if (mend(record, pair.from.code) || mend(record, pair.to.code))
    return {.left_out = "holding kgen 0.1.0's wrong code for tiles, which cannot be derived again"};
  pair.given = stage_text(pair.from, record, pair.cleaning);
  pair.cleaning.self_contained = options.self_contained;
  pair.answer = stage_text(pair.to, record, pair.cleaning);
  if (pair.given.code.empty() || pair.answer.code.empty())
    return {.left_out = pair.from.is_backward || pair.to.is_backward ? "having no backward code"
                                                                     : "being for the other device"};
  if (pair.to.is_specification() && options.drop_unpredictable)
    pair.answer.code = without_purpose(pair.answer.code, record.metadata.description);
  return {prompt_for(record, pair, *options.prompt), pair.completion()};
}

Scorer prepare(const Record& record, const TaskColumns&, const eval::JudgeOptions& options, eval::Sandbox& sandbox) {
  return [judge = std::make_shared<eval::Judge>(record, options, sandbox)](std::string_view completion) {
    return judge->judge(completion);
  };
}

}  // namespace

extern const Task translate_task{.name = "translate",
                                 .default_target = "cpp",
                                 .options_for = options_for,
                                 .settle = settle,
                                 .pose = pose,
                                 .prepare = prepare};

}  // namespace kgen
