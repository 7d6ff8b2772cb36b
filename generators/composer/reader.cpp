#include "generators/composer/reader.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>
#include <string>
#include <utility>

#include "generators/composer/author.h"
#include "generators/composer/expressions.h"
#include "support/error.h"
#include "support/ranges.h"

namespace kgen::gen {
namespace {

class Reader : Author {
 public:
  Reader(Composer& composer, Tokens tokens) : Author(composer), tokens_(tokens) {}

  std::vector<Binding> bindings;
  bool keeps_meaning = true;
  const std::function<NodeId(const Token&)>* fill = nullptr;
  Surroundings* surroundings = nullptr;  // These three are for the rule of a job.
  std::string_view head;
  Phrase comment;

  void read_all() {
    block(0);
    for (const Local& local : locals_) {
      Variable& variable = program_.variables[local.variable];
      variable.pending = variable.role != nullptr;
      if (!local.read && !variable.role && !surroundings) builder_.refuse("a local is never read");
    }
  }

  // choice: binary ["if" binary "else" choice]
  NodeId expression() {
    const NodeId value = binary(Precedence::Or);
    if (!accept("if")) return value;
    const NodeId condition = binary(Precedence::Or);
    expect("else");
    const NodeId otherwise = expression();
    return builder_.choice(condition, value, otherwise);
  }

 private:
  struct Local {
    std::string_view name;
    VariableId variable;
    bool read = false;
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
    throw InternalError("malformed idiom: " + message + " after " + context);
  }
  bool next_line_is(int depth, std::string_view keyword) const {
    return peek().low == depth && at_ + 1 < tokens_.size() && tokens_[at_ + 1]->is(keyword);
  }

  // block: (LINE statement)*
  void block(int depth) {
    while (peek().kind == TokenKind::Line && peek().low == depth) {
      ++at_;
      if (surroundings && !builder_.in_helper()) prepare(depth);
      statement(depth);
      if (peek().kind != TokenKind::Line) malformed("expected the end of the line");
    }
  }

  Tokens line_at(std::size_t start) const {
    const Tokens rest = tokens_.subspan(start);
    return rest.first(std::ranges::find(rest, TokenKind::Line, &Token::kind) - rest.begin());
  }

  // What a line needs is derived just above it, and what an `elif` needs above its `if`.
  void prepare(int depth) {
    if (peek().is("def") || peek().is("elif") || peek().is("else") || peek().kind == TokenKind::Comment) return;
    surroundings->derive_all(line_at(at_));
    for (std::size_t at = at_; peek().is("if") && at + 1 < tokens_.size(); ++at) {
      if (tokens_[at]->kind != TokenKind::Line || tokens_[at]->low > depth) continue;
      if (tokens_[at]->low < depth || !tokens_[at + 1]->is("elif")) break;
      surroundings->derive_all(line_at(at + 1));
    }
    if (comment.empty() || peek().is("need")) return;
    builder_.start_paragraph();
    const Phrase words = std::exchange(comment, {});
    if (random_.chance(policy_.style.comment_rate)) builder_.comment(words);
  }

