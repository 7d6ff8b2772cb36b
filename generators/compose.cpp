#include "generators/compose.h"

#include <algorithm>
#include <optional>

#include "generators/differentiable.h"
#include "generators/engine/planner.h"
#include "generators/inputs.h"
#include "generators/text/loads.h"
#include "generators/text/names.h"
#include "generators/text/polish.h"
#include "generators/text/printer.h"
#include "generators/text/prose.h"
#include "generators/text/respell.h"
#include "support/error.h"

namespace kgen::gen {
namespace {

using namespace trait;

constexpr int kMaxDrafts = 1000;  // Most first drafts are kept.
constexpr int kChoosyDrafts = 20;

bool has_mlir(const Node& node) {
  const Operation* operation = node.operation;
  return operation == nullptr ||
         (!(operation->traits & kLacksMlir) &&
          (!(operation->traits & kLibrary) || (operation->typing != Typing::Table && !(operation->traits & kEffect))));
}

GeneratedKernel finish(Program& program, const Category& category, const Policy& policy, RandomStream& random) {
  polish(program, policy, random);
  if (!policy.block_wide) respell(program, policy, random);
  if (!policy.block_wide) arrange_loads(program, policy.weights, random);
  if (!policy.block_wide || program.is_single) place_thread_index(program, policy, random);
  const Names names = choose_names(program, policy, random);
  const std::vector<VariableId> parameters = parameter_order(program, policy, random);
  return {.python_source = print_program(program, names, parameters, policy),
          .category = std::string(category.name),
          .description = description(program, names),
          .draw_launch = plan_launch(program, names, parameters)};
}

// A category that fills much of a dataset uses up its shortest kernels that much sooner.
double crowding(const Category& category, const GeneratorSettings& settings) {
  double own = 0;
  double total = 0;
  for (const Weight& given : settings.categories) {
    total += given.weight;
    if (given.name == category.name) own = given.weight;
  }
  return total > 0 ? std::max(category.crowding * own / total, 1.0) : 1;
}

}  // namespace

GeneratedKernel compose_kernel(const Category& category, const GeneratorSettings& settings, RandomStream& random) {
  const bool differentiable =
      settings.differentiable && !category.block_wide && random.chance(Weights(random).differentiable);
  int budget = 0;
  for (int attempt = 0; attempt < kMaxDrafts; ++attempt) {
    // Long drafts fail more often, so a new budget for each would favour short kernels.
    if (attempt % 20 == 0) budget = draw_budget(settings.size, random);
    const bool insists = differentiable && attempt < kMaxDrafts / 20;
    const Traits avoided = insists ? kWhile & ~category.needs : 0;
    Policy policy = draw_policy(settings, budget, category.needs, category.excludes | avoided, random);
    policy.wanted = category.shows;
    policy.differentiable = insists;
    policy.block_wide = category.block_wide;
    policy.jobs = category.transfers ? JobKind::Transfer : JobKind::Computing;
    if (category.adjust) category.adjust(policy, random);
    if (settings.size == KernelSize::Small) keep_small(policy, random);
    policy.weights.likeliest /= crowding(category, settings);
    const std::optional<Purpose> purpose = choose_purpose(policy, random);
    if (!purpose) continue;
    fit_to_purpose(policy, *purpose, random);
    Draft draft(policy, purpose->subject->domain, random);
    Program& program = draft.builder.program;
    if (!Planner(draft, *purpose).write() || !is_whole(program) || !has_small_inputs(program)) continue;
    if (attempt < kChoosyDrafts && !has_all(draft.builder.used(), policy.insisted)) continue;
    // The limit gives way, since some categories have nothing so short.
    if (std::ssize(program.nodes) - attempt / 2 > policy.most_nodes) continue;
    // A likely kernel would soon be a duplicate.
    if (attempt < kMaxDrafts / 2 && !random.chance(policy.weights.likeliest / draft.dice.likelihood)) continue;
    if (insists && !differentiates_well(program, policy)) continue;
    if (settings.for_mlir && !category.block_wide && !std::ranges::all_of(program.nodes, has_mlir)) continue;
    policy.allowed = policy.favoured | draft.builder.used() | (policy.allowed & ~kFeatures);
    return finish(program, category, policy, random);
  }
  throw InternalError("no kernel of category " + std::string(category.name) + " fits the settings");
}

}  // namespace kgen::gen
