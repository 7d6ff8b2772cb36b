#include "tools/serve/posing.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "extractor/project/script.h"
#include "extractor/run/compare.h"
#include "extractor/run/rejected.h"
#include "language/difficulty.h"
#include "pipeline/by_source.h"
#include "pipeline/pipeline.h"
#include "support/hash.h"
#include "support/version.h"
#include "support/words.h"
#include "tasks/drawn_cases.h"
#include "tasks/problem.h"
#include "tools/serve/settings.h"

namespace kgen::serve {
namespace {

using nlohmann::json;

constexpr int kSecondsForReference = 60;

struct Posed {
  Record record;
  std::string interface;  // What an answer must know of the kernel's code.
  std::string completion;
};

[[noreturn]] void blame_case(std::size_t index, const Rejection& failure) {
  throw UsageError(fmt::format("the reference fails on case {} ({}): {}", index + 1, failure.reason, failure.detail));
}

void run_program(const std::string& program, DrawnCases& cases, eval::Sandbox& sandbox) {
  cuda::Program reference = sandbox.programs().compile({.text = program});
  if (!reference.compiled().ok()) throw UsageError("the reference does not compile: " + reference.compiled().detail);
  for (std::size_t index = 0; index < cases.all.size(); ++index) {
    DrawnCase& drawn = cases.all[index];
    const cuda::Run run = reference.run(drawn.for_program());
    if (!run.ok()) blame_case(index, {run.reason, run.detail});
    auto array = run.arrays.begin();
    for (DrawnArgument& argument : drawn.arguments) {
      if (argument.shape && *array++ != argument.before) argument.after = *std::prev(array);
    }
    if (drawn.changes_an_array() && host_work_in(run)) cases.allows_host_work = true;
  }
}

Posed pose_program(const std::string& program, DrawnCases& cases, eval::Sandbox& sandbox) {
  if (!program.empty()) run_program(program, cases, sandbox);
  Record record{.numpy_source = "", .cuda_source = program, .cuda_unfused = "", .source = Source::Tensor};
  record.metadata = {
      .kernel_name = "solve", .device = "cuda", .verified = "run", .kgen_version = std::string(kgen_version())};
  return {std::move(record), "", program};
}

// NumPy gives a vector's or a matrix's components axes of their own.
Launch launch_of(const run::ArgumentLayout& layout, const DrawnCase& drawn) {
  Launch launch{drawn.dim};
  for (const DrawnArgument& argument : drawn.arguments) {
    Argument& input = launch.inputs.emplace_back(
        Argument{argument.name, argument.shape.value_or(std::vector<int>()), argument.values_in(*argument.before)});
    const auto field = std::ranges::find(layout.fields, argument.name, &run::Field::name);
    if (field == layout.fields.end() || field->components == 1) continue;
    const std::size_t rank = field->array < 0 ? 0 : layout.arrays[field->array].rank;
    input.shape.resize(std::min(input.shape.size(), rank));
  }
  return run::normalized(layout, std::move(launch));
}

// In the kernel's own types. An array's last axis is that of its elements' components.
DrawnCase case_of(const run::ArgumentLayout& layout, const Launch& launch, const std::vector<Argument>& outputs) {
  DrawnCase drawn{launch.dim};
  for (std::size_t index = 0; index < layout.fields.size(); ++index) {
    const Argument& input = launch.inputs[index];
    DrawnArgument& argument =
        drawn.arguments.emplace_back(DrawnArgument{input.name, layout.fields[index].scalar, input.shape});
    argument.shape->push_back(layout.fields[index].components);
    argument.before = argument.bytes_of(input.values);
    const auto output = std::ranges::find(outputs, input.name, &Argument::name);
    if (output == outputs.end()) continue;
    if (!is_float(argument.type) && !run::all_finite({*output}))
      throw UsageError(fmt::format("the reference writes an integer beyond 2^53 to '{}'", input.name));
    argument.after = argument.bytes_of(output->values);
  }
  return drawn;
}

void run_kernel(const Kernel& kernel, DrawnCases& cases, eval::Sandbox& sandbox) {
  eval::Trial trial{.target = "cpp",
                    .warp_version = kernel.record.metadata.warp_version,
                    .support = kernel.cpu.text.support,
                    .text = kernel.cpu.text.forward,
                    .stored_count = static_cast<int>(cases.all.size()),
                    .cpu_seconds = kSecondsForReference,
                    .memory_mb = eval::JudgeOptions().memory_mb};
  try {
    trial.layout = run::lay_out(kernel.cpu.signature);
    for (const DrawnCase& drawn : cases.all) trial.launches.push_back(launch_of(trial.layout, drawn));
  } catch (const run::Rejected& rejected) {
    throw UsageError(fmt::format("case {} does not suit the kernel: {}", trial.launches.size() + 1, rejected.what()));
  }
  const eval::RunReport report = sandbox.run(trial).report;
  if (report.rejection)
    throw UsageError(fmt::format("the reference fails ({}): {}", report.rejection->reason, report.rejection->detail));
  for (std::size_t index = 0; index < cases.all.size(); ++index) {
    const eval::LaunchResult& result = report.results.at(index);
    if (result.fault) blame_case(index, *result.fault);
    if (!result.races.empty()) blame_case(index, {run::reason::kRace, result.races.front().detail});
    cases.all[index] = case_of(trial.layout, trial.launches[index], result.outputs);
  }
}

Posed pose_kernel(const json& request, const eval::Language& target, DrawnCases& cases, eval::Sandbox& sandbox) {
  if (!words::is_one_of(target.name, {"python", "cpp", "cuda"}))
    throw UsageError(fmt::format("target must be python, cpp or cuda, not {}", target.name));
  Settings settings = settings_to_lower({{"emit", {"cpp", "cuda"}}, {"verify", "none"}});
  if (!target.on_gpu) settings.emit = {Target::Cpp};
  const std::string script = request.at("reference");
  Kernel kernel =
      extracted_kernel(project::standalone_source(script, request.value("kernel", ""), settings.dialect()), {});
  Pipeline(settings, {.any_size = true}).process(kernel);
  if (kernel.rejection) throw Refusal(kernel.rejection->reason, kernel.rejection->detail);
  run_kernel(kernel, cases, sandbox);

  // A translation's prompt without the kernel itself.
  const Task& translate = task_named(kDefaultTask);
  PromptOptions options = translate.options_for(target);
  options.from = target.toolchain.is_lent_support ? "python" : "cpp";
  options.prompt = "{description}{interface}";
  translate.settle(options);
  Exercise exercise = translate.pose(kernel.record, options, sandbox);
  kernel.record.specification.reset();
  return {std::move(kernel.record), std::move(exercise.prompt), std::move(exercise.completion)};
}

// Or an answer could pass without reading its inputs.
void check_results_differ(const DrawnCases& cases) {
  if (std::ranges::none_of(cases.all, &DrawnCase::changes_an_array))
    throw UsageError("the reference changes no array and returns none, so there is nothing to test");
  for (std::size_t number = 0; number < DrawnCases::kSets; ++number) {
    std::set<std::vector<double>> results;
    for (const DrawnCase& drawn : cases.set(number)) {
      std::vector<double> written;
      for (const DrawnArgument& argument : drawn.arguments) {
        // A constant is the same result at any length.
        for (const double value : argument.values_in(argument.after.value_or(""))) {
          if (!std::isnan(value) && (written.empty() || written.back() != value)) written.push_back(value);
        }
      }
      if (drawn.changes_an_array()) results.insert(std::move(written));
    }
    if (results.size() < 2)
      throw UsageError(
          "the reference gives one result on a third of the cases: draw inputs that differ more, or more cases");
  }
}

void check_reference_passes(const Posed& posed, const Assignment& assignment, eval::Sandbox& sandbox) {
  for (const eval::JudgeOptions& options : {eval::JudgeOptions{.seed = 0}, {.seed = 1}, {.practice = true}}) {
    const eval::Verdict verdict = assignment.prepare(posed.record, options, sandbox)(posed.completion);
    if (verdict.correct != true)
      throw UsageError(
          fmt::format("the reference does not pass its own cases ({}): {}", verdict.reason, verdict.detail));
  }
}

}  // namespace

std::string pose_problem(const json& request, eval::Sandbox& sandbox) {
  DrawnCases cases = parse_cases(request.at("cases").get_ref<const std::string&>());
  const eval::Language& target = eval::language_named(request.at("target").get<std::string>());
  const bool is_kernel = request.contains("kernel");
  Posed posed =
      is_kernel ? pose_kernel(request, target, cases, sandbox) : pose_program(request.at("reference"), cases, sandbox);
  check_results_differ(cases);

  Record& record = posed.record;
  const Assignment assignment{
      &task_named(kCustomTask, record.source), &target, true, {{kCustomColumns.front(), cases_json(cases)}}};
  record.metadata.category = kCustomTask;
  record.metadata.origin.reset();
  record.id = hex64(hash64(request.dump()));
  if (is_kernel) check_reference_passes(posed, assignment, sandbox);
  return json{{"id", record.id},
              {"category", record.metadata.category},
              {"interface", posed.interface},
              {"completion", posed.completion},
              {"features", record.metadata.features},
              {"difficulty", is_kernel ? name_of(difficulty_of(record)) : "unknown"},
              {"record", record_column(record, assignment)}}
      .dump(-1, ' ', false, json::error_handler_t::replace);
}

}  // namespace kgen::serve
