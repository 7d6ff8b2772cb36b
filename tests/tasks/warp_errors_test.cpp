#include "tasks/repair/warp_errors.h"

#include <gtest/gtest.h>

#include <optional>

namespace kgen::repair {
namespace {

// Of a call over several lines, Warp names its last argument's.
TEST(WarpErrors, AreGivenOnlyWhereTheirLineIsCertain) {
  const Refusal refusal(reason::kNoOverload, "`min` does not take (float, int)", {.line = 2});
  EXPECT_EQ(warp_error_for(refusal, "def k():\n    y = wp.min(x, 1)\n"),
            "line 2: Input types must be the same, got ['float32', 'int32']");
  EXPECT_EQ(warp_error_for(refusal, "def k():\n    y = wp.min(\n        x,\n        1,\n    )\n"), std::nullopt);
}

}  // namespace
}  // namespace kgen::repair
