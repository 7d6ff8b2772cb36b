#include "generators/grammar/rule.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <map>
#include <string>

#include "support/ranges.h"
#include "support/text.h"

namespace kgen::gen {
namespace {

using namespace trait;

constexpr std::size_t kMostAlternatives = 24;

bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || is_upper(c) || c == '_'; }

// Null for any other name. Those that say no precision are given in float32.
const Type* type_named(std::string_view name) {
  static const std::map<std::string, const Type*, std::less<>> types = [] {
    std::map<std::string, const Type*, std::less<>> by_name;
    for (const Type& type : named_types()) {
      by_name[python_name(type)] = &type;
      if (!type.is_composite()) by_name["wp." + std::string(scalar_name(type.scalar()))] = &type;
    }
    by_name["wp.vec"] = by_name.at("wp.vec3");
    by_name["wp.mat"] = by_name.at("wp.mat33");
    return by_name;
  }();
  const Type* const* found = lookup(types, name);
  return found ? *found : nullptr;
}

class Lexer {
 public:
  explicit Lexer(std::string_view code) : rest_(code) {}

  std::vector<Token> run() {
    while (!rest_.empty()) {
      if (rest_.front() == ' ') {
        rest_.remove_prefix(1);
        if (rest_.starts_with('|')) symbol();
      } else if (rest_.front() == '\n') {
        line();
      } else {
        word();
      }
    }
    return std::move(tokens_);
  }

 private:
  std::string_view take(std::size_t length) {
    const std::string_view text = rest_.substr(0, length);
    rest_.remove_prefix(text.size());
    return text;
  }

  std::size_t word_length(std::size_t length) const {
    while (length < rest_.size() && (is_letter(rest_[length]) || is_digit(rest_[length]))) ++length;
    return length;
  }

  bool starts_role() const { return rest_.size() > 1 && rest_[0] == ':' && is_letter(rest_[1]); }

  std::string_view take_name(std::size_t length = 0) {
    const auto continues = [](char c) { return is_letter(c) || is_digit(c) || c == '.' || c == '/'; };
    while (length < rest_.size() && continues(rest_[length])) ++length;
    return take(length);
  }

  void line() {
    take(1);
    const int indent = static_cast<int>(take(rest_.find_first_not_of(' ')).size());
    if (rest_.empty()) return;
    if (tokens_.empty()) margin_ = indent;
    const int depth = (indent - margin_) / 4;
    Token token = {.kind = TokenKind::Line, .text = "\n", .low = static_cast<double>(depth)};
    token.optional = rest_.starts_with("? ") && !take(2).empty();
    token.repeated = rest_.starts_with("* ") && !take(2).empty();
    tokens_.push_back(token);
    if (rest_.starts_with("# ")) tokens_.push_back({TokenKind::Comment, take(rest_.find('\n')).substr(2)});
  }

  void word() {
    const char first = rest_.front();
    const bool sigil = rest_.size() > 1 && is_letter(rest_[1]);
    if (is_digit(first)) return number();
    if (first == '"') return tokens_.push_back({TokenKind::Text, take(rest_.find('"', 1) + 1)});
    if (first == '.' && sigil) return tokens_.push_back({TokenKind::Field, take(word_length(1)).substr(1)});
    if (is_letter(first)) return name();
    if (rest_.starts_with("{=") && !rest_.starts_with("{=|") && !rest_.starts_with("{=="))
      return tokens_.push_back({.kind = TokenKind::Brace, .text = take(2).substr(0, 1), .constant = true});
    if (first == '{' || first == '|' || first == '}') return tokens_.push_back({TokenKind::Brace, take(1)});
    if (!sigil || (first != '$' && first != '&' && first != '@' && first != '#')) return symbol();
    hole(first == '$'   ? TokenKind::Setting
         : first == '&' ? TokenKind::Input
         : first == '@' ? TokenKind::Output
                        : TokenKind::Size);
  }

