#include "tasks/tensor_prompt.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <memory>

#include "language/diagnostics.h"
#include "stages/stage.h"
#include "tasks/prompt.h"
#include "tensor/interface.h"

namespace kgen {
namespace {

using exporting::Stage;

constexpr Stage kTensorStages[] = {
    {"python", "python", "PyTorch"},
    {"numpy", "python", "NumPy", &Record::numpy_source},
    {"cuda", "cuda", "CUDA C++", &Record::cuda_source},
    {"unfused", "cuda", "CUDA C++ with a kernel for each operator", &Record::cuda_unfused},
    {"nvvm", "llvm", "NVVM IR for {nvidia} at {opt}", &Record::nvvm_ir},
    {"ptx", "ptx", "PTX for {nvidia} at {opt}", &Record::ptx},
};

// All that the tests rest on, beside the program's docstring.
constexpr std::string_view kSolveRules = R"(
- The pointers are to dense row-major tensors in device memory. Outputs start with arbitrary contents, and inputs must stay as they are.
- It must be right for all sizes and values that the program allows, below 2^31 elements a tensor, up to rounding, with no races and no access out of bounds.
- Compute on the GPU, in your own kernels, for sm_80. You may allocate scratch memory and use CUB, but not cuBLAS, cuDNN or PyTorch.
)";

const Stage& tensor_stage(std::string_view flag, std::string_view name) {
  std::vector<std::string_view> names;
  for (const Stage& stage : kTensorStages) {
    if (stage.name == name || (stage.is_python() && name == "torch")) return stage;
    names.push_back(stage.name);
  }
  throw UsageError(
      fmt::format("{}: a tensor record has no stage '{}': choose from {}", flag, name, fmt::join(names, ", ")));
}

const std::string& text_at(const Stage& stage, const Record& record) {
  if (stage.is_python()) return record.python_source;
  if (const std::optional<std::string>& text = record.*stage.code) return *text;
  throw UsageError(
      fmt::format("record {0} has no {1} stage: that needs a dataset made with --emit {1}", record.id, stage.name));
}

std::string contract_of_solve(const Record& record) {
  return fmt::format("\nAnswer with one whole program that defines this host function:\n\n{}\n{}",
                     fenced(tensor::interface_of(record.python_source).declaration, "cuda"), kSolveRules);
}

std::string tensor_prompt(const Record& record, const Stage& from, const Stage& to, std::string_view text) {
  return fill_template(text, {
                                 {"code", [&] { return text_at(from, record); }},
                                 {"fenced_code", [&] { return fenced(text_at(from, record), from.language); }},
                                 {"unfused", [&] { return *record.cuda_unfused; }},
                                 {"fenced_unfused", [&] { return fenced(*record.cuda_unfused, "cuda"); }},
                                 {"interface", [&] { return to.language == "cuda" ? contract_of_solve(record) : ""; }},
                                 {"from", [&] { return stage_title(from, record); }},
                                 {"to", [&] { return stage_title(to, record); }},
                                 {"name", [&] { return record.metadata.kernel_name; }},
                                 {"description", [&] { return record.metadata.description; }},
                             });
}

}  // namespace

PromptOptions tensor_options_for(const eval::Language& target) { return {.to = std::string(target.name)}; }

void settle_tensor_options(PromptOptions& options, std::string_view usual_prompt) {
  const Stage& from = tensor_stage("--from", options.from);
  const Stage& to = tensor_stage("--to", options.to.value_or("cuda"));
  options.from = from.name;
  options.to = to.name;
  if (&from == &to) throw UsageError(fmt::format("--from and --to are both {}: name two stages", to.name));
  if (options.with_support || !options.drop_unpredictable || options.strip_quoted_python == false)
    throw UsageError("--with-support, --keep-unpredictable and --quoted-python keep do not apply to tensor records");
  options.strip_quoted_python = true;
  options.self_contained = true;
  if (!options.prompt) options.prompt = usual_prompt;
  const auto holds = [&](std::string_view field) { return options.prompt->find(field) != std::string::npos; };
  if (!holds("code}") && !holds("unfused}") && !holds("{description}"))
    throw UsageError("--prompt: the template does not show the program: put {code} or {fenced_code} in it");
}

Exercise pose_tensor_record(const Record& record, const PromptOptions& settled) try {
  const Stage& from = tensor_stage("--from", settled.from);
  const Stage& to = tensor_stage("--to", *settled.to);
  if (text_at(from, record).empty() || text_at(to, record).empty()) return {.left_out = "having no NumPy"};
  return {tensor_prompt(record, from, to, *settled.prompt), text_at(to, record)};
} catch (const Refusal&) {
  return {.left_out = "holding PyTorch that kgen cannot read"};
}

Scorer tensor_scorer(const Record& record, const eval::JudgeOptions& options, eval::Sandbox& sandbox,
                     eval::TensorJudge::Aim aim) {
  return [judge = std::make_shared<eval::TensorJudge>(record, options, sandbox, aim)](std::string_view completion) {
    return judge->judge(completion);
  };
}

}  // namespace kgen
