#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "cuda/machine/device.h"
#include "cuda/ptx/step.h"

namespace kgen::cuda::ptx {
namespace {

[[noreturn]] void refuse_text(const Device& device, std::string_view text) {
  device.fail(reason::kUnsupported, fmt::format("uses the PTX `{}`, which kgen cannot run", text));
}

}  // namespace

bool Instruction::has(std::string_view modifier) const { return std::ranges::count(modifiers, modifier) > 0; }

bool Statement::synchronizes() const {
  return std::ranges::any_of(instructions, [](const Instruction& each) {
    return each.name == "membar" || each.name == "fence" || each.has("acquire") || each.has("release");
  });
}

void Step::refuse() const {
  std::string text = instruction.name;
  for (const std::string& modifier : instruction.modifiers) text += "." + modifier;
  refuse_text(device, text);
}

const Operand& Step::operand(std::size_t index) const {
  if (index >= count()) refuse();
  return instruction.operands[index];
}

Word Step::read(const Operand& operand, Type type) const {
  Word value = operand.value;
  if (operand.kind == Operand::Register) value = registers[operand.value];
  if (operand.kind == Operand::Special) value = read_special(static_cast<int>(operand.value), device);
  if (operand.kind == Operand::Real) value = encode(std::bit_cast<double>(operand.value), type);
  if (operand.kind == Operand::List) {
    const unsigned bits = type.bits * type.lanes / operand.parts.size();
    for (std::size_t part = 0; part < operand.parts.size(); ++part)
      value |= read(operand.parts[part], {Type::Bits, bits}) << part * bits;
  }
  return widened(operand.negated ? value ^ 1 : value, type);
}

void Step::write(const Operand& operand, Word value, Type type) const {
  if (operand.kind == Operand::Register) registers[operand.value] = widened(value, type);
  if (operand.kind != Operand::List) return;
  const unsigned bits = type.bits * type.lanes / operand.parts.size();
  for (std::size_t part = 0; part < operand.parts.size(); ++part)
    write(operand.parts[part], value >> part * bits, {Type::Bits, bits});
}

void Step::out_pair(Word value, Type as, bool predicate) const {
  const Operand& target = operand(0);
  if (target.parts.size() != 2) return out(value, as);
  write(target.parts[0], value, as);
  write(target.parts[1], predicate ? 1 : 0, kPredicate);
}

void execute(const Statement& statement, std::uint64_t* operands, Device& device) {
  if (!statement.unknown.empty()) refuse_text(device, statement.unknown);
  std::array<Word, kMaxRegisters> registers;
  std::fill_n(registers.begin(), statement.registers, 0);
  std::copy_n(operands, statement.operands, registers.begin());
  std::uint32_t executed = 0;
  for (std::size_t next = 0; next < statement.instructions.size();) {
    const Instruction& instruction = statement.instructions[next];
    Step step{instruction, registers.data(), device, statement.site, next + 1};
    if (instruction.guard.kind == Operand::Sink || step.read(instruction.guard, kPredicate) != 0)
      instruction.execute(step);
    device.take_steps(2);
    if (executed++ > 0) ++*cuda::registers.lane_counters;
    next = step.next;
  }
  std::copy_n(registers.begin(), statement.operands, operands);
}

}  // namespace kgen::cuda::ptx
