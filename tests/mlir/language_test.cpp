// Control flow, memory, structs and helpers compute what Warp's C++ does.

#include <fmt/core.h>

#include "support/random.h"
#include "tests/mlir/agreement.h"

namespace kgen {
namespace {

TEST(ControlFlow, ReturnsFromInsideLoops) {
  EXPECT_TRUE(mlir_agrees_with_warp(R"(@wp.func
def first_above(row: wp.array[float], level: float):
    for k in range(row.shape[0]):
        if row[k] > level:
            return k, row[k]
    return -1, level

@wp.func
def positive_part(x: float):
    if x > 0.0:
        return x

@wp.kernel
def search(grid: wp.array2d[float], found: wp.array[int], out: wp.array[float]):
    i = wp.tid()
    k, value = first_above(grid[i], 1.25)
    if k < 0:
        return
    found[i] = k
    while k > 0:
        k -= 1
        for j in range(k):
            if grid[j, k] > 1.5:
                return
            value += positive_part(grid[j, i])
    out[i] = value
)"));
}

TEST(ControlFlow, RunsRangesInBothDirections) {
  EXPECT_TRUE(mlir_agrees_with_warp(R"(@wp.kernel
def ranges(step: wp.array[int], out: wp.array2d[int]):
    i = wp.tid()
    digits = int(0)
    for k in range(i, -3, -2):
        digits = digits * 3 + k
    out[i, 0] = digits
    for k in range(i - 3, 1, step[i]):
        digits += k * k + 1
    out[i, 1] = digits
    for k in reversed(range(1, i + 2, 2)):
        digits = digits * 2 + k
    out[i, 2] = digits
)"));
}

TEST(ControlFlow, KeepsWarpsSurprises) {
  EXPECT_TRUE(mlir_agrees_with_warp(R"(@wp.kernel
def surprises(flags: wp.array[wp.bool], n: wp.array[int], out: wp.array2d[int]):
    i = wp.tid()
    a = n[i]
    b = int(9)
    for k in range(i):
        a, b = b, a
    out[i, 0] = a * 10 + b
    out[i, 1] = n[i] // 2 * 100 + n[i] % 2
    if flags[i]:
        flags[i] = False
    else:
        out[i, 2] = 77
)"));
}

TEST(Memory, CountsNegativeIndicesFromTheEnd) {
  EXPECT_TRUE(mlir_agrees_with_warp(R"(@wp.kernel
def gather(x: wp.array[float], m: wp.array[wp.mat33], at: wp.array[int], out: wp.array2d[float]):
    i = wp.tid()
    j = at[i]
    out[i, 0] = x[j] + x[-1] * x[i - 1]
    if j >= 1 and x[j - 1] > 0.0:
        out[i, 1] = x[j - 2]
    if j < 0 or j > 3:
        out[i, 2] = x[j]
    if j >= 0 and j + 1 < 6:
        out[i, 3] = 1.0
    out[i, 4] = x[(j + 1) // 2]
    local = m[i]
    local[j % 3, -1] += 2.0
    local[0] = local[j % 2]
    out[i, -1] = local[j % 3][i % 3] + wp.trace(local) + wp.dot(local[1:, 0], local[2, :2])
)"));
}

TEST(Memory, SeesEarlierStores) {
  EXPECT_TRUE(mlir_agrees_with_warp(R"(@wp.func
def bump(x: wp.array[float], i: int):
    x[i] = x[i] + 1.0

@wp.func
def peek(x: wp.array[float], i: int):
    return x[i]

@wp.kernel
def reload(x: wp.array[float], out: wp.array[float]):
    i = wp.tid()
    total = x[i] + peek(x, i)
    for k in range(i):
        total += x[i]
        bump(x, i)
    if total > 0.0:
        x[i] = total
    out[i] = x[i] * total + peek(x, i)
)"));
}

TEST(Memory, ReachesIntoStructsAndElements) {
  EXPECT_TRUE(mlir_agrees_with_warp(R"(@wp.struct
class Shape:
    solid: wp.bool
    size: wp.vec3
    id: wp.int64

@wp.struct
class Body:
    tag: wp.uint8
    pose: wp.transform
    shape: Shape
    inertia: wp.mat22

@wp.struct
class World:
    bodies: wp.array2d[Body]
    weights: wp.array[wp.float64]
    frame: wp.mat33
    lift: wp.vec3

@wp.func
def grown(shape: Shape, by: float):
    shape.size.y += by
    return shape

@wp.kernel
def move(world: World, bodies: wp.array[Body], v: wp.array[wp.vec3]):
    i = wp.tid()
    row = world.bodies[i]
    body = row[1]
    for k in range(i):
        body.shape = grown(body.shape, float(world.weights[k]))
    if body.shape.solid:
        body = Body()
        body.tag = wp.uint8(200)
    row[2] = body
    bodies[i].pose.q = body.pose.q
    bodies[i].pose.p = world.frame * world.lift
    bodies[i].inertia[1, 0] = body.shape.size[i % 3]
    bodies[i].shape.id += wp.int64(world.weights.shape[0])
    v[i].z = v[i][0]
    if world.weights:
        v[i][1] *= 3.0
)"));
}

TEST(Memory, UpdatesAtomically) {
  EXPECT_TRUE(mlir_agrees_with_warp(R"(@wp.kernel
def scatter(x: wp.array[wp.vec3], n: wp.array[int], sums: wp.array[wp.vec3], m: wp.array[wp.mat22], whole: wp.array2d[int], words: wp.array[wp.uint32], old: wp.array2d[int]):
    i = wp.tid()
    sums[0] += x[i]
    wp.atomic_sub(sums, 1, x[i])
    wp.atomic_min(sums, 2, x[i])
    wp.atomic_max(sums, 3, x[i])
    wp.atomic_add(m, 0, wp.mat22(x[i].x, 1.0, 2.0, x[i].y))
    wp.atomic_max(words, 0, wp.uint32(n[i]))
    old[i, 0] = wp.atomic_min(whole, i, 0, n[i])
    old[i, 1] = wp.atomic_and(whole, i, 1, n[i]) + wp.atomic_or(whole, i, 2, n[i])
    old[i, 2] = wp.atomic_xor(whole, i, 3, n[i]) + wp.atomic_exch(whole, i, 4, n[i])
    old[i, 3] = wp.atomic_cas(whole, i, 5, whole[i, 5] + i % 2, 42)
)"));
}

TEST(Launch, GivesEachThreadItsPoint) {
  EXPECT_TRUE(mlir_agrees_with_warp(R"(@wp.kernel
def number(out: wp.array3d[int], maß: int):
    i, j, k = wp.tid()
    out[i, j, k] = 100 * i + 10 * j + k + maß
)"));
}

// Nests of branches, loops and jumps around integer updates, each of which shows in the result.
class RandomProgram {
 public:
  explicit RandomProgram(int seed) : random_(seed, 0, "program") {}

  std::string text() {
    const std::string body = block(1, false, 5);
    return "@wp.func\ndef run(n: wp.array2d[int], i: int):\n    a = n[i, 0]\n    b = n[i, 1]\n    c = int(1)\n" + body +
           "    return a + 7 * b + 49 * c\n\n@wp.kernel\ndef nest(n: wp.array2d[int], out: wp.array2d[int]):\n"
           "    i = wp.tid()\n    for j in range(out.shape[1]):\n        out[i, j] = run(n, i) + n[i, j]\n"
           "        n[i, 0] = n[i, j] % 5\n";
  }

 private:
  char variable() { return "abc"[random_.between(0, 2)]; }

  std::string condition() {
    const char left = variable();
    const std::string test = random_.between(0, 1) == 0 ? fmt::format("{} % 3 != 1", left)
                                                        : fmt::format("{} > n[i, {} % 6]", left, variable());
    const auto join = random_.between(0, 5);
    return join > 2 ? test : fmt::format("{} {} ({})", test, std::array{"and", "or", "and not"}[join], condition());
  }

  std::string block(int depth, bool in_loop, int statements) {
    const std::string margin(4 * static_cast<std::size_t>(depth), ' ');
    std::string text;
    const auto nest = [&](const std::string& head, bool loops, const std::string& first = "") {
      text += margin + head + ":\n" + (first.empty() ? "" : margin + "    " + first + "\n");
      text += block(depth + 1, loops, static_cast<int>(random_.between(1, 3)));
    };
    const auto jump = [&] {
      if (random_.between(0, 1) == 0) return;
      text +=
          margin + "    " + std::array{"return a - b", "break", "continue"}[random_.between(0, in_loop ? 2 : 0)] + "\n";
    };
    for (; statements > 0; --statements) {
      const auto kind = depth < 4 ? random_.between(0, 7) : random_.between(0, 2);
      const int loop = loops_++;
      if (kind <= 1) {
        const char target = variable();
        text += fmt::format("{}{} = ({} * 3 + {} + 1) % 101\n", margin, target, target, variable());
      } else if (kind == 2) {
        text += fmt::format("{}n[i, {}] = {}\n", margin, 2 + loop % 4, variable());
      } else if (kind <= 5) {
        nest("if " + condition(), in_loop);
        jump();
        if (kind == 5) nest("else", in_loop);
        if (kind == 5) jump();
      } else if (kind == 6) {
        nest(fmt::format("for k{} in range({} % 3 + 1)", loop, variable()), true, fmt::format("c = c + k{}", loop));
      } else {
        text += fmt::format("{}w{} = int(0)\n", margin, loop);
        nest(fmt::format("while w{} < 3 and ({})", loop, condition()), true, fmt::format("w{} += 1", loop));
      }
    }
    return text;
  }

  RandomStream random_;
  int loops_ = 0;
};

TEST(ControlFlow, AgreesOnRandomNests) {
  const int first = 1000 * ::testing::UnitTest::GetInstance()->random_seed() * GTEST_FLAG_GET(shuffle);
  for (int seed = first; seed < first + 30; ++seed) ASSERT_TRUE(mlir_agrees_with_warp(RandomProgram(seed).text()));
}

}  // namespace
}  // namespace kgen
