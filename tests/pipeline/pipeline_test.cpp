#include "pipeline/pipeline.h"

#include <gmock/gmock.h>

#include "pipeline/base64.h"
#include "pipeline/sample.h"

namespace kgen {
namespace {

using testing::HasSubstr;

constexpr const char* kScale =
    "@wp.kernel\ndef scale(x: wp.array[float], k: float):\n    i = wp.tid()\n    x[i] = x[i] * k\n";

TEST(Pipeline, ARefusedKernelLeavesItsNeighboursAlone) {
  const Settings settings{.verify = Verify::Compile, .warp_version = "1.17.0"};
  std::vector<Kernel> kernels;
  for (const std::string& source :
       {std::string(kScale), kScale + std::string("    x[i] = missing\n"), std::string(kScale)}) {
    kernels.push_back(extracted_kernel(source, {"sim.py", 10, "MIT"}));
  }
  Pipeline(settings).process(kernels, 2);

  ASSERT_TRUE(kernels[1].rejection);
  EXPECT_THAT(kernels[1].rejection->detail, HasSubstr("missing"));
  EXPECT_EQ(kernels[1].refused_at.line, 5);
  const Record& record = kernels[0].record;
  EXPECT_EQ(record, kernels[2].record);
  EXPECT_THAT(record.llvm_ir.value(), HasSubstr("fmul float"));
  EXPECT_EQ(targets_of(record), (Targets{Target::Cpp, Target::Llvm}));
  EXPECT_EQ(record.examples, std::vector<Example>());
  EXPECT_EQ(record.metadata.category, "extracted");
  EXPECT_EQ(record.metadata.origin, (Origin{"sim.py", 10, "MIT"}));
}

TEST(Base64, MatchesRfc4648) {
  for (const auto& [bytes, text] : {std::pair{"", ""}, {"f", "Zg=="}, {"fo", "Zm8="}, {"foobar", "Zm9vYmFy"}}) {
    EXPECT_EQ(to_base64(bytes), text);
    EXPECT_EQ(from_base64(text), bytes);
  }
}

TEST(Sample, ShowsExamplesAsATable) {
  const Example example = {{{2}, {{"x", {3, 3}, {1, 2, 3, 4, 5, 6, 7, 8, 9}}, {"body.mass", {}, {1.0 / 3}}}},
                           {{"y", {1}, {123456789}}}};
  EXPECT_EQ(examples_table({example}),
            "Example 1, dim [2]\n"
            "       argument   shape   values\n"
            "  in   x          [3, 3]  1 2 3 4 5 6 7 8 ... (9 values)\n"
            "  in   body.mass  []      0.33333\n"
            "  out  y          [1]     123456789\n");
}

}  // namespace
}  // namespace kgen
