#include "cuda/runner.h"

#include <gtest/gtest.h>

namespace kgen::cuda {
namespace {

// Prints how many words of its fresh memory hold the mark, and then leaves its array's words in all of it.
constexpr const char* kSnoop = R"(
__device__ int on_device;
__managed__ int managed;
int on_host;
__global__ void keep(int* x) { managed = on_device = x[0]; }
void solve(int* x, int mark) {
  int seen, *pinned, *heap = (int*)malloc(100000);
  cudaMemcpyFromSymbol(&seen, on_device, 4);
  cudaMallocHost(&pinned, 100000);
  seen = (seen == mark) + (managed == mark) + (on_host == mark);
  for (int i = 0; i < 25000; ++i) seen += (heap[i] == mark) + (pinned[i] == mark);
  printf("%d", seen);
  keep<<<1, 1>>>(x);
  cudaMemcpy(&on_host, x, 4, cudaMemcpyDefault);
  for (int* to : {heap, pinned}) cudaMemcpy(to, x, 100000, cudaMemcpyDefault);
})";

TEST(Runner, LeavesNoTraceOfAnEarlierRun) {
  Runner runner;
  Program program = runner.compile({std::string("#include <initializer_list>") + kSnoop});
  for (const char fill : {'m', 'm', 'x'}) {
    const std::string array(100'000, fill);
    const cuda::Run run = program.run({Value::array(array), Value::integer(0x6d6d6d6d)});
    ASSERT_TRUE(run.ok()) << run.detail;
    EXPECT_EQ(run.output, "0");
    EXPECT_EQ(run.arrays, std::vector{array});
  }
}

TEST(Runner, RunsAgainAfterAFault) {
  Runner runner;
  Program program =
      runner.compile({"__global__ void k(char* x) { ++x[threadIdx.x]; }\n"
                      "void solve(char* x, int n) { k<<<1, n>>>(x); }"});
  EXPECT_EQ(program.run({Value::array("ab"), Value::integer(3)}).reason, "out_of_bounds");
  EXPECT_EQ(program.run({Value::array("ab"), Value::integer(2)}).arrays, std::vector<std::string>{"bc"});
}

}  // namespace
}  // namespace kgen::cuda

// The workers are this program.
int main(int argc, char** argv) {
  kgen::cuda::serve_if_worker(argc, argv);
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
