#include "generators/compose.h"

#include <algorithm>
#include <optional>

#include "generators/differentiable.h"
#include "generators/grammar/free_statements.h"
#include "generators/inputs.h"
#include "generators/jobs/planner.h"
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

// A longer chain of idioms, or of random statements, would have no one purpose.
constexpr int kLongestUnplanned = 48;
constexpr std::size_t kLongestSmallPlain = 20;
constexpr double kFreeShare = 0.85;  // Of unplanned kernels, those drawn from the grammar.

// Whether a job has these is the job's business. The policy only makes it likelier or less likely.
constexpr Traits kUpToTheJob = kAndOr | kAtomic | kBitOps | kBreakOrContinue | kEarlyReturn | kFor | kIf |
                               kIntDivOrMod | kNdArray | kQuatOrTransform | kRandom | kVecOrMat | kWhile;

const Domain& draw_domain(const Policy& policy, bool abstract, RandomStream& random) {
  std::vector<double> weights;
  for (const Domain& domain : domains()) {
    // Quaternions are at home with bodies, and turn up now and then with joints and particles.
    const Topic topic = domain.topics.front();
    const double rigid = topic == Topic::Bodies ? 20 : topic == Topic::Joints ? 2 : topic == Topic::Particles ? 0.7 : 0;
    const double affinity = abstract ? static_cast<double>(is_abstract(*domain.typical.front()))
                            : policy.allows(kQuatOrTransform) ? rigid
                                                              : 1;
    weights.push_back(policy.allows(domain.needs) ? domain.weight * affinity : 0);
  }
  return domains()[random.weighted(weights)];
}

bool has_mlir(const Node& node) {
  const Operation* operation = node.operation;
  return operation == nullptr ||
         (!(operation->traits & kLacksMlir) &&
          (!(operation->traits & kLibrary) || (operation->typing != Typing::Table && !(operation->traits & kEffect))));
}

class Draft {
 public:
  Draft(const Category& category, Policy policy, RandomStream& random)
      : category_(category), policy_(std::move(policy)), random_(random) {}

  // False if the builder refuses it, or it does not come out on the category's subject.
  bool write(KernelSize size) {
    if (category_.is_plain) return write_plain(size);
    const bool plans = size != KernelSize::Small && ((policy_.budget > kLongestUnplanned && !category_.block_wide) ||
                                                     random_.chance(category_.planned_share));
    if (const Job* job = plans ? choose_job(policy_, category_.subject, random_) : nullptr) return write_planned(*job);
    if (category_.block_wide) return category_.compose(start(draw_domain(policy_, false, random_)));
    if (size != KernelSize::Large) policy_.budget = std::min(policy_.budget, random_.between(16, kLongestUnplanned));
    const bool free = random_.chance(kFreeShare);
    if (free && size != KernelSize::Small) policy_.budget = policy_.budget * 5 / 2;
    if (free && random_.chance(0.3)) policy_.allowed |= kAugmentedAssign & ~policy_.ruled_out;
    if (free && policy_.allows(kBitOps) && random_.chance(0.6)) policy_.allowed |= kIntDivOrMod & ~policy_.ruled_out;
    Composer& composer = start(draw_domain(policy_, free, random_));
    composer.open();
    if (free) return compose_freely(composer, category_.subject);
    if (category_.compose) return category_.compose(composer);
    if (!composer.add_step(category_.subject)) return false;
    composer.fill(category_.subject, category_.focus);
    composer.store_results();
    return composer.has_used(category_.subject);
  }

  bool is_whole() const { return !composer_->builder.failed() && !has_loose_ends(program()); }
  const Program& program() const { return composer_->builder.program; }

  GeneratedKernel finish() {
    Program& program = composer_->builder.program;
    polish(program, policy_, random_);
    if (!category_.block_wide) respell(program, policy_, category_.subject, random_);
    if (!category_.block_wide) place_thread_index(program, random_);
    const Names names = choose_names(program, policy_.style, random_);
    const std::vector<VariableId> parameters = parameter_order(program, random_);
    return {.python_source = print_program(program, names, parameters, policy_),
            .category = std::string(category_.name),
            .description = description(program, names),
            .draw_launch = plan_launch(program, names, parameters)};
  }

