#include "generators/grammar/transfers.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "generators/composer/author.h"
#include "generators/grammar/free_expression.h"
#include "generators/grammar/places.h"
#include "generators/grammar/transfer_terms.h"
#include "support/text.h"

namespace kgen::gen {
namespace {

using namespace trait;

// What arrays hold, and how often.
struct Content {
  std::string_view roles;
  double weight;
  Traits needs = 0;
};

constexpr std::array kContents = std::to_array<Content>({
    {"datum/datum/weight/mass/coordinate/coordinate_rate/effort/error/gradient/distance/damping", 40},
    {"count/label/flags/flags/kind/mask/integer", 22},
    {"toggle", 4},
    {"hash/byte/stamp/code", 2.5},
    {"position/velocity/force/offset/point", 22, kVecOrMat},
    {"voxel/texel", 1, kVecOrMat},
    {"stress/basis", 2.2, kVecOrMat},
    {"pose", 9, kQuatOrTransform},
    {"twist/wrench", 8, kQuatOrTransform},
    {"rotation", 1.2, kQuatOrTransform},
    {"spatial_inertia", 0.4, kQuatOrTransform},
});

class TransferWriter : Author {
 public:
  explicit TransferWriter(Composer& composer)
      : Author(composer),
        places_(composer),
        terms_(composer, places_),
        returns_(random_.chance(0.6 * terms_.liking(kEarlyReturn))),
        clearing_rate_(random_.pick({0.03, 0.03, 0.03, 0.1, 0.3, 0.9})),
        copying_rate_(random_.pick({0.1, 0.2, 0.4, 0.9})) {}

  bool run() {
    open();
    double rate = 0.4;
    while (random_.chance(rate)) {
      prepare();
      rate *= 0.85;
    }
    builder_.start_paragraph();
    for (int count = 0; count < 80 && (count == 0 || pending() != kNone || size() < policy_.budget); ++count) work();
    if (stride_ != kNone) close_strides();
    describe();
    // There are only so many of the shortest.
    return has_inputs() && random_.chance(std::pow(choices() / 6.5, 6) / policy_.crowding);
  }

 private:
  using Writer = void (TransferWriter::*)();

  int size() const { return static_cast<int>(program_.nodes.size()); }
  // Roughly how many draws shaped its structure. Reading an index takes none.
  double choices() const {
    const auto is_drawn = [](const Node& node) {
      return node.kind != NodeKind::Variable && node.kind != NodeKind::ThreadId;
    };
    return static_cast<double>(std::ranges::count_if(program_.nodes, is_drawn) +
                               std::ranges::count(program_.variables, Storage::Parameter, &Variable::storage));
  }

  bool write(Writer writer) {
    return attempt(builder_, 3, [&](const Builder::Checkpoint& before) {
      (this->*writer)();
      if (!builder_.failed() && builder_.loop_depth() == 0) builder_.check_decisions(before);
    });
  }

  void open() {
    const double many = terms_.liking(kNdArray);
    const int axes = static_cast<int>(random_.weighted(std::array{1.7, 7.0, 2.1 * many, 0.6 * many, 0.12 * many}));
    const bool oversized = (axes == 1 || axes == 2) && policy_.allows(kIf) && random_.chance(0.13);
    places_.open(axes, oversized);
    if (axes == 1 && !oversized && random_.chance(0.03 * terms_.liking(kWhile))) open_strides();
    if (oversized) {
      const NodeId own = builder_.read(values_.cursor.back());
      go_on_unless(builder_.binary(returns_ ? ">=" : "<", own, values_.size(kItemExtent)));
    }
  }

  // Fewer threads than elements, each of which steps through them.
  void open_strides() {
    constexpr int kThreads = 3;
    const VariableId own = values_.cursor.front();
    program_.dim = {kThreads};
    builder_.known(own) = narrowed(builder_.known(own), 0, kThreads - 1);
    const NodeId index = builder_.read(own);
    builder_.open({.kind = StatementKind::While, .value = builder_.binary("<", index, values_.size(kItemExtent))});
    stride_ = builder_.declare({.storage = Storage::Parameter,
                                .type = Scalar::Int32,
                                .names = "stride/num_threads",
                                .initial = Estimate::exactly(kThreads)});
    returns_ = false;
  }

