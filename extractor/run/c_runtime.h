#pragma once

#include <string>
#include <utility>
#include <vector>

#include "extractor/run/jit.h"

namespace kgen::run {

// The parts of the C library that Warp's headers and LLVM's code generator call. None of them touches a file.
std::vector<RuntimeSymbol> c_runtime();

template <typename Function>
RuntimeSymbol runtime_symbol(std::string name, Function* function) {
  return {std::move(name), reinterpret_cast<void*>(function)};
}

}  // namespace kgen::run