 private:
  Composer& start(const Domain& domain) { return composer_.emplace(policy_, domain, random_); }

  bool write_plain(KernelSize size) {
    if (size != KernelSize::Large) policy_.budget = random_.between(0, size == KernelSize::Small ? 12 : 14);
    if (!(policy_.favoured & kVecOrMat)) policy_.width = 3;
    if (random_.chance(0.5)) policy_.real = Scalar::Float32;
    if (random_.chance(0.4)) policy_.favoured = policy_.allowed |= kShape & ~policy_.ruled_out;
    policy_.rewrite_rate *= random_.pick({0.05, 0.05, 0.05, 0.15, 0.6});
    if (random_.chance(0.6)) policy_.favoured = policy_.allowed &= ~kStruct;
    Composer& composer = start(draw_domain(policy_, true, random_));
    policy_.allowed |= kUpToTheJob & ~policy_.ruled_out & ~(policy_.width == 3 ? 0 : kQuatOrTransform);
    const bool written = category_.compose(composer);
    policy_.allowed = policy_.favoured | composer.builder.used();
    // Look-ups and guards are outside the budget.
    return written && (size != KernelSize::Small || program().nodes.size() <= kLongestSmallPlain);
  }

  bool write_planned(const Job& job) {
    policy_.width = 3;
    if (job.subject->needs_float32) policy_.real = Scalar::Float32;
    if (job.subject->block_wide) policy_.allowed = (policy_.allowed | (kHelperCall & ~policy_.ruled_out)) & ~kFloat16;
    policy_.allowed |= job.needs & kNdArray;
    Composer& composer = start(job.subject->domain);
    composer.open();
    policy_.allowed |= (kUpToTheJob | job.needs) & ~policy_.ruled_out;
    const bool written = !composer.builder.failed() && write_job(composer, job, category_.subject);
    policy_.allowed = policy_.favoured | composer.builder.used();
    // There are only so many short forms of a job, and fewer still without a random formula.
    const double length = static_cast<double>(program().nodes.size());
    return written &&
           random_.chance(composer.has_used(kTree) || policy_.block_wide ? length / 40 - 0.3 : length / 60 - 0.4);
  }

  const Category& category_;
  Policy policy_;
  RandomStream& random_;
  std::optional<Composer> composer_;
};

// A category that fills more than a third of a dataset uses up its shortest kernels that much sooner.
double crowding(const Category& category, const GeneratorSettings& settings) {
  double own = 0;
  double total = 0;
  for (const Weight& given : settings.categories) {
    total += given.weight;
    if (given.name == category.name) own = given.weight;
  }
  return 3 * own > total ? 3 * own / total : 1;
}

}  // namespace

GeneratedKernel compose_kernel(const Category& category, const GeneratorSettings& settings, RandomStream& random) {
  // A few may differentiate wrongly, so that every construct's backward text is in the data.
  const bool differentiable = settings.differentiable && !category.block_wide && random.chance(0.95);
  int budget = 0;
  for (int attempt = 0; attempt < kMaxDrafts; ++attempt) {
    // Long drafts fail more often, so a new budget for each would favour short kernels.
    if (attempt % 20 == 0) budget = draw_budget(settings.size, random);
    const bool insists = differentiable && attempt < kMaxDrafts / 20;
    const Traits avoided = insists ? kWhile & ~category.needs : 0;
    Policy policy = draw_policy(settings, budget, category.needs, category.excludes | avoided, random);
    if (category.adjust) category.adjust(policy, random);
    policy.favoured = policy.allowed;
    policy.differentiable = insists;
    policy.crowding = crowding(category, settings);
    Draft draft(category, policy, random);
    if (!draft.write(settings.size) || !draft.is_whole()) continue;
    if (insists && !differentiates_well(draft.program(), policy)) continue;
    if (settings.for_mlir && !category.block_wide && !std::ranges::all_of(draft.program().nodes, has_mlir)) continue;
    return draft.finish();
  }
  throw InternalError("no kernel of category " + std::string(category.name) + " fits the settings");
}

}  // namespace kgen::gen
