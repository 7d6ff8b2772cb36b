// Integer arithmetic, logic and moves.
#include <algorithm>
#include <bit>

#include "cuda/ptx/step.h"

namespace kgen::cuda::ptx {
namespace {

using Wide = __int128;

// The carry flag outlives a statement. No thread waits between setting and using it.
bool carry = false;

Wide value_of(const Step& step, std::size_t index, Type type) {
  const Word bits = step.in(index, type);
  return type.kind == Type::Signed ? Wide{static_cast<std::int64_t>(bits)} : Wide{bits};
}
Wide value_of(const Step& step, std::size_t index) { return value_of(step, index, step.type()); }

Word clamped(Wide value, Type type) {
  const Wide range = Wide{1} << type.bits;
  const Wide low = type.kind == Type::Signed ? -range / 2 : 0;
  return static_cast<Word>(std::clamp(value, low, low + range - 1));
}

void add(const Step& step, Word left, Word right, int sign, Type type) {
  const bool takes_carry = step.instruction.name.ends_with('c') && carry;
  const Wide sum = Wide{low_bits(left, type.bits)} + sign * (Wide{low_bits(right, type.bits)} + (takes_carry ? 1 : 0));
  if (step.has("cc")) carry = sum >> type.bits != 0;
  const Wide exact = Wide{sign_extended(left, type.bits)} + sign * Wide{sign_extended(right, type.bits)};
  step.out(step.instruction.saturates ? clamped(exact, type) : static_cast<Word>(sum), type);
}

void multiply(Step& step) {
  Type type = step.type();
  const bool is_short = step.instruction.name.ends_with("24");
  const Type factor = is_short ? Type{type.kind, 24} : type;
  auto product = static_cast<unsigned __int128>(value_of(step, 1, factor)) *
                 static_cast<unsigned __int128>(value_of(step, 2, factor));
  if (step.has("hi")) product >>= is_short ? 16 : type.bits;
  if (step.has("wide")) type.bits *= 2;
  if (step.count() == 3) return step.out(static_cast<Word>(product), type);
  add(step, static_cast<Word>(product), step.in(3, type), 1, type);
}

bool holds(const Step& step, Type type) {
  return compares(step, value_of(step, 1, type) < value_of(step, 2, type), step.in(1, type) == step.in(2, type), false);
}

void extract_field(Step& step) {
  const unsigned bits = step.type().bits;
  const unsigned start = step.word(2) & 0xff;
  const unsigned length = step.word(3) & 0xff;
  const Word value = step.in(1);
  const bool sign =
      step.type().kind == Type::Signed && length > 0 && (value >> std::min(start + length - 1, bits - 1) & 1) != 0;
  const unsigned kept = start < bits ? std::min(length, bits - start) : 0;
  step.out((kept > 0 ? low_bits(value >> start, kept) : 0) | (sign ? ~low_bits(~Word{0}, kept) : 0));
}

void insert_field(Step& step) {
  const unsigned start = step.word(3) & 0xff;
  if (start >= step.type().bits) return step.out(step.in(2));
  const Word mask = low_bits(~Word{0}, step.word(4) & 0xff) << start;
  step.out((step.in(2) & ~mask) | (step.in(1) << start & mask));
}

void find_top_bit(Step& step) {
  const Wide value = value_of(step, 1);
  const int top = std::bit_width(static_cast<Word>(value < 0 ? ~value : value)) - 1;
  step.out(top >= 0 && step.has("shiftamt") ? step.type().bits - 1 - top : top, {});
}

void find_nth_bit(Step& step) {
  const Word mask = step.word(1);
  auto place = static_cast<int>(step.word(2));
  const auto offset = static_cast<int>(step.word(3));
  if (offset == 0) return step.out((mask >> place % 32 & 1) != 0 ? place : -1);
  for (std::int64_t left = std::abs(std::int64_t{offset}); place >= 0 && place < 32; place += offset > 0 ? 1 : -1) {
    if ((mask >> place & 1) != 0 && --left == 0) return step.out(place);
  }
  step.out(-1);
}

void permute_bytes(Step& step) {
  if (step.instruction.modifiers.size() > 1) step.refuse();
  const Word bytes = Word{step.word(2)} << 32 | step.word(1);
  Word result = 0;
  for (unsigned place = 0; place < 4; ++place) {
    const unsigned choice = step.word(3) >> 4 * place;
    const Word byte = bytes >> 8 * (choice & 7) & 0xff;
    result |= ((choice & 8) != 0 ? (byte >> 7) * 0xff : byte) << 8 * place;
  }
  step.out(result);
}

void look_up_logic(Step& step) {
  Word result = 0;
  for (unsigned row = 0; row < 8; ++row) {
    const auto term = [&](std::size_t index, unsigned bit) {
      return (row & bit) != 0 ? step.in(index) : ~step.in(index);
    };
    if ((step.word(4) >> row & 1) != 0) result |= term(1, 4) & term(2, 2) & term(3, 1);
  }
  step.out(result);
}

void funnel_shift(Step& step) {
  const unsigned amount = step.has("clamp") ? std::min(step.word(3), 32U) : step.word(3) % 32;
  const Word both = Word{step.word(2)} << 32 | step.word(1);
  step.out(step.has("l") ? both << amount >> 32 : both >> amount);
}

void dot_product(Step& step) {
  const unsigned terms = step.instruction.name == "dp4a" ? 4 : 2;
  const unsigned skipped = step.has("hi") ? 2 : 0;
  Word sum = step.word(3);
  for (unsigned term = 0; term < terms; ++term) {
    sum += widened(step.word(1) >> 32 / terms * term, {step.type(0).kind, 32 / terms}) *
           widened(step.word(2) >> 8 * (term + skipped), {step.type(1).kind, 8});
  }
  step.out(sum, {});
}

// The video instructions, such as vabsdiff4, on two or four parts of a word.
void video(Step& step) {
  const std::string& name = step.instruction.name;
  const unsigned parts = name.back() - '0';
  const bool is_comparison = name.starts_with("vset");
  const auto part_type = [&](std::size_t index) { return Type{step.type(index).kind, 32 / parts}; };
  Word result = step.has("add") ? step.word(3) : 0;
  for (unsigned shift = 0; shift < 32; shift += 32 / parts) {
    const auto left = static_cast<std::int64_t>(widened(step.word(1) >> shift, part_type(is_comparison ? 0 : 1)));
    const auto right = static_cast<std::int64_t>(widened(step.word(2) >> shift, part_type(is_comparison ? 1 : 2)));
    const std::int64_t value = is_comparison              ? (compares(step, left < right, left == right, false) ? 1 : 0)
                               : name.starts_with("vadd") ? left + right
                               : name.starts_with("vsub") ? left - right
                               : name.starts_with("vmin") ? std::min(left, right)
                               : name.starts_with("vmax") ? std::max(left, right)
                               : name.starts_with("vabs") ? std::abs(left - right)
                                                          : (left + right + (left + right >= 0 ? 1 : 0)) >> 1;
    result += step.has("add")
                  ? value
                  : low_bits(step.instruction.saturates ? clamped(value, part_type(0)) : value, 32 / parts) << shift;
  }
  step.out(result, {});
}

void convert(Step& step) {
  if (step.has("pack")) step.refuse();
  const Wide value = value_of(step, 1, step.type(1));
  step.out(step.instruction.saturates ? clamped(value, step.type()) : static_cast<Word>(value));
}

void plus(Step& step) { add(step, step.in(1), step.in(2), 1, step.type()); }
void minus(Step& step) { add(step, step.in(1), step.in(2), -1, step.type()); }

}  // namespace

bool compares(const Step& step, bool less, bool equal, bool unordered) {
  const bool greater = !less && !equal && !unordered;
  const std::pair<std::string_view, bool> ordered[] = {
      {"eq", equal},   {"ne", less || greater},  {"lt", less}, {"le", less || equal},
      {"gt", greater}, {"ge", greater || equal}, {"lo", less}, {"ls", less || equal},
      {"hi", greater}, {"hs", greater || equal}};
  bool result = step.has(unordered ? "nan" : "num");
  for (const std::string& modifier : step.instruction.modifiers) {
    const bool or_unordered = modifier.size() == 3 && modifier.back() == 'u';
    for (const auto& [name, value] : ordered) {
      if (modifier.starts_with(name) && (modifier.size() == 2 || or_unordered))
        result = value || (or_unordered && unordered);
    }
  }
  if (!step.has("and") && !step.has("or") && !step.has("xor")) return result;
  const bool other = step.in(3, kPredicate) != 0;
  return step.has("and") ? result && other : step.has("or") ? result || other : result != other;
}

const Table& integer_instructions() {
  // clang-format off
  static const Table table = {
      {"mov", [](Step& s) { s.out(s.in(1)); }},
      {"selp", [](Step& s) { s.out(s.in(s.in(3, kPredicate) != 0 ? 1 : 2)); }},
      {"add", plus}, {"addc", plus}, {"sub", minus}, {"subc", minus},
      {"mul", multiply}, {"mad", multiply}, {"madc", multiply}, {"mul24", multiply}, {"mad24", multiply},
      {"div", [](Step& s) { s.out(s.in(2) == 0 ? -1 : value_of(s, 1) / value_of(s, 2)); }},
      {"rem", [](Step& s) { s.out(s.in(2) == 0 ? -1 : value_of(s, 1) % value_of(s, 2)); }},
      {"neg", [](Step& s) { s.out(-s.in(1)); }},
      {"abs", [](Step& s) { s.out(std::max(value_of(s, 1), -value_of(s, 1))); }},
      {"min", [](Step& s) { s.has("relu") ? s.refuse() : s.out(std::min(value_of(s, 1), value_of(s, 2))); }},
      {"max", [](Step& s) { s.has("relu") ? s.refuse() : s.out(std::max(value_of(s, 1), value_of(s, 2))); }},
      {"sad", [](Step& s) { s.out(s.in(3) + std::max(value_of(s, 1) - value_of(s, 2), value_of(s, 2) - value_of(s, 1))); }},
      {"and", [](Step& s) { s.out(s.in(1) & s.in(2)); }},
      {"or", [](Step& s) { s.out(s.in(1) | s.in(2)); }},
      {"xor", [](Step& s) { s.out(s.in(1) ^ s.in(2)); }},
      {"not", [](Step& s) { s.out(~s.in(1)); }},
      {"cnot", [](Step& s) { s.out(s.in(1) == 0 ? 1 : 0); }},
      {"shl", [](Step& s) { s.out(s.word(2) >= 64 ? 0 : s.in(1) << s.word(2)); }},
      {"shr", [](Step& s) { s.out(value_of(s, 1) >> std::min(s.word(2), 64U)); }},
      {"popc", [](Step& s) { s.out(std::popcount(s.in(1))); }},
      {"clz", [](Step& s) { s.out(s.type().bits - std::bit_width(s.in(1))); }},
      {"brev", [](Step& s) {
        Word reversed = 0;
        for (unsigned bit = 0; bit < s.type().bits; ++bit) reversed = reversed << 1 | (s.in(1) >> bit & 1);
        s.out(reversed);
      }},
      {"bmsk", [](Step& s) {
        const auto limited = [&](std::size_t index) { return s.has("clamp") ? std::min(s.word(index), 32U) : s.word(index) % 32; };
        s.out(low_bits(~Word{0}, limited(2)) << limited(1));
      }},
      {"bfe", extract_field}, {"bfi", insert_field}, {"bfind", find_top_bit}, {"fns", find_nth_bit},
      {"prmt", permute_bytes}, {"lop3", look_up_logic}, {"shf", funnel_shift}, {"cvt", convert},
      {"dp4a", dot_product}, {"dp2a", dot_product},
      {"setp", [](Step& s) { s.out_pair(holds(s, s.type()) ? 1 : 0, kPredicate, !holds(s, s.type())); }},
      {"set", [](Step& s) { s.out(holds(s, s.type(1)) ? -1 : 0); }},
      {"slct", [](Step& s) { s.type(1).is_float() ? s.refuse() : s.out(s.in(value_of(s, 3, s.type(1)) >= 0 ? 1 : 2)); }},
      {"vadd2", video}, {"vsub2", video}, {"vmin2", video}, {"vmax2", video}, {"vavrg2", video}, {"vabsdiff2", video},
      {"vadd4", video}, {"vsub4", video}, {"vmin4", video}, {"vmax4", video}, {"vavrg4", video}, {"vabsdiff4", video},
      {"vset2", video}, {"vset4", video},
  };
  // clang-format on
  return table;
}

}  // namespace kgen::cuda::ptx
