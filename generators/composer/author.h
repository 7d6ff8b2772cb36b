// The base of each class that writes a part of a kernel: the composer's parts, under short names.
#pragma once

#include "generators/composer/composer.h"

namespace kgen::gen {

class Author {
 public:
  explicit Author(Composer& composer) : composer_(composer) {}

 protected:
  NodeId integer(int value) { return builder_.literal(value, Scalar::Int32); }

  Composer& composer_;
  Builder& builder_ = composer_.builder;
  Program& program_ = builder_.program;
  Values& values_ = composer_.values;
  const Policy& policy_ = composer_.policy;
  RandomStream& random_ = composer_.random;
};

}  // namespace kgen::gen
