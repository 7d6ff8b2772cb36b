// Each operation on values that are known only to within an error.
#pragma once

#include <span>

#include "tensor/graph/graph.h"

namespace kgen::tensor {

struct Inexact {
  double value = 0;
  double error = 0;
};

double rounded_to(Type type, double value);
Inexact stored_as(Type type, Inexact result);  // As PyTorch stores the result of each operator.

// `type` is that of the result.
Inexact mapped(Op op, Type type, Inexact first, Inexact second, Inexact third);

// Takes the terms of a reduction or a scan one by one. Its error allows for any other order.
class Fold {
 public:
  Fold(Op op, Type type) : op_(op), type_(type) {}

  void take(Inexact term);
  Inexact result() const;

 private:
  void take_extreme(Inexact term);

  Op op_;
  Type type_;
  int count_ = 0;
  Inexact total_;
  double magnitude_ = 0;  // The sum of the sizes of the terms, or of their logarithms.
  bool is_exact_ = true;
  int best_place_ = 0;
  Inexact best_rival_;  // Of the other terms, the one that may reach highest.
};

}  // namespace kgen::tensor
