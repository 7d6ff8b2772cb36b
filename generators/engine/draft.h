// What the parts of the engine share while one kernel is written.
#pragma once

#include "generators/builder/builder.h"
#include "generators/engine/values.h"

namespace kgen::gen {

struct Draft {
  Draft(const Policy& policy, const Domain& domain, RandomStream& random) : policy(policy), random(random) {
    builder.program.domain = &domain;
  }

  const Policy& policy;
  RandomStream& random;
  Dice dice{random};
  Builder builder{policy};
  Values values{builder, policy, random, dice};
};

// The base of each class that writes a part of a kernel: the draft's parts, under short names.
class Author {
 public:
  explicit Author(Draft& draft) : draft_(draft) {}

 protected:
  NodeId integer(int value) { return builder_.literal(value, Scalar::Int32); }

  Draft& draft_;
  Builder& builder_ = draft_.builder;
  Program& program_ = builder_.program;
  Values& values_ = draft_.values;
  const Policy& policy_ = draft_.policy;
  const Weights& weights_ = policy_.weights;
  RandomStream& random_ = draft_.random;
  Dice& dice_ = draft_.dice;
};

}  // namespace kgen::gen
