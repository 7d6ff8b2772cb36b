// Inline PTX, and the NVVM intrinsics that stand for PTX. The meanings are those of NVIDIA's PTX ISA.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace kgen::cuda {
class Device;
}

namespace kgen::cuda::ptx {

inline constexpr std::size_t kMaxRegisters = 128;

struct Type {
  enum Kind : std::uint8_t { Bits, Unsigned, Signed, Float, BrainFloat, TensorFloat } kind = Bits;
  unsigned bits = 32;  // 1 for a predicate.
  unsigned lanes = 1;  // 2 for f16x2.

  bool is_float() const { return kind >= Float; }
  unsigned bytes() const { return bits * lanes / 8; }
};

enum class Rounding : std::uint8_t { Nearest, Zero, Down, Up, Away };

struct Operand {
  enum Kind : std::uint8_t { Register, Constant, Real, Special, List, Sink } kind = Sink;
  std::uint64_t value = 0;  // The register's number, the constant, a double's bits, or which special register.
  std::int64_t offset = 0;  // Of an address.
  bool negated = false;
  std::vector<Operand> parts;  // Of {a, b} or of a|b.
};

struct Step;

struct Instruction {
  void (*execute)(Step&) = nullptr;
  std::string name;
  std::vector<std::string> modifiers;  // With the types.
  std::vector<Type> types;
  Rounding rounding = Rounding::Nearest;
  bool to_integer = false;  // As in .rni.
  bool flushes = false;
  bool saturates = false;
  Operand guard;  // A Sink for none.
  std::vector<Operand> operands;

  bool has(std::string_view modifier) const;
};

// The operands $0, $1 and so on are its first registers.
struct Statement {
  std::vector<Instruction> instructions;
  std::size_t operands = 0;
  std::size_t registers = 0;
  std::string unknown;  // The first thing in it that kgen cannot run.
  std::uint32_t site = 0;

  bool synchronizes() const;  // Whether it has a fence, or looks at a signal.
};

Statement parse(std::string_view text, std::size_t operands);

// The PTX for an intrinsic such as "add.rz.f", whose results are the first operands.
std::string intrinsic_text(std::string_view name, std::size_t results, std::size_t arguments);

void execute(const Statement& statement, std::uint64_t* operands, Device& device);

}  // namespace kgen::cuda::ptx
