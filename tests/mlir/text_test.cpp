// What the MLIR looks like, and what gets none.

#include <gmock/gmock.h>

#include "extractor/mlir/amd_compiler.h"
#include "extractor/mlir/tools.h"
#include "language/diagnostics.h"
#include "tests/mlir/agreement.h"

namespace kgen {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr const char* kRowSum = R"(@wp.kernel
def row_sum(x: wp.array2d[float], total: wp.array[float]):
    i = wp.tid()
    unused = wp.exp(x[i, 0])
    acc = float(0.0)
    for j in range(x.shape[1]):
        acc += wp.sin(x[i, j])
    wp.atomic_add(total, 0, acc)
)";

TEST(Text, CarriesOnlyWhatALoopChanges) {
  EXPECT_THAT(mlir_of(kRowSum),
              AllOf(HasSubstr("scf.for %j = %c0 to %x_dim1 step %c1 iter_args(%acc = %c0_f32) -> (f32) {"),
                    HasSubstr("memref.load %x[%i, %j] : memref<?x?xf32>"), HasSubstr("memref.atomic_rmw addf"),
                    Not(HasSubstr("math.exp")), Not(HasSubstr("wrap_index")), Not(HasSubstr("index_cast"))));
}

TEST(Text, MergesBranchesWithoutFlags) {
  const std::string mlir = mlir_of(R"(@wp.kernel
def guarded(x: wp.array[float], n: int):
    i = wp.tid()
    if i < 1 or i >= n:
        return
    if x[i] > 0.0:
        y = wp.sqrt(x[i])
    else:
        y = x[i - 1]
    x[i] = y
)");
  EXPECT_THAT(mlir, AllOf(ContainsRegex("%y = scf.if %[0-9]+ -> \\(f32\\)"), HasSubstr("arith.andi"),
                          Not(HasSubstr("arith.select")), Not(HasSubstr("true")), Not(HasSubstr("wrap_index"))));
}

std::string refusal_of(const std::string& parameter, const std::string& statement) {
  try {
    mlir_of("@wp.kernel\ndef k(x: wp.array[float], " + parameter + "):\n    x[0] = 1.0\n    " + statement + "\n");
  } catch (const Refusal& refusal) {
    return std::string(refusal.reason()) + " at " + std::to_string(refusal.location().line);
  }
  return "accepted";
}

TEST(Refusals, AreNamedAndPlaced) {
  EXPECT_EQ(refusal_of("mesh: wp.uint64", "x[1] = wp.mesh_get_point(mesh, 0)[0]"), "mlir_unsupported_builtin at 4");
  EXPECT_EQ(refusal_of("n: int", "wp.atomic_cas(x, n, 0.0, 1.0)"), "mlir_unsupported_builtin at 4");
  EXPECT_EQ(refusal_of("n: int", "x[1] = float(len(x[n:]))"), "mlir_unsupported_feature at 4");
  EXPECT_EQ(refusal_of("y: wp.indexedarray[float]", "x[1] = y[0]"), "mlir_unsupported_type at 1");
  EXPECT_EQ(refusal_of("n: int", "wp.tile_store(x, wp.tile_load(x, shape=4))"), "mlir_tiles at 0");
}

TEST(Refusals, StopEndlessNesting) {
  std::string exits;
  for (int exit = 0; exit < 300; ++exit) exits += "if x[" + std::to_string(exit) + "] > 0.0:\n        return\n    ";
  EXPECT_THAT(refusal_of("n: int", exits + "x[1] = 2.0"), HasSubstr("limit_exceeded"));
}

TEST(Verifier, NamesTheLineOfAFault) {
  try {
    verify_mlir("func.func @f(%x: f32) {\n  %y = arith.addi %x, %x : f32\n  return\n}\n");
    FAIL();
  } catch (const Refusal& refusal) {
    EXPECT_EQ(refusal.reason(), "mlir_invalid");
    EXPECT_THAT(refusal.what(), HasSubstr("line 2"));
  }
}

// v_sin_f32 is the hardware's coarse approximation.
TEST(Amd, HasAKernelEntryWithAtomicsAndAccurateMath) {
  for (const std::string& arch : amd_architectures()) {
    for (const int level : {0, 2}) {
      EXPECT_THAT(AmdCompiler(arch, level).compile(mlir_of(kRowSum)),
                  AllOf(HasSubstr("amdgcn-amd-amdhsa--" + arch), HasSubstr(".amdhsa_kernel row_sum_kernel"),
                        ContainsRegex("(global|flat)_atomic_"), Not(HasSubstr("v_sin_f32"))));
    }
  }
  EXPECT_THROW(AmdCompiler("gfx1", 2), UsageError);
}

}  // namespace
}  // namespace kgen
