// Chooses what a kernel is for.
#pragma once

#include <optional>
#include <vector>

#include "generators/grammar/subject.h"
#include "generators/policy.h"

namespace kgen::gen {

struct Purpose {
  const Subject* subject;
  const Job* job;
  std::vector<const Quantity*> topics = {};  // Each is its WHAT in turn.
  double likelihood = 1;                     // Of the draws that led to it, where they shape the kernel.
};

// One that suits the policy's budget and features, and can show what it wants. None if this draw finds none.
std::optional<Purpose> choose_purpose(const Policy& policy, RandomStream& random);

// Settles the types, and allows what the job cannot do without.
void fit_to_purpose(Policy& policy, const Purpose& purpose, RandomStream& random);

}  // namespace kgen::gen
