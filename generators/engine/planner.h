// Writes a kernel from its result backwards: it takes one job, and derives each quantity that the job needs by a rule.
// So the whole kernel serves one purpose, and its names and comments are those of the rules that wrote it.
#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "generators/engine/choice.h"
#include "generators/engine/draft.h"

namespace kgen::gen {

// Hears of each rule that is tried, and why it failed. For tests.
using RuleObserver = std::function<void(const Rule& rule, std::string_view fault)>;

// What a token refers to.
struct Key {
  std::string_view name;
  const Quantity* about = nullptr;

  bool operator==(const Key&) const = default;
};

class Planner : Author {
 public:
  Planner(Draft& draft, const Purpose& purpose, const RuleObserver* observer = nullptr);

  // False if the builder refuses the kernel, or it lacks what the policy wants.
  bool write();

  // The rest is for the reader of a rule.
  std::span<const Quantity* const> topics() const { return purpose_.topics; }
  void need(const Quantity& quantity, const Quantity* what, bool by_rule);
  // Gives kNone for a formula of statements.
  NodeId call(const Quantity& formula, std::span<const NodeId> arguments, const Quantity* what);
  VariableId find(const Key& key) const;  // kNone if none is in sight.
  void introduce(const Key& key, VariableId variable) { known_.push_back({key, variable}); }

 private:
  struct Known {
    Key key;
    VariableId variable = kNone;
  };
  struct Application {
    const Rule* rule = nullptr;
    const Quantity* result = nullptr;
    const Quantity* what = nullptr;
    std::vector<const Token*> tokens = {};
  };

  void write_opening();
  void declare_lane();
  Traits missing() const { return policy_.wanted & ~builder_.used(); }
  bool is_in_sight(const Quantity& quantity) const { return find({kWhat, &quantity}) != kNone; }
  bool prefers_a_rule(const Quantity& quantity);
  bool may_apply(const Rule& rule, const Quantity& quantity) const;
  double weight_of(const Rule& rule, const Quantity& quantity) const;
  bool try_rules(const Quantity& quantity, const std::function<bool(const Rule&)>& apply_rule);
  std::vector<const Token*> instantiate(const Rule& rule);
  bool apply(Application application);
  bool attempt(const Rule& rule, const std::function<void(const Builder::Checkpoint&)>& build);
  void record_step(const Application& application, const Builder::Checkpoint& before, std::size_t own_start);

  const Purpose& purpose_;
  const RuleObserver* observer_;
  double detail_;  // From 0 for the job at its barest to 1 with every option.
  std::vector<Known> known_;
  std::vector<Application> applied_;
  std::vector<Application> in_progress_;
};

}  // namespace kgen::gen
