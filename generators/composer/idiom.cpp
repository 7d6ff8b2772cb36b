#include "generators/composer/idiom.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <string>

#include "support/text.h"

namespace kgen::gen {
namespace {

using namespace trait;

bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || is_upper(c) || c == '_'; }

const Role& role_of_hole(std::string_view hole) {
  const std::string key = lower_case(hole.substr(1, hole.find_first_of("0123456789") - 1));
  const Role* role = role_in_name(key);
  return role ? *role : find_role(key);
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
    token.optional = rest_.starts_with("? ");
    if (token.optional) take(2);
    tokens_.push_back(token);
    if (rest_.starts_with("# ")) tokens_.push_back({TokenKind::Comment, take(rest_.find('\n')).substr(2)});
  }

  void word() {
    const char first = rest_.front();
    const bool sigil = rest_.size() > 1 && is_letter(rest_[1]);
    if (is_digit(first)) return number();
    if (first == '"') return tokens_.push_back({TokenKind::Text, take(rest_.find('"', 1) + 1)});
    if (first == '.' && sigil) return tokens_.push_back({TokenKind::Field, take(word_length(1)).substr(1)});
    if (is_letter(first) || first == '.') return name(TokenKind::Name);
    if (first == '{' || first == '|' || first == '}') return tokens_.push_back({TokenKind::Brace, take(1)});
    if (first == '@') {
      const char* const start = take(1).data();
      const std::size_t at = tokens_.size();
      name(TokenKind::Output);
      tokens_[at].text = {start, tokens_[at].text.size() + 1};  // Apart from a local of the same name.
      return;
    }
    if (!sigil || (first != '$' && first != '&' && first != '#')) return symbol();
    Token token = {first == '$' ? TokenKind::Value : first == '&' ? TokenKind::Input : TokenKind::Size, take_name(1)};
    token.names = token.text.substr(1);
    token.text = first_name(token.text);
    token.constant = is_upper(token.text[1]);
    if (token.kind == TokenKind::Size) {
      token.low = find_extent(lower_case(token.text.substr(1)));
    } else if (token.is("$i") || token.is("$j") || token.is("$k") || token.is("$here")) {
      token.kind = TokenKind::Index;
      token.low = token.is("$here") ? 0 : find_extent(token.text.substr(1));
    } else {
      token.role = starts_role() ? &find_role(take(word_length(1)).substr(1)) : &role_of_hole(token.text);
    }
    tokens_.push_back(token);
  }

  void name(TokenKind kind) {
    const std::size_t word = word_length(0);
    const bool dotted = word > 0 && rest_.substr(word).starts_with('.') && !rest_.starts_with("wp.");
    if (dotted && is_upper(rest_[0]) && is_upper(rest_[word + 1]))
      return tokens_.push_back({TokenKind::Member, take_name()});
    if (rest_.substr(word).starts_with('=') && !rest_.substr(word).starts_with("==")) {
      return tokens_.push_back({TokenKind::Keyword, take(word + 1).substr(0, word)});
    }
    Token token = {.kind = kind, .names = dotted ? take(word) : take_name()};
    token.text = first_name(token.names);
    if (token.is("len")) token.operation = find_function(token.text);
    if (token.text.starts_with("wp.")) token.operation = find_function(token.text.substr(3));
    if (token.is("and") || token.is("or") || token.is("not")) token.operation = find_operator(token.text);
    if (rest_.starts_with(":$")) {
      token.inherits = take_name(2).substr(1);
    } else if (starts_role()) {
      token.role = &find_role(take_name(1).substr(1));
    }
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

Traits traits_of(const Role& role) {
  switch (role.form) {
    case Form::Real: return 0;
    case Form::Half: return kFloat16;
    case Form::Vector: return kVecOrMat | kVector;
    case Form::Matrix: return kVecOrMat | kMatrix;
    case Form::Integer: return role.integer_count > 1 ? kVecOrMat : 0;
    default: return kQuatOrTransform;
  }
}

// What a token implies by itself.
Traits traits_of(const Token& token, bool starts_line) {
  const bool named = token.constant && token.kind == TokenKind::Value;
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
                                                        {"wp.float16", kFloat16},
                                                        {"curve", kMath | kTree | kBuiltinCall},
                                                        {"tree", kTree}});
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

// The traits that the tokens have whichever alternatives are taken.
Traits unavoidable(std::span<const Token> tokens) {
  Traits traits = 0;
  const Token* optional = nullptr;  // The line that opens the part which may be left out.
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (tokens[at].kind == TokenKind::Line && (!optional || tokens[at].low <= optional->low)) {
      optional = tokens[at].optional ? &tokens[at] : nullptr;
    }
    Traits common = tokens[at].kind == TokenKind::Brace ? ~Traits{0} : tokens[at].traits;
    while (tokens[at].kind == TokenKind::Brace && !tokens[at].is("}")) {
      const std::size_t end = alternative_end(tokens, at + 1);
      common &= unavoidable(tokens.subspan(at + 1, end - at - 1));
      at = end;
    }
    if (!optional) traits |= common;
  }
  return traits;
}

