#include "generators/compose.h"

#include "generators/inputs.h"
#include "generators/text/names.h"
#include "generators/text/polish.h"
#include "generators/text/printer.h"
#include "generators/text/prose.h"
#include "support/error.h"

namespace kgen::gen {
namespace {

constexpr int kMaxDrafts = 1000;  // Nearly every first draft is kept.

const Domain& draw_domain(const Policy& policy, RandomStream& random) {
  std::vector<double> weights;
  for (const Domain& domain : domains()) {
    // Quaternions are at home with bodies, and turn up now and then with joints and particles.
    const Topic topic = domain.topics.front();
    const double rigid = topic == Topic::Bodies ? 20 : topic == Topic::Joints ? 2 : topic == Topic::Particles ? 0.7 : 0;
    const double affinity = policy.allows(trait::kQuatOrTransform) ? rigid : 1;
    // Long kernels are about something.
    const double length = policy.budget > 60 && is_abstract(*domain.typical.front()) ? 0.3 : 1;
    weights.push_back(policy.allows(domain.needs) ? domain.weight * affinity * length : 0);
  }
  return domains()[random.weighted(weights)];
}

}  // namespace

GeneratedKernel compose_kernel(const Category& category, const GeneratorSettings& settings, RandomStream& random,
                               const IdiomObserver* observer) {
  for (int draft = 0; draft < kMaxDrafts; ++draft) {
    Policy policy = draw_policy(settings, category.needs, category.excludes, random);
    if (category.adjust) category.adjust(policy, random);
    const Domain& domain = draw_domain(policy, random);
    Composer composer(policy, domain, random, observer);
    Program& program = composer.builder.program;
    if (!category.block_wide) composer.open();
    if (!category.compose(composer) || composer.builder.failed() || has_loose_ends(program)) continue;

    polish(program, policy, random);
    const Names names = choose_names(program, policy.style, random);
    const std::vector<VariableId> parameters = parameter_order(program, random);
    return {.python_source = print_program(program, names, parameters, policy),
            .category = std::string(category.name),
            .description = description(program, names),
            .draw_launch = plan_launch(program, names, parameters)};
  }
  throw InternalError("no kernel of category " + std::string(category.name) + " fits the settings");
}

}  // namespace kgen::gen
