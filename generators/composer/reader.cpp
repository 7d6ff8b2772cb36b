#include "generators/composer/reader.h"

#include <algorithm>
#include <numbers>
#include <optional>
#include <string>
#include <utility>

#include "generators/composer/expressions.h"
#include "support/error.h"

namespace kgen::gen {
namespace {

class Reader {
 public:
  Reader(Composer& composer, Tokens tokens)
      : composer_(composer), builder_(composer.builder), values_(composer.values), tokens_(tokens) {}

  std::vector<Binding> bindings;
  bool keeps_meaning = true;
  const std::function<NodeId(const Token&)>* fill = nullptr;

  void read_all() {
    block(0);
    for (const Local& local : locals_) {
      Variable& variable = builder_.program.variables[local.variable];
      variable.pending = variable.role != nullptr;
      if (!local.read && !variable.role) builder_.refuse("a local is never read");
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
      statement(depth);
      if (peek().kind != TokenKind::Line) malformed("expected the end of the line");
    }
  }

  void statement(int depth) {
    if (peek().kind == TokenKind::Comment) {
      const std::string_view text = next().text;
      if (builder_.in_helper() || !composer_.random.chance(composer_.policy.style.comment_rate)) return;
      builder_.comment({text});
      builder_.start_paragraph();
    } else if (accept("if")) {
      branches(depth);
    } else if (accept("for")) {
      for_loop(depth);
    } else if (accept("while")) {
      builder_.open(StatementKind::While, expression());
      body(depth);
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
    } else {
      assignment();
    }
  }

  void body(int depth, bool closes = true) {
    expect(":");
    block(depth + 1);
    if (closes && !builder_.failed()) builder_.close();
  }

  // "if" expression ":" block ("elif" expression ":" block)* ["else" ":" block]
  void branches(int depth) {
    builder_.open(StatementKind::If, expression());
    body(depth, false);
    while (next_line_is(depth, "elif") || next_line_is(depth, "else")) {
      ++at_;
      builder_.leave_branch();
      const bool last = next().is("else");
      builder_.open_next_branch(last ? StatementKind::Else : StatementKind::Elif, last ? kNone : expression());
      body(depth, false);
    }
    if (!left_open_ && !builder_.failed()) builder_.close();
  }

