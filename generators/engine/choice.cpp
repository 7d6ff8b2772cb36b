#include "generators/engine/choice.h"

#include <algorithm>

#include "support/ranges.h"

namespace kgen::gen {
namespace {

using namespace trait;

bool has_weight(std::span<const double> weights) {
  return std::ranges::any_of(weights, [](double weight) { return weight > 0; });
}

class Chooser {
 public:
  Chooser(const Policy& policy, RandomStream& random) : policy_(policy), weights_(policy.weights), random_(random) {}

  std::optional<Purpose> run() {
    const bool is_own = policy_.block_wide || dice_.toss(weights_.own_job);
    std::optional<Purpose> purpose = is_own ? own_job() : common_job();
    if (!purpose || (purpose->job->roles.any() && !add_topic(*purpose))) return std::nullopt;
    for (int count = 1; purpose->job->repeats && count < weights_.most_topics && dice_.toss(weights_.further_topic);
         ++count)
      add_topic(*purpose);
    purpose->likelihood = dice_.likelihood;
    return purpose;
  }

 private:
  bool suits(const Job& job, Traits reach) const {
    return job.kind == policy_.jobs && (job.needs & policy_.ruled_out) == 0 &&
           has_all(reach | kScalarParameter, policy_.wanted);
  }

  double size_fit(const Job& job, bool takes_any_short) const {
    const double budget = policy_.budget;
    if (job.kind != JobKind::Computing || (takes_any_short && job.least_cost < Weights::kShortJob)) return 1;
    const double misfit = std::max({job.least_cost / budget, budget / job.most_cost, 1.0});
    return 1 / (misfit * misfit * misfit);
  }

  std::optional<Purpose> own_job() {
    std::vector<Purpose> purposes;
    std::vector<double> weights;
    // Few jobs are long, so the longest kernels keep to those. Others often take any short one, or most would be rare.
    const bool takes_any_short = policy_.budget < Weights::kLongBudget && random_.chance(weights_.any_short_job);
    for (const Subject& subject : subjects()) {
      for (const Job& job : subject.jobs) {
        if (subject.block_wide != policy_.block_wide || !suits(job, job.reach | (job.derives ? subject.reach : 0)))
          continue;
        double fit = policy_.block_wide ? 1 : std::max(policy_.liking(job.needs), weights_.least_liking);
        // Few jobs teach each query or random draw, and most of those need features that are seldom on.
        if (job.needs & (kLibrary | kRandom)) fit = std::max(fit, weights_.library_job);
        if (job.needs & policy_.favoured & kScarce) fit *= weights_.scarce_job;
        purposes.push_back({&subject, &job});
        weights.push_back(job.weight * fit * size_fit(job, takes_any_short));
      }
    }
    return purposes.empty() ? std::nullopt : std::optional(purposes[dice_.weighted(weights)]);
  }

  std::optional<Purpose> common_job() {
    std::vector<const Subject*> fields;
    for (const Subject& subject : subjects()) {
      const bool has_items = subject.axes.front() > 0 && !subject.block_wide;
      if (has_items && !subject.topics.empty() && subject.topics.front()->is_stored) fields.push_back(&subject);
    }
    const auto subject_weight = [&](const Subject* subject) {
      const bool is_rigid = subject->reach & policy_.favoured & kQuatOrTransform;
      return subject->weight * (subject->axes.front() > 1 ? policy_.liking(kNdArray) : 1) *
             (is_rigid ? weights_.rigid_subject : 1);
    };
    const Subject* subject = fields[random_.weighted(transformed(fields, subject_weight))];
    RoleSet stored;
    for (const Quantity* topic : subject->topics) stored.set(role_number(*topic->role));
    const auto job_weight = [&](const Job& job) {
      const bool has_axes = job.rank == 0 || contains(subject->axes, job.rank);
      const bool has_batch = !job.needs_batch || (!subject->domain.batch_noun.empty() && policy_.liking(kNdArray) > 0);
      if (!has_axes || !has_batch || (job.roles & stored).none() || !suits(job, job.reach | subject->reach)) return 0.0;
      return job.weight * policy_.liking(job.needs) *
             (job.offers & policy_.wanted & kStatements ? weights_.wanted_job : 1);
    };
    const std::vector<double> weights = transformed(common_subject().jobs, job_weight);
    if (!has_weight(weights)) return std::nullopt;
    if (policy_.jobs != JobKind::Transfer) dice_.likelihood /= static_cast<double>(fields.size());
    return Purpose{subject, &common_subject().jobs[dice_.weighted(weights)]};
  }

  // What is computed beside a quantity leads up to it, and what is moved beside it is of the same state.
  static bool goes_with(const Quantity& topic, const Purpose& purpose) {
    if (purpose.topics.empty()) return true;
    if (!purpose.job->derives) return topic.is_state && purpose.topics.front()->is_state;
    return std::ranges::any_of(purpose.topics.front()->rules,
                               [&](const Rule& rule) { return contains(rule.operands, &topic); });
  }

  bool add_topic(Purpose& purpose) {
    const Job& job = *purpose.job;
    const Traits missing = purpose.topics.empty() ? policy_.wanted & ~job.offers & ~kScalarParameter : 0;
    const auto weight_of = [&](const Quantity* topic) {
      const Traits own = traits_of(*topic->role);
      const Traits reach = own | (job.derives ? topic->reach : 0);
      if (!job.roles[role_number(*topic->role)] || contains(purpose.topics, topic) || !has_all(reach, missing) ||
          !goes_with(*topic, purpose))
        return 0.0;
      if (!job.derives) return policy_.liking(own) * (topic->is_state ? 1 : weights_.passing_topic);
      double total = 0;
      for (const Rule& rule : topic->rules) {
        if (!job.may_use(rule, *topic)) continue;
        const bool is_direct = missing != 0 && has_all(rule.offers | own, missing);
        total += rule.weight * policy_.liking(rule.needs | own) * (is_direct ? weights_.wanted : 1);
      }
      return topic->is_stored ? total : std::min(total, 1.0);
    };
    const std::vector<double> weights = transformed(purpose.subject->topics, weight_of);
    if (!has_weight(weights)) return false;
    const std::size_t chosen = job.derives ? dice_.weighted(weights) : random_.weighted(weights);
    purpose.topics.insert(purpose.topics.begin(), purpose.subject->topics[chosen]);
    return true;
  }

  const Policy& policy_;
  const Weights& weights_;
  RandomStream& random_;
  Dice dice_{random_};
};

}  // namespace

void fit_to_purpose(Policy& policy, const Purpose& purpose, RandomStream& random) {
  const Subject& subject = *purpose.subject;
  policy.width =
      purpose.job->width != 0 && subject.widths.size() > 1 ? purpose.job->width : random.pick(subject.widths);
  if (subject.needs_float32) policy.real = Scalar::Float32;
  if (policy.width != 3) policy.allowed &= ~kQuatOrTransform;
  policy.allowed |= purpose.job->needs & ~policy.ruled_out;
}

std::optional<Purpose> choose_purpose(const Policy& policy, RandomStream& random) {
  return Chooser(policy, random).run();
}

}  // namespace kgen::gen
