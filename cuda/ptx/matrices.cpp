// Tensor cores: WMMA, mma.sync and ldmatrix. Each lane holds a fragment of each matrix.
#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "cuda/machine/device.h"
#include "cuda/ptx/step.h"

namespace kgen::cuda::ptx {
namespace {

using run::kWarpSize;
constexpr std::uint32_t kWholeWarp = ~0U;
constexpr std::size_t kMostElements = 512;

struct Shape {
  unsigned m = 0;
  unsigned n = 0;
  unsigned k = 0;
};

struct Place {
  unsigned row;
  unsigned column;
};

// Which element of a matrix each lane holds where. mma.sync's layout is in the PTX ISA. WMMA's is unspecified, but its
// 16 x 16 accumulator is laid out as on an A100.
struct Fragment {
  char matrix;  // 'a', 'b' or 'c'.
  Shape shape;
  Type type;
  bool is_wmma;

  unsigned rows() const { return matrix == 'b' ? shape.k : shape.m; }
  unsigned columns() const { return matrix == 'a' ? shape.k : shape.n; }
  unsigned elements() const { return rows() * columns() / kWarpSize; }
  unsigned packed() const { return std::max(1U, 32 / type.bits); }
  unsigned used_registers() const { return elements() / packed(); }
  // WMMA repeats float16 inputs to fill eight registers.
  unsigned registers() const {
    return is_wmma && matrix != 'c' && type.kind == Type::Float && type.bits == 16 ? 8 : used_registers();
  }

  Place place(unsigned lane, unsigned element) const {
    const unsigned group = lane / 4;
    if (matrix == 'c' && (!is_wmma || shape.m == 16))
      return {group + 8 * (element / 2 % 2), lane % 4 * 2 + element % 2 + 8 * (element / 4)};
    if (is_wmma) return {(element * kWarpSize + lane) / columns(), (element * kWarpSize + lane) % columns()};
    const unsigned word = element / packed();
    const unsigned along = lane % 4 * packed() + element % packed();
    if (matrix == 'b') return {along + word * 4 * packed(), group};
    return {group + 8 * (word % 2), along + word / 2 * 4 * packed()};
  }

