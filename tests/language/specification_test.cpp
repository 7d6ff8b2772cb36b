#include "language/specification/specification.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace kgen {
namespace {

std::string specified(std::string_view source, std::string_view purpose, const char* warp = "1.20.1") {
  return specification_of(syntax::parse(source), purpose, dialect_for(warp));
}

TEST(Specification, StatesTheSignatureConstantsAndEveryStep) {
  EXPECT_EQ(specified(R"(class Mode(enum.IntEnum):
    OFF = 0
GAIN = wp.constant(2.5)

@wp.func
def halved(x: float, by: float = 2.0):
    """Not worth saying."""
    return x / by

@wp.kernel
def pull(p: wp.array2d(dtype=wp.vec3d), mode: int, total: wp.array[wp.float32]):
    i, j = wp.tid()
    if mode == Mode.OFF or i >= p.shape[0]:
        return
    elif not mode & 4:
        total[i] *= -GAIN
    else:
        for k in range(1, mode, 2):
            wp.atomic_max(total, k, halved(wp.length(p[i, j] - p[k, j])))
)",
                      "Pulls."),
            R"(The kernel is called pull. Pulls.

Its parameters, in order:
- p: 2-D array of 3-vector of float64
- mode: int32
- total: 1-D array of float32

The constant Mode.OFF is 0.
The constant GAIN is 2.5.

The function halved takes:
- x: float32
- by: float32, by default 2.0
It does this:
- The result is x / by.

Each thread does this:
- Let i, j be the indices of the thread.
- If mode = Mode.OFF or i ≥ (the size of p along axis 0):
  - Stop.
- Otherwise, if not (mode bitwise-and 4):
  - Set total[i] to total[i] · −GAIN.
- Otherwise:
  - For k from 1 in steps of 2, stopping before mode:
    - Atomically, total[k] becomes the max of itself and halved(‖p[i, j] − p[k, j]‖).)");
}

TEST(Specification, StatesWhatItsReaderCannotGuess) {
  const auto of = [](const std::string& body) { return specified("@wp.kernel\ndef k():\n    " + body, ""); };
  using testing::AllOf, testing::HasSubstr, testing::Not;
  EXPECT_THAT(of("x = a // 2"), AllOf(HasSubstr("quotient down"), Not(HasSubstr("mod")), Not(HasSubstr("block"))));
  EXPECT_THAT(specified("@wp.kernel\ndef k():\n    x = a // 2", "", "1.17.0"), HasSubstr("integers towards zero"));
  EXPECT_THAT(of("a %= 2"), HasSubstr("the sign of its left side"));
  EXPECT_THAT(of("t = wp.tile_load(a, 8, wp.tid())"),
              AllOf(HasSubstr("blocks of 256"), HasSubstr("the same index"), HasSubstr("loads zeros")));
  EXPECT_THAT(of("t = wp.tile(a[wp.tid()])"), AllOf(HasSubstr("an index of its own"), Not(HasSubstr("zeros"))));
  const std::string untiles = "\n    x = wp.untile(t)";
  EXPECT_THAT(of("t = wp.tile_load(a, 256, wp.tid() // 256 * 256)" + untiles), HasSubstr("an index of its own"));
  EXPECT_THAT(of("i = wp.tid()\n    row = a[i]\n    t = wp.tile_load(row, 256)" + untiles),
              HasSubstr("the same index"));
  EXPECT_THAT(of("q = wp.tile_bvh_query_aabb(b, low[wp.tid()], high)" + untiles), HasSubstr("the same index"));
  EXPECT_THAT(of("q = wp.bvh_query_aabb_tiled(b, low[wp.tid()], high)" + untiles), HasSubstr("the same index"));
  EXPECT_THAT(of("q = wp.mesh_query_aabb_tiled(m, low[wp.tid()], high)"), HasSubstr("blocks of 256"));
  EXPECT_THAT(of("i, j = wp.tid()\n    t = wp.tile(a[i, j])"), HasSubstr("at most in their last index"));
}

TEST(Specification, KeepsTheGroupingOfAFormula) {
  for (const auto& [python, words] : {std::pair("a - (b - c) * d", "a − (b − c) · d"),
                                      {"a / (b * c)", "a / (b · c)"},
                                      {"(-a) ** 2.0", "(−a)^2.0"},
                                      {"a << 2 | b", "(a shifted left by 2) bitwise-or b"},
                                      {"2.0 * (a if b else c)", "2.0 · (a if b, and c if not)"},
                                      {"wp.tile_load(a, shape=4)", "Warp's tile load of (a, shape: 4)"}}) {
    EXPECT_THAT(specified(std::string("@wp.kernel\ndef k():\n    x = ") + python, ""),
                testing::EndsWith(std::string("Let x be ") + words + "."));
  }
}

}  // namespace
}  // namespace kgen
