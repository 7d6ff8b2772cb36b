#include "generators/engine/planner.h"

#include <algorithm>

#include "generators/engine/launch.h"
#include "generators/engine/reader.h"
#include "support/ranges.h"

namespace kgen::gen {
namespace {

using namespace trait;

constexpr int kMostTries = 8;  // Of the rules for one quantity.

const Quantity& common_quantity(std::string_view name) { return common_subject().quantities.at(name); }

// A rule for a quantity that could also have been read from an array.
bool is_law(const Rule& rule, const Quantity* result) {
  return result && result->is_stored && contains(result->rules, &rule, [](const Rule& each) { return &each; });
}

Phrase summary_of(const Rule& rule, const Quantity* result) {
  return {rule.summary.empty() && is_law(rule, result) ? kComputeWhat : rule.summary, &result->noun};
}

}  // namespace

Planner::Planner(Draft& draft, const Purpose& purpose, const RuleObserver* observer)
    : Author(draft), purpose_(purpose), observer_(observer) {
  const Job& job = *purpose.job;
  const double room = static_cast<double>(policy_.budget - job.least_cost) / (job.most_cost - job.least_cost);
  detail_ = std::clamp(job.roles.any() ? 0 : room, weights_.least_detail, weights_.most_detail);
}

bool Planner::write() {
  const Job& job = *purpose_.job;
  program_.names = job.names;
  program_.purpose = {job.summary};
  program_.topics = transformed(purpose_.topics, [](const Quantity* topic) { return &topic->noun; });
  program_.is_one_law = job.derives && job.repeats && purpose_.topics.size() == 1;
  dice_.likelihood = purpose_.likelihood;
  write_opening();
  builder_.start_paragraph();
  const Quantity* what = purpose_.topics.empty() ? nullptr : purpose_.topics.front();
  if (!apply({.rule = &job, .what = what, .tokens = instantiate(job)})) return false;
  if (job.kind == JobKind::Transfer && program_.rank > 0 && !(job.offers & (kIf | kEarlyReturn | kAtomic)) &&
      dice_.toss(weights_.bookkeeping))
    need(common_quantity("bookkeeping"), what, true);
  return !builder_.failed() && missing() == 0;
}

void Planner::write_opening() {
  const Job& job = *purpose_.job;
  const std::string_view sequel = open_kernel(draft_, *purpose_.subject, job);
  if (!sequel.empty()) need(common_quantity(sequel), nullptr, true);
  if (policy_.block_wide && contains(job.tokens, "lane", &Token::text)) declare_lane();
  // A grid decides which item a thread handles, so a guard on the thread's index would test another.
  if (program_.rank == 0 || program_.is_single || builder_.failed() || (job.offers & kGridOrder)) return;
  const bool has_guards = job.offers & (kEarlyReturn | kSkip);
  if (program_.rank == 1 && !policy_.block_wide && !(job.reach & kOwnOrder) && dice_.toss(weights_.indirection))
    need(common_quantity("item_index"), nullptr, true);
  if (policy_.allows(kIf) && dice_.toss(has_guards ? weights_.further_guard : weights_.guard))
    need(common_quantity("guard"), nullptr, true);
}

// On the CPU a block has one thread, so a job's result must not depend on how many share the work.
void Planner::declare_lane() {
  const VariableId lane = builder_.declare({.type = Scalar::Int32, .names = "lane/t/thread"});
  builder_.known(lane) = Estimate::between(0, 2);
  std::vector<VariableId> indices = values_.cursor;
  indices.push_back(lane);
  builder_.body().front().target = program_.add_reads(indices);
  introduce({"lane"}, lane);
}

VariableId Planner::find(const Key& key) const {
  const auto found = std::find_if(known_.rbegin(), known_.rend(), [&](const Known& known) {
    return known.key.about == key.about && known.key.name == key.name && builder_.is_visible(known.variable);
  });
  return found == known_.rend() ? kNone : found->variable;
}

void Planner::need(const Quantity& quantity, const Quantity* what, bool by_rule) {
  if (builder_.failed()) return;
  // A quantity that two blocks need means the same in both.
  const auto earlier = std::find_if(applied_.rbegin(), applied_.rend(),
                                    [&](const Application& each) { return each.result == &quantity; });
  if (is_in_sight(quantity)) {
    const bool was_read = earlier != applied_.rend() && quantity.is_stored && !is_law(*earlier->rule, &quantity);
    if (by_rule && was_read) builder_.refuse("a result would only be copied");
    return;
  }
  if (earlier != applied_.rend()) {
    if (earlier->rule->modifies || !apply(*earlier)) builder_.refuse("a quantity cannot be derived again");
    return;
  }
  const auto by = [&](const Quantity& source, const Quantity* about) {
    return try_rules(source, [&](const Rule& rule) {
      return apply({.rule = &rule, .result = &quantity, .what = about, .tokens = instantiate(rule)});
    });
  };
  if ((by_rule || !quantity.is_stored || prefers_a_rule(quantity)) && by(quantity, what)) return;
  if (!by_rule && quantity.is_stored) {
    const bool is_shared = quantity.role->uniform_rate >= weights_.least_shared &&
                           dice_.toss(quantity.role->uniform_rate * weights_.shared_value);
    if (by(common_quantity(is_shared ? "shared_value" : "own_value"), &quantity)) return;
  }
  builder_.refuse("no rule gives a quantity");
}

bool Planner::prefers_a_rule(const Quantity& quantity) {
  if (quantity.rules.empty() || std::ssize(in_progress_) > weights_.deepest_rule) return false;
  if (quantity.reach & missing() & ~kScalarParameter) return true;
  const auto laws =
      std::ranges::count_if(applied_, [](const Application& each) { return is_law(*each.rule, each.result); });
  if (laws + std::ssize(in_progress_) - 1 < weights_.least_rules) return true;
  // What can be had from values at hand is seldom read as well.
  const auto is_at_hand = [&](const Rule& rule) {
    return !rule.operands.empty() &&
           std::ranges::all_of(rule.operands, [&](const Quantity* each) { return is_in_sight(*each); });
  };
  return std::ranges::any_of(quantity.rules, is_at_hand) ||
         (std::ssize(program_.nodes) < policy_.budget && dice_.toss(weights_.derive));
}

bool Planner::may_apply(const Rule& rule, const Quantity& quantity) const {
  const Subject& subject = *purpose_.subject;
  const bool checks_shape = !subject.topics.empty() || !subject.quantities.contains(quantity.noun.name);
  if (!policy_.allows(rule.needs) || (rule.needs_batch && !program_.batched)) return false;
  if (checks_shape && rule.rank != 0 && rule.rank != program_.rank) return false;
  if (subject.widths.size() > 1 && rule.width != 0 && rule.width != policy_.width) return false;
  if (!purpose_.job->may_use(rule, quantity, contains(purpose_.topics, &quantity))) return false;
  const auto does_the_same = [&](const Application& each) { return each.rule->summary == rule.summary; };
  if (rule.modifies && !rule.summary.empty() && std::ranges::any_of(in_progress_, does_the_same)) return false;
  if (in_progress_.size() > 1) return !rule.is_last;
  // Each result of a job builds on the one before it.
  const auto topic = std::ranges::find(purpose_.topics, &quantity);
  if (topic == purpose_.topics.end() || !purpose_.job->derives) return true;
  return (!rule.is_last || topic + 1 == purpose_.topics.end()) &&
         (topic == purpose_.topics.begin() || contains(rule.operands, topic[-1]));
}

double Planner::weight_of(const Rule& rule, const Quantity& quantity) const {
  if (!may_apply(rule, quantity)) return 0;
  double weight = rule.weight * policy_.liking(rule.needs & ~builder_.used());
  for (const Quantity* operand : rule.operands) {
    if (operand->is_formula || quantity.is_formula) continue;
    if (operand == &quantity) {
      if (contains(in_progress_, &rule, &Application::rule) || std::ssize(in_progress_) > weights_.deepest_rule)
        return 0;
    } else if (is_in_sight(*operand)) {
      if (quantity.is_stored) weight *= weights_.operand_at_hand;
    } else if (contains(in_progress_, operand, &Application::result)) {
      return 0;
    } else if (operand->is_stored) {
      weight *= policy_.liking(traits_of(*operand->role) & ~builder_.used());
    }
  }
  const Traits sought = (policy_.wanted | (policy_.favoured & kScarce)) & ~builder_.used();
  if (rule.offers & sought) weight *= weights_.wanted;
  if (rule.reach & missing()) weight *= weights_.towards_wanted;
  if (quantity.is_stored || quantity.is_formula || !purpose_.topics.empty()) return weight;
  const double size = 1 + rule.cost / weights_.usual_rule_cost;
  return weight * (detail_ * size + (1 - detail_) * 4 / size / size);
}

bool Planner::try_rules(const Quantity& quantity, const std::function<bool(const Rule&)>& apply_rule) {
  const double likelihood = dice_.likelihood;
  std::vector<double> weights =
      transformed(quantity.rules, [&](const Rule& rule) { return weight_of(rule, quantity); });
  for (int tries = 0;
       tries < kMostTries && std::ranges::any_of(weights, [](double weight) { return weight > 0; }); ++tries) {
    const std::size_t chosen = dice_.weighted(weights);
    // The rules of one builtin differ only in their types.
    if (quantity.role && !quantity.is_stored) dice_.likelihood = likelihood;
    if (apply_rule(quantity.rules[chosen])) return true;
    // A formula's alternatives are drawn afresh each time.
    if (!quantity.is_formula) weights[chosen] = 0;
    dice_.likelihood = likelihood;
  }
  return false;
}

std::vector<const Token*> Planner::instantiate(const Rule& rule) {
  const bool is_free = random_.chance(weights_.unusual_feature) || (rule.offers & missing()) != 0;
  const Traits usual = policy_.favoured | ~kFeatures | builder_.used() | rule.needs;
  return rule.instantiate({policy_.allowed & (is_free ? ~Traits{0} : usual), detail_, policy_.style.habit}, dice_);
}

// If the builder refuses any of it, nothing changes.
bool Planner::attempt(const Rule& rule, const std::function<void(const Builder::Checkpoint&)>& build) {
  if (builder_.failed()) return false;
  Builder::Checkpoint before = builder_.checkpoint();
  const std::array sizes = {known_.size(), applied_.size()};
  build(before);
  if (observer_) (*observer_)(rule, builder_.fault());
  if (!builder_.failed()) return true;
  builder_.restore(std::move(before));
  known_.resize(sizes[0]);
  applied_.resize(sizes[1]);
  return false;
}

bool Planner::apply(Application application) {
  const Rule& rule = *application.rule;
  return attempt(rule, [&](const Builder::Checkpoint& before) {
    in_progress_.push_back({&rule, application.result});
    if (rule.modifies) need(*application.result, application.what, false);
    // A rule of several lines changes the earlier value in place.
    const Reading reading = {.tokens = application.tokens,
                             .result = rule.modifies && rule.lines > 1 ? nullptr : application.result,
                             .what = application.what,
                             .comment = application.result ? summary_of(rule, application.result) : Phrase(),
                             .is_obvious = rule.summary.empty()};
    const std::size_t own_start = read_rule(draft_, *this, reading);
    in_progress_.pop_back();
    // Within a loop, what may happen is known only at its end.
    if (!builder_.failed() && builder_.loop_depth() == 0) builder_.check_decisions(before);
    if (builder_.failed() || !application.result) return;
    record_step(application, before,
                reading.result && random_.chance(weights_.helper_of_values) ? own_start : before.statements);
    applied_.push_back(std::move(application));
  });
}

NodeId Planner::call(const Quantity& formula, std::span<const NodeId> arguments, const Quantity* what) {
  NodeId value = kNone;
  const bool fits = try_rules(formula, [&](const Rule& rule) {
    return attempt(rule, [&](const Builder::Checkpoint& before) {
      const std::vector<const Token*> tokens = instantiate(rule);
      if (tokens[1]->quantity != &formula) {
        read_rule(draft_, *this, {.tokens = tokens, .what = what});
        if (!builder_.failed() && builder_.loop_depth() == 0) builder_.check_decisions(before);
      } else {
        value = read_formula(draft_, *this, {.tokens = tokens, .what = what}, arguments);
        if (!builder_.failed()) builder_.check_value(value);
      }
    });
  });
  return fits ? value : builder_.refuse("no formula fits");
}

// Notes what the rule did, and whether the statements from `begin` on are to move into a helper.
void Planner::record_step(const Application& application, const Builder::Checkpoint& before, std::size_t begin) {
  const Rule& rule = *application.rule;
  Step step = {.summary = summary_of(rule, application.result),
               .begin = static_cast<int>(begin),
               .end = static_cast<int>(program_.kernel().size()),
               .result = find({kWhat, application.result}),
               .is_law = is_law(rule, application.result) && !rule.summary.empty()};
  const auto is_pure = [&](const Statement& statement) { return program_.is_pure(statement); };
  if ((policy_.favoured & kHelperCall) && !policy_.block_wide && step.result != kNone && !step.summary.empty() &&
      rule.cost >= weights_.least_helper_cost && (rule.offers & policy_.wanted & kStatements) == 0 &&
      builder_.depth() == before.depth && std::ranges::all_of(std::span(program_.kernel()).subspan(begin), is_pure)) {
    step.outlined = random_.chance(builder_.used() & kHelperCall ? weights_.further_helper : weights_.first_helper);
  }
  if (step.outlined) builder_.move_to_helper(before.used);
  // A helper that applies several laws is not named for the last.
  const auto is_law_within = [&](const Step& each) { return each.is_law && each.begin >= step.begin; };
  step.is_one_law = step.is_law && std::ranges::none_of(program_.steps, is_law_within);
  if (!step.summary.empty()) program_.steps.push_back(step);
}

}  // namespace kgen::gen
