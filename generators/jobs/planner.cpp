#include "generators/jobs/planner.h"

#include <algorithm>
#include <bit>

#include "generators/composer/author.h"
#include "generators/composer/reader.h"
#include "support/ranges.h"

namespace kgen::gen {
namespace {

using namespace trait;

// Real kernels that are long are so through their indexing and branches, and call few builtins.
constexpr std::size_t kUsualBuiltins = 3;

constexpr int kLongBudget = 150;
constexpr int kShortCost = 70;

// Few jobs have these, so those that do are drawn more often.
constexpr Traits kScarce = kQuatOrTransform | kWhile | kBreakOrContinue | kIntDivOrMod;

// For each feature that chance left off, or that is there to be shown.
double trait_factor(Traits needs, Traits offers, const Policy& policy, Traits wanted) {
  double factor = (offers & wanted) != 0 ? 4 : 1;
  for (int count = std::popcount(needs & kFeatures & ~policy.favoured); count > 0; --count) factor *= 0.3;
  return factor;
}

bool is_builtin(const Token& token) { return token.kind == TokenKind::Name && token.text.starts_with("wp."); }

class Planner final : public Surroundings, Author {
 public:
  Planner(Composer& composer, const Job& job, Traits wanted, const IdiomObserver* observer)
      : Author(composer),
        job_(job),
        wanted_(wanted),
        observer_(observer),
        detail_(std::clamp(static_cast<double>(policy_.budget - job.least_cost) / (job.most_cost - job.least_cost), 0.3,
                           0.9)) {}

  bool run() {
    program_.names = job_.names;
    program_.purpose = {job_.summary};
    if (job_.subject->block_wide && contains(job_.tokens, "lane", &Token::text)) declare_lane();
    builder_.start_paragraph();
    return apply(job_, "", {});
  }

  void derive_all(Tokens tokens) override {
    for (const Token* token : tokens) {
      if (token->kind != TokenKind::Name || !is_quantity(token->text) || builder_.failed()) continue;
      if (find(token->text) == kNone && !contains(in_progress_, token->text)) derive(token->text);
    }
  }

  bool is_quantity(std::string_view name) const override { return job_.subject->rules.contains(name); }

  VariableId find(std::string_view name) const override {
    const auto found = std::find_if(known_.rbegin(), known_.rend(), [&](const Binding& binding) {
      return binding.hole == name && builder_.is_visible(binding.variable);
    });
    return found == known_.rend() ? kNone : found->variable;
  }

  void introduce(std::string_view name, VariableId variable) override { known_.push_back({name, variable}); }

 private:
  // On the CPU a block has one thread, so a job's result must not depend on how many share the work.
  void declare_lane() {
    const VariableId lane = builder_.declare({.type = Scalar::Int32, .names = "lane/t/thread"});
    builder_.known(lane) = Estimate::between(0, 2);
    std::vector<NodeId> indices = values_.own_indices();
    indices.push_back(builder_.read(lane));
    builder_.body().front().target = program_.add({.kind = NodeKind::Tuple}, indices);
    introduce("lane", lane);
  }

  double weight_of(const Idiom& rule) const {
    if (!policy_.allows(rule.needs)) return 0;
    const double size = 1 + rule.cost / 8.0;
    const double weight = (detail_ * size + (1 - detail_) * 4 / size / size) *
                          trait_factor(rule.needs & ~builder_.used(), rule.offers, policy_,
                                       (wanted_ | (policy_.favoured & (kScarce | kAndOr))) & ~builder_.used());
    const auto is_new = [&](const Token& token) { return is_builtin(token) && !contains(builtins_, token.text); };
    return builtins_.size() >= kUsualBuiltins && std::ranges::any_of(rule.tokens, is_new) ? 0.15 * weight : weight;
  }

  void derive(std::string_view name) {
    const std::vector<Idiom>& rules = job_.subject->rules.at(name);
    // A quantity that two blocks need means the same in both.
    const auto earlier = std::ranges::find(applied_, name, [](const Applied& each) { return each.rule->names; });
    if (earlier != applied_.end()) {
      // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): reading adds to applied_.
      const Applied again = *earlier;
      if (!read(*again.rule, again.tokens, name, {})) builder_.refuse("a quantity cannot be derived again");
      return;
    }
    std::vector<double> weights = transformed(rules, [&](const Idiom& rule) { return weight_of(rule); });
    while (std::ranges::any_of(weights, [](double weight) { return weight > 0; })) {
      const std::size_t chosen = random_.weighted(weights);
      if (apply(rules[chosen], name, {rules[chosen].summary})) return;
      weights[chosen] = 0;
    }
    builder_.refuse("no rule gives a quantity");
  }

  bool apply(const Idiom& rule, std::string_view head, Phrase comment) {
    Traits usual = policy_.allowed & (policy_.favoured | ~kFeatures | builder_.used() | rule.needs);
    if (random_.chance(0.3) || (rule.offers & wanted_ & ~builder_.used()) != 0) usual = policy_.allowed;
    return read(rule, rule.instantiate(usual, random_, detail_), head, comment);
  }

