#include <gtest/gtest.h>

#include <bit>
#include <cmath>

#include "cuda/compile/headers.h"
#include "cuda/machine/device.h"
#include "cuda/ptx/step.h"
#include "support/random.h"

namespace kgen::cuda::ptx {
namespace {

// The value of $0, with the inputs from $1 on.
Word result_of(std::string_view text, std::vector<Word> operands) {
  static const Executable executable;
  static Device device(executable, {}, run::ThreadOrder::Forward);
  static std::uint32_t further_instructions = 0;
  registers = {.steps_left = 1000, .lane_counters = &further_instructions};
  operands.insert(operands.begin(), 0);
  const Statement statement = parse(text, operands.size());
  EXPECT_EQ(statement.unknown, "") << text;
  if (statement.unknown.empty()) execute(statement, operands.data(), device);
  return low_bits(operands[0], 32);
}

Word bits(float value) { return std::bit_cast<std::uint32_t>(value); }

TEST(Ptx, RoundsToHalvesAndFloatsAsTheCompilerDoes) {
  RandomStream random(0, 0, "rounding");
  for (int trial = 0; trial < 20'000; ++trial) {
    const double value =
        std::ldexp(static_cast<double>(random.between(-8192, 8192)), static_cast<int>(random.between(-40, 8)));
    const auto half = static_cast<_Float16>(value);
    ASSERT_EQ(encode(value, {Type::Float, 16}), std::bit_cast<std::uint16_t>(half)) << value;
    ASSERT_EQ(decode(std::bit_cast<std::uint16_t>(half), {Type::Float, 16}), static_cast<double>(half));
    ASSERT_EQ(encode(value / 3e38, {Type::Float}), bits(static_cast<float>(value / 3e38)));
  }
}

TEST(Ptx, RoundsInEachDirection) {
  EXPECT_EQ(result_of("add.rp.f32 $0, $1, $2;", {bits(1), bits(1e-30F)}), bits(1) + 1);
  EXPECT_EQ(result_of("sub.rz.f32 $0, $1, $2;", {bits(1), bits(1e-30F)}), bits(1) - 1);
  EXPECT_EQ(result_of("cvt.rz.f16.f32 $0, $1;", {bits(1e9F)}), 0x7bff);
  EXPECT_EQ(result_of("cvt.rmi.s32.f32 $0, $1;", {bits(-0.5F)}), 0xffffffff);
  EXPECT_EQ(result_of("cvt.rzi.s32.f32 $0, $1;", {bits(1e20F)}), 0x7fffffff);
  EXPECT_EQ(result_of("cvt.rn.bf16x2.f32 $0, $1, $2;", {bits(1), bits(-2)}), 0x3f80c000);
}

TEST(Ptx, WorksOnBits) {
  EXPECT_EQ(result_of("bfe.s32 $0, $1, 4, 4;", {0xf0}), 0xffffffff);
  EXPECT_EQ(result_of("bfi.b32 $0, $1, $2, 8, 4;", {0xff, 0x1001}), 0x1f01);
  EXPECT_EQ(result_of("prmt.b32 $0, $1, $2, 0x4123;", {0x11223344, 0x55}), 0x55332211);
  EXPECT_EQ(result_of("lop3.b32 $0, $1, $2, $3, 0xea;", {0b1100, 0b1010, 1}), 0b1001);
  EXPECT_EQ(result_of("dp4a.s32.s32 $0, $1, $2, 10;", {0x02ff, 0x0304}), 12);
  EXPECT_EQ(result_of("mul.hi.s32 $0, $1, -2;", {1U << 31}), 1);
}

TEST(Ptx, HasRegistersPredicatesAndLabels) {
  EXPECT_EQ(result_of("{ .reg .pred p; again: add.u32 $0, $0, $1; // sum\n sub.u32 $1, $1, 1;"
                      "setp.gt.s32 p, $1, 0; @p bra again; @!p shl.b32 $0, $0, 1; }",
                      {4}),
            20);
}

TEST(Ptx, NamesWhatItDoesNotKnow) {
  EXPECT_EQ(parse("tcgen05.alloc $0;", 1).unknown, "tcgen05.alloc");
  EXPECT_EQ(parse("cvt.rn.satfinite.e4m3x2.f32 $0, $0, $0;", 1).unknown, "cvt.rn.satfinite.e4m3x2.f32");
  EXPECT_EQ(parse("mov.u32 $0, %cluster_ctarank;", 1).unknown, "%cluster_ctarank");
}

TEST(Headers, ArePrecompiledOnlyUpToWhatCouldChangeThem) {
  EXPECT_EQ(include_lines(
                leading_headers("// a\n#include <cstdio> /* b */\n#include \"mma.h\"\n#define X\n#include <vector>")),
            "#include <mma.h>\n");
  EXPECT_EQ(leading_headers("/* #include <vector> */"), 0);
}

}  // namespace
}  // namespace kgen::cuda::ptx