void note_traits(Idiom& idiom) {
  const Token* line = nullptr;
  bool in_helper = false;
  double loop_depth = -1;
  for (std::size_t at = 0; at < idiom.tokens.size(); ++at) {
    Token& token = idiom.tokens[at];
    if (token.kind == TokenKind::Line) {
      line = &token;
      if (token.low == 0) in_helper = idiom.tokens[at + 1].is("def");
      if (token.low <= loop_depth) loop_depth = -1;
    }
    Traits traits = traits_of(token, line && line + 1 == &token);
    if (token.is("return") && !in_helper) traits |= kEarlyReturn;
    if (traits & (kFor | kWhile)) {
      if (loop_depth >= 0) traits |= kNestedLoop;
      if (loop_depth < 0) loop_depth = line->low;
    }
    const bool array = token.kind == TokenKind::Input || token.kind == TokenKind::Output;
    if (array && has_several_indices(std::span(idiom.tokens).subspan(at + 1))) traits |= kNdArray;
    token.traits = traits;
    idiom.offers |= traits;
    if (token.kind == TokenKind::Size) idiom.offers |= kShape;
    if (token.is("+=") || token.is("-=") || token.is("*=")) idiom.offers |= kAugmentedAssign;
    if (token.is("test")) idiom.offers |= kAndOr;
    if (token.kind == TokenKind::Value && token.role->form == Form::Real && token.role->is_setting()) {
      idiom.offers |= kScalarParameter;
    }
    if (token.kind == TokenKind::Output || token.is("...")) idiom.self_contained = false;
  }
  idiom.needs = unavoidable(idiom.tokens);
  if (idiom.interior) idiom.needs |= idiom.rank == 1 ? kIf : idiom.rank == 2 ? kAndOr : kAndOr | kEarlyReturn;
  if (idiom.interior || (idiom.offers & (kEarlyReturn | kRandom))) idiom.self_contained = false;
}

int width_needed(std::string_view code, Traits needs) {
  const auto mentions = [&](std::string_view text) { return code.find(text) != std::string_view::npos; };
  if (mentions("wp.vec4(") || mentions("wp.mat44(")) return 4;
  if (mentions("wp.vec2(") || mentions("wp.mat22(")) return 2;
  const bool spatial = mentions("wp.vec3(") || mentions("wp.mat33(") || mentions("wp.cross") || mentions("wp.skew");
  return spatial || mentions("color") || (needs & kQuatOrTransform) ? 3 : 0;
}

bool is_allowed(std::span<const Token> tokens, Traits allowed) { return has_all(allowed, unavoidable(tokens)); }

void choose_tokens(std::span<const Token> tokens, Traits allowed, double optional_rate, RandomStream& random,
                   std::vector<const Token*>& out) {
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (tokens[at].optional) {
      std::size_t end = at + 1;
      while (end < tokens.size() && (tokens[end].kind != TokenKind::Line || tokens[end].low > tokens[at].low)) ++end;
      if (!random.chance(optional_rate) || !is_allowed(tokens.subspan(at + 1, end - at - 1), allowed)) {
        at = end - 1;
        continue;
      }
    }
    if (tokens[at].kind != TokenKind::Brace) {
      out.push_back(&tokens[at]);
      continue;
    }
    std::span<const Token> chosen;
    int seen = 0;
    do {
      const std::size_t end = alternative_end(tokens, at + 1);
      const std::span<const Token> alternative = tokens.subspan(at + 1, end - at - 1);
      if (is_allowed(alternative, allowed) && random.between(0, seen++) == 0) chosen = alternative;
      if (seen == 0) chosen = alternative;  // The builder will refuse it.
      at = end;
    } while (!tokens[at].is("}"));
    choose_tokens(chosen, allowed, optional_rate, random, out);
  }
}

}  // namespace

Idiom::Idiom(const IdiomText& text, Topic topic) : IdiomText(text), topic(topic), tokens(Lexer(text.code).run()) {
  if (tokens.size() > 1 && tokens[1].is("interior")) {
    interior = true;
    tokens.erase(tokens.begin(), tokens.begin() + 2);
  }
  std::string_view last_result;
  for (Token& token : tokens) {
    if (token.kind == TokenKind::Output && !token.role && token.inherits.empty()) {
      const auto earlier = std::ranges::find(tokens, token.text, &Token::text);
      const bool first = &*earlier == &token || earlier->kind != TokenKind::Output;
      token.role = first ? role_in_name(token.text.substr(1)) : earlier->role;
      if (first && !token.role) token.role = &find_role(token.text.substr(1));
      if (token.role && token.role->key == token.names) token.names = {};
    }
    if (token.kind == TokenKind::Value) takes.set(role_number(*token.role));
    if (token.kind == TokenKind::Name && (token.role || !token.inherits.empty()) && token.text != last_result) {
      last_result = token.text;
      ++results;
      if (token.role) yields.set(role_number(*token.role));
      if (!token.role) passes_on = &role_of_hole(token.inherits);
    }
    if (token.kind == TokenKind::Index || token.kind == TokenKind::Size) {
      if (token.low < kLaunchExtents) rank = std::max(rank, static_cast<int>(token.low));
    } else if (token.role && token.role->extent == "i") {
      rank = std::max(rank, 1);
    }
    const bool punctuation = token.kind == TokenKind::Symbol && !token.operation;
    if (!punctuation && token.kind != TokenKind::Line && token.kind != TokenKind::Comment) {
      cost += token.is("|") && token.kind == TokenKind::Brace ? -2 : token.kind == TokenKind::Brace ? 0 : 1;
    }
    if (token.is("vary") || token.is("tree") || token.is("curve") || token.is("test")) {
      cost += 3;
      has_random_parts = true;
    }
  }
  note_traits(*this);
  width = width_needed(code, needs);
}

std::vector<const Token*> Idiom::instantiate(Traits allowed, RandomStream& random, double optional_rate) const {
  std::vector<const Token*> chosen;
  chosen.reserve(tokens.size());
  choose_tokens(tokens, allowed, optional_rate, random, chosen);
  return chosen;
}

}  // namespace kgen::gen
