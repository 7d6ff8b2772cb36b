// Finds sizes that suit the kernel. Nothing says which extents and counts belong together, so the reference is asked:
// an array grows where it is indexed past its end, and a count grows where it leaves the later threads idle.
#pragma once

#include <optional>
#include <set>
#include <vector>

#include "judge/draw/reference.h"
#include "judge/draw/resize.h"

namespace kgen::eval {

// One number of Sizes that a kernel can read: an array's extent, or else what is added to a field.
struct Knob {
  int array = -1;
  int axis = 0;
  int field = 0;

  int& in(Sizes& sizes) const { return array >= 0 ? sizes.shapes[array][axis] : sizes.added[field]; }
};

struct Fit {
  Sizes sizes;
  Launch launch;
  ProbedRun run;
};

class Fitter {
 public:
  Fitter(Reference& reference, Launch model, Filling filling, std::uint64_t seed);

  const Launch& model() const { return model_; }
  Sizes model_sizes() const { return sizes_of(reference_->layout(), model_); }
  const std::vector<Knob>& knobs() const { return knobs_; }

  // Grows the sizes until the reference stays in bounds. Where an integer of at least `reach` is compared with a much
  // smaller one, that is raised too. No value if the reference faults or has hazards even so.
  std::optional<Fit> fit(Sizes sizes, std::optional<int> reach = std::nullopt) const;

 private:
  std::optional<Fit> try_sizes(const Sizes& sizes, bool notes_largest) const;
  bool raise_a_limit(Fit& fit, int reach, std::set<Site>& tried) const;

  Reference* reference_;
  Launch model_;
  Filling filling_;
  std::uint64_t seed_;
  std::vector<Knob> knobs_;
  mutable std::set<Site> fixed_limits_;  // No knob moves them, which is costly to learn again on a larger launch.
};

}  // namespace kgen::eval
