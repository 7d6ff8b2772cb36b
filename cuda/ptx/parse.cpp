#include <algorithm>
#include <bit>
#include <cctype>
#include <cstdlib>
#include <optional>

#include "cuda/ptx/step.h"

namespace kgen::cuda::ptx {
namespace {

struct Unknown {
  std::string text;
};

bool is_in_word(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
         std::string_view("_$%.").find(letter) != std::string_view::npos;
}

// Words, with their dots and any "::", and single signs.
std::vector<std::string> tokens_of(std::string_view text) {
  std::vector<std::string> tokens;
  while (!text.empty()) {
    std::size_t length = 0;
    while (length < text.size() && (is_in_word(text[length]) || text.substr(length).starts_with("::")))
      length += text[length] == ':' ? 2 : 1;
    if (text.starts_with("//")) {
      length = text.find('\n');
    } else if (text.starts_with("/*")) {
      length = std::min(text.find("*/"), text.size()) + 2;
    } else if (text.starts_with("$(") || text.starts_with("$)") || text.starts_with("$|")) {
      tokens.emplace_back(text[1] == '(' ? "{" : text[1] == ')' ? "}" : "|");
      length = 2;
    } else {
      if (length > 1 && text[length - 1] == '$') --length;
      length = std::max<std::size_t>(length, 1);
      if (text.front() > ' ') tokens.emplace_back(text.substr(0, length));
    }
    text.remove_prefix(std::min(length, text.size()));
  }
  return tokens;
}

std::optional<Type> type_named(std::string_view name) {
  if (name == "pred") return Type{Type::Bits, 1};
  const unsigned lanes = name.ends_with("x2") ? 2 : 1;
  if (lanes == 2) name.remove_suffix(2);
  if (name == "bf16") return Type{Type::BrainFloat, 16, lanes};
  if (name == "tf32") return Type{Type::TensorFloat};
  const std::size_t kind = name.empty() ? std::string_view::npos : std::string_view("busf").find(name.front());
  for (const unsigned bits : {8U, 16U, 32U, 64U}) {
    if (kind != std::string_view::npos && name.substr(1) == std::to_string(bits))
      return Type{static_cast<Type::Kind>(kind), bits, lanes};
  }
  return std::nullopt;
}

// Types that no instruction here knows. An instruction must not run as if it lacked one.
bool is_exotic_type(std::string_view name) {
  return name == "b128" || name == "b1" || name == "s4" || name == "u4" ||
         (name.ends_with("x2") && name != "x2" && name != "f16x2" && name != "bf16x2") || name.starts_with("ue") ||
         (name.size() >= 4 && name[0] == 'e' && name[2] == 'm');
}

void add_modifier(Instruction& instruction, const std::string& name) {
  instruction.modifiers.push_back(name);
  if (const auto type = type_named(name)) instruction.types.push_back(*type);
  instruction.flushes = instruction.flushes || name == "ftz";
  instruction.saturates = instruction.saturates || name == "sat";
  static constexpr std::string_view kRoundings[] = {"rn", "rz", "rm", "rp", "rna"};
  for (std::size_t mode = 0; mode < std::size(kRoundings); ++mode) {
    const bool to_integer = name.ends_with('i') && name.substr(0, 2) == kRoundings[mode] && name.size() == 3;
    if (name != kRoundings[mode] && !to_integer) continue;
    instruction.rounding = static_cast<Rounding>(mode);
    instruction.to_integer = to_integer;
  }
}

void jump(Step& step) { step.next = step.word(0); }

class Parser {
 public:
  Parser(std::string_view text, Statement& statement) : tokens_(tokens_of(text)), statement_(statement) {
    for (std::size_t index = 0; index < statement.operands; ++index) declare("$" + std::to_string(index));
  }

  void parse_all() {
    while (!peek().empty()) {
      if (accept("{") || accept("}") || accept(";")) continue;
      if (peek().starts_with(".reg")) {
        parse_declaration();
      } else if (peek(1) == ":") {
        labels_[take()] = statement_.instructions.size();
        take();
      } else {
        parse_instruction();
      }
    }
    for (const auto& [index, label] : jumps_) {
      if (!labels_.contains(label)) throw Unknown{"bra " + label};
      statement_.instructions[index].operands = {{Operand::Constant, labels_[label]}};
    }
  }

 private:
  std::string peek(std::size_t ahead = 0) const { return next_ + ahead < tokens_.size() ? tokens_[next_ + ahead] : ""; }
  std::string take() {
    if (next_ == tokens_.size()) throw Unknown{tokens_.back()};
    return tokens_[next_++];
  }
  bool accept(std::string_view token) {
    if (peek() != token) return false;
    ++next_;
    return true;
  }

