#include "generators/engine/reader.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>
#include <string>
#include <utility>

#include "generators/builder/negation.h"
#include "generators/engine/launch.h"
#include "support/error.h"
#include "support/ranges.h"

namespace kgen::gen {
namespace {

class Reader : Author {
 public:
  Reader(Draft& draft, Planner& planner, const Reading& reading)
      : Author(draft), planner_(planner), reading_(reading), tokens_(reading.tokens), what_(reading.what) {}

  std::size_t rule() {
    // Or another rule's statements would come between this one's, under its comment.
    double depth = 0;
    for (const Token* token : tokens_) {
      if (token->kind == TokenKind::Line) depth = token->low;
      const bool is_sure = depth == 0 || (token->quantity && token->quantity->is_stored);
      if (!reading_.comment.empty() && is_sure) need(*token);
    }
    block(0);
    return own_start_.value_or(builder_.body().size());
  }

  // LINE NAME "(" [NAME ("," NAME)*] ")" "=" expression
  NodeId formula(std::span<const NodeId> arguments) {
    at_ = 3;
    for (const NodeId argument : arguments) {
      arguments_.emplace_back(next().text, argument);
      accept(",");
    }
    expect(")");
    expect("=");
    is_formula_ = true;
    return expression();
  }

 private:
  // choice: binary ["if" binary "else" choice]
  NodeId expression() {
    const NodeId value = binary(Precedence::Or);
    if (!accept("if")) return value;
    const NodeId condition = binary(Precedence::Or);
    expect("else");
    const NodeId otherwise = expression();
    return builder_.choice(condition, value, otherwise);
  }

  struct Local {
    Key key;
    VariableId variable;
  };
  struct Helper {
    const Token* name;
    std::size_t parameters;  // Where they start among the tokens.
    int function = kNone;
  };

  const Token& peek() const {
    static const Token end = {.kind = TokenKind::Line, .text = "\n", .low = -1};
    return at_ < tokens_.size() && !builder_.failed() ? *tokens_[at_] : end;
  }
  const Token& next() {
    const Token& token = peek();
    ++at_;
    return token;
  }
  bool accept(std::string_view text) {
    const bool found = peek().is(text);
    if (found) ++at_;
    return found;
  }
  void expect(std::string_view text) {
    if (!accept(text)) malformed("expected " + std::string(text));
  }
  NodeId malformed(const std::string& message) const {
    if (builder_.failed()) return 0;
    std::string context;
    for (const Token* token : tokens_.first(std::min(at_ + 1, tokens_.size())))
      context += std::string(token->text) + ' ';
    throw InternalError("malformed rule: " + message + " after " + context);
  }
  bool next_line_is(int depth, std::string_view keyword) const {
    return peek().low == depth && at_ + 1 < tokens_.size() && tokens_[at_ + 1]->is(keyword);
  }

  // block: (LINE statement)*
  void block(int depth) {
    while (peek().kind == TokenKind::Line && peek().low == depth) {
      const bool repeats = next().repeated;
      const std::size_t start = at_;
      const Quantity* const outer = what_;
      for (const Quantity* what : repeats ? planner_.topics() : std::span(&outer, 1)) {
        at_ = start;
        what_ = what;
        if (!builder_.in_helper()) prepare(depth);
        if (!builder_.failed()) statement(depth);
        if (peek().kind != TokenKind::Line) malformed("expected the end of the line");
      }
      what_ = outer;
    }
  }

  const Quantity* quantity_of(const Token& token) const {
    return token.generic && token.text.substr(token.kind == TokenKind::Name ? 0 : 1) == kWhat ? what_ : token.quantity;
  }

  // An array or a setting that holds a stored quantity is the same one under its own name as under WHAT.
  Key key_of(const Token& token) const {
    const Quantity* quantity = quantity_of(token);
    if (!quantity) return {token.text, token.generic ? what_ : nullptr};
    return {token.kind == TokenKind::Name ? kWhat : token.text.substr(0, 1), quantity};
  }

  void need(const Token& token, bool by_rule = false) {
    const Quantity* quantity = token.kind == TokenKind::Name ? quantity_of(token) : nullptr;
    if (quantity && !quantity->is_formula && quantity != reading_.result) planner_.need(*quantity, what_, by_rule);
  }

