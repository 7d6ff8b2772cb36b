#include <gtest/gtest.h>

#include <map>

#include "generators/jobs/planner.h"

namespace kgen::gen {
namespace {

// A rule that the builder always refuses would vanish from the data without a word.
TEST(Jobs, EveryJobAndRuleCanBeBuilt) {
  std::map<const Idiom*, std::string> faults;  // Empty once it has been built.
  const IdiomObserver observer = [&](const Idiom& idiom, std::string_view fault) {
    const auto [entry, is_new] = faults.try_emplace(&idiom, fault);
    if (fault.empty()) entry->second.clear();
  };
  for (const Subject& subject : subjects()) {
    for (const Job& job : subject.jobs) {
      for (int seed = 0; seed < 200; ++seed) {
        RandomStream random(seed, 0, "test");
        Policy policy = draw_policy({}, random.between(job.least_cost, job.most_cost), 0,
                                    trait::kFloat16 | trait::kFloat64, random);
        policy.width = 3;
        policy.block_wide = subject.block_wide;
        policy.allowed = (policy.allowed | (job.needs & trait::kNdArray)) & ~trait::kIf;
        Composer composer(policy, subject.domain, random);
        composer.open();
        policy.favoured = policy.allowed |= trait::kFeatures & ~(trait::kFloat16 | trait::kFloat64);
        write_job(composer, job, 0, &observer);
      }
    }
    const auto fault_of = [&](const Idiom& idiom) {
      return faults.contains(&idiom) ? faults[&idiom] : "nothing needs it";
    };
    for (const Job& job : subject.jobs) EXPECT_EQ(fault_of(job), "") << job.names;
    for (const auto& [quantity, rules] : subject.rules) {
      for (const Idiom& rule : rules) EXPECT_EQ(fault_of(rule), "") << rule.code;
    }
  }
}

}  // namespace
}  // namespace kgen::gen
