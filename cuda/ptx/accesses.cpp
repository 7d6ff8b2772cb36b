// Loads, stores, atomics, copies and fences.
#include <algorithm>
#include <cstring>

#include "cuda/machine/device.h"
#include "cuda/ptx/step.h"

namespace kgen::cuda::ptx {
namespace {

using Bytes = std::array<std::byte, 32>;

bool is_ordered(const Step& step) {
  return step.has("acquire") || step.has("release") || step.has("relaxed") || step.has("acq_rel");
}

void fence(Step& step) { step.device.tell(&Observer::fence, !step.has("cta")); }

Site site_of(const Step& step, std::uint32_t bytes, Access access) {
  if (step.has("param") || step.has("shared::cluster") || bytes == 0 || bytes > sizeof(Bytes)) step.refuse();
  if (access != Access::Read && (step.has("release") || step.has("acq_rel")))
    step.device.tell(&Observer::fence, !step.has("cta"));
  return {.id = step.site, .bytes = bytes, .alignment = bytes, .access = access, .is_volatile = step.has("volatile")};
}

std::span<const Operand> elements_of(const Operand& operand) {
  return operand.kind == Operand::List ? std::span(operand.parts) : std::span(&operand, 1);
}

void load(Step& step) {
  const std::span elements = elements_of(step.operand(0));
  const unsigned width = step.type().bytes();
  Site site = site_of(step, elements.size() * width, Access::Read);
  site.acquires = is_ordered(step) || (site.is_volatile && !step.has("shared"));
  const std::byte* data = step.device.load(address_of(step, 1, step.has("shared")), site);
  for (std::size_t index = 0; index < elements.size(); ++index) {
    Word value = 0;
    std::memcpy(&value, data + index * width, width);
    step.write(elements[index], value, step.type());
  }
}

void store(Step& step) {
  const std::span elements = elements_of(step.operand(1));
  const unsigned width = step.type().bytes();
  Site site = site_of(step, elements.size() * width, Access::Write);
  site.signals = is_ordered(step) || (site.is_volatile && !step.has("shared"));
  Bytes data{};
  for (std::size_t index = 0; index < elements.size(); ++index) {
    const Word value = step.read(elements[index], step.type());
    std::memcpy(&data[index * width], &value, width);
  }
  step.device.store(address_of(step, 0, step.has("shared")), data.data(), site);
}

Word updated(const Step& step, Word old, std::size_t first) {
  const Type type = step.type();
  const Word value = step.in(first);
  if (step.has("exch")) return value;
  if (step.has("cas")) return old == value ? step.in(first + 1) : old;
  if (type.is_float()) {
    if (!step.has("add")) step.refuse();
    Word sum = 0;
    for (unsigned shift = 0; shift < type.bits * type.lanes; shift += type.bits) {
      sum |= encode(decode(old >> shift, type) + decode(value >> shift, type), type) << shift;
    }
    return sum;
  }
  const bool less =
      type.kind == Type::Signed ? static_cast<std::int64_t>(old) < static_cast<std::int64_t>(value) : old < value;
  if (step.has("min") || step.has("max")) return less == step.has("min") ? old : value;
  if (step.has("inc")) return low_bits(old, 32) >= low_bits(value, 32) ? 0 : old + 1;
  if (step.has("dec")) return old == 0 || low_bits(old, 32) > low_bits(value, 32) ? value : old - 1;
  if (step.has("add")) return old + value;
  if (step.has("and")) return old & value;
  if (step.has("or")) return old | value;
  if (step.has("xor")) return old ^ value;
  step.refuse();
}

void update(Step& step) {
  const bool returns = step.instruction.name == "atom";
  if (step.has("v2") || step.has("v4") || step.has("v8") || step.has("async")) step.refuse();
  const bool is_attempt = step.has("cas") || step.has("min") || step.has("max");
  Site site = site_of(step, step.type().bytes(), is_attempt ? Access::Attempt : Access::Atomic);
  site.acquires = returns && !step.type().is_float();
  const Address address = address_of(step, returns ? 1 : 0, step.has("shared"));
  Word old = 0;
  std::memcpy(&old, step.device.peek(address, site), site.bytes);
  const Word value = updated(step, widened(old, step.type()), returns ? 2 : 1);
  step.device.store(address, reinterpret_cast<const std::byte*>(&value), site);
  if (returns) step.out(old);
}

// The copy is made at once, so there is nothing to wait for.
void copy_async(Step& step) {
  if (step.has("commit_group") || step.has("wait_group") || step.has("wait_all")) return;
  if (!step.has("ca") && !step.has("cg")) step.refuse();
  const Site write = site_of(step, step.word(2), Access::Write);
  Site read = site_of(step, write.bytes, Access::Read);
  if (step.count() > 3) read.bytes = std::min(step.word(3), write.bytes);
  Bytes data{};
  if (read.bytes > 0) std::memcpy(data.data(), step.device.load(address_of(step, 1, false), read), read.bytes);
  step.device.store(address_of(step, 0, true), data.data(), write);
}

void test_space(Step& step) {
  const Region* region = step.device.memory().find(step.in(1, {Type::Bits, 64}));
  const bool holds = region == nullptr                  ? step.has("local")
                     : region->space == Space::Shared   ? step.has("shared")
                     : region->space == Space::Constant ? step.has("const")
                                                        : step.has("global");
  step.out(holds ? 1 : 0, kPredicate);
}

void convert_address(Step& step) {
  step.out(step.has("shared") && step.has("to") ? step.word(1) : address_of(step, 1, step.has("shared")));
}

void ignore(Step&) {}

}  // namespace

Word address_of(const Step& step, std::size_t index, bool shared) {
  const Word address = step.in(index, {Type::Bits, 64}) + step.operand(index).offset;
  return shared ? Memory::kFirstWindow | low_bits(address, 32) : address;
}

const Table& memory_instructions() {
  static const Table table = {{"ld", load},
                              {"ldu", load},
                              {"st", store},
                              {"atom", update},
                              {"red", update},
                              {"cp", copy_async},
                              {"membar", fence},
                              {"fence", fence},
                              {"cvta", convert_address},
                              {"prefetch", ignore},
                              {"prefetchu", ignore},
                              {"isspacep", test_space},
                              {"createpolicy", [](Step& step) { step.out(0); }}};
  return table;
}

}  // namespace kgen::cuda::ptx