  void need_line(std::size_t start) {
    const Tokens line = line_at(start);
    for (std::size_t at = 0; at < line.size(); ++at) {
      const bool converts = at + 1 < line.size() && line[at + 1]->is("(");
      if (!converts) need(*line[at], line.front()->is("derive"));
    }
  }

  Tokens line_at(std::size_t start) const {
    const Tokens rest = tokens_.subspan(start);
    return rest.first(std::ranges::find(rest, TokenKind::Line, &Token::kind) - rest.begin());
  }

  // What a line needs is derived just above it, and what an `elif` needs above its `if`.
  void prepare(int depth) {
    if (peek().is("def") || peek().is("elif") || peek().is("else") || peek().kind == TokenKind::Comment) return;
    need_line(at_);
    for (std::size_t at = at_; peek().is("if") && at + 1 < tokens_.size(); ++at) {
      if (tokens_[at]->kind != TokenKind::Line || tokens_[at]->low > depth) continue;
      if (tokens_[at]->low < depth || !tokens_[at + 1]->is("elif")) break;
      need_line(at + 1);
    }
    if (own_start_ || peek().is("need") || peek().is("derive")) return;
    own_start_ = builder_.body().size();
    base_block_ = builder_.block();
    if (reading_.comment.empty()) return;
    if (!reading_.is_obvious) builder_.start_paragraph();
    if (random_.chance(weights_.comment * (reading_.is_obvious ? weights_.obvious_comment : 1)))
      builder_.comment(reading_.comment);
  }

  void statement(int depth) {
    if (peek().kind == TokenKind::Comment) {
      const std::string_view text = next().text;
      if (builder_.in_helper() || !random_.chance(weights_.comment)) return;
      builder_.comment({text, what_ ? &what_->noun : nullptr});
      builder_.start_paragraph();
    } else if (accept("if")) {
      branches(depth);
    } else if (accept("for")) {
      peek().kind == TokenKind::Index ? new_item() : for_loop(depth);
    } else if (accept("while")) {
      while_loop(depth);
    } else if (accept("assert")) {
      builder_.perform(StatementKind::Assert, expression());
    } else if (accept("skip")) {
      skip(expression());
    } else if (accept("repeat")) {
      const std::size_t start = at_;
      do {
        at_ = start;
        expression();
      } while (!builder_.failed() && std::ssize(program_.nodes) < policy_.budget);
    } else if (peek().quantity && peek().quantity->is_formula) {
      expression();
    } else if (accept("pass")) {
      builder_.perform(StatementKind::Effect, program_.add({.kind = NodeKind::Text, .pattern = "pass"}));
    } else if (accept("need") || accept("derive")) {
      at_ += line_at(at_).size();
    } else if (peek().is("break") || peek().is("continue")) {
      builder_.jump(next().is("break") ? StatementKind::Break : StatementKind::Continue);
    } else if (accept("return")) {
      builder_.jump(StatementKind::Return, peek().kind == TokenKind::Line ? kNone : expression());
    } else if (accept("def")) {
      helpers_.push_back({&next(), at_});
      while (peek().kind != TokenKind::Line || peek().low > 0) ++at_;
    } else if (peek().kind == TokenKind::Index) {
      new_item();
    } else if (accept("launch")) {
      launch();
    } else if (peek().text.starts_with("wp.atomic_")) {
      atomic();
    } else if (peek().operation) {
      builder_.perform(StatementKind::Effect, expression());
    } else if (tokens_[at_ + 1]->is(",")) {
      unpacking();
    } else {
      assignment();
    }
  }

  void skip(NodeId condition) {
    if (contains(program_.variables, true, &Variable::written)) builder_.refuse("it is too late to skip the item");
    if (builder_.failed()) return;
    const bool may_return = policy_.allows(trait::kEarlyReturn) && builder_.loop_depth(true) == 0;
    if (builder_.is_at_the_top() && !(may_return && (policy_.favoured & trait::kEarlyReturn)))
      return builder_.open_to_the_end({.kind = StatementKind::If, .value = negation(program_, condition)});
    if (!may_return) builder_.refuse("a thread cannot stop here");
    builder_.open({.kind = StatementKind::If, .value = condition});
    builder_.jump(StatementKind::Return);
    builder_.close();
  }

