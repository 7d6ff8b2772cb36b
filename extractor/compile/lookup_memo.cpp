#include "extractor/compile/lookup_memo.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Expr.h>
#include <clang/Sema/Ownership.h>

namespace kgen::compile {
namespace {

namespace tok = clang::tok;

// As Warp names every argument and local.
bool is_variable(const clang::Token& token) {
  return token.is(tok::identifier) && token.getIdentifierInfo()->getName().starts_with("var_");
}

// After other tokens, such as `.` or `typename`, `wp::name` needs its usual parsing.
bool may_precede_annotation(tok::TokenKind kind) {
  return llvm::is_contained({tok::semi, tok::l_brace, tok::r_brace, tok::l_paren, tok::comma, tok::equal, tok::less,
                             tok::kw_const, tok::kw_static},
                            kind);
}

void append_address(llvm::SmallVectorImpl<char>& key, const void* address) {
  const auto* bytes = reinterpret_cast<const char*>(&address);
  key.append(bytes, bytes + sizeof address);
}

void make_annotation(clang::Token& annotation, tok::TokenKind kind, llvm::ArrayRef<clang::Token> replaced,
                     void* value) {
  annotation.startToken();
  annotation.setKind(kind);
  annotation.setAnnotationRange({replaced.front().getLocation(), replaced.back().getLocation()});
  annotation.setAnnotationValue(value);
}

// The name in `var_1;` or `* var_1 =`, if the tokens declare just that.
const clang::Token* declared_variable(llvm::ArrayRef<clang::Token> declarator) {
  if (declarator.size() > 1 && declarator.front().is(tok::star)) declarator = declarator.drop_front();
  const bool plain = declarator.size() > 1 && is_variable(declarator[0]) &&
                     declarator[1].isOneOf(tok::semi, tok::equal, tok::comma, tok::r_paren);
  return plain ? &declarator.front() : nullptr;
}

}  // namespace

LookupMemo::LookupMemo(clang::ASTContext& ast) : ast_(ast), wp_(&ast.Idents.get("wp")) {}

void LookupMemo::annotate(std::vector<clang::Token>& tokens) {
  std::size_t kept = 0;
  int depth = 0;
  tok::TokenKind previous = tok::semi;
  for (std::size_t next = 0; next < tokens.size();) {
    const Tokens rest = Tokens(tokens).drop_front(next);
    clang::Token token = rest.front();
    std::size_t replaced = 0;
    if (token.is(tok::identifier) && token.getIdentifierInfo() == wp_) {
      if (rest.size() == 1 || rest[1].isNot(tok::coloncolon)) {
        wp_redeclared_ = true;
      } else if (may_precede_annotation(previous)) {
        replaced = annotate_call(rest, token);
        if (replaced == 0) replaced = annotate_type(rest, previous == tok::kw_const, token);
      }
    } else if (token.is(tok::kw_bool)) {
      note_variable(ast_.BoolTy, previous == tok::kw_const, rest.drop_front());
    } else if (token.is(tok::l_brace)) {
      ++depth;
    } else if (token.is(tok::r_brace) && --depth == 0) {
      variables_.clear();
    }
    next += std::max<std::size_t>(replaced, 1);
    previous = token.getKind();
    tokens[kept++] = token;
  }
  tokens.resize(kept);
}

// wp :: NAME ( VARIABLE , ... )
std::size_t LookupMemo::annotate_call(Tokens rest, clang::Token& annotation) {
  if (rest.size() < 6 || rest[2].isNot(tok::identifier) || rest[3].isNot(tok::l_paren)) {
    return 0;
  }
  CallSite site;
  append_address(site.key, rest[2].getIdentifierInfo());
  for (Tokens arguments = rest.drop_front(4);; arguments = arguments.drop_front(2)) {
    if (arguments.size() < 2 || arguments[0].isNot(tok::identifier)) return 0;
    const clang::QualType type = variables_.lookup(arguments[0].getIdentifierInfo());
    if (type.isNull()) return 0;
    append_address(site.key, type.getAsOpaquePtr());
    if (arguments[1].is(tok::r_paren)) break;
    if (arguments[1].isNot(tok::comma)) return 0;
  }

  const clang::SourceLocation start = rest.front().getLocation();
  clang::FunctionDecl* callee = callees_.lookup(site.key);
  site.annotated = callee != nullptr;
  call_sites_[start] = std::move(site);
  if (callee == nullptr) return 0;
  ++unconfirmed_calls_;
  const clang::ExprResult reference =
      clang::DeclRefExpr::Create(ast_, {}, {}, callee, false, start, callee->getType(), clang::VK_LValue);
  make_annotation(annotation, tok::annot_primary_expr, rest.take_front(3), reference.getAsOpaquePointer());
  return 3;
}

std::size_t LookupMemo::annotate_type(Tokens rest, bool is_const, clang::Token& annotation) {
  Key spelling;
  const std::size_t length = spell_type(rest, spelling);
  if (length == 0) return 0;
  const Tokens declarator = rest.drop_front(length);
  const clang::QualType type = types_.lookup(spelling);
  if (type.isNull()) {
    if (const clang::Token* variable = declared_variable(declarator)) {
      type_sites_[variable->getLocation()] = {spelling, declarator.front().is(tok::star)};
    }
    return 0;
  }
  note_variable(type, is_const, declarator);
  make_annotation(annotation, tok::annot_typename, rest.take_front(length), type.getAsOpaquePtr());
  return length;
}

// wp :: NAME [ < ARGUMENTS > ], made only of names in wp and of literals, so that it means the same in every kernel.
// Returns the number of tokens, or 0.
std::size_t LookupMemo::spell_type(Tokens rest, Key& spelling) const {
  int depth = 0;
  for (std::size_t at = 0; at + 1 < rest.size();) {
    const clang::Token& token = rest[at++];
    if (token.is(tok::identifier)) {
      if (token.getIdentifierInfo() != wp_ || at + 2 >= rest.size() || rest[at].isNot(tok::coloncolon) ||
          rest[at + 1].isNot(tok::identifier)) {
        return 0;
      }
      spelling += rest[at + 1].getIdentifierInfo()->getName();
      at += 2;
    } else if (token.is(tok::numeric_constant) && token.getLiteralData() != nullptr) {
      spelling += llvm::StringRef(token.getLiteralData(), token.getLength());
    } else if (token.isOneOf(tok::kw_true, tok::kw_false, tok::kw_bool)) {
      spelling += tok::getKeywordSpelling(token.getKind());
    } else if (token.isOneOf(tok::less, tok::greater, tok::greatergreater, tok::comma)) {
      depth += token.is(tok::less) ? 1 : token.is(tok::comma) ? 0 : -static_cast<int>(token.getLength());
      spelling += tok::getPunctuatorSpelling(token.getKind());
    } else {
      return 0;
    }
    spelling += ' ';
    if (depth <= 0 && rest[at].isNot(tok::less)) return depth == 0 && rest[at].isNot(tok::coloncolon) ? at : 0;
  }
  return 0;
}

void LookupMemo::note_variable(clang::QualType type, bool is_const, Tokens declarator) {
  const clang::Token* variable = declared_variable(declarator);
  if (variable == nullptr) return;
  if (is_const) type.addConst();
  variables_[variable->getIdentifierInfo()] = declarator.front().is(tok::star) ? ast_.getPointerType(type) : type;
}

bool LookupMemo::confirm(llvm::ArrayRef<clang::Decl*> declarations) {
  for (const clang::Decl* declaration : declarations) {
    const clang::FunctionDecl* function = declaration->getAsFunction();
    if (function == nullptr || !function->doesThisDeclarationHaveABody()) continue;
    for (const clang::ParmVarDecl* parameter : function->parameters()) learn_type(*parameter);
    visit(*function->getBody());
  }
  variables_.clear();
  type_sites_.clear();
  call_sites_.clear();
  return unconfirmed_calls_ == 0 && !wp_redeclared_;
}

void LookupMemo::visit(const clang::Stmt& statement) {
  if (const auto* call = llvm::dyn_cast<clang::CallExpr>(&statement)) check_call(*call);
  if (const auto* group = llvm::dyn_cast<clang::DeclStmt>(&statement); group != nullptr && !type_sites_.empty()) {
    for (const clang::Decl* declaration : group->decls()) {
      if (const auto* variable = llvm::dyn_cast<clang::VarDecl>(declaration)) learn_type(*variable);
    }
  }
  for (const clang::Stmt* child : statement.children()) {
    if (child != nullptr) visit(*child);
  }
}

void LookupMemo::learn_type(const clang::VarDecl& variable) {
  const auto site = type_sites_.find(variable.getLocation());
  if (site == type_sites_.end() || variable.getType()->getContainedDeducedType() != nullptr) return;
  const clang::QualType declared = variable.getType().getCanonicalType();
  const clang::QualType type = site->second.pointer ? declared->getPointeeType() : declared;
  if (!type.isNull() && !type.hasQualifiers()) types_[site->second.spelling] = type;
}

// The arguments are all variables, so their types alone decide among the overloads.
void LookupMemo::check_call(const clang::CallExpr& call) {
  const auto* reference = llvm::dyn_cast<clang::DeclRefExpr>(call.getCallee()->IgnoreImpCasts());
  if (reference == nullptr) return;
  const auto site = call_sites_.find(reference->getBeginLoc());
  auto* callee = llvm::dyn_cast<clang::FunctionDecl>(const_cast<clang::ValueDecl*>(reference->getDecl()));
  if (site == call_sites_.end() || callee == nullptr) return;

  Key actual;
  append_address(actual, callee->getIdentifier());
  for (const clang::Expr* argument : call.arguments()) {
    if (argument->isDefaultArgument()) break;
    const auto* variable = llvm::dyn_cast<clang::DeclRefExpr>(argument->IgnoreUnlessSpelledInSource());
    if (variable == nullptr || !variable->isLValue()) return;
    append_address(actual, variable->getType().getCanonicalType().getAsOpaquePtr());
  }
  if (actual != site->second.key) return;
  if (site->second.annotated) {
    --unconfirmed_calls_;
  } else if (callee->isUsed()) {  // Then Clang has instantiated it, which an annotation would not ask for.
    callees_[actual] = callee;
  }
  call_sites_.erase(site);
}

}  // namespace kgen::compile
