#include "generators/grammar/free_statements.h"

#include <array>
#include <utility>

#include "generators/composer/author.h"
#include "generators/grammar/free_expression.h"
#include "generators/text/usage.h"

namespace kgen::gen {
namespace {

using namespace trait;

class FreeWriter : Author {
 public:
  FreeWriter(Composer& composer, Traits subject) : Author(composer), subject_(subject) {}

  bool run() {
    builder_.use(kTree);
    builder_.start_paragraph();
    const Type type = result_type();
    while (room() > 10 && random_.chance(0.5)) define_term(random_.chance(0.6) ? type : any_type());
    const bool starts_blank =
        (type.is(TypeKind::Vector) || type.is(TypeKind::Matrix)) && !(subject_ & kTree) && random_.chance(0.45);
    NodeId first = starts_blank ? blank(type) : expression(type);
    // Warp does not let a loop change a variable that began as a constant.
    NodeId unsigned_first = first;
    while (program_.is_operator(unsigned_first, "neg")) unsigned_first = program_.operands(unsigned_first)[0];
    const bool is_length = program_.nodes[unsigned_first].operation == find_function("len");
    if ((is_length || builder_.estimate(first).is_exact()) && !type.is_composite()) {
      first = builder_.construct(type, std::array{builder_.literal(type == Scalar::Bool ? 0 : 1, type.scalar())});
    }
    if ((subject_ & kTree) && !program_.nodes[first].operation) return false;
    result_ = builder_.declare({.type = type, .names = type == Scalar::Bool ? "flag/ok/keep" : "acc/res/value/y"});
    builder_.assign(builder_.read(result_), first);
    if (starts_blank && !write(&FreeWriter::update)) return false;
    if ((subject_ & kAtomic) && random_.chance(0.3)) write(&FreeWriter::tally);
    if (subject_ & (kElse | kElif | kIf)) write(&FreeWriter::branches);
    if ((subject_ & kNestedLoop) || (policy_.allows(kWhile) && random_.chance(0.5))) write(&FreeWriter::loop);
    for (int count = 0; count < 12 && room() > 0; ++count) statement();
    if (!write(&FreeWriter::store)) return false;
    program_.names = "evaluate/apply_formula/map_values/compute_result/transform_values/eval_expression";
    const auto is_arithmetic = [](const Node& node) {
      return node.operation && node.operation->precedence >= Precedence::Sum &&
             node.operation->precedence <= Precedence::Product && is_float(node.type.scalar());
    };
    const auto is_drawn = [&](const Variable& input) {
      if (subject_ & kScalarParameter) return input.storage == Storage::Parameter && input.type == policy_.real;
      return input.storage == Storage::Array && !input.output;
    };
    return composer_.has_used(subject_) && reads_any(is_drawn) &&
           (policy_.allows(kBuiltinCall) || std::ranges::any_of(program_.nodes, is_arithmetic));
  }

 private:
  using Writer = void (FreeWriter::*)();

  int room() const { return policy_.budget - static_cast<int>(program_.nodes.size()); }
  Type type() const { return program_.variables[result_].type; }
  NodeId expression(const Type& type, Need need = Need::Any) {
    return free_expression(
        composer_, type,
        random_.between((room() > 0 && builder_.depth() == 0) || type == Scalar::Int32 ? 2 : 1,
                        type == Scalar::Int32 && policy_.budget > 20 ? 3 : std::max(policy_.tree_depth, 2)),
        need);
  }

  // As an accumulator starts: wp.vec3() or wp.vec3(0.0).
  NodeId blank(const Type& type) {
    const std::array zero = {builder_.literal(0, type.scalar())};
    return builder_.construct(type, std::span(zero).first(random_.between(0, 1)));
  }

  // One may have been declared for an expression that was then dropped.
  bool reads_any(const auto& is_wanted) const {
    const std::vector<Usage> usage = find_usage(program_, program_.kernel());
    for (std::size_t variable = 0; variable < usage.size(); ++variable) {
      if (usage[variable].reads > 0 && is_wanted(program_.variables[variable])) return true;
    }
    return false;
  }

  Type any_type() {
    const double vectors = policy_.allows(kVecOrMat) ? 1 : 0;
    const double rigid = policy_.allows(kQuatOrTransform) ? 1 : 0;
    const std::array<double, 11> weights = {6,
                                            policy_.allows(kBitOps)        ? 24.0
                                            : policy_.allows(kIntDivOrMod) ? 9.0
                                                                           : 3.0,
                                            policy_.allows(kIf) ? 1.5 : 0,
                                            0.4,
                                            3 * vectors,
                                            policy_.allows(kMatrix) ? 1.5 * vectors : 0,
                                            vectors,
                                            2 * rigid,
                                            2 * rigid,
                                            3 * rigid,
                                            rigid};
    return palette(policy_.real, policy_.width)[random_.weighted(weights)];
  }

