#include "dataset_tools/eval/judge.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "dataset_tools/eval/completions.h"
#include "dataset_tools/eval/fresh_inputs.h"
#include "dataset_tools/export/stage.h"
#include "extractor/run/compare.h"
#include "extractor/run/rejected.h"
#include "extractor/translate.h"
#include "language/diagnostics.h"
#include "support/hash.h"

namespace kgen::eval {
namespace {

using run::Rejected;

constexpr std::size_t kMaxCompletionBytes = 4 << 20;
constexpr int kFewestGuessedTests = 4;  // That change an array, for a record without examples.
constexpr const char* kReferenceFails = "reference_fails";
constexpr const char* kNoExamples = "no_examples";

const std::string& reference_text(const Record& record, Language target) {
  if (target == Language::Python) return record.python_source;
  const bool cpp = target == Language::Cpp;
  const std::optional<std::string>& text = cpp ? record.cpp_forward : record.llvm_ir;
  if (text) return *text;
  throw UsageError(fmt::format("record {0} has no {1}: --target {2} needs a dataset made with --emit {2}", record.id,
                               cpp ? "cpp_forward" : "llvm_ir", cpp ? "cpp" : "llvm"));
}

// A model that was trained on a cleaned export can match only the cleaned text.
bool is_exported_reference(const Record& record, Language target, std::string_view code) {
  if (target == Language::Python) return false;
  const exporting::Stage& stage = exporting::find_stage("--target", target == Language::Cpp ? "cpp" : "llvm");
  return exporting::is_exported_completion(stage, record, code);
}

// How a run falls short of the tests, of which the first `stored_count` come from the record.
std::optional<Rejection> first_failure(const run::Layout& layout, std::span<const Example> tests, int stored_count,
                                       const RunReport& report) {
  for (int index = 0; index < std::ssize(tests); ++index) {
    const std::string place = index < stored_count ? fmt::format("example {}: ", index + 1)
                                                   : fmt::format("fresh input {}: ", index - stored_count + 1);
    if (index >= std::ssize(report.outputs) || !report.outputs[index]) {
      Rejection failure = report.rejection.value_or(Rejection{run::reason::kCrash, "it gives no outputs"});
      if (index > 0) failure.detail.insert(0, place);
      return failure;
    }
    const auto difference = run::first_difference(layout, tests[index].launch, tests[index].outputs,
                                                  *report.outputs[index], run::Tolerance::ByType);
    if (difference) return Rejection{run::reason::kWrongOutput, place + *difference};
  }
  return std::nullopt;
}

// Code that has run can write its own report. It cannot make one that passes, but must not invent reasons either.
Rejection with_known_reason(Rejection failure) {
  namespace reason = run::reason;
  for (const std::string_view known :
       {reason::kWrongOutput, reason::kCrash, reason::kOutOfBounds, reason::kTimeout, reason::kMemory,
        reason::kForbiddenCall, reason::kUninitialized, "wrong_signature"}) {
    if (failure.reason == known && failure.detail.size() < 1000) return failure;
  }
  return {reason::kCrash, "it overwrites its own report"};
}

bool is_word_character(char character) {
  return std::isalnum(static_cast<unsigned char>(character)) != 0 || character == '_';
}

std::string_view word_at(std::string_view text, std::size_t start) {
  text.remove_prefix(start);
  return text.substr(0, std::ranges::find_if_not(text, is_word_character) - text.begin());
}

std::string_view without_hash(std::string_view name) {
  constexpr std::size_t kDigits = 8;
  const std::size_t last_other = name.find_last_not_of("0123456789abcdef");
  const bool hashed = name.size() > kDigits && last_other == name.size() - kDigits - 1 && name[last_other] == '_';
  return hashed ? name.substr(0, last_other) : name;
}

}  // namespace

std::string with_struct_hashes(std::string_view code, std::string_view support) {
  constexpr std::string_view kKeyword = "struct ";
  std::multimap<std::string_view, std::string_view> real_names;
  for (auto at = support.find(kKeyword); at != std::string_view::npos; at = support.find(kKeyword, at + 1)) {
    const std::string_view name = word_at(support, at + kKeyword.size());
    if (without_hash(name) != name) real_names.emplace(without_hash(name), name);
  }
  std::string result;
  for (std::size_t at = 0; at < code.size();) {
    const std::string_view word = word_at(code, at);
    const bool is_member = result.ends_with("::") || result.ends_with("->") || result.ends_with('.');
    if (word.empty()) {
      result += code[at++];
      continue;
    }
    const std::string_view stem = without_hash(word);
    result += !is_member && real_names.count(stem) == 1 ? real_names.find(stem)->second : word;
    at += word.size();
  }
  return result;
}

Judge::Judge(const Record& record, const JudgeOptions& options, Sandbox& sandbox)
    : record_(record),
      options_(options),
      sandbox_(sandbox),
      reference_(tidied(reference_text(record, options.target))),
      support_(record.cpp_support.value_or("")),
      layout_{record.metadata.kernel_name} {
  if (record_.legacy) return;
  try {
    prepare_tests(record);
  } catch (const Refusal& refusal) {
    obstacle_ = {kReferenceFails, fmt::format("this kgen cannot read the record's source: {}", refusal.what())};
  } catch (const Rejected& rejected) {
    obstacle_ = {record.examples && !record.examples->empty() ? kReferenceFails : kNoExamples, rejected.what()};
  }
  if (obstacle_) tests_.clear();
}

// Runs the reference in one form. It must reproduce the stored examples. Returns the sound ones among `offered`.
std::vector<Example> Judge::keep_sound(Trial trial, std::vector<Launch> offered) {
  for (const Example& example : tests_) trial.launches.push_back(example.launch);
  trial.launches.insert(trial.launches.end(), offered.begin(), offered.end());
  trial.layout = layout_;
  trial.required = tests_.size();
  // The user's limits are meant for completions, and tight ones must not thin out the tests.
  trial.cpu_seconds = std::max(options_.cpu_seconds, 60);
  trial.memory_mb = std::max(options_.memory_mb, JudgeOptions().memory_mb);
  RunReport report = sandbox_.run(trial).report;
  if (auto failure = report.rejection ? report.rejection : first_failure(layout_, tests_, stored_count_, report)) {
    throw Rejected(kReferenceFails, "the record's own code fails: " + failure->detail);
  }
  report.outputs.resize(trial.launches.size());
  std::vector<Example> sound;
  for (std::size_t index = 0; index < offered.size(); ++index) {
    auto& outputs = report.outputs[tests_.size() + index];
    if (outputs) sound.push_back({std::move(offered[index]), std::move(*outputs)});
  }
  return sound;
}

void Judge::prepare_tests(const Record& record) {
  const Translation translation = translate(record.python_source);
  layout_ = run::lay_out(translation.signature);
  RandomStream random(options_.seed, hash64(record.id), "fresh inputs");
  std::vector<Launch> models;
  for (const Example& example : record.examples.value_or(std::vector<Example>())) {
    models.push_back(tests_.emplace_back(run::normalized(layout_, example)).launch);
  }
  stored_count_ = static_cast<int>(tests_.size());
  if (models.empty()) models = guess_launches(layout_, random);

  const KernelText text =
      record.cpp_forward && record.cpp_support ? KernelText{support_, *record.cpp_forward} : translation.text;
  std::vector<Example> fresh = keep_sound({Language::Cpp, text.support, text.forward},
                                          vary_launches(layout_, models, options_.fresh_inputs, random));
  if (record.llvm_ir) {
    // Where the optimised code parts from the unoptimised, the input has met undefined behaviour and proves nothing.
    std::vector<Launch> launches;
    launches.reserve(fresh.size());
    for (const Example& example : fresh) launches.push_back(example.launch);
    const std::vector<Example> optimised = keep_sound({.language = Language::Llvm, .text = *record.llvm_ir}, launches);
    std::erase_if(fresh, [&](const Example& example) {
      const auto twin = std::ranges::find(optimised, example.launch, &Example::launch);
      return twin == optimised.end() ||
             run::first_difference(layout_, example.launch, example.outputs, twin->outputs, run::Tolerance::Fine);
    });
  }
  const auto changes_an_array = [](const Example& example) { return !example.outputs.empty(); };
  if (stored_count_ == 0 && std::ranges::count_if(fresh, changes_an_array) < kFewestGuessedTests) {
    throw Rejected(kNoExamples, "the record has no examples, and guessed inputs do not suit its kernel");
  }
  std::ranges::move(fresh, std::back_inserter(tests_));
}

Trial Judge::trial_of(std::string code) const {
  Trial trial{.language = options_.target,
              .text = std::move(code),
              .layout = layout_,
              .required = tests_.size(),
              .cpu_seconds = options_.cpu_seconds,
              .memory_mb = options_.memory_mb};
  // A completion that defines the argument struct has brought its own support code.
  if (options_.target == Language::Cpp && trial.text.find("struct wp_args_") == std::string::npos) {
    trial.support = support_;
    trial.text = with_struct_hashes(trial.text, support_);
  }
  for (const Example& test : tests_) trial.launches.push_back(test.launch);
  return trial;
}

Verdict Judge::judge(std::string_view answer) const {
  // A reference may itself hold a fence, in a docstring.
  std::string code = tidied(answer);
  if (code != reference_) code = extract_code(answer, options_.target == Language::Python ? "def " : "_kernel_forward");
  Verdict verdict{.exact = code == reference_ || is_exported_reference(record_, options_.target, code)};
  if (record_.legacy) {
    verdict.reason = "older_format";
    verdict.detail = "a record in the older format has no support code or examples, so only its text is compared";
    return verdict;
  }

  TrialOutcome outcome;
  if (code.empty()) {
    outcome.report.rejection = {"empty", "it holds no code"};
  } else if (code.size() > kMaxCompletionBytes) {
    outcome.report.rejection = {"too_long", fmt::format("it is longer than {} MB", kMaxCompletionBytes >> 20)};
  } else {
    outcome = sandbox_.run(trial_of(std::move(code)));
  }
  verdict.compiles = outcome.built;

  std::optional<Rejection> failure = outcome.built ? obstacle_ : outcome.report.rejection;
  // Without tests even a failure to compile stays unjudged: counting only the failures would bias the score.
  if (!obstacle_) {
    if (outcome.built) failure = first_failure(layout_, tests_, stored_count_, outcome.report);
    if (outcome.built && failure) failure = with_known_reason(*failure);
    verdict.correct = !failure;
    verdict.stored_examples = stored_count_;
    verdict.fresh_inputs = static_cast<int>(tests_.size()) - stored_count_;
  }
  verdict.reason = failure ? failure->reason : "correct";
  verdict.detail = failure ? failure->detail : "";
  return verdict;
}

}  // namespace kgen::eval