  // "for" NAME "in" "range" arguments ":" block
  void for_loop(int depth) {
    const Token& name = next();
    expect("in");
    expect("range");
    const std::vector<NodeId> bounds = arguments("(", ")");
    const Local* known = find_local(name.text);
    const VariableId counter = known ? known->variable : declare(name, Scalar::Int32);
    const NodeId range = builder_.program.add({.kind = NodeKind::Tuple}, bounds);
    const std::size_t position = find_local(name.text) - locals_.data();
    builder_.open(StatementKind::For, range, builder_.read(counter));
    body(depth);
    if (!std::exchange(locals_[position].read, true)) builder_.program.variables[counter].names = "_";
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

  // (NAME [indices] | OUTPUT indices) ("=" | "+=" | ...) expression
  void assignment() {
    const Token& name = peek();
    const bool whole = name.kind == TokenKind::Name && !tokens_[at_ + 1]->is("[");
    NodeId target = whole ? kNone : postfix();
    if (whole) ++at_;
    const Token& sign = next();
    NodeId value = expression();
    if (builder_.failed()) return;
    if (whole) {
      const Local* known = find_local(name.text);
      target = builder_.read(known ? known->variable : declare(name, builder_.type_of(value)));
    }
    if (!sign.is("=")) {
      const Operation& update = *find_operator(sign.text.substr(0, sign.text.size() - 1));
      value = composer_.policy.allows(trait::kAugmentedAssign) ? builder_.apply(update, std::array{target, value})
                                                               : builder_.tidy_binary(update, target, value);
    }
    builder_.assign(target, value);
  }

  Local* find_local(std::string_view name) {
    const auto found = std::ranges::find(locals_, name, &Local::name);
    return found == locals_.end() ? nullptr : &*found;
  }

  VariableId bound(std::string_view hole) const {
    const auto found = std::ranges::find(bindings, hole, &Binding::hole);
    return found == bindings.end() ? kNone : found->variable;
  }

  const Role* role_of(const Token& token) {
    if (token.inherits.empty()) return token.role;
    const VariableId lender = bound(token.inherits);
    if (lender == kNone || (!keeps_meaning && token.kind == TokenKind::Name))
      return &find_role(token.inherits.substr(1));
    return &role_after_change(*builder_.program.variables[lender].role);
  }

  VariableId declare(const Token& name, const Type& type) {
    const Role* role = role_of(name);
    if (role && builder_.type_of(*role) != type) builder_.refuse("a result does not have its role's type");
    const VariableId variable = builder_.declare({.type = type, .role = role, .names = name.names});
    if (role) builder_.program.variables[variable].block = base_block_;  // Every branch sets it.
    locals_.push_back({name.text, variable});
    return variable;
  }

  // binary: unary (OPERATOR (binary | "?"))*
  NodeId binary(Precedence loosest) {
    NodeId left = unary();
    while (const Operation* operation = peek().operation) {
      if (operation->symbol.empty() || operation->precedence < loosest) break;
      ++at_;
      const auto tighter = static_cast<Precedence>(static_cast<int>(operation->precedence) + 1);
      NodeId right = accept("?") ? values_.threshold(left, 0) : binary(tighter);
      if (composer_.policy.commute_rate > 0 && commutes(*operation, left, right) &&
          composer_.random.chance(composer_.policy.commute_rate)) {
        std::swap(left, right);
      }
      left = builder_.tidy_binary(*operation, left, right);
    }
    return left;
  }

  bool commutes(const Operation& operation, NodeId left, NodeId right) const {
    const Program& program = builder_.program;
    const bool scales = !builder_.type_of(left).is_composite() || !builder_.type_of(right).is_composite();
    // A longer product stays in order, or it would need parentheses.
    const Operation* inner = program.nodes[left].operation;
    const bool simple = !inner || (inner->precedence != Precedence::Product && inner->name != "neg");
    return is_float(builder_.type_of(left).scalar()) &&
           (operation.symbol == "+" || (operation.symbol == "*" && scales && simple));
  }

  // unary: "-" unary | "not" binary | postfix
  NodeId unary() {
    if (accept("-")) return builder_.apply(*find_operator("neg"), std::array{unary()});
    if (accept("not")) return builder_.apply(*find_operator("not"), std::array{binary(Precedence::Not)});
    return postfix();
  }

  // postfix: atom indices*
  NodeId postfix() {
    NodeId value = atom();
    while (peek().is("[")) {
      std::vector<NodeId> operands = arguments("[", "]");
      operands.insert(operands.begin(), value);
      value = builder_.component(operands);
    }
    return value;
  }

  // arguments: OPEN [argument ("," argument)*] CLOSE, where an argument is an expression, "?" or "$here"
  std::vector<NodeId> arguments(std::string_view open, std::string_view close, std::string_view function = {}) {
    std::vector<NodeId> list;
    list.reserve(4);
    expect(open);
    while (!accept(close) && !builder_.failed()) {
      if (accept("$here")) {
        const std::vector<NodeId> indices = values_.own_indices();
        list.insert(list.end(), indices.end() - builder_.program.rank, indices.end());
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
        if (!token.real && composer_.policy.budget < 12) return builder_.literal(token.low, Scalar::Int32);
        if (token.real) return values_.round_number(token.low, token.high);
        return builder_.literal(composer_.random.between(static_cast<int>(token.low), static_cast<int>(token.high)),
                                Scalar::Int32);
      case TokenKind::Value:
        if (fill) return (*fill)(token);
        if (const VariableId variable = bound(token.text); variable != kNone) return values_.read(variable);
        return values_.round_number(token.role->low, token.role->high);
      case TokenKind::Index:
        return builder_.read(values_.cursor[static_cast<int>(token.low) - (builder_.program.batched ? 0 : 1)]);
      case TokenKind::Size: return values_.size(static_cast<int>(token.low));
      case TokenKind::Input:
      case TokenKind::Output: return array_element(token);
      case TokenKind::Name: return peek().is("(") ? call(token) : name(token);
      default: break;
    }
    if (!token.is("(")) return malformed("expected a value");
    const NodeId inner = expression();
    expect(")");
    return inner;
  }

  NodeId array_element(const Token& token) {
    std::vector<NodeId> indices = arguments("[", "]");
    if (builder_.program.batched) indices.insert(indices.begin(), builder_.read(values_.cursor.front()));
    if (indices.size() > kMaxRank) builder_.refuse("an array has too many axes");
    if (builder_.failed()) return 0;
    VariableId array = bound(token.text);
    if (array == kNone) {
      std::vector<VariableId> taken;
      for (const Binding& binding : bindings) {
        if (binding.hole.starts_with('&')) taken.push_back(binding.variable);
      }
      array = token.kind == TokenKind::Input ? values_.input_array(*token.role, indices, taken)
                                             : values_.output_array(*role_of(token), token.names, indices);
      bindings.push_back({token.text, array});
    }
    return token.kind == TokenKind::Input ? values_.load(array, indices) : builder_.element(array, indices);
  }

  NodeId name(const Token& token) {
    if (Local* local = find_local(token.text)) {
      local->read = true;
      return builder_.read(local->variable);
    }
    if (token.is("EPS")) return values_.epsilon();
    if (token.is("DIM")) return builder_.literal(composer_.policy.width, Scalar::Int32);
    if (token.is("wp.pi")) return builder_.literal(std::numbers::pi, composer_.policy.real);
    if (token.is("True") || token.is("False")) return builder_.literal(token.is("True") ? 1 : 0, Scalar::Bool);
    return fill ? (*fill)(token) : malformed("unknown name");
  }

  NodeId call(const Token& token) {
    const std::vector<NodeId> operands = arguments("(", ")", token.text);
    if (builder_.failed()) return 0;
    const Policy& policy = composer_.policy;
    if (token.operation) return builder_.apply(*token.operation, operands);
    if (token.is("vary")) return composer_.vary(operands[0]);
    if (token.is("test")) return random_condition(composer_, operands[0]);
    if (token.is("tree") || token.is("curve")) {
      builder_.use(trait::kTree);
      return random_expression(composer_, operands, policy.tree_depth, token.is("curve"));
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
    std::vector<Estimate> estimates;
    for (const NodeId argument : first_arguments) estimates.push_back(builder_.estimate(argument));
    helper.function = builder_.begin_helper(helper.name->names);
    for (std::size_t index = 0; index < first_arguments.size() && !builder_.failed(); ++index) {
      expect(index == 0 ? "(" : ",");
      const VariableId parameter = declare(next(), builder_.type_of(first_arguments[index]));
      builder_.known(parameter) = estimates[index];
      builder_.program.functions[helper.function].parameters.push_back(parameter);
    }
    expect(")");
    body(0, false);
    if (!std::ranges::all_of(locals_, &Local::read)) builder_.refuse("a local is never read");
    builder_.end_helper();
    locals_ = std::move(outer_locals);
    at_ = call_site;
  }

  std::optional<Type> type_named(std::string_view name) const {
    const Scalar real = composer_.policy.real;
    if (name == "float") return real;
    if (name == "int") return Scalar::Int32;
    if (!name.starts_with("wp.")) return std::nullopt;
    name.remove_prefix(3);
    if (name.starts_with("vec") || name.starts_with("mat")) {
      const int width = name.size() > 3 ? name[3] - '0' : composer_.policy.width;
      if (name.starts_with("mat")) return Type::matrix(width, width, real);
      return Type::vector(width, name.ends_with('i') ? Scalar::Int32 : real);
    }
    if (name == "quat") return Type::quaternion(real);
    if (name == "transform") return Type::transform(real);
    if (name == "spatial_vector") return Type::vector(6, real);
    for (int scalar = 0; scalar <= static_cast<int>(Scalar::Float64); ++scalar) {
      if (scalar_name(static_cast<Scalar>(scalar)) == name) return static_cast<Scalar>(scalar);
    }
    return std::nullopt;
  }

  Composer& composer_;
  Builder& builder_;
  Values& values_;
  Tokens tokens_;
  std::size_t at_ = 0;
  std::vector<Local> locals_;
  std::vector<Helper> helpers_;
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

NodeId read_formula(Composer& composer, Tokens tokens, const std::function<NodeId(const Token&)>& fill) {
  Reader reader(composer, tokens);
  reader.fill = &fill;
  return reader.expression();
}

}  // namespace kgen::gen