  // "launch" NAME ["in" SIZE] ("," NAME "in" SIZE)*
  void launch() {
    std::vector<VariableId> indices;
    std::vector<int> axes;
    do {
      indices.push_back(declare(next(), Scalar::Int32));
      if (accept("in")) axes.push_back(static_cast<int>(next().low));
    } while (accept(","));
    launch_over(draft_, indices, axes);
  }

  // "$i" ("=" expression | "in" "range" arguments), of which the second holds the rest of the kernel
  void new_item() {
    ++at_;
    const bool loops = next().is("in") && accept("range");
    move_thread(draft_, loops ? program_.add({.kind = NodeKind::Tuple}, arguments("(", ")")) : expression());
  }

  void body(int depth, bool closes = true) {
    expect(":");
    block(depth + 1);
    if (closes) builder_.close();
  }

  // "if" expression ":" block ("elif" expression ":" block)* ["else" ":" block]
  void branches(int depth) {
    builder_.open({.kind = StatementKind::If, .value = expression()});
    body(depth, false);
    while (next_line_is(depth, "elif") || next_line_is(depth, "else")) {
      ++at_;
      builder_.leave_branch();
      const bool last = next().is("else");
      builder_.open_next_branch(last ? StatementKind::Else : StatementKind::Elif, last ? kNone : expression());
      body(depth, false);
    }
    builder_.close();
  }

  // "while" ["[" NUMBER "]"] expression ":" block
  void while_loop(int depth) {
    Statement header = {.kind = StatementKind::While};
    if (accept("[")) {
      header.most_trips = static_cast<int>(next().low);
      expect("]");
    }
    header.value = expression();
    builder_.open(header);
    body(depth);
  }

  // "for" NAME "in" ("range" arguments | "reversed" "(" "range" arguments ")" | expression) ":" block
  void for_loop(int depth) {
    const Token& name = next();
    expect("in");
    Statement header = {.kind = StatementKind::For, .reversed = accept("reversed")};
    if (header.reversed) expect("(");
    header.value = accept("range") ? program_.add({.kind = NodeKind::Tuple}, arguments("(", ")")) : expression();
    if (header.reversed) expect(")");
    const Local* known = find_local(name);
    const VariableId counter = known ? known->variable : declare(name, Scalar::Int32);
    header.target = builder_.read(counter);
    builder_.open(header);
    body(depth);
    program_.variables[counter].names = program_.reads(builder_.body(), counter) ? name.names : "_";
  }

  // "wp.atomic_NAME" "(" OUTPUT indices "," expression ")"
  void atomic() {
    const std::string_view name = next().text.substr(std::string_view("wp.atomic_").size());
    expect("(");
    const NodeId element = atom();
    expect(",");
    const NodeId value = expression();
    expect(")");
    builder_.atomic(name, element, value);
  }

  // "wp.atomic_NAME" "(" OUTPUT indices ("," expression)+ ")", for its result
  NodeId atomic_call(const Token& token) {
    const std::vector<NodeId> operands = arguments("(", ")");
    if (builder_.failed()) return 0;
    return builder_.atomic_call(token.text.substr(std::string_view("wp.atomic_").size()), operands);
  }

  // NAME ("," NAME)+ "=" expression
  void unpacking() {
    std::vector<const Token*> names = {&next()};
    while (accept(",")) names.push_back(&next());
    expect("=");
    const NodeId value = expression();
    const Type type = builder_.type_of(value);
    if (!type.is(TypeKind::Tuple) || type.members().size() != names.size())
      builder_.refuse("the results do not unpack");
    if (builder_.failed()) return;
    std::vector<NodeId> targets;
    targets.reserve(names.size());
    for (const Token* name : names) targets.push_back(builder_.read(declare(*name, type.members()[targets.size()])));
    builder_.assign(program_.add({.kind = NodeKind::Tuple, .type = type}, targets), value);
  }