  Type result_type() {
    if (subject_ & kMatrix) return Type::matrix(policy_.width, policy_.width, policy_.real);
    if (subject_ & kVector) return Type::vector(policy_.width, random_.chance(0.25) ? Scalar::Int32 : policy_.real);
    if (subject_ & kAtomic) return random_.chance(0.5) ? Scalar::Int32 : policy_.real;
    return (subject_ & (kMath | kScalarParameter)) || !policy_.allows(kBuiltinCall) ? policy_.real : any_type();
  }

  bool write(Writer writer) {
    return attempt(builder_, 3, [&](const Builder::Checkpoint& before) {
      (this->*writer)();
      if (!builder_.failed() && builder_.depth() <= base_depth_) builder_.check_decisions(before);
    });
  }

  // The next expression that has room for one of its type reads it.
  void define_term(const Type& term_type) {
    attempt(builder_, 1, [&](const Builder::Checkpoint&) {
      const NodeId value = expression(term_type);
      if (program_.nodes[value].kind == NodeKind::Literal || program_.nodes[value].kind == NodeKind::Variable)
        builder_.refuse("an operation is pointless");
      const VariableId term = builder_.declare(
          {.type = term_type, .names = term_type == Scalar::Bool ? "cond/flag" : "t/u/s/r/w/term", .pending = true});
      builder_.assign(builder_.read(term), value);
    });
  }

  bool statement() {
    const double nests = builder_.depth() - base_depth_ < 2 && room() > -12 ? 1 : 0;
    const double looping = builder_.loop_depth() > 0 ? 1 : 0;
    const std::array<Writer, 6> writers = {&FreeWriter::update, &FreeWriter::branches, &FreeWriter::loop,
                                           &FreeWriter::jump,   &FreeWriter::tally,    &FreeWriter::report};
    const std::array<double, 6> weights = {
        5,
        policy_.allows(kIf) ? 3 * nests : 0,
        policy_.allows(kFor) || policy_.allows(kWhile) ? 3 * nests : 0,
        policy_.allows(kBreakOrContinue) ? 4 * looping : 0,
        policy_.allows(kAtomic) ? 1.5 : 0,
        policy_.allows(kBuiltinCall) && !(policy_.ruled_out & kHelperCall) ? 0.5 : 0};
    return write(writers[random_.weighted(weights)]);
  }

  void block() {
    const std::size_t start = builder_.body().size();
    const bool only_reports =
        statement() && builder_.body().size() == start + 1 && builder_.body().back().target == kNone;
    if ((only_reports || builder_.body().size() == start) && !write(&FreeWriter::update))
      builder_.refuse("no formula fits");
    if (room() > 10 && random_.chance(0.35)) statement();
  }

  // target OP value, with any operator that keeps the type.
  NodeId combined(NodeId target) {
    const Type own = builder_.type_of(target);
    if (own == Scalar::Bool) {
      const std::string_view connective = random_.pick({"and", "or"});
      return builder_.binary(connective, target, expression(own));
    }
    const std::string_view symbol =
        builder_.estimate(target).reach() == 0 ? random_.pick({"+", "+", "-"})
        : is_float(own.scalar())
            ? random_.pick({"+", "+", "-", "-", "*", "/"})
            : random_.pick({"+", "+", "-", "*", "//", "%", "|", "|", "|", "|", "&", "&", "&", "^", "<<", ">>"});
    if (own.is(TypeKind::Quaternion) || own.is(TypeKind::Transform))
      return builder_.binary("*", target, expression(own));
    const bool divides = symbol == "/" || symbol == "//" || symbol == "%";
    const Need need = divides ? Need::Positive : symbol == "<<" || symbol == ">>" ? Need::Small : Need::Any;
    const Type other = symbol == "*" || symbol == "/" ? own.scalar() : own;
    return builder_.binary(
        symbol, target,
        random_.chance(0.4) ? free_expression(composer_, other, random_.between(0, 1), need) : expression(other, need));
  }

  void update() {
    NodeId target = builder_.read(result_);
    if ((type().is(TypeKind::Vector) || type().is(TypeKind::Matrix)) && random_.chance(0.4)) {
      std::vector<NodeId> parts = {target, integer(random_.between(0, type().rows() - 1))};
      if (type().is(TypeKind::Matrix)) parts.push_back(integer(random_.between(0, type().rows() - 1)));
      target = builder_.component(parts);
    }
    // Outside a branch, a plain assignment would throw the value away.
    const bool replaces = (builder_.depth() - base_depth_ > builder_.loop_depth() ||
                           program_.nodes[target].kind == NodeKind::Component) &&
                          random_.chance(0.35);
    const NodeId value = replaces ? expression(builder_.type_of(target)) : combined(target);
    if (program_.same(target, value)) builder_.refuse("an operation is pointless");
    builder_.assign(target, value);
  }

