#include "extractor/project/script.h"

#include <gmock/gmock.h>

#include <optional>
#include <string>

#include "language/diagnostics.h"

namespace kgen::project {
namespace {

using testing::HasSubstr;

constexpr std::string_view kKernel = "@wp.kernel\ndef scale(a: wp.array[float]):\n    a[0] = a[0] * GAIN\n";

Translation translated(const std::string& script) {
  return translate_script(script, "scale", Device::Cpu, oldest_dialect());
}

std::optional<Refusal> refusal_of(const std::string& script) {
  try {
    translated(script);
  } catch (const Refusal& refusal) {
    return refusal;
  }
  return std::nullopt;
}

std::string around_kernel(std::string_view before, std::string_view after) {
  return "GAIN = 2.5\n" + std::string(before) + std::string(kKernel) + std::string(after);
}

TEST(Script, PassesOverCodeThatTheKernelDoesNotNeed) {
  for (const char* code : {
           "wp.init()\n",
           "import os, time\nfrom pathlib import Path\nprint(Path(__file__), GAIN)\n",
           "wp.config.quiet = True\n",
           "import numpy as np\ndata = wp.array(np.arange(4), dtype=float)\n",
           "def main():\n    with wp.ScopedDevice('cpu') as device:\n        print([x for x in range(3)])\n",
           "if __name__ == '__main__':\n    a = wp.zeros(4)\n    wp.launch(scale, 4, [a]); del a\n",
           "try: import torch\nexcept ImportError as error: print(f'{error!r:>{9}}')\n",
           "@wp.kernel\ndef other(a: wp.array[int]):\n    a[0] = 1\n",
       }) {
    EXPECT_THAT(translated(around_kernel(code, "")).text.forward, HasSubstr("= 2.5;")) << code;
    EXPECT_THAT(translated(around_kernel("", code)).text.forward, HasSubstr("= 2.5;")) << code;
  }
}

TEST(Script, SaysWhetherWarpRejectsIt) {
  const struct {
    const char* after;
    bool warp_rejects;
    int line;
  } cases[] = {
      {"wp.init()\nprint 'done'\n", true, 6},
      {"x = missing\n", true, 5},
      {"wp.init()\n@wp.kernel\ndef scale(a: wp.array[float]):\n    a[0] = 1\n", true, 8},
      {"def tune():\n    global GAIN\n    GAIN = 3.0\ntune()\n", false, 4},
      {"import os\n@wp.kernel\ndef scale(a: wp.array[int]):\n    a[0] = wp.static(os.cpu_count())\n", false, 8},
  };
  for (const auto& [after, warp_rejects, line] : cases) {
    const auto refusal = refusal_of(around_kernel("", after));
    ASSERT_TRUE(refusal.has_value()) << after;
    EXPECT_EQ(refusal->warp_rejects(), warp_rejects) << after;
    EXPECT_EQ(refusal->location().line, line) << after;
  }
}

}  // namespace
}  // namespace kgen::project