  // (NAME [indices] | OUTPUT indices) ("=" | "+=" | ...) expression
  void assignment() {
    const Token& name = peek();
    const bool whole =
        name.kind == TokenKind::Name && !tokens_[at_ + 1]->is("[") && tokens_[at_ + 1]->kind != TokenKind::Field;
    NodeId target = whole ? kNone : postfix();
    if (whole) ++at_;
    const Token& sign = next();
    NodeId value = expression();
    if (builder_.failed()) return;
    if (whole) {
      const Local* known = find_local(name);
      const bool updates = !builder_.in_helper() && !is_result(name) && (quantity_of(name) || !sign.is("="));
      const VariableId variable = known     ? known->variable
                                  : updates ? planner_.find(key_of(name))
                                            : declare(name, builder_.type_of(value));
      target = variable == kNone ? builder_.refuse("a name is out of sight") : builder_.read(variable);
    }
    if (!sign.is("=")) {
      const Operation& update = *find_operator(sign.text.substr(0, sign.text.size() - 1));
      value = policy_.allows(trait::kAugmentedAssign) ? builder_.apply(update, std::array{target, value})
                                                      : builder_.tidy_binary(update, target, value);
    }
    builder_.assign(target, value);
  }

  const Local* find_local(const Token& name) const { return find_by(locals_, key_of(name), &Local::key); }
  bool is_result(const Token& name) const { return reading_.result && quantity_of(name) == reading_.result; }

  VariableId declare(const Token& name, const Type& type) {
    Variable variable = {.type = type, .names = name.names, .about = name.generic ? &what_->noun : nullptr};
    const bool is_head = is_result(name) && !builder_.in_helper();
    if (is_head && reading_.result->role) {
      variable.about = &reading_.result->noun;
      if (reading_.result->is_stored) variable.role = reading_.result->role;
      if (name.names == name.text) variable.names = reading_.result->names;
      if (variable.role && builder_.type_of(*variable.role) != type)
        builder_.refuse("a result does not have its role's type");
    }
    const VariableId local = builder_.declare(std::move(variable));
    if (is_head) program_.variables[local].block = base_block_;  // Every branch sets it.
    if (!builder_.in_helper()) planner_.introduce(key_of(name), local);
    locals_.push_back({key_of(name), local});
    return local;
  }

  // binary: unary (OPERATOR (binary | "?"))*
  NodeId binary(Precedence loosest) {
    NodeId left = unary();
    while (const Operation* operation = peek().operation) {
      if (operation->symbol.empty() || operation->precedence < loosest || peek().is("not")) break;
      ++at_;
      const auto tighter = static_cast<Precedence>(static_cast<int>(operation->precedence) + 1);
      NodeId right = accept("?") ? values_.threshold(left, 0) : binary(tighter);
      if (commutes(*operation, left, right) && random_.chance(weights_.commute)) {
        std::swap(left, right);
      }
      left = is_formula_ ? builder_.apply(*operation, std::array{left, right})
                         : builder_.tidy_binary(*operation, left, right);
    }
    return left;
  }

  bool commutes(const Operation& operation, NodeId left, NodeId right) const {
    const Program& program = program_;
    const bool scales = !builder_.type_of(left).is_composite() || !builder_.type_of(right).is_composite();
    // A longer product stays in order, or it would need parentheses.
    const Operation* inner = program.nodes[left].operation;
    const bool simple = !inner || (inner->precedence != Precedence::Product && inner->name != "neg");
    return !policy_.block_wide && is_float(builder_.type_of(left).scalar()) && simple &&
           ((operation.symbol == "+" && !inner) || (operation.symbol == "*" && scales));
  }

  // unary: ("+" | "~") unary | ("-" | "not") binary | postfix
  NodeId unary() {
    if (accept("-")) return builder_.unary("neg", binary(Precedence::Power));
    if (accept("+")) return builder_.unary("pos", unary());
    if (accept("~")) return builder_.unary("~", unary());
    if (accept("not")) return builder_.unary("not", binary(Precedence::Not));
    return postfix();
  }

  // postfix: atom (indices | FIELD)*
  NodeId postfix() {
    NodeId value = atom();
    while (peek().is("[") || peek().kind == TokenKind::Field) {
      if (!peek().is("[")) {
        value = builder_.field(value, next().text);
        continue;
      }
      std::vector<NodeId> operands = arguments("[", "]");
      operands.insert(operands.begin(), value);
      value = builder_.component(operands);
    }
    return value;
  }

