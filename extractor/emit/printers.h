// The parts of Warp's C++ and CUDA text, each printed from the IR.
#pragma once

#include "extractor/emit/spelling.h"
#include "extractor/translate.h"
#include "language/codegen_rules.h"

namespace kgen::emit {

struct BodyStyle {
  int margin = 4;
  bool return_continues = false;  // In a grid-stride loop, `return` must go on to the thread's next index.
};

// The declarations of the function's variables, then its statements.
void print_body(Text& text, const ir::Function& function, const CodegenRules& rules, const BodyStyle& style);

void print_struct(Text& text, const StructType& type, const CodegenRules& rules);

KernelText print_module(const ir::Module& module, Device device);

}  // namespace kgen::emit