  void close_strides() {
    while (builder_.depth() > 1 && !builder_.failed()) builder_.close();
    const NodeId own = builder_.read(values_.cursor.front());
    builder_.assign(own, builder_.binary("+", own, builder_.read(stride_)));
    builder_.close();
  }

  // The condition is the one to stop on if the author returns early, and otherwise the one to go on.
  void go_on_unless(NodeId condition) {
    builder_.open({.kind = StatementKind::If, .value = condition});
    if (!returns_ || builder_.failed()) return;
    builder_.jump(StatementKind::Return);
    builder_.close();
  }

  void prepare() {
    if (!policy_.allows(kIf) || random_.chance(0.55)) return find_index();
    remark(returns_ ? "skip the entries that are not selected" : "handle only the selected entries");
    if (!write(&TransferWriter::guard)) builder_.comment({});
  }

  // For the next statement, at the author's rate.
  void remark(std::string_view text) {
    if (random_.chance(0.55 * policy_.style.comment_rate)) builder_.comment({text});
  }

  void guard() { go_on_unless(terms_.condition(!returns_)); }

  void find_index() {
    VariableId index = kNone;
    const auto build = [&](const Builder::Checkpoint&) {
      const bool may_be_missing = policy_.allows(kIf) && random_.chance(0.35);
      const double form = values_.cursor.empty() ? 0 : random_.uniform(0, 1);
      remark(form < 0.55 ? "look up the related entry" : "find where this thread's entry goes");
      index = form < 0.55  ? places_.look_up(may_be_missing)
              : form < 0.8 ? places_.reorder(may_be_missing)
                           : places_.flatten();
      if (builder_.failed() || builder_.known(index).low >= 0) return;
      const bool exactly = random_.chance(0.2);
      const std::string_view symbol = exactly ? (returns_ ? "==" : "!=") : returns_ ? "<" : ">=";
      NodeId test = builder_.binary(symbol, builder_.read(index), integer(exactly ? -1 : 0));
      if (!returns_ && !exactly && random_.chance(0.15)) test = builder_.binary("<=", integer(0), builder_.read(index));
      if (random_.chance(0.15 * terms_.liking(kAndOr)))
        test = builder_.binary(returns_ ? "or" : "and", test, terms_.check(!returns_));
      go_on_unless(test);
    };
    if (attempt(builder_, 2, build)) places_.adopt(index);
  }

  VariableId pending() const {
    for (VariableId variable = static_cast<int>(program_.variables.size()) - 1; variable >= 0; --variable) {
      const Variable& info = program_.variables[variable];
      if (info.pending && info.role != nullptr && builder_.is_visible(variable)) return variable;
    }
    return kNone;
  }

  const Role& any_content() {
    std::array<double, kContents.size()> weights{};
    std::ranges::transform(kContents, weights.begin(), [&](const Content& it) {
      return it.weight * (it.needs == 0 ? 1 : terms_.liking(it.needs));
    });
    return find_role(random_.pick(split(kContents[random_.weighted(weights)].roles, '/')));
  }

  // That of a result which nothing has stored yet, or often that of the last store.
  const Role& content() {
    const VariableId result = pending();
    if (result != kNone && program_.variables[result].role->extent.empty() && random_.chance(0.75))
      return *program_.variables[result].role;
    if (last_content_ == nullptr || random_.chance(0.6)) last_content_ = &any_content();
    return *last_content_;
  }

  NodeId value(const Role& content) {
    if (pending() == kNone && random_.chance(clearing_rate_)) return terms_.constant(builder_.type_of(content));
    return random_.chance(pending() == kNone ? copying_rate_ : 0.5) ? terms_.expression(content, 0)
                                                                    : terms_.formula(content);
  }