  // arguments: OPEN [argument ("," argument)*] CLOSE, where an argument is [KEYWORD] expression, "*" SIZE,
  // a slice, "?" or "$here"
  std::vector<NodeId> arguments(std::string_view open, std::string_view close, std::string_view function = {}) {
    std::vector<NodeId> list;
    list.reserve(4);
    expect(open);
    while (!accept(close) && !builder_.failed()) {
      if (names_the_only_block(open)) {
        for (int depth = 0; depth > 0 || (!peek().is(close) && !peek().is(",")); ++at_)
          depth += static_cast<int>(peek().is("(")) - static_cast<int>(peek().is(")"));
      } else if (accept("$here")) {
        const std::vector<NodeId> indices = values_.own_indices();
        list.insert(list.end(), indices.end() - program_.rank, indices.end());
        if (program_.rank == 0) list.push_back(integer(0));
      } else if (accept(":")) {
        list.push_back(program_.add({.kind = NodeKind::Slice}));
      } else if (peek().kind == TokenKind::Number && open == "[" && tokens_[at_ + 1]->is(":")) {
        const int first = static_cast<int>(next().low);
        expect(":");
        list.push_back(builder_.slice(first, static_cast<int>(next().low)));
      } else if (function == kWhat && accept("*")) {
        list = components(expression());
      } else if (accept("*")) {
        further_extents_.push_back(static_cast<int>(next().low));
      } else if (peek().kind == TokenKind::Keyword) {
        const std::string_view name = next().text;
        const NodeId value = expression();
        list.push_back(program_.add({.kind = NodeKind::Keyword, .type = builder_.type_of(value), .pattern = name},
                                    std::array{value}));
      } else if (accept("?")) {
        list.push_back(values_.threshold(list.front(), function == "wp.min" || list.size() == 2 ? 1 : -1));
      } else {
        list.push_back(expression());
      }
      if (!peek().is(close)) expect(",");
    }
    return list;
  }

  // Where there is one block, it needs no offset, and arrays have no axis for it.
  bool names_the_only_block(std::string_view open) const {
    if (!policy_.block_wide || program_.rank > 0) return false;
    const Token& after = *tokens_[std::min(at_ + 1, tokens_.size() - 1)];
    if (open == "[") return peek().is("$i") && after.is(",");
    return peek().is("offset") && (after.is("$i") || (after.is("(") && tokens_[at_ + 2]->is("$i")));
  }

  // The element, and those after it along the last axis.
  std::vector<NodeId> components(NodeId first) {
    if (builder_.failed()) return {};
    std::vector<NodeId> indices(program_.operands(first).begin(), program_.operands(first).end());
    std::vector<NodeId> parts = {first};
    while (std::ssize(parts) < builder_.type_of(*what_->role).component_count()) {
      indices.back() = integer(static_cast<int>(parts.size()));
      parts.push_back(builder_.element(program_.nodes[first].variable, indices));
    }
    return parts;
  }

  NodeId atom() {
    const Token& token = next();
    switch (token.kind) {
      case TokenKind::Number:
        if (token.real) return values_.round_number(token.low, token.high);
        return builder_.literal(random_.between(static_cast<int>(token.low), static_cast<int>(token.high)),
                                Scalar::Int32);
      case TokenKind::Setting: return setting(token);
      case TokenKind::Index:
        if (program_.is_single && program_.rank == 0 && token.is("$i")) return integer(0);
        if (token.low > program_.rank || (token.low == kBatchExtent && !program_.batched))
          return builder_.refuse("the launch has no such axis");
        return builder_.read(values_.cursor[static_cast<int>(token.low) - (program_.batched ? 0 : 1)]);
      case TokenKind::Size: return values_.size(static_cast<int>(token.low), token.constant);
      case TokenKind::Member: return values_.member(token.text);
      case TokenKind::Text: return program_.add({.kind = NodeKind::Text, .pattern = token.text});
      case TokenKind::Input:
      case TokenKind::Output: return array_element(token);
      case TokenKind::Name: return peek().is("(") ? call(token) : name(token);
      default: break;
    }
    if (!token.is("(")) return malformed("expected a value");
    if (builder_.failed()) return 0;
    --at_;
    const std::vector<NodeId> parts = arguments("(", ")");
    if (builder_.failed()) return 0;
    const bool single = parts.size() == 1 && !tokens_[at_ - 2]->is(",");
    return single ? parts[0] : program_.add({.kind = NodeKind::Tuple}, parts);
  }

