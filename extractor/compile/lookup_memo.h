// Spares Clang's parser the lookups that it has made before.
//
// Half the time of parsing Warp's text goes on working out, again and again, which type `wp::vec_t<3, wp::float32>`
// is and which of dozens of overloads `wp::mul(var_1, var_2)` calls. The parser accepts tokens that carry such
// answers ready made, so Clang's earlier answers are put into the token stream. Clang still builds and checks every
// declaration and call.
#pragma once

#include <clang/AST/Type.h>
#include <clang/Lex/Token.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringMap.h>

#include <vector>

namespace clang {
class CallExpr;
class FunctionDecl;
class VarDecl;
}  // namespace clang

namespace kgen::compile {

class LookupMemo {
 public:
  explicit LookupMemo(clang::ASTContext& ast);

  // Replaces each known type and callee with one token. The types of a call's arguments are guessed from the
  // declarations seen in passing.
  void annotate(std::vector<clang::Token>& tokens);

  // Takes the top-level declarations parsed from all tokens since the last call, and learns from them. Returns
  // false if a guess proved wrong, so that neither the parse nor this memo can be trusted.
  bool confirm(llvm::ArrayRef<clang::Decl*> declarations);

 private:
  using Tokens = llvm::ArrayRef<clang::Token>;
  using Key = llvm::SmallString<48>;

  struct CallSite {
    Key key;  // The callee's name and the types of its arguments.
    bool annotated = false;
  };
  struct TypeSite {
    Key spelling;
    bool pointer = false;
  };

  // Each takes the tokens from a `wp` on, and returns how many it replaced with `annotation`.
  std::size_t annotate_call(Tokens rest, clang::Token& annotation);
  std::size_t annotate_type(Tokens rest, bool is_const, clang::Token& annotation);

  std::size_t spell_type(Tokens rest, Key& spelling) const;
  void note_variable(clang::QualType type, bool is_const, Tokens declarator);

  void visit(const clang::Stmt& statement);
  void learn_type(const clang::VarDecl& variable);
  void check_call(const clang::CallExpr& call);

  clang::ASTContext& ast_;
  const clang::IdentifierInfo* wp_;
  llvm::StringMap<clang::QualType> types_;
  llvm::StringMap<clang::FunctionDecl*> callees_;

  llvm::DenseMap<const clang::IdentifierInfo*, clang::QualType> variables_;  // Of the function being annotated.
  llvm::DenseMap<clang::SourceLocation, TypeSite> type_sites_;               // By the variable's name.
  llvm::DenseMap<clang::SourceLocation, CallSite> call_sites_;               // By the call's start.
  int unconfirmed_calls_ = 0;
  bool wp_redeclared_ = false;  // Perhaps: the name was seen without `::`.
};

}  // namespace kgen::compile