  void work() {
    const double branching = terms_.liking(kIf);
    const double looping = terms_.liking(kFor);
    const double is_open = pending() == kNone ? 1 : 0.3;
    constexpr std::array<Writer, 10> kWriters = {&TransferWriter::store,         &TransferWriter::accumulate,
                                                 &TransferWriter::define,        &TransferWriter::overrule,
                                                 &TransferWriter::branch,        &TransferWriter::fall_back,
                                                 &TransferWriter::guard,         &TransferWriter::store_row,
                                                 &TransferWriter::store_in_loop, &TransferWriter::reduce};
    const std::array weights = {10.0,
                                1.6 * terms_.liking(kAtomic),
                                3 * is_open,
                                0.8 * branching * is_open,
                                1.4 * branching,
                                returns_ ? 0.4 * branching : 0,
                                has_stored() ? 0.3 * branching : 0,
                                0.3,
                                1.3 * looping,
                                1.3 * looping * is_open};
    const Writer writer = kWriters[random_.weighted(weights)];
    if (write(writer) && writer == &TransferWriter::guard && !write(&TransferWriter::store))
      builder_.refuse("a guard guards nothing");
  }

  bool has_stored() const { return std::ranges::any_of(program_.variables, &Variable::written); }

  void store() {
    const Role& role = content();
    const bool updates = random_.chance(0.25);
    if (updates) remark("update the entry in place");
    const NodeId target = places_.output(role, places_.to_write());
    if (builder_.failed()) return;
    builder_.assign(target, updates ? terms_.updated(target, role) : value(role));
  }

  void accumulate() {
    const Role& role = content();
    const Type type = builder_.type_of(role);
    if (type == Scalar::Bool || size_in_bytes(type.scalar()) < 4 || role.fill == Fill::Unit ||
        role.fill == Fill::Pose) {
      builder_.refuse("an atomic's operand has the wrong type");
      return;
    }
    if (!values_.cursor.empty()) remark("several threads may reach the same entry");
    const NodeId target = places_.output(role, random_.chance(0.35) ? Places::Indices{integer(0)} : places_.to_read());
    const NodeId amount = type == Scalar::Int32 && random_.chance(0.5) ? integer(1)
                          : random_.chance(0.5)                        ? terms_.expression(role, 0)
                                                                       : terms_.formula(role);
    const bool orders = !type.is_composite() && random_.chance(0.45);
    builder_.atomic(orders                 ? random_.pick({"max", "max", "min"})
                    : random_.chance(0.95) ? "add"
                                           : "sub",
                    target, amount);
  }

  void define() {
    const Role& role = any_content();
    const NodeId result = terms_.formula(role);
    program_.variables[places_.named(result, &role)].pending = true;
  }

  // A value that a branch or a component changes before it is used.
  void overrule() {
    const Role& role = random_.chance(0.2) ? find_role("kind") : any_content();
    const Type type = builder_.type_of(role);
    const VariableId local =
        places_.named(random_.chance(0.5) ? terms_.constant(type) : terms_.expression(role, 0), &role);
    if (builder_.failed()) return;
    if (type.is(TypeKind::Vector) && is_float(type.scalar()) && random_.chance(0.4)) {
      const NodeId part = builder_.component(std::array{builder_.read(local), integer(random_.between(0, 1))});
      builder_.assign(part, value(find_role("datum")));
    } else {
      builder_.open({.kind = StatementKind::If, .value = terms_.condition(random_.chance(0.7))});
      if (builder_.failed()) return;
      const NodeId target = builder_.read(local);
      const NodeId other = random_.chance(0.3) ? terms_.updated(target, role) : value(role);
      if (program_.same(target, other)) builder_.refuse("an operation is pointless");
      builder_.assign(target, other);
      builder_.close();
    }
    program_.variables[local].pending = true;
  }

  std::vector<NodeId> targets(int most) {
    std::vector<NodeId> elements;
    const Places::Indices indices = places_.to_write();
    do {
      const Role& role = content();
      elements.push_back(places_.output(role, indices));
    } while (std::ssize(elements) < most && random_.chance(0.3));
    return elements;
  }