  // The role and the names of an array or a setting.
  Variable describe(const Token& token) const {
    const Quantity* quantity = quantity_of(token);
    const Quantity* about = quantity ? quantity : token.generic ? what_ : nullptr;
    const Role* role = token.role && !quantity ? token.role : about->role;
    const std::string_view names = quantity ? quantity->noun.name : token.names;
    return {.role = role, .names = names == role->key ? "" : names, .about = about ? &about->noun : nullptr};
  }

  NodeId setting(const Token& token) {
    VariableId variable = planner_.find(key_of(token));
    const Variable info = describe(token);
    // A function that is mapped over a tile gets nothing but elements.
    const bool is_cut_off = builder_.in_helper() && policy_.block_wide;
    const bool is_coefficient = is_formula_ && info.role->form == Form::Real && variable == kNone && !token.constant;
    if (is_cut_off || (is_coefficient && random_.chance(weights_.literal)))
      return values_.round_number(info.role->low, info.role->high);
    const bool is_new = variable == kNone;
    const bool may_be_stored = !token.constant && info.role->form != Form::Integer;
    if (is_new ? may_be_stored && dice_.toss(weights_.setting_in_array) : program_.variables[variable].rank > 0) {
      std::vector indices = {integer(0)};
      if (program_.batched) values_.add_batch_index(indices, variable, false);
      if (is_new) planner_.introduce(key_of(token), variable = values_.array(info, indices, {}, false));
      return values_.load(variable, indices);
    }
    if (is_new) planner_.introduce(key_of(token), variable = values_.setting(info, token.constant));
    return builder_.read(variable);
  }

  // The thread may write its own elements of an input that holds the same quantity.
  VariableId reusable_input(const Token& output, std::span<const NodeId> indices) {
    const Quantity* quantity = output.kind == TokenKind::Output ? quantity_of(output) : nullptr;
    const VariableId input = quantity && !policy_.differentiable ? planner_.find({"&", quantity}) : kNone;
    const bool fits = input != kNone && values_.is_here(indices) && values_.is_own_array(input);
    return fits && random_.chance(weights_.in_place) ? input : kNone;
  }

  NodeId array_element(const Token& token) {
    std::vector<NodeId> indices = arguments("[", "]");
    const std::vector<int> further = std::exchange(further_extents_, {});
    if (builder_.failed()) return 0;
    const bool is_output = token.kind == TokenKind::Output;
    VariableId array = planner_.find(key_of(token));
    if (program_.batched) values_.add_batch_index(indices, array, is_output);
    if (indices.size() + further.size() > kMaxRank) return builder_.refuse("an array has too many axes");
    if (array == kNone) {
      array = reusable_input(token, indices);
      Variable info = describe(token);
      const VariableId result =
          token.generic && !token.role && !what_->is_stored ? planner_.find({kWhat, what_}) : kNone;
      if (result != kNone) info.type = program_.variables[result].type;
      if (array == kNone) array = values_.array(std::move(info), indices, further, is_output);
      planner_.introduce(key_of(token), array);
    }
    if (!further.empty()) return builder_.view(array, indices);
    return is_output ? builder_.element(array, indices) : values_.load(array, indices);
  }

