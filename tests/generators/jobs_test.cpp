#include <gtest/gtest.h>

#include <map>

#include "generators/engine/planner.h"

namespace kgen::gen {
namespace {

// Each rule that has been tried, with its fault. That is empty once it has been built.
class Trials {
 public:
  void run(const Subject& subject, const Job& job, const Quantity* topic, int seed) {
    RandomStream random(seed, runs_++, "test");
    const Traits floats = trait::kFloat16 | trait::kFloat64;
    const Traits needed = seed % 8 == 6 ? trait::kFloat16 : seed % 8 == 7 ? trait::kFloat64 : 0;
    Policy policy =
        draw_policy({}, random.between(job.least_cost, 4 * job.most_cost), needed, floats & ~needed, random);
    policy.favour(trait::kFeatures);
    policy.block_wide = subject.block_wide;
    policy.jobs = job.kind;
    policy.weights.least_rules = 1 + seed % 2;
    Purpose purpose = {&subject, &job};
    if (topic) purpose.topics = {topic};
    fit_to_purpose(policy, purpose, random);
    Draft draft(policy, subject.domain, random);
    Planner(draft, purpose, &observer_).write();
  }

  std::string fault_of(const Rule& rule) const {
    return faults_.contains(&rule) ? faults_.at(&rule) : "nothing needs it";
  }

 private:
  int runs_ = 0;
  std::map<const Rule*, std::string> faults_;
  RuleObserver observer_ = [this](const Rule& rule, std::string_view fault) {
    const auto [entry, is_new] = faults_.try_emplace(&rule, fault);
    if (fault.empty()) entry->second.clear();
  };
};

// A rule that the builder always refuses would vanish from the data without a word.
TEST(Jobs, EveryJobAndRuleCanBeBuilt) {
  Trials trials;
  const auto try_job = [&](const Subject& subject, const Job& job, int seeds) {
    for (int seed = 0; seed < seeds; ++seed) {
      if (job.roles.none()) trials.run(subject, job, nullptr, seed);
      for (const Quantity* topic : subject.topics) {
        if (job.roles[role_number(*topic->role)]) trials.run(subject, job, topic, seed);
      }
    }
  };
  const Subject& common = common_subject();
  for (const Subject& subject : subjects()) {
    for (const Job& job : subject.jobs) try_job(subject, job, job.kind == JobKind::Test ? 6000 : 200);
    if (subject.topics.empty() || !subject.topics.front()->is_stored || subject.axes.front() == 0) continue;
    for (const Job& job : common.jobs) try_job(subject, job, &job == common.jobs.data() ? 200 : 4);
  }
  const auto expect_built = [&](const Subject& subject) {
    for (const Job& job : subject.jobs) EXPECT_EQ(trials.fault_of(job), "") << job.names;
    for (const auto& [name, quantity] : subject.quantities) {
      // The table's rows have a test of their own, by name: not each of their overloads suits these operands.
      if (quantity.noun.words.starts_with("wp.") || name.ends_with("_call")) continue;
      for (const Rule& rule : quantity.rules) EXPECT_EQ(trials.fault_of(rule), "") << rule.code;
    }
  };
  expect_built(common);
  for (const Subject& subject : subjects()) expect_built(subject);
}

}  // namespace
}  // namespace kgen::gen