  void hole(TokenKind kind) {
    Token token = {kind, take_name(1)};
    token.names = token.text.substr(1);
    token.text = first_name(token.text);
    token.generic = token.text.find(kWhat) != std::string_view::npos;
    token.constant = is_upper(token.text[1]) && !token.generic && !token.names.starts_with(kItem);
    if (kind == TokenKind::Size) {
      token.low = find_extent(lower_case(token.text.substr(1)));
    } else if (token.is("$i") || token.is("$j") || token.is("$k") || token.is("$here") || token.is("$batch")) {
      token.kind = TokenKind::Index;
      token.low = token.is("$here") ? 0 : find_extent(token.text.substr(1));
    } else if (starts_role()) {
      const std::string_view key = take(word_length(1)).substr(1);
      token.generic |= key == kWhat;
      if (key != kWhat) token.role = &find_role(key);
    } else if (!token.generic) {
      token.role = role_in_name(lower_case(token.text.substr(1)));
    }
    tokens_.push_back(token);
  }

  void name() {
    const std::size_t word = word_length(0);
    const bool dotted = rest_.substr(word).starts_with('.') && !rest_.starts_with("wp.");
    if (dotted && is_upper(rest_[0]) && is_upper(rest_[word + 1]))
      return tokens_.push_back({TokenKind::Member, take_name()});
    if (rest_.substr(word).starts_with('=') && !rest_.substr(word).starts_with("==")) {
      return tokens_.push_back({TokenKind::Keyword, take(word + 1).substr(0, word)});
    }
    Token token = {.kind = TokenKind::Name, .names = dotted ? take(word) : take_name()};
    token.text = first_name(token.names);
    token.generic = token.names.find(kWhat) != std::string_view::npos;
    if (token.is("len") || token.is("print")) token.operation = find_function(token.text);
    if (token.text.starts_with("wp.")) token.operation = find_function(token.text.substr(3));
    token.type = type_named(token.text);
    if (token.is("and") || token.is("or") || token.is("not")) token.operation = find_operator(token.text);
    tokens_.push_back(token);
  }

  void number() {
    Token token = {.kind = TokenKind::Number};
    const auto read = [&](double& value) {
      token.text = take(std::from_chars(rest_.data(), rest_.data() + rest_.size(), value).ptr - rest_.data());
    };
    read(token.low);
    token.real = token.text.find_first_of(".e") != std::string_view::npos;
    token.high = token.low;
    if (rest_.starts_with('~')) {
      take(1);
      read(token.high);
    }
    tokens_.push_back(token);
  }

  void symbol() {
    const bool doubled =
        rest_.starts_with("//") || rest_.starts_with("<<") || rest_.starts_with(">>") || rest_.starts_with("**");
    const std::size_t length = doubled ? 2 : 1;
    const bool with_equals = rest_.substr(length).starts_with('=') && rest_.front() != ')' && rest_.front() != ']';
    Token token = {TokenKind::Symbol, take(length + (with_equals ? 1 : 0))};
    token.operation = find_operator(token.text);
    tokens_.push_back(token);
  }

