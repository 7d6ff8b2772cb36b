// The one function of libkgen_mlir_plugin.so, which is built together with kgen.
#pragma once

#include <string>
#include <string_view>

// Parses and verifies the text. With a pipeline, also runs that and translates the result to LLVM IR: the gpu.module if
// there is one, else the whole module. `output` gets the IR, or on failure MLIR's diagnostics.
extern "C" bool kgen_mlir_process(std::string_view text, std::string_view pipeline, std::string& output);
