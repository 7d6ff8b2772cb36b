// The parts of Warp's C++ and CUDA text, each printed from the IR.
#pragma once

#include "extractor/emit/spelling.h"
#include "extractor/translate.h"
#include "language/codegen_rules.h"

namespace kgen::emit {

enum class Pass : std::uint8_t { Forward, Backward };

struct BodyStyle {
  int margin = 4;
  bool return_continues = false;  // In a grid-stride loop, `return` must go on to the thread's next index.
};

// The declarations of the function's variables, then its statements.
void print_body(Text& text, const ir::Function& function, const CodegenRules& rules, const BodyStyle& style);

// The same for the function's adjoint. Throws Refusal if kgen cannot be sure of it.
void print_adjoint_body(Text& text, const ir::Function& function, const Dialect& dialect, const BodyStyle& style);

// The parts of a body that its adjoint repeats.
void print_variables(Text& text, const ir::Function& function, const CodegenRules& rules, const BodyStyle& style,
                     Pass pass);
void print_statement(Text& text, const ir::Statement& statement, const CodegenRules& rules, const BodyStyle& style,
                     int indent);
void print_template_arguments(Text& text, const ir::Call& call);
void print_accessor(Text& text, const ir::ElementPart& part, const CodegenRules& rules);  // From element to part.
std::string_view atomic_name(ir::Update update);

void print_struct(Text& text, const StructType& type, const CodegenRules& rules);

KernelText print_module(const ir::Module& module, Device device);
BackwardText print_backward(const ir::Module& module, Device device);

}  // namespace kgen::emit
