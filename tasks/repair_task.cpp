// Given a kernel with one mistake, how that shows, and what the kernel should do, write it without the mistake.
#include <fmt/core.h>

#include <memory>

#include "tasks/feedback.h"
#include "tasks/prompt.h"
#include "tasks/repair/gradient_judge.h"
#include "tasks/repair/puzzle.h"
#include "tasks/repair/python_text.h"
#include "tasks/repair/warp_errors.h"

namespace kgen {
namespace {

using repair::Fault;

constexpr std::string_view kRepairPrompt =
    R"(This kernel, in {from}, has one mistake. Answer with all of its code, mended.

{fenced_code}

{symptom}

This is what it should do. {specification}
{interface})";

bool is_of_gradients(const Fault& fault) { return fault.reasons == repair::kWrongGradient; }

Scorer kernel_scorer(const Record& record, bool with_gradients, const eval::JudgeOptions& options,
                     eval::Sandbox& sandbox) {
  Scorer score = task_named(kDefaultTask).prepare(record, {}, options, sandbox);
  if (!with_gradients) return score;
  return [score = std::move(score), gradients = std::make_shared<repair::GradientJudge>(record, options, sandbox)](
             std::string_view answer) { return gradients->extend(score(answer)); };
}

// A record's kernel as a puzzle shows it.
class Patient {
 public:
  explicit Patient(Record record) : record_(std::move(record)) {
    record_.python_source = repair::bare_python(record_.python_source);
  }

  const Record& record() const { return record_; }

  std::string specification() const {
    return repair::specification_apart(record_.python_source, record_.metadata.description, dialect_of(record_));
  }

  std::optional<repair::Puzzle> find_puzzle(eval::Sandbox& sandbox) const {
    if (record_.is_converted()) return std::nullopt;
    const std::string& code = record_.python_source;
    const std::string described = specification();
    const eval::JudgeOptions options = repair::witness_options(eval::language_named("python"));
    const Scorer score = kernel_scorer(record_, false, options, sandbox);
    std::optional<repair::GradientJudge> gradients;

    const auto admits = [&](const Fault& fault, const repair::Edit& edit, const std::string& broken) {
      if (is_of_gradients(fault) ? !is_differentiable() : repair::quotes_place(described, code, edit.place))
        return false;
      const std::optional<Refusal> refusal = refusal_of(broken);
      if (fault.reasons != "compile_error") return !refusal;
      return refusal && repair::warp_error_for(*refusal, broken) &&
             (refusal->reason() == reason::kConstantMutated) == (fault.name == "literal_in_loop");
    };
    const auto judge = [&](const Fault& fault, const std::string& broken) {
      if (!is_of_gradients(fault)) return score(broken);
      if (!gradients) gradients.emplace(record_, options, sandbox);
      const eval::Verdict verdict = gradients->extend(score(broken));
      const bool can_be_mended = verdict.correct == false && gradients->extend(score(code)).correct == true;
      return can_be_mended ? verdict : eval::Verdict();
    };
    return repair::find_puzzle(code, repair::python_faults(), score, {admits, judge});
  }

  // A compiler's error is in Warp's words.
  std::string symptom_of(const repair::Puzzle& puzzle) const {
    eval::Verdict verdict = puzzle.verdict;
    if (const std::optional<Refusal> refusal = refusal_of(puzzle.broken))
      verdict.detail = *repair::warp_error_for(*refusal, puzzle.broken);
    return feedback_on(verdict);
  }

 private:
  std::optional<Refusal> refusal_of(std::string_view code) const try {
    translate(code, Device::Cpu, dialect_of(record_));
    return std::nullopt;
  } catch (const Refusal& refusal) {
    return refusal;
  }

  // Gradients are compared on the CPU, where a tile has one thread.
  bool is_differentiable() const {
    const auto mentions = [&](const char* word) { return record_.python_source.find(word) != std::string::npos; };
    return has_gradients(record_) && !mentions("enable_backward") && !mentions("wp.tile");
  }

  Record record_;
};

void settle_repair(PromptOptions& options) {
  if (options.from != "python" || options.to.value_or("python") != "python" || options.with_support)
    throw UsageError("the task repair shows Python and asks for Python: leave out --from, --to and --with-support");
  options.to = "python";
  options.strip_quoted_python = true;
  if (!options.prompt) options.prompt = kRepairPrompt;
  repair::check_template(*options.prompt);
}

Exercise pose_repair(Record& record, const PromptOptions& options, eval::Sandbox& sandbox) {
  const Patient patient(record);
  const std::optional<repair::Puzzle> puzzle = patient.find_puzzle(sandbox);
  if (!puzzle) return {.left_out = repair::kNoFault};
  const auto interface = [&] {
    return fmt::format("\nThis is Warp {}.{}\n", record.metadata.warp_version,
                       is_of_gradients(*puzzle->fault) ? " The gradients that wp.Tape finds must be right too." : "");
  };
  return {.prompt = fill_template(*options.prompt,
                                  {
                                      {"code", [&] { return puzzle->broken; }},
                                      {"fenced_code", [&] { return fenced(puzzle->broken, "python"); }},
                                      {"symptom", [&] { return patient.symptom_of(*puzzle); }},
                                      {"specification", [&] { return patient.specification(); }},
                                      {"interface", interface},
                                      {"from", [] { return "NVIDIA Warp Python"; }},
                                      {"name", [&] { return record.metadata.kernel_name; }},
                                      {"description", [&] { return record.metadata.description; }},
                                  }),
          .completion = patient.record().python_source,
          .columns = puzzle->columns()};
}

Scorer prepare_repair(const Record& record, const TaskColumns& given, const eval::JudgeOptions& options,
                      eval::Sandbox& sandbox) {
  const Patient patient(record);
  TaskColumns columns = given;
  if (const auto puzzle = given.empty() ? patient.find_puzzle(sandbox) : std::nullopt) columns = puzzle->columns();
  const bool with_gradients = std::ranges::any_of(repair::python_faults(), [&](const Fault& fault) {
    return is_of_gradients(fault) && !columns.empty() && columns.at(repair::kFault) == fault.name;
  });
  return repair::repair_scorer(columns, options, [patient, with_gradients, &sandbox](const eval::JudgeOptions& chosen) {
    return kernel_scorer(patient.record(), with_gradients, chosen, sandbox);
  });
}

}  // namespace

extern const Task repair_task{.name = "repair",
                              .default_target = "python",
                              .has_one_target = true,
                              .likes_gradients = true,
                              .column_names = repair::kColumnNames,
                              .options_for = [](const eval::Language&) { return PromptOptions(); },
                              .settle = settle_repair,
                              .pose = pose_repair,
                              .prepare = prepare_repair};

}  // namespace kgen
