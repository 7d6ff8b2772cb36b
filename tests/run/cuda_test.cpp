// Against mock_cuda/driver.cpp, which says what its kernels do.
#include <gmock/gmock.h>

#include <cstdlib>

#include "extractor/run/cuda_runner.h"

namespace kgen {
namespace {

using testing::HasSubstr;

const std::string kPtx = ".visible .entry k_cuda_kernel_forward(";

class Cuda : public testing::Test {
 protected:
  Cuda() {
    setenv("LD_LIBRARY_PATH", (MOCK_CUDA_FOLDER + (library_path_.empty() ? "" : ":" + library_path_)).c_str(), 1);
    unsetenv("CUDA_VISIBLE_DEVICES");
  }
  ~Cuda() override { setenv("LD_LIBRARY_PATH", library_path_.c_str(), 1); }

  // x is all ones, and each thread adds 1 * 0.5 - 2 to its element of y.
  static std::optional<Rejection> check(CudaRunner& runner, const CudaKernel& kernel, int count, double expected) {
    const Type floats = Type::array(Scalar::Float32);
    const auto affine = std::make_shared<StructType>(
        StructType{"Affine", "Affine_0", {{"offset", Scalar::Int8}, {"scale", Scalar::Float64}}});
    const auto filled = [&](const char* name, double value) {
      return Argument{name, {count}, std::vector<double>(count, value)};
    };
    const Example example{{{count}, {filled("x", 1), {"f.offset", {}, {-2}}, {"f.scale", {}, {0.5}}, filled("y", 0)}},
                          {filled("y", expected)}};
    return runner.check_examples(kernel, {"k", {{"x", floats}, {"f", Type::of_struct(affine)}, {"y", floats}}},
                                 {example});
  }

 private:
  const char* inherited_ = std::getenv("LD_LIBRARY_PATH");
  std::string library_path_ = inherited_ == nullptr ? "" : inherited_;
};

TEST_F(Cuda, RunsEachLaunchIndexOnce) {
  CudaRunner runner;
  for (const int count : {0, 1, 256, 257}) EXPECT_FALSE(check(runner, {kPtx}, count, -1.5)) << count;
  EXPECT_EQ(check(runner, {kPtx}, 2, 7).value().detail, "example 1: y[0] is -1.5, not 7");
}

TEST_F(Cuda, GivesCooperativeKernelsABlockForEachIndexAndTheirSharedMemory) {
  CudaRunner runner;
  const std::string ptx = kPtx + "// needs 60000 shared bytes";
  EXPECT_FALSE(check(runner, {ptx, true, 60000}, 3, 256 * -1.5));
  EXPECT_TRUE(check(runner, {ptx, true, 100}, 3, 256 * -1.5));
}

TEST_F(Cuda, NamesEachFailureAndGoesOn) {
  CudaRunner runner({.cpu_seconds = 1});
  const std::vector<std::array<std::string, 3>> cases = {
      {kPtx + "// faults", "out_of_bounds", "running gives CUDA_ERROR_ILLEGAL_ADDRESS"},
      {kPtx + "// overruns", "out_of_bounds", "next to 'y'"},
      {kPtx + "// hangs", "timeout", "time allowed"},
      {"nonsense", "bad_ir", "Mock GPU (sm_89) refuses the PTX with error 218: syntax error"},
      {".entry other(", "bad_ir", "no entry k_cuda_kernel_forward"},
  };
  for (const auto& [ptx, reason, detail] : cases) {
    const Rejection rejection = check(runner, {ptx}, 2, -1.5).value();
    EXPECT_EQ(rejection.reason, reason);
    EXPECT_THAT(rejection.detail, HasSubstr(detail));
    EXPECT_FALSE(check(runner, {kPtx}, 2, -1.5));
  }
}

TEST_F(Cuda, SaysSoWhenThereIsNoGpu) {
  setenv("CUDA_VISIBLE_DEVICES", "", 1);
  EXPECT_THAT([] { const CudaRunner runner; },
              testing::ThrowsMessage<Error>(HasSubstr("no usable NVIDIA GPU: the CUDA driver "
                                                      "reports CUDA_ERROR_NO_DEVICE")));
}

}  // namespace
}  // namespace kgen