  void declare(const std::string& name) {
    if (statement_.registers == kMaxRegisters) throw Unknown{"with so many registers"};
    names_[name] = statement_.registers++;
  }

  void parse_declaration() {
    while (peek().starts_with('.')) take();
    do {
      const std::string name = take();
      if (!accept("<")) {
        declare(name);
        continue;
      }
      for (long index = std::strtol(take().c_str(), nullptr, 0); index-- > 0;) declare(name + std::to_string(index));
      take();
    } while (accept(","));
  }

  void parse_instruction() {
    Instruction instruction;
    if (accept("@")) instruction.guard = parse_simple_operand();
    std::string word = take();
    while (peek().starts_with('.')) word += take();
    instruction.name = word.substr(0, word.find('.'));
    for (std::size_t dot = word.find('.'); dot != std::string::npos;) {
      const std::size_t end = word.find('.', dot + 1);
      const std::string modifier = word.substr(dot + 1, end - dot - 1);
      add_modifier(instruction, modifier == "shared::cta" ? "shared" : modifier);
      dot = end;
    }
    if (instruction.name == "bra") {
      instruction.execute = jump;
      jumps_.emplace_back(statement_.instructions.size(), take());
    } else {
      const bool has_float = std::ranges::any_of(instruction.types, &Type::is_float);
      for (const Table* table : {has_float ? &float_instructions() : nullptr, &integer_instructions(),
                                 &memory_instructions(), &warp_instructions(), &matrix_instructions()}) {
        if (instruction.execute == nullptr && table != nullptr && table->contains(instruction.name))
          instruction.execute = table->at(instruction.name);
      }
      if (instruction.execute == nullptr || std::ranges::any_of(instruction.modifiers, is_exotic_type))
        throw Unknown{word};
      if (peek() != ";" && !peek().empty()) {
        do {
          instruction.operands.push_back(parse_operand());
        } while (accept(","));
      }
      if (peek() != ";" && !peek().empty()) throw Unknown{word + " ... " + peek()};
    }
    statement_.instructions.push_back(std::move(instruction));
  }

  Operand parse_operand() {
    if (accept("{")) {
      Operand list{Operand::List};
      do {
        list.parts.push_back(parse_simple_operand());
      } while (accept(","));
      take();
      return list;
    }
    const bool is_address = accept("[");
    Operand operand = parse_simple_operand();
    if (is_address) {
      while (accept("+") || peek() == "-") {
        const Operand term = parse_simple_operand();
        if (term.kind != Operand::Constant) throw Unknown{"[a + b]"};
        operand.offset += static_cast<std::int64_t>(term.value);
      }
      if (!accept("]")) throw Unknown{"[... " + peek()};
    }
    if (accept("|")) return {.kind = Operand::List, .parts = {operand, parse_simple_operand()}};
    return operand;
  }

  Operand parse_simple_operand() {
    const bool negated = accept("!");
    const bool negative = accept("-");
    const std::string word = take();
    if (names_.contains(word) && !negative)
      return {.kind = Operand::Register, .value = names_[word], .negated = negated};
    if (word == "_") return {};
    if (word == "WARP_SZ") return {Operand::Constant, 32};
    if (const int special = word.starts_with('%') ? special_register(word.substr(1)) : -1; special >= 0) {
      return {Operand::Special, static_cast<Word>(special)};
    }
    if (std::isdigit(static_cast<unsigned char>(word.front())) == 0) throw Unknown{word};
    const char base = word.size() > 2 && word[0] == '0' ? static_cast<char>(std::tolower(word[1])) : '\0';
    if (base == 'f' || base == 'd') return {Operand::Constant, std::strtoull(&word[2], nullptr, 16)};
    if (word.find('.') != std::string::npos) {
      return {Operand::Real, std::bit_cast<Word>(std::strtod(word.c_str(), nullptr) * (negative ? -1 : 1))};
    }
    const Word value = base == 'b' ? std::strtoull(&word[2], nullptr, 2) : std::strtoull(word.c_str(), nullptr, 0);
    return {Operand::Constant, negative ? -value : value};
  }

  std::vector<std::string> tokens_;
  std::size_t next_ = 0;
  Statement& statement_;
  std::map<std::string, Word> names_;
  std::map<std::string, Word> labels_;
  std::vector<std::pair<std::size_t, std::string>> jumps_;
};

}  // namespace

Statement parse(std::string_view text, std::size_t operands) {
  Statement statement{.operands = operands};
  try {
    Parser(text, statement).parse_all();
  } catch (const Unknown& unknown) {
    statement.unknown = unknown.text;
  }
  return statement;
}

}  // namespace kgen::cuda::ptx
