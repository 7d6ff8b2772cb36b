// The workers that run CUDA programs are the test program itself.
#include <gtest/gtest.h>

#include "cuda/runner.h"

int main(int argc, char** argv) {
  kgen::cuda::serve_if_worker(argc, argv);
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
