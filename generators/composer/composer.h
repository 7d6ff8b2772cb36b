// Grows a kernel out of idioms. A step picks an idiom that takes a pending result, and fills its other holes, often
// with the results of further idioms. So all that a kernel computes leads to something that it stores.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "generators/builder/builder.h"
#include "generators/composer/idiom.h"
#include "generators/composer/values.h"

namespace kgen::gen {

// How often each idiom was tried and why it failed, for tests and for tuning.
using IdiomObserver = std::function<void(const Idiom& idiom, std::string_view fault)>;

// What fills a hole while one idiom is read.
struct Binding {
  std::string_view hole;
  VariableId variable;
};

class Composer {
 public:
  Composer(const Policy& policy, const Domain& domain, RandomStream& random, const IdiomObserver* observer = nullptr);

  const Policy& policy;
  RandomStream& random;
  Builder builder;
  Values values;
  int formulas_drawn = 0;

  // Writes the thread's indices and any guards.
  void open();

  // The indices alone. If `oversized`, there are more threads than elements.
  void write_thread_indices(bool oversized);

  // Adds one idiom, with those that feed it. If `subject` has any bits, the idiom has one of them.
  bool add_step(Traits subject = 0);

  // Applies the idiom, to `seed` if there is one. If the builder refuses any of it, nothing changes.
  bool try_idiom(const Idiom& idiom, VariableId seed = kNone);

  // Adds steps until the budget is spent, `share` of them on the subject.
  void fill(Traits subject, double share);

  // Stores every pending result, by idioms on the subject where there are any.
  void store_results(Traits subject = 0);

  bool has_used(Traits traits) const { return has_all(builder.used(), traits); }

  // For `vary(value)` in an idiom.
  NodeId vary(NodeId value);

 private:
  struct Wish {
    VariableId seed = kNone;       // To be taken.
    const Role* result = nullptr;  // To be yielded.
    Traits subject = 0;
    bool sink = false;
    bool optional = false;  // To be dropped if no idiom suits it well.
    bool in_place = false;  // For vary(): its one result replaces the seed.
  };

  // What most wishes turn an idiom down for, kept close together because every wish looks at every idiom.
  struct Offer {
    RoleSet takes;
    RoleSet yields;
    Traits traits;
    const Idiom* idiom;
  };

  int room() const { return policy.budget - static_cast<int>(builder.program.nodes.size()) - promised_; }
  Traits missing_features() const;
  bool is_eligible(const Idiom& idiom) const;
  double weight_of(const Idiom& idiom, const Wish& wish) const;
  bool grant(const Wish& wish, int attempts);
  bool apply_one_of(Topic topic);
  void apply(const Idiom& idiom, VariableId seed);
  const Token* hole_for(VariableId result, Tokens tokens) const;
  std::vector<Binding> bind_computed(Tokens tokens, VariableId seed);
  void bind_inputs(Tokens tokens, bool hoist, std::vector<Binding>& bindings);
  VariableId derive(const Role& hole, Values::Taken taken);
  void embellish();
  void store(VariableId result);

  const IdiomObserver* observer_;
  std::vector<Offer> eligible_;
  std::vector<const Idiom*> in_progress_;
  double general_weight_ = 1;
  int promised_ = 0;  // The cost of the idioms in progress.
  int nesting_ = 0;   // Of vary().
};

}  // namespace kgen::gen
