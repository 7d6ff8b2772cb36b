// Bounds on the numbers that a kernel's variables may hold, whichever branches run and whatever it is given.
#pragma once

#include <cmath>
#include <unordered_map>

#include "extractor/lower/ir.h"

namespace kgen::lower {

// Empty until something is added. An infinite bound is a count, such as wp.tid(), and sums of counts are taken to fit.
struct Range {
  double low = INFINITY;
  double high = -INFINITY;

  bool is_empty() const { return low > high; }
  bool operator==(const Range&) const = default;
};

class ValueRanges {
 public:
  explicit ValueRanges(const ir::Module& module);

  // Of a scalar, of each component of a composite, or of the items of a range().
  Range of(const ir::Variable& variable) const;

 private:
  void visit(const ir::Function& function, const ir::Statement& statement);
  void visit(const ir::Call& call);
  Range result_of(const ir::Call& call) const;
  void include(const ir::Variable& variable, Range range);
  void include(Range& known, Range range);

  std::unordered_map<const ir::Variable*, Range> variables_;
  std::unordered_map<const ir::Function*, std::vector<Range>> results_;
  int round_ = 0;
  bool grew_ = true;
};

}  // namespace kgen::lower