  bool is_zero(NodeId value) {
    const Node& info = program_.nodes[value];
    if (info.kind == NodeKind::Literal) return info.number == 0;
    return info.kind == NodeKind::Construct &&
           std::ranges::all_of(program_.operands(value), [&](NodeId part) { return is_zero(part); });
  }

  void store_each(std::span<const NodeId> elements, double clearing_rate) {
    for (const NodeId element : elements) {
      if (builder_.failed()) return;
      const Role& role = *program_.variables[program_.nodes[element].variable].role;
      const NodeId stored = random_.chance(clearing_rate) ? terms_.constant(builder_.type_of(role)) : value(role);
      const auto stores_it = [&](const Statement& earlier) {
        return earlier.target == element &&
               (program_.same(earlier.value, stored) || (is_zero(earlier.value) && is_zero(stored)));
      };
      if (!builder_.failed() && std::ranges::any_of(builder_.body(), stores_it))
        builder_.refuse("an operation is pointless");
      builder_.assign(element, stored);
    }
  }

  void branch() {
    const std::vector<NodeId> elements = targets(3);
    const bool usually = random_.chance(0.6);
    builder_.open({.kind = StatementKind::If, .value = terms_.condition(usually)});
    store_each(elements, usually ? 0 : 0.5);
    if (!builder_.failed() && policy_.allows(kElse) && random_.chance(0.7)) {
      builder_.leave_branch();
      builder_.open_next_branch(StatementKind::Else, kNone);
      store_each(elements, usually ? 0.5 : 0);
    }
    builder_.close();
  }

  void fall_back() {
    const std::vector<NodeId> elements = targets(2);
    remark("handle the special case first");
    builder_.open({.kind = StatementKind::If, .value = terms_.condition(false)});
    store_each(elements, 0.75);
    builder_.jump(StatementKind::Return);
    builder_.close();
    store_each(elements, 0);
  }

  // Several values for each thread, often the components of one.
  void store_row() {
    const bool unpacks = policy_.allows(kVecOrMat) && random_.chance(0.4);
    const Role& role = unpacks ? find_role("datum") : content();
    const VariableId whole =
        unpacks ? places_.named(terms_.expression(find_role("point"), 0), &find_role("point")) : kNone;
    const int length = unpacks ? policy_.width : random_.between(2, 3);
    remark(unpacks ? "store each component" : "fill this thread's row");
    const Places::Row row = places_.row_to_write(length);
    const NodeId first = places_.output(role, places_.within(row, integer(0)));
    for (int position = 0; position < length && !builder_.failed(); ++position) {
      const NodeId target = builder_.element(program_.nodes[first].variable, places_.within(row, integer(position)));
      builder_.assign(target,
                      unpacks ? builder_.component(std::array{builder_.read(whole), integer(position)}) : value(role));
    }
  }

  std::vector<NodeId> loop_bounds(bool may_share) {
    const double form = random_.uniform(0, 1);
    if (form < 0.2) return {integer(random_.between(2, 3))};
    if (form < 0.55) return {values_.size(find_extent(random_.pick({"col", "unit", "tap"})))};
    if (form < 0.8 || !may_share || values_.cursor.size() != 1) return {terms_.fetch(find_role("used"))};
    const Role& role = find_role("start");
    const NodeId own = builder_.read(values_.cursor[0]);
    const VariableId offsets = values_.named_array(role, {}, std::array{own}, {}, false);
    const NodeId begin = places_.perhaps_named(builder_.element(offsets, std::array{own}), role);
    const NodeId end = builder_.element(offsets, std::array{builder_.binary("+", own, integer(1))});
    return {begin, begin == size() - 1 ? end : builder_.read(places_.named(end, nullptr, "end/stop"))};
  }

  void loop(bool may_share, const auto& write_body) {
    const std::vector<NodeId> bounds = loop_bounds(may_share);
    const VariableId counter = builder_.declare({.type = Scalar::Int32, .names = "k/j/n/m"});
    const NodeId range = program_.add({.kind = NodeKind::Tuple}, bounds);
    builder_.open({.kind = StatementKind::For, .target = builder_.read(counter), .value = range});
    if (builder_.failed()) return;
    program_.variables[counter].pending = true;
    places_.set_counter(counter);
    const bool is_guarded = random_.chance(0.2 * terms_.liking(kIf));
    if (is_guarded) builder_.open({.kind = StatementKind::If, .value = terms_.check(true)});
    if (!builder_.failed()) write_body();
    places_.set_counter(kNone);
    if (is_guarded) builder_.close();
    builder_.close();
  }