  // If the builder refuses any of it, nothing changes.
  bool read(const Idiom& rule, const std::vector<const Token*>& tokens, std::string_view head, Phrase comment) {
    Builder::Checkpoint before = builder_.checkpoint();
    const std::array sizes = {known_.size(), applied_.size(), builtins_.size()};
    for (const Token* token : tokens) {
      if (is_builtin(*token) && !contains(builtins_, token->text)) builtins_.push_back(token->text);
    }
    in_progress_.push_back(head);
    read_rule(composer_, tokens, head, comment, *this);
    in_progress_.pop_back();
    // Within a loop, what may happen is known only at its end.
    if (!builder_.failed() && builder_.loop_depth() == 0) builder_.check_decisions(before);
    if (observer_) (*observer_)(rule, builder_.fault());
    if (builder_.failed()) {
      builder_.restore(std::move(before));
      known_.resize(sizes[0]);
      applied_.resize(sizes[1]);
      builtins_.resize(sizes[2]);
      return false;
    }
    applied_.push_back({&rule, tokens});
    if (!head.empty()) offer_for_helper(rule, before, find(head));
    return true;
  }

  void offer_for_helper(const Idiom& rule, const Builder::Checkpoint& before, VariableId result) {
    if (!(policy_.favoured & kHelperCall) || policy_.block_wide || rule.cost < 9 ||
        (rule.offers & wanted_ & kStatements) != 0)
      return;
    Program& program = program_;
    const auto is_pure = [&](const Statement& statement) {
      const bool computes = statement.kind == StatementKind::Assign
                                ? program.nodes[statement.target].kind != NodeKind::Load
                                : statement.kind >= StatementKind::If && statement.kind <= StatementKind::While;
      return computes && (statement.value == kNone || !program.has_effect(statement.value));
    };
    if (!std::ranges::all_of(std::span(program.kernel()).subspan(before.statements), is_pure) ||
        !random_.chance(composer_.has_used(kHelperCall) ? policy_.outline_rate : 0.8))
      return;
    program.steps.push_back({.names = "compute/compute/eval/get/calc",
                             .summary = {rule.summary},
                             .begin = static_cast<int>(before.statements),
                             .end = static_cast<int>(program.kernel().size()),
                             .outlined = true,
                             .named_for = result});
    builder_.move_to_helper(before.used);
  }

  static constexpr Traits kStatements = kElif | kElse | kNestedLoop | kIf | kMath;

  struct Applied {
    const Idiom* rule = nullptr;
    std::vector<const Token*> tokens;
  };

  const Job& job_;
  Traits wanted_;
  const IdiomObserver* observer_;
  double detail_;  // From 0 for the job at its barest to 1 with every option.
  std::vector<Binding> known_;
  std::vector<Applied> applied_;
  std::vector<std::string_view> in_progress_;
  std::vector<std::string_view> builtins_;
};

}  // namespace

const Job* choose_job(const Policy& policy, Traits wanted, RandomStream& random) {
  std::vector<const Job*> jobs;
  std::vector<double> weights;
  // Few jobs are long, so the longest kernels keep to those. Others often take any short one, or most would be rare.
  const bool takes_any_short = policy.budget < kLongBudget && random.chance(0.85);
  for (const Subject& subject : subjects()) {
    for (const Job& job : subject.jobs) {
      if (subject.block_wide != policy.block_wide || (job.needs & policy.ruled_out) != 0 ||
          !has_all(job.offers | kScalarParameter, wanted))
        continue;
      const double budget = policy.budget;
      const double misfit = takes_any_short && job.least_cost < kShortCost
                                ? 1
                                : std::max({job.least_cost / budget, budget / job.most_cost, 1.0});
      jobs.push_back(&job);
      // One that can take few forms would soon repeat itself.
      const double variety = std::min((job.choices + 2) / 16.0, 1.0);
      // A block's policy has most features off, which only its unplanned kernels mind.
      double fit = policy.block_wide ? 1 : trait_factor(job.needs, job.needs, policy, policy.favoured & kScarce);
      // Few jobs teach each query or random draw, and most of those need features that are seldom on.
      if (job.needs & (kLibrary | kRandom)) fit = 2.5 * std::max(fit, 0.6);
      weights.push_back(std::max(variety * variety, 0.35) * fit * (job.needs & kQuatOrTransform ? 1.5 : 1) /
                        (misfit * misfit) / (misfit * misfit) / (misfit * misfit));
    }
  }
  return jobs.empty() ? nullptr : jobs[random.weighted(weights)];
}

bool write_job(Composer& composer, const Job& job, Traits wanted, const IdiomObserver* observer) {
  return Planner(composer, job, wanted, observer).run() && composer.has_used(wanted);
}

}  // namespace kgen::gen