  std::string_view rest_;
  std::vector<Token> tokens_;
  int margin_ = 0;
};

// What a token implies by itself.
Traits own_traits(const Token& token, bool starts_line) {
  const bool named = token.constant && token.kind == TokenKind::Setting;
  Traits traits = (token.role ? traits_of(*token.role) : 0) | (named ? kConstant : 0);
  if (token.operation) {
    traits |= token.operation->traits;
    if (token.operation->symbol.empty() && !token.is("wp.static")) traits |= kBuiltinCall;
  }
  if (token.kind == TokenKind::Symbol && token.text.size() > 1 && !token.operation) {
    const Operation* update = find_operator(token.text.substr(0, token.text.size() - 1));
    if (update) traits |= update->traits;
  }
  if (token.kind != TokenKind::Name) return traits;
  using Sign = std::pair<std::string_view, Traits>;
  constexpr std::array kKeywords = std::to_array<Sign>({{"if", kIf},
                                                        {"skip", kIf},
                                                        {"elif", kElif},
                                                        {"else", kElse},
                                                        {"for", kFor},
                                                        {"while", kWhile},
                                                        {"break", kBreakOrContinue},
                                                        {"continue", kBreakOrContinue},
                                                        {"def", kHelperCall}});
  constexpr std::array kPrefixes = std::to_array<Sign>({{"wp.atomic_", kAtomic},
                                                        {"wp.vec", kVecOrMat | kVector},
                                                        {"wp.mat", kVecOrMat | kMatrix},
                                                        {"wp.quat", kQuatOrTransform},
                                                        {"wp.transform", kQuatOrTransform},
                                                        {"wp.spatial", kQuatOrTransform},
                                                        {"wp.float16", kFloat16}});
  for (const auto& [keyword, sign] : kKeywords) traits |= starts_line && token.is(keyword) ? sign : 0;
  for (const auto& [prefix, sign] : kPrefixes) traits |= token.text.starts_with(prefix) ? sign : 0;
  return traits;
}

bool has_several_indices(std::span<const Token> from_bracket) {
  int depth = 0;
  for (const Token& token : from_bracket) {
    if (token.is("[") || token.is("(")) ++depth;
    if (token.is("]") || token.is(")")) --depth;
    if (depth == 0) break;
    if (depth == 1 && token.is(",")) return true;
  }
  return false;
}

// The end of the alternative that starts at `at`: its bar or its closing brace.
std::size_t alternative_end(std::span<const Token> tokens, std::size_t at) {
  for (int depth = 0;; ++at) {
    if (tokens[at].kind != TokenKind::Brace) continue;
    if (tokens[at].is("{")) {
      ++depth;
    } else if (depth == 0) {
      return at;
    } else if (tokens[at].is("}")) {
      --depth;
    }
  }
}

// Gives each brace and bar the length of the alternative after it, and each line that of its block.
void measure_parts(std::span<Token> tokens) {
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    std::size_t end = at + 1;
    if (tokens[at].kind == TokenKind::Brace && !tokens[at].is("}")) end = alternative_end(tokens, end);
    while (tokens[at].kind == TokenKind::Line && end < tokens.size() &&
           (tokens[end].kind != TokenKind::Line || tokens[end].low > tokens[at].low)) {
      ++end;
    }
    tokens[at].length = static_cast<int>(end - at - 1);
  }
}

// The traits that the tokens have whichever alternatives are taken. Each part's opening token is given the part's.
Traits unavoidable(std::span<Token> tokens) {
  Traits traits = 0;
  const auto of_part = [&](std::size_t at) {
    return tokens[at].traits = unavoidable(tokens.subspan(at + 1, tokens[at].length));
  };
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (tokens[at].optional) {
      of_part(at);
      at += tokens[at].length;
      continue;
    }
    Traits common = tokens[at].kind == TokenKind::Brace ? ~Traits{0} : tokens[at].traits;
    for (; tokens[at].kind == TokenKind::Brace && !tokens[at].is("}"); at += tokens[at].length + 1)
      common &= of_part(at);
    traits |= common;
  }
  return traits;
}

void note_traits(Rule& rule) {
  const Token* line = nullptr;
  bool in_helper = false;
  double loop_depth = -1;
  for (std::size_t at = 0; at < rule.tokens.size(); ++at) {
    Token& token = rule.tokens[at];
    if (token.kind == TokenKind::Line) {
      line = &token;
      if (token.low == 0) in_helper = rule.tokens[at + 1].is("def");
      if (token.low <= loop_depth) loop_depth = -1;
    }
    Traits traits = own_traits(token, line && line + 1 == &token);
    if (token.is("return") && !in_helper) traits |= kEarlyReturn;
    if (line && (traits & (kFor | kWhile))) {
      if (loop_depth >= 0) traits |= kNestedLoop;
      if (loop_depth < 0) loop_depth = line->low;
    }
    const bool array = token.kind == TokenKind::Input || token.kind == TokenKind::Output;
    if (array && has_several_indices(std::span(rule.tokens).subspan(at + 1))) traits |= kNdArray;
    token.traits = traits;
    rule.offers |= traits;
    if (token.kind == TokenKind::Setting && token.role && token.role->form == Form::Real)
      rule.offers |= kScalarParameter;
    if (token.is("skip")) rule.offers |= kSkip;
    if (token.role && token.role->fill == Fill::Permutation) rule.offers |= kOwnOrder;
    if (token.is("+") || token.is("-") || token.is("*") || token.is("/")) rule.offers |= kArithmetic;
  }
  rule.needs = unavoidable(rule.tokens);
  if (rule.needs & kElif) rule.offers &= ~kElse;  // Only a kernel without `elif` is asked to show one.
}