  Word get(const Word* words, unsigned element) const {
    return low_bits(words[element / packed()] >> element % packed() * type.bits, type.bits);
  }
  void put(Word* words, unsigned element, Word bits) const {
    words[element / packed()] |= low_bits(bits, type.bits) << element % packed() * type.bits;
  }
  double value(const Word* words, unsigned element) const {
    const Word bits = get(words, element);
    return type.is_float() ? decode(bits, type) : static_cast<double>(static_cast<std::int64_t>(widened(bits, type)));
  }
};

Shape shape_of(const Step& step) {
  Shape shape;
  for (const std::string& modifier : step.instruction.modifiers) {
    if (modifier.size() < 6 || modifier[0] != 'm' || modifier.find('k') == std::string::npos) continue;
    const auto number_after = [&](char letter) {
      return static_cast<unsigned>(std::strtoul(&modifier[modifier.find(letter) + 1], nullptr, 10));
    };
    shape = {number_after('m'), number_after('n'), number_after('k')};
  }
  constexpr std::array<unsigned, 3> kShapes[] = {{16, 8, 4},  {16, 8, 8},  {16, 8, 16}, {16, 8, 32}, {16, 16, 16},
                                                 {32, 8, 16}, {8, 32, 16}, {16, 16, 8}, {8, 8, 4}};
  if (std::ranges::count(kShapes, std::array{shape.m, shape.n, shape.k}) == 0 || step.has("pred")) step.refuse();
  return shape;
}

// The registers of all lists, in order.
std::vector<const Operand*> flat_operands(const Step& step) {
  std::vector<const Operand*> flat;
  for (const Operand& operand : step.instruction.operands) {
    if (operand.kind != Operand::List) flat.push_back(&operand);
    for (const Operand& part : operand.parts) flat.push_back(&part);
  }
  return flat;
}

void meet(const Step& step) {
  if (step.device.block().meet(kWholeWarp, 0).present == kWholeWarp) return;
  step.device.fail(reason::kBadShuffleMask, "uses a matrix instruction, which needs all 32 lanes of its warp");
}

unsigned own_lane(const Step& step) { return step.device.thread() % kWarpSize; }

// D = A B + C. The first lane to go on works out all of D.
void multiply_fragments(Step& step, const Fragment& d, const Fragment& a, const Fragment& b, const Fragment& c) {
  const std::vector<const Operand*> operands = flat_operands(step);
  const unsigned inputs = a.registers() + b.registers() + c.registers();
  if (operands.size() != d.registers() + inputs || inputs > Device::kLaneWords) step.refuse();
  Device::WarpScratch& lanes = step.device.warp_scratch();
  for (unsigned index = 0; index < inputs; ++index)
    lanes[own_lane(step)][index] = step.read(*operands[d.registers() + index], {Type::Bits, 64});
  meet(step);
  if (own_lane(step) == 0) {
    const auto gather = [&](const Fragment& fragment, unsigned first) {
      std::vector<double> matrix(kMostElements);
      for (unsigned lane = 0; lane < kWarpSize; ++lane) {
        for (unsigned element = 0; element < fragment.elements(); ++element) {
          const auto [row, column] = fragment.place(lane, element);
          matrix[row * fragment.columns() + column] = fragment.value(&lanes[lane][first], element);
        }
      }
      return matrix;
    };
    const auto left = gather(a, 0);
    const auto right = gather(b, a.registers());
    const auto sums = gather(c, a.registers() + b.registers());
    lanes = {};
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      for (unsigned element = 0; element < d.elements(); ++element) {
        const auto [row, column] = d.place(lane, element);
        double sum = sums[row * d.shape.n + column];
        for (unsigned k = 0; k < d.shape.k; ++k) sum += left[row * d.shape.k + k] * right[k * d.shape.n + column];
        if (!d.type.is_float() && step.has("satfinite")) sum = std::clamp<double>(sum, INT32_MIN, INT32_MAX);
        d.put(lanes[lane].data(), element, d.type.is_float() ? encode(sum, d.type) : static_cast<std::int64_t>(sum));
      }
    }
  }
  meet(step);
  for (unsigned index = 0; index < d.registers(); ++index)
    step.write(*operands[index], lanes[own_lane(step)][index], {Type::Bits, 64});
}

void mma(Step& step) {
  const Shape shape = shape_of(step);
  if (step.instruction.types.size() != 4 || shape.m != 16 || step.has("sp") || step.type().bits == 64) step.refuse();
  const auto fragment = [&](char matrix, std::size_t type) { return Fragment{matrix, shape, step.type(type), false}; };
  multiply_fragments(step, fragment('c', 0), fragment('a', 1), fragment('b', 2), fragment('c', 3));
}

// The operands are the intrinsic's: a load's results, the address, a store's values, and the stride.
void move_fragment(Step& step, const Fragment& fragment) {
  const bool loads = step.has("load");
  if (step.count() != fragment.registers() + 2) step.refuse();
  const Address start = step.in(loads ? fragment.registers() : 0, {Type::Bits, 64});
  const Word stride = step.word(step.count() - 1);
  const unsigned bytes = fragment.type.bytes();
  const Site site{.id = step.site, .bytes = bytes, .alignment = bytes, .access = loads ? Access::Read : Access::Write};
  std::array<Word, Device::kLaneWords> words{};
  for (unsigned index = 0; !loads && index < fragment.registers(); ++index)
    words[index] = step.in(index + 1, {Type::Bits, 64});
  meet(step);
  const bool by_rows = step.has("row");
  for (unsigned element = 0; element < fragment.elements(); ++element) {
    const auto [row, column] = fragment.place(own_lane(step), element);
    const Address address = start + (by_rows ? row * stride + column : column * stride + row) * bytes;
    Word bits = fragment.get(words.data(), element);
    if (loads) {
      std::memcpy(&bits, step.device.load(address, site), bytes);
      fragment.put(words.data(), element, bits);
    } else {
      step.device.store(address, reinterpret_cast<const std::byte*>(&bits), site);
    }
  }
  meet(step);
  for (unsigned index = 0; loads && index < fragment.registers(); ++index) {
    step.write(step.operand(index), words[index % fragment.used_registers()], {Type::Bits, 64});
  }
}

void wmma(Step& step) {
  if (step.has("sync")) step.refuse();  // As PTX and not as an intrinsic.
  const Shape shape = shape_of(step);
  const auto fragment = [&](char matrix, Type type) { return Fragment{matrix, shape, type, true}; };
  if (!step.has("mma"))
    return move_fragment(step, fragment(step.has("a") ? 'a' : step.has("b") ? 'b' : 'c', step.type()));
  // The name has the types of D and C for float16 inputs, and else that of the inputs.
  const bool is_half = step.instruction.types.size() == 2;
  const Type input = is_half ? Type{Type::Float, 16} : step.type();
  const Type sum = !input.is_float() ? Type{Type::Signed} : Type{Type::Float, std::max(32U, input.bits)};
  multiply_fragments(step, fragment('c', is_half ? step.type(0) : sum), fragment('a', input), fragment('b', input),
                     fragment('c', is_half ? step.type(1) : sum));
}

// Each of the first lanes gives the address of a row of an 8 x 8 matrix.
void load_matrices(Step& step) {
  if (!step.has("m8n8") || !step.has("b16")) step.refuse();
  const std::vector<const Operand*> operands = flat_operands(step);
  const std::size_t matrices = operands.size() - 1;
  const unsigned lane = own_lane(step);
  Device::WarpScratch& rows = step.device.warp_scratch();
  meet(step);
  const Site site{.id = step.site, .bytes = 16, .alignment = 16};
  if (lane < 8 * matrices)
    std::memcpy(rows[lane].data(), step.device.load(address_of(step, 1, step.has("shared")), site), 16);
  meet(step);
  for (std::size_t matrix = 0; matrix < matrices && matrix < 4; ++matrix) {
    Word pair = 0;
    for (unsigned half = 0; half < 2; ++half) {
      Place place{lane / 4, lane % 4 * 2 + half};
      if (step.has("trans")) std::swap(place.row, place.column);
      pair |= low_bits(rows[8 * matrix + place.row][place.column / 4] >> place.column % 4 * 16, 16) << 16 * half;
    }
    step.write(*operands[matrix], pair, {});
  }
  meet(step);
}

}  // namespace

const Table& matrix_instructions() {
  static const Table table = {{"wmma", wmma}, {"mma", mma}, {"ldmatrix", load_matrices}};
  return table;
}

}  // namespace kgen::cuda::ptx