  void statement(int depth) {
    if (peek().kind == TokenKind::Comment) {
      const std::string_view text = next().text;
      if (builder_.in_helper() || !random_.chance(policy_.style.comment_rate)) return;
      builder_.comment({text});
      builder_.start_paragraph();
    } else if (accept("if")) {
      branches(depth);
    } else if (accept("for")) {
      for_loop(depth);
    } else if (accept("while")) {
      while_loop(depth);
    } else if (accept("assert")) {
      builder_.perform(StatementKind::Assert, expression());
    } else if (accept("need")) {
      at_ += line_at(at_).size();
    } else if (peek().is("break") || peek().is("continue")) {
      builder_.jump(next().is("break") ? StatementKind::Break : StatementKind::Continue);
    } else if (accept("return")) {
      builder_.jump(StatementKind::Return, peek().kind == TokenKind::Line ? kNone : expression());
    } else if (accept("def")) {
      helpers_.push_back({&next(), at_});
      while (peek().kind != TokenKind::Line || peek().low > 0) ++at_;
    } else if (accept("...")) {
      left_open_ = true;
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
    if (!left_open_) builder_.close();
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
    const Local* known = find_local(name.text);
    const VariableId counter = known ? known->variable : declare(name, Scalar::Int32);
    const std::size_t position = find_local(name.text) - locals_.data();
    header.target = builder_.read(counter);
    builder_.open(header);
    body(depth);
    locals_[position].read = true;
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
      const Local* known = find_local(name.text);
      const bool updates = surroundings && !builder_.in_helper() && !name.is(head) &&
                           (surroundings->is_quantity(name.text) || !sign.is("="));
      const VariableId variable = known     ? known->variable
                                  : updates ? surroundings->find(name.text)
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

  Local* find_local(std::string_view name) { return find_by(locals_, name, &Local::name); }

  VariableId bound(std::string_view hole) const {
    const Binding* found = find_by(bindings, hole, &Binding::hole);
    return found ? found->variable : kNone;
  }

  const Role* role_of(const Token& token) {
    if (token.inherits.empty()) return token.role;
    const VariableId lender = bound(token.inherits);
    if (lender == kNone || (!keeps_meaning && token.kind == TokenKind::Name))
      return &find_role(token.inherits.substr(1));
    return &role_after_change(*program_.variables[lender].role);
  }

  VariableId declare(const Token& name, const Type& type) {
    const Role* role = role_of(name);
    if (role && builder_.type_of(*role) != type) builder_.refuse("a result does not have its role's type");
    const VariableId variable = builder_.declare({.type = type, .role = role, .names = name.names});
    if (role || name.is(head)) program_.variables[variable].block = base_block_;  // Every branch sets it.
    if (surroundings && !builder_.in_helper()) surroundings->introduce(name.text, variable);
    locals_.push_back({name.text, variable});
    return variable;
  }

  // binary: unary (OPERATOR (binary | "?"))*
  NodeId binary(Precedence loosest) {
    NodeId left = unary();
    while (const Operation* operation = peek().operation) {
      if (operation->symbol.empty() || operation->precedence < loosest || peek().is("not")) break;
      ++at_;
      const auto tighter = static_cast<Precedence>(static_cast<int>(operation->precedence) + 1);
      NodeId right = accept("?") ? values_.threshold(left, 0) : binary(tighter);
      if (policy_.commute_rate > 0 && commutes(*operation, left, right) && random_.chance(policy_.commute_rate)) {
        std::swap(left, right);
      }
      left = builder_.tidy_binary(*operation, left, right);
    }
    return left;
  }

  bool commutes(const Operation& operation, NodeId left, NodeId right) const {
    const Program& program = program_;
    const bool scales = !builder_.type_of(left).is_composite() || !builder_.type_of(right).is_composite();
    // A longer product stays in order, or it would need parentheses.
    const Operation* inner = program.nodes[left].operation;
    const bool simple = !inner || (inner->precedence != Precedence::Product && inner->name != "neg");
    return is_float(builder_.type_of(left).scalar()) &&
           (operation.symbol == "+" || (operation.symbol == "*" && scales && simple));
  }

  // unary: ("-" | "~") unary | "not" binary | postfix
  NodeId unary() {
    if (accept("-")) return builder_.unary("neg", unary());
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
  // "?" or "$here"
  std::vector<NodeId> arguments(std::string_view open, std::string_view close, std::string_view function = {}) {
    std::vector<NodeId> list;
    list.reserve(4);
    expect(open);
    while (!accept(close) && !builder_.failed()) {
      if (accept("$here")) {
        const std::vector<NodeId> indices = values_.own_indices();
        list.insert(list.end(), indices.end() - program_.rank, indices.end());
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

  NodeId atom() {
    const Token& token = next();
    switch (token.kind) {
      case TokenKind::Number:
        // Loops with such a bound are unrolled, which a very short kernel has no room for.
        if (!token.real && policy_.budget < 12) return builder_.literal(token.low, Scalar::Int32);
        if (token.real) return values_.round_number(token.low, token.high);
        return builder_.literal(random_.between(static_cast<int>(token.low), static_cast<int>(token.high)),
                                Scalar::Int32);
      case TokenKind::Value:
        if (fill) return (*fill)(token);
        if (surroundings) return setting(token);
        if (const VariableId variable = bound(token.text); variable != kNone) return values_.read(variable);
        return values_.round_number(token.role->low, token.role->high);
      case TokenKind::Index:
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

  NodeId setting(const Token& token) {
    VariableId variable = surroundings->find(token.text);
    if (variable == kNone) {
      variable = values_.named_setting(*token.role, token.role->key == token.names ? "" : token.names, token.constant);
      surroundings->introduce(token.text, variable);
    }
    return builder_.read(variable);
  }

  NodeId named_array(const Token& token, std::span<const NodeId> indices) {
    const std::vector<int> further = std::exchange(further_extents_, {});
    if (indices.size() + further.size() > kMaxRank) return builder_.refuse("an array has too many axes");
    VariableId array = surroundings->find(token.text);
    if (array == kNone) {
      array = values_.named_array(*token.role, token.names, indices, further, token.kind == TokenKind::Output);
      surroundings->introduce(token.text, array);
    }
    if (!further.empty()) return builder_.view(array, indices);
    return token.kind == TokenKind::Input ? values_.load(array, indices) : builder_.element(array, indices);
  }

  NodeId array_element(const Token& token) {
    std::vector<NodeId> indices = arguments("[", "]");
    if (program_.batched) indices.insert(indices.begin(), builder_.read(values_.cursor.front()));
    if (indices.size() > kMaxRank) builder_.refuse("an array has too many axes");
    if (builder_.failed()) return 0;
    if (surroundings) return named_array(token, indices);
    VariableId array = bound(token.text);
    if (array == kNone) {
      std::vector<VariableId> taken;
      for (const Binding& binding : bindings) {
        if (binding.hole.starts_with('&')) taken.push_back(binding.variable);
      }
      array = token.kind == TokenKind::Input ? values_.input_array(*token.role, indices, taken)
                                             : values_.named_array(*role_of(token), token.names, indices, {}, true);
      bindings.push_back({token.text, array});
    }
    return token.kind == TokenKind::Input ? values_.load(array, indices) : builder_.element(array, indices);
  }

  NodeId name(const Token& token) {
    if (Local* local = find_local(token.text)) {
      local->read = true;
      return builder_.read(local->variable);
    }
    if (const VariableId shared = surroundings && !builder_.in_helper() ? surroundings->find(token.text) : kNone;
        shared != kNone) {
      return builder_.read(shared);
    }
    if (token.operation) return program_.add({.kind = NodeKind::Text, .pattern = token.text});
    if (const std::optional<Type> type = type_named(token.text))
      return program_.add({.kind = NodeKind::TypeName, .type = *type});
    if (token.text.starts_with("wp.Volume."))
      return program_.add({.kind = NodeKind::Text, .type = Scalar::Int32, .pattern = token.text});
    if (token.is("wp.inf")) return builder_.literal(kInfinity, policy_.real);
    if (token.is("wp.nan")) return builder_.literal(NAN, policy_.real);
    if (token.is("wp.tau")) return builder_.literal(2 * std::numbers::pi, policy_.real);
    if (token.is("EPS")) return values_.epsilon();
    if (token.is("DIM")) return builder_.literal(policy_.width, Scalar::Int32);
    if (token.is("wp.pi")) return builder_.literal(std::numbers::pi, policy_.real);
    if (token.is("True") || token.is("False")) return builder_.literal(token.is("True") ? 1 : 0, Scalar::Bool);
    if (surroundings) return builder_.refuse("a name is out of sight");
    return fill ? (*fill)(token) : malformed("unknown name");
  }

  NodeId call(const Token& token) {
    if (token.text.starts_with("wp.atomic_")) return atomic_call(token);
    const std::vector<NodeId> operands = arguments("(", ")", token.text);
    if (builder_.failed()) return 0;
    if (token.operation) return builder_.apply(*token.operation, operands);
    if (token.is("vary")) return composer_.vary(operands[0]);
    if (token.is("test")) return random_condition(composer_, operands[0]);
    if (token.is("tree") || token.is("curve")) {
      builder_.use(trait::kTree);
      return random_expression(composer_, operands, policy_.tree_depth, token.is("curve"));
    }
    for (Helper& helper : helpers_) {
      if (!helper.name->is(token.text)) continue;
      if (helper.function == kNone) define(helper, operands);
      return builder_.call_helper(helper.function, operands);
    }
    const std::optional<Type> type = type_named(token.text);
    return type ? builder_.construct(*type, operands) : malformed("unknown function " + std::string(token.text));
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
    if (!std::ranges::all_of(locals_, &Local::read)) builder_.refuse("a local is never read");
    builder_.end_helper();
    locals_ = std::move(outer_locals);
    at_ = call_site;
  }

  std::optional<Type> type_named(std::string_view name) const {
    const Scalar real = policy_.real;
    if (name == "float") return real;
    if (name == "int") return Scalar::Int32;
    if (name == "bool") return Scalar::Bool;
    if (!name.starts_with("wp.")) return std::nullopt;
    name.remove_prefix(3);
    if (name.starts_with("vec") || (name.starts_with("mat") && !name.starts_with("matrix"))) {
      const int width = name.size() > 3 ? name[3] - '0' : policy_.width;
      if (name.starts_with("mat")) return Type::matrix(width, width, real);
      return Type::vector(width, name.ends_with('i') ? Scalar::Int32 : real);
    }
    if (name == "spatial_matrix") return Type::matrix(6, 6, real);
    if (name == "quat") return Type::quaternion(real);
    if (name == "transform") return Type::transform(real);
    if (name == "spatial_vector") return Type::vector(6, real);
    for (int scalar = 0; scalar <= static_cast<int>(Scalar::Float64); ++scalar) {
      if (scalar_name(static_cast<Scalar>(scalar)) == name) return static_cast<Scalar>(scalar);
    }
    return std::nullopt;
  }

  Tokens tokens_;
  std::size_t at_ = 0;
  std::vector<Local> locals_;
  std::vector<Helper> helpers_;
  std::vector<int> further_extents_;  // Of the array whose indices were just read.
  int base_block_ = builder_.block();
  bool left_open_ = false;
};

}  // namespace

void read_idiom(Composer& composer, Tokens tokens, std::vector<Binding> bindings, bool keeps_meaning) {
  Reader reader(composer, tokens);
  reader.keeps_meaning = keeps_meaning;
  reader.bindings = std::move(bindings);
  reader.read_all();
}

void read_rule(Composer& composer, Tokens tokens, std::string_view head, Phrase comment, Surroundings& surroundings) {
  Reader reader(composer, tokens);
  reader.surroundings = &surroundings;
  reader.head = head;
  reader.comment = comment;
  reader.read_all();
}

NodeId read_formula(Composer& composer, Tokens tokens, const std::function<NodeId(const Token&)>& fill) {
  Reader reader(composer, tokens);
  reader.fill = &fill;
  return reader.expression();
}

}  // namespace kgen::gen