int width_needed(std::string_view code, Traits needs) {
  const auto mentions = [&](std::string_view text) { return code.find(text) != std::string_view::npos; };
  const bool spatial = mentions("wp.vec3(") || mentions("wp.vec4(position") || mentions("wp.mat33(") ||
                       mentions("wp.cross") || mentions("wp.skew");
  if (spatial || (needs & kQuatOrTransform)) return 3;
  return mentions("wp.vec4(") || mentions("wp.mat44(") ? 4 : mentions("wp.vec2(") || mentions("wp.mat22(") ? 2 : 0;
}

// Whether the head is read before the end of the line that first assigns it, or is assigned only in some cases.
bool needs_earlier_value(std::span<const Token> tokens, std::string_view head) {
  const bool has_else = contains(tokens, "else", &Token::text);
  bool assigned = false;
  for (std::size_t at = 1; at < tokens.size() && (!assigned || tokens[at].kind != TokenKind::Line); ++at) {
    if (tokens[at].kind != TokenKind::Name || !tokens[at].is(head)) continue;
    if (tokens[at - 1].kind != TokenKind::Line || !tokens[at + 1].is("=") || (tokens[at - 1].low > 0 && !has_else))
      return true;
    assigned = true;
  }
  return false;
}

void choose_tokens(std::span<const Token> tokens, const Taste& taste, Dice& dice, std::vector<const Token*>& out) {
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (tokens[at].optional && (!has_all(taste.allowed, tokens[at].traits) || !dice.toss(taste.optional_rate))) {
      at += tokens[at].length;
    } else if (tokens[at].kind != TokenKind::Brace) {
      out.push_back(&tokens[at]);
    } else {
      const std::size_t brace = at;
      std::array<std::size_t, kMostAlternatives> fitting = {brace};  // If none fits, the builder will refuse the first.
      int count = 0;
      for (; !tokens[at].is("}"); at += tokens[at].length + 1) {
        if (tokens[brace].constant || has_all(taste.allowed, tokens[at].traits)) fitting.at(count++) = at;
      }
      const std::size_t chosen = fitting[count < 2                ? 0
                                         : tokens[brace].constant ? taste.habit % count
                                                                  : dice.roll(count)];
      choose_tokens(tokens.subspan(chosen + 1, tokens[chosen].length), taste, dice, out);
    }
  }
}

}  // namespace

Traits traits_of(const Role& role) {
  switch (role.form) {
    case Form::Real:
    case Form::Any:
    case Form::AnyPart: return 0;
    case Form::Half: return kFloat16;
    case Form::Plane:
    case Form::Vector: return kVecOrMat | kVector;
    case Form::Affine:
    case Form::Matrix: return kVecOrMat | kMatrix;
    case Form::Integer: return role.integer_count > 1 ? kVecOrMat : 0;
    default: return kQuatOrTransform;
  }
}

Rule::Rule(std::string_view head, std::string_view summary, std::string_view code)
    : code(code), summary(summary), tokens(Lexer(code).run()) {
  for (const Token& token : tokens) {
    if (token.kind == TokenKind::Index || token.kind == TokenKind::Size) {
      if (token.low < kLaunchExtents) rank = std::max(rank, static_cast<int>(token.low));
    }
    needs_batch |= token.is("$batch");
    lines += static_cast<int>(token.kind == TokenKind::Line);
    const bool punctuation = token.kind == TokenKind::Symbol && !token.operation;
    if (!punctuation && token.kind != TokenKind::Line && token.kind != TokenKind::Comment) {
      cost += token.is("|") && token.kind == TokenKind::Brace ? -2 : token.kind == TokenKind::Brace ? 0 : 1;
    }
  }
  cost = std::max(cost, 1);
  measure_parts(tokens);
  note_traits(*this);
  width = width_needed(code, needs);
  modifies = needs_earlier_value(tokens, head);
}

std::vector<const Token*> Rule::instantiate(const Taste& taste, Dice& dice) const {
  std::vector<const Token*> chosen;
  chosen.reserve(tokens.size());
  choose_tokens(tokens, taste, dice, chosen);
  return chosen;
}

}  // namespace kgen::gen