  void store_in_loop() {
    const bool is_atomic = random_.chance(0.15 * terms_.liking(kAtomic));
    loop(is_atomic, [&] {
      do {
        is_atomic ? accumulate() : store();
      } while (!builder_.failed() && random_.chance(0.2));
    });
  }

  void reduce() {
    const Role& role =
        find_role(random_.chance(0.2 * terms_.liking(kVecOrMat)) ? "force" : random_.pick({"datum", "datum", "count"}));
    const Type type = builder_.type_of(role);
    const std::string_view fold = type.is_composite() || random_.chance(0.75) ? "add" : random_.pick({"min", "max"});
    const bool is_unbounded = fold != "add" && type == Scalar::Float32;
    const double first = !is_unbounded ? (fold == "min" ? 1000 : 0) : fold == "min" ? kInfinity : -kInfinity;
    const NodeId start = builder_.construct(type, std::array{builder_.literal(first, type.scalar())});
    remark("reduce over the row");
    const VariableId total = places_.named(start, &role, fold == "add" ? "total/acc/sum_value" : "best/extreme");
    program_.variables[total].written = true;  // Keeps it out of its own terms.
    loop(fold == "add", [&] {
      const NodeId term = random_.chance(0.4) ? terms_.expression(role, 0) : terms_.formula(role);
      const NodeId target = builder_.read(total);
      const Operation& operation = fold == "add" ? *find_operator("+") : *find_function(fold);
      builder_.assign(target, builder_.apply(operation, std::array{target, term}));
    });
    program_.variables[total].written = false;
    program_.variables[total].pending = true;
  }

  // Without any, one example would give the whole answer away.
  bool has_inputs() const {
    bool found = false;
    for (const Statement& statement : program_.kernel()) {
      program_.walk(statement.value, [&](NodeId node) {
        if (program_.nodes[node].variable == kNone) return;
        const Variable& info = program_.variables[program_.nodes[node].variable];
        const bool only_moves = (info.fill == Fill::Permutation && info.initial.low == 0) || info.fill == Fill::Blocks;
        found |= info.storage != Storage::Local && !info.initial.is_exact() && !only_moves;
      });
    }
    return found;
  }

  void describe() {
    bool computes = false;
    bool reads = false;
    for (const Statement& statement : program_.kernel()) {
      if (statement.kind != StatementKind::Assign || program_.nodes[statement.target].kind != NodeKind::Load) continue;
      bool varies = false;
      program_.walk(statement.value, [&](NodeId node) { varies |= program_.nodes[node].variable != kNone; });
      const NodeKind kind = program_.nodes[statement.value].kind;
      reads |= varies;
      computes |= varies && kind != NodeKind::Load && (kind != NodeKind::Variable || composer_.has_used(kTree));
    }
    const auto call_it = [&](std::string_view names, std::string_view purpose) {
      program_.names = names;
      program_.purpose = {purpose};
    };
    if (composer_.has_used(kAtomic)) return call_it("accumulate/scatter_totals/tally_entries", "accumulate entries");
    if (computes) return call_it("update_entries/refresh_buffers/derive_values", "compute new entries from others");
    if (reads) return call_it("copy_entries/transfer_values/sync_buffers", "copy entries to their places");
    call_it("reset_entries/clear_buffers/init_arrays", "set entries to fixed values");
  }

  Places places_;
  TransferTerms terms_;
  bool returns_;  // The author's guards return early, rather than hold the rest.
  double clearing_rate_;
  double copying_rate_;
  VariableId stride_ = kNone;
  const Role* last_content_ = nullptr;
};

}  // namespace

bool compose_transfer(Composer& composer) { return TransferWriter(composer).run(); }

}  // namespace kgen::gen