  NodeId condition() {
    const NodeId test = expression(Scalar::Bool);
    return program_.nodes[test].kind == NodeKind::Literal ? builder_.refuse("a decision always goes one way") : test;
  }

  void branches() {
    const Traits missing = subject_ & ~builder_.used();
    builder_.open({.kind = StatementKind::If, .value = condition()});
    if (builder_.failed()) return;
    block();
    if (policy_.allows(kElif) && ((missing & kElif) || random_.chance(0.15)) && !builder_.failed()) {
      builder_.leave_branch();
      builder_.open_next_branch(StatementKind::Elif, condition());
      block();
    }
    if (policy_.allows(kElse) && ((missing & kElse) || random_.chance(0.5)) && !builder_.failed()) {
      builder_.leave_branch();
      builder_.open_next_branch(StatementKind::Else, kNone);
      if (policy_.allows(kBreakOrContinue) && builder_.loop_depth() > 0 && random_.chance(0.5)) {
        builder_.jump(random_.chance(0.5) || in_while_ ? StatementKind::Break : StatementKind::Continue);
      } else {
        block();
      }
    }
    builder_.close();
  }

  void jump() {
    builder_.open({.kind = StatementKind::If, .value = condition()});
    builder_.jump(random_.chance(0.5) || in_while_ ? StatementKind::Break : StatementKind::Continue);
    builder_.close();
    if (!write(&FreeWriter::update)) builder_.refuse("no formula fits");
  }

  void loop_body() {
    if (subject_ & kNestedLoop & ~builder_.used()) return loop();
    block();
  }

  void loop() {
    const bool by_hand = policy_.allows(kWhile) && (!policy_.allows(kFor) || random_.chance(0.5));
    const bool outer_while = std::exchange(in_while_, by_hand);
    const NodeId count = random_.chance(0.4) ? integer(random_.between(2, 3))
                                             : values_.size(find_extent(random_.pick({"step", "tap", "unit"})));
    const VariableId counter = builder_.declare({.type = Scalar::Int32, .names = "k/j/n/m"});
    by_hand ? while_loop(counter, count) : for_loop(counter, count);
    in_while_ = outer_while;
    builder_.close();
  }

  void for_loop(VariableId counter, NodeId count) {
    std::vector<NodeId> bounds = {count};
    const int form = random_.between(0, 7);
    if (form == 0) bounds = {integer(1), builder_.binary("+", count, integer(1))};
    if (form == 1) bounds = {integer(0), builder_.binary("*", count, integer(2)), integer(2)};
    if (form == 2) bounds = {builder_.binary("-", count, integer(1)), integer(-1), integer(-1)};
    const NodeId range = program_.add({.kind = NodeKind::Tuple}, bounds);
    builder_.open(
        {.kind = StatementKind::For, .target = builder_.read(counter), .value = range, .reversed = form == 3});
    program_.variables[counter].pending = true;
    if (!builder_.failed()) loop_body();
    if (!program_.reads(builder_.body(), counter)) program_.variables[counter].names = "_";
  }

  void while_loop(VariableId counter, NodeId count) {
    const bool down = random_.chance(0.4);
    const NodeId start =
        program_.add({.kind = NodeKind::Construct, .type = Scalar::Int32}, std::array{down ? count : integer(0)});
    builder_.assign(builder_.read(counter), start);
    const NodeId own = builder_.read(counter);
    NodeId test = down ? builder_.binary(">", own, integer(0)) : builder_.binary("<", own, count);
    if (policy_.allows(kAndOr) && random_.chance(0.35)) test = builder_.binary("and", test, condition());
    if (policy_.allows(kAndOr) && !down && random_.chance(0.15))
      test = builder_.binary("or", builder_.binary("==", own, integer(0)), test);
    const bool endless = policy_.allows(kBreakOrContinue) && random_.chance(0.4);
    builder_.open(
        {.kind = StatementKind::While, .value = endless ? builder_.literal(1, Scalar::Bool) : test, .most_trips = 6});
    if (endless && !builder_.failed()) {
      builder_.open({.kind = StatementKind::If, .value = builder_.unary("not", test)});
      builder_.jump(StatementKind::Break);
      builder_.close();
    }
    if (!builder_.failed()) loop_body();
    const NodeId target = builder_.read(counter);
    builder_.assign(target, builder_.binary(down ? "-" : "+", target, integer(1)));
  }

  NodeId output(const Type& element, std::span<const NodeId> indices, std::string_view names) {
    const Role& role = find_role(is_float(element.scalar()) ? "scalar"
                                 : element == Scalar::Bool  ? "toggle"
                                                            : "integer");
    const VariableId array = values_.named_array(role, names, indices, {}, true);
    program_.variables[array].type = element;
    return builder_.element(array, indices);
  }

