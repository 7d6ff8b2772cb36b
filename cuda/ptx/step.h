// One instruction being executed. Each family of instructions is a file with a table of them.
#pragma once

#include <map>

#include "cuda/ptx/statement.h"

namespace kgen::cuda::ptx {

using Word = std::uint64_t;
inline constexpr Type kPredicate{Type::Bits, 1};

inline Word low_bits(Word value, unsigned bits) { return bits >= 64 ? value : value & ((Word{1} << bits) - 1); }
inline std::int64_t sign_extended(Word value, unsigned bits) {
  return static_cast<std::int64_t>(value << (64 - bits)) >> (64 - bits);
}

// As wide as a Word, by the type's sign.
inline Word widened(Word value, Type type) {
  return type.kind == Type::Signed ? sign_extended(value, type.bits) : low_bits(value, type.bits * type.lanes);
}

struct Step {
  const Instruction& instruction;
  Word* registers;
  Device& device;
  std::uint32_t site;
  std::size_t next;  // The instruction to execute then.

  Type type(std::size_t index = 0) const {
    return index < instruction.types.size() ? instruction.types[index] : Type();
  }
  bool has(std::string_view modifier) const { return instruction.has(modifier); }
  std::size_t count() const { return instruction.operands.size(); }
  const Operand& operand(std::size_t index) const;

  Word read(const Operand& operand, Type type) const;
  void write(const Operand& operand, Word value, Type type) const;
  Word in(std::size_t index, Type as) const { return read(operand(index), as); }
  Word in(std::size_t index) const { return in(index, type()); }
  std::uint32_t word(std::size_t index) const { return in(index, {}); }
  void out(Word value, Type as) const { write(operand(0), value, as); }
  void out(Word value) const { out(value, type()); }
  void out_pair(Word value, Type as, bool predicate) const;  // To d, or to d|p.

  [[noreturn]] void refuse() const;
};

using Table = std::map<std::string_view, void (*)(Step&)>;
const Table& integer_instructions();
const Table& float_instructions();  // These come first for an instruction that has a float type.
const Table& memory_instructions();
const Table& warp_instructions();
const Table& matrix_instructions();

// -1 for an unknown name, which comes without its %.
int special_register(std::string_view name);
Word read_special(int number, Device& device);

// One lane of a float type.
double decode(Word bits, Type type);
Word encode(double value, Type type, Rounding rounding = Rounding::Nearest);

// Whether the instruction's comparison holds, with its .and, .or or .xor.
bool compares(const Step& step, bool less, bool equal, bool unordered);

// The address that an operand gives, in the instruction's state space or in shared memory.
Word address_of(const Step& step, std::size_t index, bool shared);

}  // namespace kgen::cuda::ptx