  NodeId name(const Token& token) {
    if (const auto* argument = find_by(arguments_, token.text, &Argument::first)) return argument->second;
    if (const Local* local = find_local(token)) return builder_.read(local->variable);
    if (const VariableId shared = builder_.in_helper() ? kNone : planner_.find(key_of(token)); shared != kNone)
      return builder_.read(shared);
    if (token.operation) return program_.add({.kind = NodeKind::Text, .pattern = token.text});
    if (token.type) return program_.add({.kind = NodeKind::TypeName, .type = type_named(token)});
    if (token.text.starts_with("wp.Volume."))
      return program_.add({.kind = NodeKind::Text, .type = Scalar::Int32, .pattern = token.text});
    if (token.is("wp.inf")) return builder_.literal(kInfinity, policy_.real);
    if (token.is("wp.nan")) return builder_.literal(NAN, policy_.real);
    if (token.is("wp.tau")) return builder_.literal(2 * std::numbers::pi, policy_.real);
    if (token.is("EPS")) return values_.epsilon();
    if (token.is("DIM")) return builder_.literal(policy_.width, Scalar::Int32);
    if (token.is("wp.pi")) return builder_.literal(std::numbers::pi, policy_.real);
    if (token.is("True") || token.is("False")) return builder_.literal(token.is("True") ? 1 : 0, Scalar::Bool);
    if (token.is("ZERO")) return values_.blank(*what_->role);
    return builder_.refuse("a name is out of sight");
  }

  NodeId call(const Token& token) {
    if (token.text.starts_with("wp.atomic_")) return atomic_call(token);
    const std::vector<NodeId> operands = arguments("(", ")", token.text);
    if (builder_.failed()) return 0;
    if (token.operation) return builder_.apply(*token.operation, operands);
    if (token.quantity && token.quantity->is_formula) return planner_.call(*token.quantity, operands, what_);
    if (token.is("lower_limit") || token.is("upper_limit"))
      return values_.threshold(operands[0], token.is("lower_limit") ? -1 : 1);
    if (token.is("given")) return builder_.is_given(operands[0]);
    if (token.is(kWhat)) {
      const NodeId value = builder_.construct(builder_.type_of(*what_->role), operands);
      return program_.nodes[value].kind == NodeKind::Load ? builder_.refuse("an operation is pointless") : value;
    }
    for (Helper& helper : helpers_) {
      if (!helper.name->is(token.text)) continue;
      if (helper.function == kNone) define(helper, operands);
      return builder_.call_helper(helper.function, operands);
    }
    return token.type ? builder_.construct(type_named(token), operands)
                      : malformed("unknown function " + std::string(token.text));
  }

  // "def" NAME "(" NAME ("," NAME)* ")" ":" block
  void define(Helper& helper, std::span<const NodeId> first_arguments) {
    const std::size_t call_site = std::exchange(at_, helper.parameters);
    std::vector<Local> outer_locals = std::exchange(locals_, {});
    const auto estimates = transformed(first_arguments, [&](NodeId argument) { return builder_.estimate(argument); });
    helper.function = builder_.begin_helper(helper.name->names);
    for (std::size_t index = 0; index < first_arguments.size() && !builder_.failed(); ++index) {
      expect(index == 0 ? "(" : ",");
      const VariableId parameter = declare(next(), builder_.type_of(first_arguments[index]));
      builder_.known(parameter) = estimates[index];
      program_.functions[helper.function].parameters.push_back(parameter);
    }
    expect(")");
    body(0, false);
    builder_.end_helper();
    locals_ = std::move(outer_locals);
    at_ = call_site;
  }

  // The policy decides what float32 is, and the width of wp.vec and wp.mat.
  Type type_named(const Token& name) const {
    const Type type = name.is("wp.vec")   ? Type::vector(policy_.width, Scalar::Float32)
                      : name.is("wp.mat") ? Type::matrix(policy_.width, policy_.width, Scalar::Float32)
                                          : *name.type;
    return type.scalar() == Scalar::Float32 ? type.with_scalar(policy_.real) : type;
  }

  using Argument = std::pair<std::string_view, NodeId>;

  Planner& planner_;
  const Reading& reading_;
  Tokens tokens_;
  const Quantity* what_;
  std::size_t at_ = 0;
  std::optional<std::size_t> own_start_;
  bool is_formula_ = false;
  std::vector<Argument> arguments_;
  std::vector<Local> locals_;
  std::vector<Helper> helpers_;
  std::vector<int> further_extents_;  // Of the array whose indices were just read.
  int base_block_ = 0;
};

}  // namespace

std::size_t read_rule(Draft& draft, Planner& planner, const Reading& reading) {
  return Reader(draft, planner, reading).rule();
}

NodeId read_formula(Draft& draft, Planner& planner, const Reading& reading, std::span<const NodeId> arguments) {
  return Reader(draft, planner, reading).formula(arguments);
}

}  // namespace kgen::gen
