// Against mock_cuda/driver.cpp, which says what its kernels do.
#include <gmock/gmock.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "extractor/run/cuda_runner.h"
#include "support/file.h"

namespace kgen {
namespace {

using testing::HasSubstr;

const std::string kEntry =
    ".visible .entry k_cuda_kernel_forward(.param .b8 dim[24], .param .b8 x[56], .param .b8 f[16], .param .b8 y[56]";
const std::string kHead = ".version 7.8\n.target sm_80\n";
const std::string kPtx = kHead + kEntry + ")\n";

class Cuda : public testing::Test {
 protected:
  Cuda() {
    setenv("LD_LIBRARY_PATH", (MOCK_CUDA_FOLDER + (library_path_.empty() ? "" : ":" + library_path_)).c_str(), 1);
    setenv("CUDA_MOCK_ORDERS", orders_.c_str(), 1);
    unsetenv("CUDA_VISIBLE_DEVICES");
  }
  ~Cuda() override {
    setenv("LD_LIBRARY_PATH", library_path_.c_str(), 1);
    std::remove(orders_.c_str());
  }

  void order(const std::string& text) const { write_file(orders_, text); }

  // x is all ones, and each thread adds 1 * 0.5 - 2 to its element of y.
  std::optional<Rejection> check(const CudaKernel& kernel, int count = 2, double expected = -1.5) {
    const Type floats = Type::array(Scalar::Float32);
    const auto affine = std::make_shared<StructType>(
        StructType{"Affine", "Affine_0", {{"offset", Scalar::Int8}, {"scale", Scalar::Float64}}});
    const auto filled = [&](const char* name, double value) {
      return Argument{name, {count}, std::vector<double>(count, value)};
    };
    const Example example{{{count}, {filled("x", 1), {"f.offset", {}, {-2}}, {"f.scale", {}, {0.5}}, filled("y", 0)}},
                          {filled("y", expected)}};
    return runner_.check_examples(kernel, {"k", {{"x", floats}, {"f", Type::of_struct(affine)}, {"y", floats}}},
                                  {example}, {.cpu_seconds = 1});
  }

  std::string reason(const CudaKernel& kernel) { return check(kernel).value_or(Rejection{"none"}).reason; }

 private:
  const char* inherited_ = std::getenv("LD_LIBRARY_PATH");
  std::string library_path_ = inherited_ == nullptr ? "" : inherited_;
  std::string orders_ = testing::TempDir() + "cuda-orders-" + std::to_string(getpid());
  CudaRunner runner_;
};

TEST_F(Cuda, RunsEachLaunchIndexOnce) {
  for (const int count : {0, 1, 256, 257}) EXPECT_FALSE(check({kPtx}, count)) << count;
  EXPECT_EQ(check({kPtx}, 2, 7).value().detail, "example 1: y[0] is -1.5, not 7");
}

TEST_F(Cuda, KeepsBlocksWithinLaunchBounds) {
  for (const int bound : {1, 48, 128, 512}) {
    const std::string ptx = kPtx + ".maxntid " + std::to_string(bound);
    for (const int count : {1, 48, 49, 300}) EXPECT_FALSE(check({ptx}, count)) << bound << " " << count;
  }
  EXPECT_EQ(reason({kPtx + ".maxntid 128", true}), "block_too_small");
  EXPECT_FALSE(check({kPtx + ".maxntid 512", true}, 3, 256 * -1.5));
}

TEST_F(Cuda, GivesCooperativeKernelsABlockForEachIndexAndTheirSharedMemory) {
  const std::string ptx = kPtx + "// needs 60000 shared bytes";
  EXPECT_FALSE(check({ptx, true, 60000}, 3, 256 * -1.5));
  EXPECT_TRUE(check({ptx, true, 100}, 3, 256 * -1.5));
}

TEST_F(Cuda, NamesEachFaultOfTheCodeAndGoesOn) {
  const std::vector<std::array<std::string, 3>> cases = {
      {kPtx + "// faults", "out_of_bounds", "running gives CUDA_ERROR_ILLEGAL_ADDRESS"},
      {kPtx + "// overruns", "out_of_bounds", "next to 'y'"},
      {kPtx + "// hangs", "timeout", "time allowed"},
      {kPtx + "// cuCtxSynchronize gives 702", "timeout", "702"},
      {kPtx + "// cuCtxSynchronize gives 716", "crash", "716"},
      {kPtx + "// cuModuleLoadDataEx gives 2", "memory", "CUDA_ERROR_OUT_OF_MEMORY"},
      {kHead + kEntry + ", .param .b8 more[8])", "crash", "launching gives CUDA_ERROR_INVALID_VALUE"},
      {"nonsense", "bad_ir", "Mock GPU (sm_89) refuses the PTX with error 218: syntax error"},
      {kHead + ".entry other()", "bad_ir", "no entry k_cuda_kernel_forward"},
  };
  for (const auto& [ptx, expected, detail] : cases) {
    const Rejection rejection = check({ptx}).value();
    EXPECT_EQ(rejection.reason, expected);
    EXPECT_THAT(rejection.detail, HasSubstr(detail));
    EXPECT_FALSE(check({kPtx}));
  }
}

TEST_F(Cuda, DoesNotBlameTheCodeForABusyOrFailingGpu) {
  for (const char* trouble :
       {"// cuDevicePrimaryCtxRetain gives 46", "// cuMemAlloc_v2 gives 2", "// cuCtxSynchronize gives 214",
        "// cuLaunchKernel gives 2\n// cuMemAlloc_v2 gives 2 after 1", "// cuModuleLoadDataEx gives 221", "// hangs"}) {
    order(trouble);
    EXPECT_EQ(reason({kPtx}), "gpu_unavailable") << trouble;
  }
  order("// cuMemAlloc_v2 gives 2 once");
  EXPECT_EQ(reason({kPtx}), "none");
}

TEST_F(Cuda, DoesNotBlameTheCodeForAnOlderGpuOrDriver) {
  for (const char* head : {".version 7.8\n.target sm_90\n", ".version 8.0\n.target sm_80a\n", ".version 9.0\n"})
    EXPECT_EQ(reason({head + kEntry + ")"}), "gpu_unsuitable") << head;
  EXPECT_EQ(reason({".version 7.8\n.target sm_89\n" + kEntry + ")"}), "none");
  EXPECT_EQ(reason({kPtx, true, 200'000}), "gpu_unsuitable");
}

TEST_F(Cuda, SaysSoWhenThereIsNoGpu) {
  setenv("CUDA_VISIBLE_DEVICES", "", 1);
  EXPECT_THAT([] { CudaRunner().require_gpu(); },
              testing::ThrowsMessage<Error>(HasSubstr("no usable NVIDIA GPU: the CUDA driver "
                                                      "reports CUDA_ERROR_NO_DEVICE")));
}

}  // namespace
}  // namespace kgen
