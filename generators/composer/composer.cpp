#include "generators/composer/composer.h"

#include <algorithm>
#include <numeric>

#include "generators/composer/expressions.h"
#include "generators/composer/reader.h"
#include "generators/idioms/catalog.h"
#include "support/ranges.h"

namespace kgen::gen {
namespace {

using namespace trait;

// The features that only the choice of idioms brings about. Polishing and printing see to the others.
constexpr Traits kFromIdioms = kAndOr | kAtomic | kBreakOrContinue | kFor | kIf | kIntDivOrMod | kNdArray |
                               kQuatOrTransform | kRandom | kShape | kStatic | kVecOrMat | kWhile | kAugmentedAssign;
// A general idiom with one of these makes something else of a value.
constexpr Traits kTransforming = kTree | kMath | kFor | kWhile;
constexpr std::size_t kMaxDerivation = 4;

constexpr std::array kGeneralTopics = {Topic::Scalars, Topic::Branches, Topic::Loops,
                                       Topic::Atomics, Topic::Vectors,  Topic::Matrices};

// What "the value" or "the vector" is in the idiom's summary, unless the idiom changes it first.
const Role* subject_of(const Program& program, Tokens tokens, std::span<const Binding> bindings) {
  if (std::ranges::any_of(tokens, [](const Token* token) { return token->is("vary"); })) return nullptr;
  for (const std::string_view hole : {"$vector", "$scalar"}) {
    if (const Binding* found = find_by(bindings, hole, &Binding::hole)) return program.variables[found->variable].role;
  }
  return nullptr;
}

bool is_unbound_value(const Token& token, std::span<const Binding> bindings) {
  return token.kind == TokenKind::Value && !contains(bindings, token.text, &Binding::hole);
}

}  // namespace

Composer::Composer(const Policy& policy, const Domain& domain, RandomStream& random, const IdiomObserver* observer)
    : policy(policy), random(random), builder(policy), values(builder, policy, random), observer_(observer) {
  Program& program = builder.program;
  program.domain = &domain;
  program.rank = domain.largest_rank == 1 ? 1 : domain.largest_rank == 3 && random.chance(0.35) ? 3 : 2;
  program.batched = program.rank == 1 && !domain.batch_noun.empty() && policy.allows(kNdArray) && random.chance(0.6);
  for (const Extent& extent : extents()) program.sizes.push_back(random.between(extent.smallest, extent.largest));
  // Examples stay small however many axes there are.
  if (program.batched || program.rank > 1) program.sizes[kItemExtent] = program.rank == 1 ? 3 : 4;
  if (program.rank == 3) program.sizes[kItemExtent + 1] = 3;
  const auto offer = [&](Topic topic) {
    for (const Idiom& idiom : idioms_on(topic)) {
      if (!is_eligible(idiom)) continue;
      eligible_.push_back({idiom.takes, idiom.yields, idiom.offers, &idiom});
      if (idiom.passes_on) eligible_.back().yields.set(role_number(*idiom.passes_on));
    }
  };
  eligible_.reserve(catalog().size() / 2);
  std::ranges::for_each(kGeneralTopics, offer);
  std::ranges::for_each(domain.topics, offer);
}

bool Composer::is_eligible(const Idiom& idiom) const {
  return policy.allows(idiom.needs) && (idiom.width == 0 || idiom.width == policy.width) &&
         (idiom.rank == 0 || idiom.rank == builder.program.rank);
}

Traits Composer::missing_features() const { return policy.allowed & kFromIdioms & ~builder.used(); }

void Composer::write_thread_indices(bool oversized) {
  Program& program = builder.program;
  const Domain& domain = *program.domain;
  using Names = std::array<std::string_view, 3>;
  const Names grid_names = program.rank == 3 ? random.pick<Names>({{"i", "j", "k"}, {"i", "j", "k"}, {"x", "y", "z"}})
                                             : random.pick<Names>({{"i", "j"}, {"i", "j"}, {"x", "y"}, {"ix", "iy"}});
  std::vector<Estimate> ranges;
  for (int extent = program.batched ? kBatchExtent : kItemExtent; extent <= program.rank; ++extent) {
    program.dim.push_back(program.sizes[extent] + (oversized && extent != kBatchExtent ? 1 : 0));
    Estimate range = Estimate::between(0, program.dim.back() - 1);
    range.extent = extent;
    range.owner = 1U << extent;
    program.all_axes |= range.owner;
    ranges.push_back(range);
    const std::string_view names = extent == kBatchExtent ? domain.batch_noun
                                   : program.rank > 1     ? grid_names[extent - 1]
                                   : program.batched      ? "i/idx"
                                                          : domain.index_names;
    values.cursor.push_back(builder.declare({.type = Scalar::Int32, .names = names}));
  }
  const NodeId thread_id = program.add({.kind = NodeKind::ThreadId, .type = Scalar::Int32});
  if (ranges.size() == 2 && !oversized && (policy.favoured & kIntDivOrMod) && random.chance(0.5)) {
    program.dim = {program.dim[0] * program.dim[1]};
    const VariableId flat = builder.declare({.type = Scalar::Int32, .names = "tid/index"});
    builder.body().push_back({.kind = StatementKind::Assign, .target = builder.read(flat), .value = thread_id});
    builder.known(flat) = Estimate::between(0, program.dim[0] - 1);
    for (const int axis : {0, 1}) {
      const NodeId whole = builder.read(flat);
      const NodeId part = builder.binary(axis == 0 ? "//" : "%", whole, values.size(ranges[1].extent));
      builder.assign(builder.read(values.cursor[axis]), part);
    }
  } else {
    const std::vector<NodeId> indices = values.own_indices();
    const NodeId target = indices.size() == 1 ? indices[0] : program.add({.kind = NodeKind::Tuple}, indices);
    builder.body().push_back({.kind = StatementKind::Assign, .target = target, .value = thread_id});
  }
  for (std::size_t axis = 0; axis < ranges.size(); ++axis) builder.known(values.cursor[axis]) = ranges[axis];
}

void Composer::open() {
  const Program& program = builder.program;
  const bool returns = policy.allows(kEarlyReturn);
  const double bounds_rate = !policy.allows(kIf) ? 0 : policy.allows(kShape) ? 0.65 : returns ? 0.35 : 0.06;
  const bool bounded =
      (program.rank == 1 || (program.rank == 2 && policy.allows(kAndOr))) && random.chance(bounds_rate);
  write_thread_indices(bounded);
  if (bounded && !apply_one_of(Topic::Bounds)) builder.refuse("no guard fits the launch");
  if (values.cursor.size() == 1 && !policy.block_wide && policy.budget > 25 && random.chance(0.06)) {
    const Estimate own = builder.known(values.cursor[0]);
    values.cursor[0] = values.load_into_local(values.input(find_role("order"), false, {}));
    builder.known(values.cursor[0]) = own;
    builder.program.variables[values.cursor[0]].names = "i/idx/index";
    builder.program.variables[values.cursor[0]].role = nullptr;
  }
  const double guard_rate = !policy.allows(kIf) ? 0 : !returns ? 0.1 : bounded ? 0.2 : 0.8;
  if (random.chance(guard_rate)) apply_one_of(Topic::Guards);
}

bool Composer::apply_one_of(Topic topic) {
  std::vector<const Idiom*> fitting;
  for (const Idiom& idiom : idioms_on(topic)) {
    // Whoever returns early does so in every guard.
    const bool in_style = (idiom.needs & kEarlyReturn) == (policy.allowed & kEarlyReturn);
    // A test of some arbitrary value would stick out of a job.
    const bool in_place =
        !builder.program.domain->topics.empty() || !idiom.takes.test(role_number(find_role("scalar")));
    if (in_style && in_place && is_eligible(idiom)) fitting.push_back(&idiom);
  }
  for (int attempt = 0; attempt < 3 && !fitting.empty(); ++attempt) {
    const Idiom* idiom = random.pick(fitting);
    if (!(idiom->offers & missing_features() & (kAndOr | kIntDivOrMod))) idiom = random.pick(fitting);
    if (try_idiom(*idiom)) return true;
  }
  return false;
}

double Composer::weight_of(const Idiom& idiom, const Wish& wish) const {
  const bool general = idiom.topic <= Topic::Matrices;
  double weight = idiom.topic == Topic::Integers ? 2 : general ? general_weight_ : 1;
  if (wish.seed != kNone) {
    const Role& role = *builder.program.variables[wish.seed].role;
    const Role* any = general_role(role);
    const bool exact = !is_abstract(role) && idiom.takes.test(role_number(role));
    const bool keeps_role = idiom.passes_on ? idiom.passes_on == any : idiom.yields.test(role_number(role));
    if (wish.in_place && (!keeps_role || idiom.results != 1 || !idiom.self_contained)) return 0;
    if (exact) weight *= 3;
    if (general && !is_abstract(role) && (idiom.offers & kTransforming)) weight *= 0.3;
  }
  if (wish.sink ? idiom.results > 0 : idiom.results == 0 && general) return 0;
  if (nesting_ > 0 && (!idiom.self_contained || (idiom.offers & kHelperCall))) return 0;
  if ((idiom.offers & (kFor | kWhile)) && builder.loop_depth() > (idiom.offers & kNestedLoop ? -1 : 0) + 1) return 0;
  if (idiom.has_random_parts) weight *= policy.tree_bias;
  const Traits missing = missing_features();
  if (idiom.offers & missing) weight *= idiom.needs & missing ? 10 : 3;
  if (idiom.needs & builder.used() & (kWhile | kRandom | kStatic | kIntDivOrMod | kAtomic | kFor)) weight *= 0.4;
  const int excess = idiom.cost - std::max(room(), 6);
  if (excess > 0) weight /= 1 + excess * excess / (0.03 * policy.budget * policy.budget);
  return weight;
}

bool Composer::grant(const Wish& wish, int attempts) {
  const auto is_fresh = [&](const Idiom* idiom) {
    const std::string_view family = last_name(idiom->names);
    return std::ranges::none_of(in_progress_, [&](const Idiom* other) { return last_name(other->names) == family; }) &&
           std::ranges::none_of(builder.program.steps,
                                [&](const Step& step) { return last_name(step.names) == family; });
  };
  // A kernel from a field of its own takes in a general step or two, and then tires of them.
  const auto general_steps = std::ranges::count_if(builder.program.steps, &Step::general);
  general_weight_ =
      is_abstract(*builder.program.domain->typical.front()) ? 0.7 : 0.12 / static_cast<double>(1 + 2 * general_steps);
  std::vector<const Idiom*> candidates;
  std::vector<double> weights;
  candidates.reserve(eligible_.size());
  weights.reserve(eligible_.size());
  // An idiom takes the seed by its own role, or by the general one.
  const Role* role = wish.seed == kNone ? nullptr : builder.program.variables[wish.seed].role;
  const std::size_t own = role ? role_number(*role) : 0;
  const std::size_t general = role && general_role(*role) ? role_number(*general_role(*role)) : own;
  const std::size_t result = wish.result ? role_number(*wish.result) : 0;
  for (const Offer& offer : eligible_) {
    if ((wish.subject && !(offer.traits & wish.subject)) || (wish.result && !offer.yields[result])) continue;
    if (role && !offer.takes[own] && !offer.takes[general]) continue;
    const double weight = weight_of(*offer.idiom, wish);
    if (weight == 0) continue;
    candidates.push_back(offer.idiom);
    weights.push_back(weight);
  }
  // A result that only general idioms could take is often better stored as it is.
  if (wish.optional && !random.chance(std::accumulate(weights.begin(), weights.end(), 0.0) * 0.6)) return false;
  for (std::size_t left = candidates.size(); left > 0 && attempts > 0 && !builder.failed(); --left) {
    const std::size_t chosen = random.weighted(weights);
    weights[chosen] = 0;
    if (!is_fresh(candidates[chosen])) continue;
    if (try_idiom(*candidates[chosen], wish.seed)) return true;
    --attempts;
  }
  return false;
}

bool Composer::try_idiom(const Idiom& idiom, VariableId seed) {
  if (builder.failed()) return false;
  Builder::Checkpoint before = builder.checkpoint();
  in_progress_.push_back(&idiom);
  apply(idiom, seed);
  in_progress_.pop_back();
  if (!builder.failed()) builder.check_decisions(before);
  if (observer_) (*observer_)(idiom, builder.fault());
  if (!builder.failed()) return true;
  builder.restore(std::move(before));
  return false;
}

void Composer::apply(const Idiom& idiom, VariableId seed) {
  Program& program = builder.program;
  if (idiom.interior && !contains(program.steps, "interior", &Step::names) && !apply_one_of(Topic::Interior)) {
    builder.refuse("no guard keeps to the interior");
    return;
  }
  std::vector<const Token*> tokens = idiom.instantiate(policy.allowed, random);
  for (int attempt = 0; attempt < 3 && seed != kNone && !hole_for(seed, tokens); ++attempt) {
    tokens = idiom.instantiate(policy.allowed, random);
  }
  const bool seed_was_pending = seed != kNone && program.variables[seed].pending;
  promised_ += idiom.cost;
  std::vector<Binding> bindings = bind_computed(tokens, seed);
  promised_ -= idiom.cost;
  if (builder.failed()) return;

  Step step = {.names = idiom.names, .guard = idiom.topic >= Topic::Guards, .general = idiom.topic <= Topic::Matrices};
  if (nesting_ == 0 && idiom.self_contained && idiom.cost >= 6 && !(idiom.offers & kHelperCall) && !step.guard) {
    const bool first = policy.allows(kHelperCall) && !has_used(kHelperCall);
    // What the policy wants in the kernel itself had better stay there.
    const bool scarce = (idiom.needs & missing_features() & (kFor | kWhile | kAndOr | kIntDivOrMod)) != 0;
    step.outlined = random.chance((first ? 0.8 : policy.outline_rate) * (scarce ? 0.25 : 1));
  }
  const bool spaced = nesting_ == 0 && (!idiom.summary.empty() || idiom.cost > 10 || builder.body().size() == 1);
  const bool loads_first = program.steps.empty() || program.steps.back().guard || random.chance(0.3);
  const std::size_t first_load = program.kernel().size();
  if (spaced) builder.start_paragraph();
  bind_inputs(tokens, step.outlined, bindings);
  const Phrase summary = {idiom.summary, subject_of(program, tokens, bindings)};
  if (nesting_ == 0) step.summary = summary;
  const double worth = nesting_ > 0 ? 0.3 : step.general && has_used(kComment) ? 0.5 : 1;
  if (policy.allows(kComment) && !summary.empty() && random.chance(policy.style.comment_rate * worth)) {
    builder.use(kComment);
    if (!loads_first && first_load < program.kernel().size()) {
      program.kernel()[first_load].comment = summary;
    } else {
      builder.comment(summary);
    }
  }
  if (loads_first && spaced) builder.start_paragraph();

  const Traits used_before = builder.used();
  const std::size_t first_variable = program.variables.size();
  step.begin = static_cast<int>(program.kernel().size());
  read_idiom(*this, tokens, std::move(bindings), nesting_ > 0 || !step.general || !(idiom.needs & kTransforming));
  // A label or a count says little about the real number that it came from, so that is stored too.
  const bool coarse =
      std::ranges::any_of(std::span(program.variables).subspan(first_variable),
                          [](const Variable& result) { return result.pending && !is_float(result.type.scalar()); });
  if (coarse && seed_was_pending && is_float(program.variables[seed].type.scalar()))
    program.variables[seed].pending = true;
  step.end = static_cast<int>(program.kernel().size());
  if (step.outlined) builder.move_to_helper(used_before);
  if (idiom.offers & policy.allowed & kShape) builder.use(kShape);
  if (idiom.offers & policy.allowed & kAugmentedAssign) builder.use(kAugmentedAssign);
  program.steps.push_back(step);
}

// The hole that names the result's own role, or else the first of its form.
const Token* Composer::hole_for(VariableId result, Tokens tokens) const {
  const Token* best = nullptr;
  for (const Token* token : tokens) {
    if (token->kind != TokenKind::Value || token->constant || !values.fits(result, *token->role)) continue;
    const auto rank = [](const Token* hole) { return std::pair(is_abstract(*hole->role), hole->text); };
    if (!best || rank(token) < rank(best)) best = token;
  }
  return best;
}

// Fills holes with results: the seed, others that are pending, and new ones.
std::vector<Binding> Composer::bind_computed(Tokens tokens, VariableId seed) {
  std::vector<Binding> bindings;
  const auto bind = [&](const Token& hole, VariableId variable) {
    builder.program.variables[variable].pending = false;
    bindings.push_back({hole.text, variable});
  };
  if (seed != kNone) {
    const Token* best = hole_for(seed, tokens);
    if (!best) builder.refuse("the chosen alternatives do not take the result");
    if (best) bind(*best, seed);
  }
  for (const Token* token : tokens) {
    if (builder.failed()) break;
    if (!is_unbound_value(*token, bindings) || token->role->is_setting()) continue;
    const std::vector<VariableId> taken = transformed(bindings, &Binding::variable);
    VariableId found = nesting_ == 0 || !is_abstract(*token->role) ? values.pending(*token->role, taken) : kNone;
    if (found == kNone) found = derive(*token->role, taken);
    if (found != kNone) bind(*token, found);
  }
  return bindings;
}

VariableId Composer::derive(const Role& hole, Values::Taken taken) {
  if (room() < 8 || nesting_ > 0 || in_progress_.size() >= kMaxDerivation) return kNone;
  if (in_progress_.front()->topic >= Topic::Guards || !random.chance(policy.derive_rate)) return kNone;
  const Role& role = values.concrete(hole, taken);
  if (!is_abstract(role) && values.latest(role, taken) != kNone) return kNone;
  return grant({.result = is_abstract(role) ? &hole : &role, .optional = true}, 2) ? values.pending(hole, taken)
                                                                                   : kNone;
}

// Fills the remaining holes. The reader makes a literal of one that is bound to no variable.
void Composer::bind_inputs(Tokens tokens, bool hoist, std::vector<Binding>& bindings) {
  bool in_helper = false;
  for (std::size_t at = 0; at < tokens.size() && !builder.failed(); ++at) {
    const Token& token = *tokens[at];
    if (token.kind == TokenKind::Line && token.low == 0) in_helper = tokens[at + 1]->is("def");
    if (!is_unbound_value(token, bindings)) continue;
    const Role& role = *token.role;
    const auto same_hole = [&](const Token* other) { return other->kind == token.kind && other->text == token.text; };
    const bool once = std::ranges::count_if(tokens, same_hole) == 1;
    if (once && role.is_setting() && is_abstract(role) && !token.constant && random.chance(policy.literal_rate)) {
      bindings.push_back({token.text, kNone});
      continue;
    }
    const std::vector<VariableId> taken = transformed(bindings, &Binding::variable);
    VariableId found = general_role(role) == &role && random.chance(0.35) ? values.any_local(role, taken) : kNone;
    if (found == kNone) found = values.input(role, token.constant, taken);
    // Only a variable can be narrowed by a guard, and only one is worth indexing.
    const bool indexed = at + 1 < tokens.size() && tokens[at + 1]->is("[");
    const bool plain = role.form != Form::Integer && !indexed;
    const bool in_line = once && plain && !hoist && !in_helper && random.chance(policy.inline_load_rate);
    if (builder.program.variables[found].storage == Storage::Array && !in_line) found = values.load_into_local(found);
    bindings.push_back({token.text, found});
  }
}

NodeId Composer::vary(NodeId value) {
  const Type type = builder.type_of(value);
  const Role* role = general_role_for(type);
  if (role && room() > 12 && nesting_ < 2 && !builder.in_helper() && random.chance(0.6)) {
    Builder::Checkpoint before = builder.checkpoint();
    VariableId seed =
        builder.program.nodes[value].kind == NodeKind::Variable ? builder.program.nodes[value].variable : kNone;
    if (seed == kNone || !values.fits(seed, *role)) {
      const Role* known = builder.program.nodes[value].variable == kNone
                              ? nullptr
                              : builder.program.variables[builder.program.nodes[value].variable].role;
      seed = builder.declare({.type = type, .role = known && general_role(*known) == role ? known : role});
      builder.assign(builder.read(seed), value);
    }
    ++nesting_;
    const bool changed = grant({.seed = seed, .in_place = true}, 2);
    --nesting_;
    if (changed) return values.read(values.pending(*role, {}));
    builder.restore(std::move(before));
  }
  return random_expression(*this, std::array{value}, 1, policy.allows(kBuiltinCall) && random.chance(0.3));
}

bool Composer::add_step(Traits subject) {
  std::vector<VariableId> results;
  std::vector<VariableId> earlier;
  for (VariableId variable = 0; variable < std::ssize(builder.program.variables); ++variable) {
    const Variable& info = builder.program.variables[variable];
    if (info.storage != Storage::Local || !info.role || !builder.is_visible(variable)) continue;
    (info.pending ? results : earlier).push_back(variable);
  }
  if (!results.empty() && grant({.seed = random.pick(results), .subject = subject, .optional = true}, 3)) return true;
  // A new line of computation at least starts from something that the kernel already has.
  for (int attempt = 0; attempt < 2 && !results.empty() && !earlier.empty(); ++attempt) {
    if (grant({.seed = random.pick(earlier), .subject = subject, .optional = true}, 2)) return true;
  }
  const bool needed = results.empty() || (subject && !(builder.used() & subject));
  if (needed && !results.empty() && grant({.seed = random.pick(results), .subject = subject}, 3)) return true;
  return (needed || room() > 30) && grant({.subject = subject, .optional = !needed}, 4);
}

void Composer::fill(Traits subject, double share) {
  for (int failures = 0; room() > 5 && failures < 2 + policy.budget / 40 && !builder.failed();) {
    if (!add_step(random.chance(share) ? subject : 0)) ++failures;
  }
  const Traits missing = missing_features() & ~(kAtomic | kAugmentedAssign | kShape);
  if (missing && policy.budget >= 24) add_step(missing);
}

// Passes the newest result through one more random formula.
void Composer::embellish() {
  const std::vector<Variable>& variables = builder.program.variables;
  const auto newest =
      std::find_if(variables.rbegin(), variables.rend(), [](const Variable& result) { return result.pending; });
  const Role* role = newest == variables.rend() ? nullptr : general_role(*newest->role);
  if (!role || builder.failed()) return;
  const VariableId result = static_cast<int>(variables.rend() - newest) - 1;
  Builder::Checkpoint before = builder.checkpoint();
  const NodeId plain = values.read(result);
  const NodeId value = random_expression(*this, std::array{plain}, 1, has_used(kMath) && random.chance(0.5));
  const VariableId changed = builder.declare({.type = builder.type_of(value), .role = role, .pending = true});
  builder.assign(builder.read(changed), value);
  if (builder.failed()) builder.restore(std::move(before));
}

void Composer::store(VariableId result) {
  const Role& role = *builder.program.variables[result].role;
  const std::vector<NodeId> indices = values.own_indices();
  VariableId array = values.own_array(role, {});
  const bool in_place = array != kNone && !policy.differentiable && !builder.program.variables[array].read_by_others &&
                        builder.program.variables[array].type == builder.program.variables[result].type &&
                        random.chance(is_abstract(role) ? 0.12 : 0.6);
  if (!in_place) {
    array = values.named_array(role, {}, indices, {}, true);
    builder.program.variables[array].source = result;
  }
  const NodeId target = builder.element(array, indices);
  const NodeId value = values.read(result);
  const bool additive = is_abstract(role) || role.key == "force" || role.key == "torque" || role.key == "wrench";
  const bool adds = additive && !in_place && random.chance(missing_features() & kAugmentedAssign ? 0.3 : 0.05);
  builder.assign(target, adds ? builder.binary("+", target, value) : value);
}

void Composer::store_results(Traits subject) {
  for (int drawn = formulas_drawn; drawn < policy.least_formulas; ++drawn) embellish();
  const Program& program = builder.program;
  const int count = static_cast<int>(program.variables.size());
  std::vector<VariableId> stores;
  for (VariableId variable = 0; variable < count && !builder.failed(); ++variable) {
    const Variable& info = program.variables[variable];
    if (info.pending) {
      const Traits wanted =
          subject | (missing_features() & (kAtomic | kIf | kAndOr | kFor)) | (policy.allowed & kFloat16);
      const bool special = wanted && random.chance(wanted & kAtomic ? (has_used(kAtomic) ? 0.6 : 1) : 0.6);
      const Wish wish = {.seed = variable, .subject = wanted & kAtomic ? kAtomic : wanted, .sink = true};
      if (!special || !grant(wish, 3)) stores.push_back(variable);
    } else if (info.storage == Storage::Local && info.role && info.source == kNone && !is_abstract(*info.role)) {
      // New state is worth keeping even if something else has read it.
      const bool newest = values.latest(*info.role, {}) == variable && values.own_array(*info.role, {}) != kNone;
      if (newest && random.chance(0.7)) stores.push_back(variable);
    }
  }
  if (builder.body().size() > 4 && !stores.empty()) builder.start_paragraph();
  if (stores.size() > 1 && random.chance(0.3)) {
    builder.comment({random.pick<std::string_view>({"write results", "store outputs", "write back"})});
  }
  for (const VariableId result : stores) store(result);
}

}  // namespace kgen::gen
