// Clang evaluates each assignment and call only to warn of an overflow, even where no warning is shown. That is a
// twentieth of its time on a kernel. Where Clang is linked statically, the linker's --wrap sends those calls here.

#include <clang/AST/ASTContext.h>
#include <clang/Basic/Diagnostic.h>

namespace kgen::compile {

// Both stand for Expr::EvaluateForOverflow.
void clangs_overflow_check(const clang::Expr* expression,
                           const clang::ASTContext& ast) asm("__real_" KGEN_OVERFLOW_CHECK);
void overflow_check(const clang::Expr* expression, const clang::ASTContext& ast) asm("__wrap_" KGEN_OVERFLOW_CHECK);

void overflow_check(const clang::Expr* expression, const clang::ASTContext& ast) {
  if (!ast.getDiagnostics().getIgnoreAllWarnings()) clangs_overflow_check(expression, ast);
}

}  // namespace kgen::compile
