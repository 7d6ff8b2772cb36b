// main() for the test programs that run kernels, since their workers are the program itself.
#include <gtest/gtest.h>

#include "extractor/run/worker.h"

int main(int argc, char** argv) {
  kgen::serve_if_worker(argc, argv);
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