  NodeId shared_output(const Type& type, std::span<const NodeId> indices, std::string_view names) {
    const NodeId element = output(type, indices, names);
    if (!builder_.failed()) program_.variables[program_.nodes[element].variable].axes[indices.size() - 1] = kNone;
    return element;
  }

  void accumulate(NodeId value) {
    const Type own = builder_.type_of(value);
    const std::array index = {free_expression(composer_, Scalar::Int32, 1, Need::Small)};
    if (!builder_.failed() && builder_.estimate(index[0]).owner == program_.all_axes)
      builder_.refuse("no other thread uses the element");
    const NodeId element = shared_output(own, index, "totals/bins/accum");
    const bool bits = own == Scalar::Int32 && policy_.allows(kBitOps) && random_.chance(0.5);
    builder_.atomic(bits ? random_.pick({"or", "and", "xor"}) : random_.pick({"add", "add", "sub", "min", "max"}),
                    element, value);
  }

  void tally() {
    if (!policy_.allows(kIf) || random_.chance(0.7))
      return accumulate(expression(random_.chance(0.5) ? Scalar::Int32 : policy_.real));
    // Whichever thread claims a slot first, the count of claims is the same.
    std::vector<NodeId> slot = {free_expression(composer_, Scalar::Int32, 1, Need::Small)};
    if (program_.batched) slot.insert(slot.begin(), builder_.read(values_.cursor.front()));
    const bool swaps = random_.chance(0.6);
    std::vector<NodeId> operands = {shared_output(Scalar::Int32, slot, "claimed/visited/locks"), integer(1)};
    if (swaps) operands.insert(operands.begin() + 1, integer(0));
    const NodeId earlier = builder_.atomic_call(swaps ? "cas" : "exch", operands);
    builder_.open({.kind = StatementKind::If, .value = builder_.binary("==", earlier, integer(0))});
    builder_.atomic("add", shared_output(Scalar::Int32, std::array{integer(0)}, "num_claimed/distinct"), integer(1));
    builder_.close();
  }

  void report() {
    const NodeId own = builder_.read(values_.cursor.back());
    if (random_.chance(0.4)) {
      NodeId claim = builder_.binary(">=", own, integer(0));
      if (policy_.allows(kAndOr) && random_.chance(0.4))
        claim = builder_.binary("and", claim, builder_.binary("<", own, integer(random_.pick({1024, 65536}))));
      return builder_.perform(StatementKind::Assert, claim);
    }
    if (random_.chance(0.3)) return builder_.perform(StatementKind::Effect, builder_.call("print", {own}));
    constexpr std::array<std::string_view, 7> kFormats = {R"("reached\n")",
                                                          R"("thread %d\n")",
                                                          R"("thread %d: %d\n")",
                                                          R"("thread %d: %d, %d\n")",
                                                          R"("thread %d: (%d, %d, %d)\n")",
                                                          R"("[%d] %d..%d of %d..%d\n")",
                                                          R"("[%d] %d: (%d, %d) -> (%d, %d)\n")"};
    const int count = random_.between(0, 6);
    std::vector<NodeId> operands = {program_.add({.kind = NodeKind::Text, .pattern = kFormats[count]})};
    if (count > 0) operands.push_back(own);
    while (std::ssize(operands) <= count) operands.push_back(free_expression(composer_, Scalar::Int32, 0));
    builder_.perform(StatementKind::Effect, builder_.apply(*find_function("printf"), operands));
  }

  void store() {
    if (program_.kernel().size() > 4) builder_.start_paragraph();
    const NodeId value = builder_.read(result_);
    if (subject_ & kAtomic) return accumulate(value);
    const NodeId target = output(type(), values_.own_indices(), "out/result/output/dst");
    if (type().rows() <= 4 && !type().is(TypeKind::Quaternion) && type() != Scalar::Bool &&
        policy_.allows(kAugmentedAssign) && random_.chance(0.5)) {
      const std::string_view symbol = type().is_composite()       ? random_.pick({"+", "-"})
                                      : is_float(type().scalar()) ? random_.pick({"+", "-", "*", "/"})
                                                                  : random_.pick({"+", "-", "*", "|", "&"});
      return builder_.assign(target, builder_.binary(symbol, target, value));
    }
    builder_.assign(target, value);
  }

  Traits subject_;
  int base_depth_ = builder_.depth();
  VariableId result_ = kNone;
  bool in_while_ = false;  // Where `continue` would skip the step of the counter.
};

}  // namespace

bool compose_freely(Composer& composer, Traits subject) { return FreeWriter(composer, subject).run(); }

}  // namespace kgen::gen
