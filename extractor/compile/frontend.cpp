#include "extractor/compile/frontend.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclContextInternals.h>
#include <clang/AST/GlobalDecl.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Parse/Parser.h>
#include <clang/Sema/Sema.h>
#include <fmt/core.h>
#include <llvm/IR/Module.h>

#include "extractor/compile/kernel_template.h"
#include "extractor/compile/lookup_memo.h"

namespace kgen::compile {
namespace {

// Clang never frees syntax trees. Past this many bytes, starting again is cheap beside the work done.
constexpr std::size_t kMemoryLimit = std::size_t{128} << 20;
constexpr std::size_t kLongestDiagnostic = 4000;

class OpenAction : public clang::ASTFrontendAction {
 public:
  explicit OpenAction(llvm::LLVMContext* context) : context_(context) {}

  clang::CodeGenerator* generator = nullptr;

  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& clang, llvm::StringRef) override {
    if (context_ == nullptr) return std::make_unique<clang::ASTConsumer>();
    auto consumer = clang::CreateLLVMCodeGen(clang, "unit", *context_);
    generator = consumer.get();
    return consumer;
  }

 private:
  llvm::LLVMContext* context_;
};

// Notices directives whose effect outlasts the kernel.
class DirectiveWatcher : public clang::PPCallbacks {
 public:
  explicit DirectiveWatcher(bool& seen) : seen_(seen) {}

  void MacroDefined(const clang::Token&, const clang::MacroDirective*) override { seen_ = true; }
  void MacroUndefined(const clang::Token&, const clang::MacroDefinition&, const clang::MacroDirective*) override {
    seen_ = true;
  }
  void PragmaDirective(clang::SourceLocation, clang::PragmaIntroducerKind) override { seen_ = true; }

 private:
  bool& seen_;
};

// Has Clang emit what it deferred, as at the end of a file, but lets it go on with the same module.
struct ResumableGenerator : clang::CodeGenerator {
  static void flush(clang::CodeGenerator& generator, clang::ASTContext& ast) {
    for (llvm::NamedMDNode& node : generator.GetModule()->named_metadata()) node.clearOperands();
    generator.HandleTranslationUnit(ast);
    generator.*& ResumableGenerator::IRGenFinished = false;
  }
};

// Warp's text declares only these at the top level.
bool can_withdraw(const clang::Decl& decl) {
  const auto* named = llvm::dyn_cast<clang::NamedDecl>(&decl);
  return named != nullptr && named->getIdentifier() != nullptr && decl.isFirstDecl() &&
         (decl.getKind() == clang::Decl::Function || decl.getKind() == clang::Decl::CXXRecord) &&
         decl.getDeclContext()->getRedeclContext()->isTranslationUnit();
}

void forget_name(clang::DeclContext& context, clang::NamedDecl& decl) {
  clang::StoredDeclsMap* names = context.getLookupPtr();
  if (names == nullptr) return;
  const auto entry = names->find(decl.getDeclName());
  if (entry == names->end() || entry->second.isNull()) return;
  entry->second.remove(&decl);
  if (entry->second.isNull()) names->erase(entry);
}

bool has_forward_signature(const clang::FunctionDecl& function, const std::string& kernel_name, Device device) {
  if (!function.getReturnType()->isVoidType() || function.isVariadic()) return false;
  if (device == Device::Cuda) return function.hasAttr<clang::CUDAGlobalAttr>();
  if (function.getNumParams() != 3) return false;
  const auto type = [&](unsigned index) { return function.getParamDecl(index)->getType(); };
  const clang::CXXRecordDecl* bounds = type(0)->getAsCXXRecordDecl();
  const clang::CXXRecordDecl* arguments = type(2)->getPointeeCXXRecordDecl();
  return bounds != nullptr && bounds->getName() == "launch_bounds_t" && type(1)->isIntegerType() &&
         type(2)->isPointerType() && arguments != nullptr && arguments->getName() == "wp_args_" + kernel_name;
}

Rejection needs_clean_clang() { return {"compile_error", "this text needs a clean Clang"}; }

Rejection wrong_signature(const std::string& name) {
  return {"missing_forward", fmt::format("{} does not have the signature that Warp gives it", name)};
}

}  // namespace

class Frontend::State {
 public:
  State(const ClangSetup& setup, llvm::LLVMContext* context)
      : device_(setup.target().device),
        expects_template_(kernel_is_template(setup.target())),
        clang_(setup.make_instance(log_)),
        action_(context) {
    if (!clang_->createTarget() || !action_.BeginSourceFile(*clang_, clang_->getFrontendOpts().Inputs.front())) {
      throw InternalError("Clang did not start: " + log_);
    }
    clang::Preprocessor& preprocessor = clang_->getPreprocessor();
    preprocessor.enableIncrementalProcessing();
    clang_->createSema(clang::TU_Complete, nullptr);
    parser_.emplace(preprocessor, clang_->getSema(), /*SkipFunctionBodies=*/false);
    preprocessor.EnterMainSourceFile();
    ast().getExternalSource()->StartTranslationUnit(&clang_->getASTConsumer());
    parser_->Initialize();
    preprocessor.addPPCallbacks(std::make_unique<DirectiveWatcher>(spoiled_));
    if (action_.generator != nullptr) {
      ResumableGenerator::flush(*action_.generator, ast());
      auto* type = llvm::FunctionType::get(llvm::Type::getVoidTy(*context), false);
      bookmark_ = llvm::Function::Create(type, llvm::GlobalValue::ExternalLinkage, "", action_.generator->GetModule());
    }
  }

  ~State() {
    parser_.reset();
    action_.EndSourceFile();
  }

  std::optional<Rejection> load(const CompileRequest& request) {
    withdraw_declarations();
    if (action_.generator != nullptr) withdraw_code();
    const std::string& kernel_name = request.kernel_name;
    const KernelText& text = device_ == Device::Cpu ? request.cpu : request.cuda;
    const std::string name = forward_name(kernel_name, device_);
    parse("support.cpp", text.support);
    if (failed()) return compile_error();
    if (memo_ && spoiled_) return needs_clean_clang();
    if (!expects_template_) {
      // Text that does not begin as Warp's does keeps C++ linkage here, and is renamed later.
      parse("forward.cpp", (text.forward.starts_with("void " + name + "(") ? "extern \"C\" " : "") + text.forward);
    } else if (const auto plain =
                   request.packed_arrays.empty() ? general_instantiation(name, text.forward) : std::nullopt) {
      parse("forward.cpp", *plain);
    } else if (auto rejection = parse_template(name, request)) {
      return rejection;
    }
    if (!failed()) instantiate_templates();
    if (failed()) return compile_error();
    if (memo_ && (spoiled_ || !memo_->confirm(own_declarations_))) {
      spoiled_ = true;
      return needs_clean_clang();
    }
    // The first kernel is parsed the plain way. So is CUDA, whose overloads also depend on the caller.
    if (!memo_ && device_ == Device::Cpu) memo_.emplace(ast());

    clang::FunctionDecl* forward = find_definition(name);
    if (forward == nullptr) return Rejection{"missing_forward", fmt::format("the text does not define {}", name)};
    if (!has_forward_signature(*forward, kernel_name, device_)) return wrong_signature(name);
    return action_.generator != nullptr ? generate_code(*forward) : std::nullopt;
  }

  llvm::Function& forward() const { return *forward_; }

  // A mangled name spells out each type that it depends on, and the function that it is local to.
  bool owns(const llvm::GlobalValue& value) const {
    return &value == forward_ ||
           llvm::any_of(own_name_parts_, [&](const std::string& part) { return value.getName().contains(part); });
  }

  bool reusable() const {
    return !spoiled_ && !holds_template_ && !failed() && ast().getASTAllocatedMemory() + text_bytes_ < kMemoryLimit;
  }

 private:
  clang::ASTContext& ast() const { return clang_->getASTContext(); }
  bool failed() const { return clang_->getDiagnostics().hasErrorOccurred(); }

  void parse(const char* file_name, const std::string& text) {
    clang::SourceManager& sources = clang_->getSourceManager();
    const clang::SourceLocation start = sources.getLocForStartOfFile(sources.getMainFileID());
    const clang::FileID file =
        sources.createFileID(llvm::MemoryBuffer::getMemBufferCopy(text, file_name), clang::SrcMgr::C_User, 0, 0, start);
    text_bytes_ += text.size();
    clang_->getPreprocessor().EnterSourceFile(file, nullptr, start);
    if (memo_) annotate_rest_of_file();
    parser_->ConsumeToken();  // The end of the previous text.
    auto imports = clang::Sema::ModuleImportState::NotACXX20Module;
    while (parser_->getCurToken().isNot(clang::tok::eof)) {
      clang::Parser::DeclGroupPtrTy group;
      parser_->ParseTopLevelDecl(group, imports);
      if (!group) continue;
      for (clang::Decl* decl : group.get()) remember(decl);
    }
  }

  // Parses the kernel as it is, and then a plain function of the same name that calls it.
  std::optional<Rejection> parse_template(const std::string& name, const CompileRequest& request) {
    parse("forward.cpp", request.cpu.forward);
    if (failed()) return compile_error();
    const clang::FunctionDecl* kernel = find_definition(name, /*is_template=*/true);
    if (kernel == nullptr) return std::nullopt;  // A model's answer may be the plain function itself.
    if (!has_forward_signature(*kernel, request.kernel_name, device_)) return wrong_signature(name);
    const clang::QualType bounds = kernel->getParamDecl(0)->getType().getCanonicalType();
    parse("entry.cpp", dispatcher(request, bounds.getAsString(ast().getPrintingPolicy())));
    return std::nullopt;
  }

  void annotate_rest_of_file() {
    clang::Preprocessor& preprocessor = clang_->getPreprocessor();
    tokens_.clear();
    preprocessor.LexTokensUntilEOF(&tokens_);
    memo_->annotate(tokens_);
    preprocessor.EnterTokenStream(tokens_, /*DisableMacroExpansion=*/true, /*IsReinject=*/true);
  }

  void remember(clang::Decl* decl) {
    if (auto* block = llvm::dyn_cast<clang::LinkageSpecDecl>(decl)) {
      for (clang::Decl* inner : block->decls()) remember(inner);
    } else if (!llvm::isa<clang::EmptyDecl>(decl)) {
      own_declarations_.push_back(decl);
      if (llvm::isa<clang::FunctionTemplateDecl>(decl)) {
        holds_template_ = true;
      } else if (!can_withdraw(*decl)) {
        spoiled_ = true;
      }
    }
  }

  void instantiate_templates() {
    clang_->getSema().ActOnEndOfTranslationUnitFragment(clang::TUFragmentKind::Normal);
    clang_->getSema().DeclsToCheckForDeferredDiags.clear();
  }

  clang::FunctionDecl* find_definition(const std::string& name, bool is_template = false) const {
    for (clang::Decl* decl : own_declarations_) {
      clang::FunctionDecl* function = decl->getAsFunction();
      if (function != nullptr && decl->isTemplateDecl() == is_template && function->getIdentifier() != nullptr &&
          function->getName() == name && function->doesThisDeclarationHaveABody()) {
        return function;
      }
    }
    return nullptr;
  }

  std::optional<Rejection> generate_code(clang::FunctionDecl& forward) {
    clang::CodeGenerator& generator = *action_.generator;
    for (clang::Decl* decl : own_declarations_) {
      const auto* function = llvm::dyn_cast<clang::FunctionDecl>(decl);
      if (function != nullptr && function != &forward && !function->isUsed()) continue;  // Adjoints, mostly.
      generator.HandleTopLevelDecl(clang::DeclGroupRef(decl));
      if (!can_withdraw(*decl)) continue;
      const std::string_view name = llvm::cast<clang::NamedDecl>(decl)->getName();
      for (const char* prefix : function != nullptr ? std::vector{"Z", "ZL"} : std::vector{""}) {
        own_name_parts_.push_back(fmt::format("{}{}{}", prefix, name.size(), name));
      }
      if (function != nullptr && function->isExternC()) own_name_parts_.emplace_back(name);
    }
    const auto entry = device_ == Device::Cuda ? clang::GlobalDecl(&forward, clang::KernelReferenceKind::Kernel)
                                               : clang::GlobalDecl(&forward);
    if (!failed()) generator.GetAddrOfGlobal(entry, /*isForDefinition=*/false);  // In case it is static or inline.
    if (!failed()) ResumableGenerator::flush(generator, ast());
    if (failed()) return compile_error();

    const llvm::Module& module = *generator.GetModule();
    forward_ = module.getFunction(generator.GetMangledName(entry));
    if (forward_ == nullptr || forward_->isDeclaration()) return Rejection{"missing_forward", "it has no code"};
    if (module.getNamedGlobal("llvm.global_ctors") != nullptr) {
      return Rejection{"compile_error", "a global variable needs code to initialise it, and a kernel runs none"};
    }
    return std::nullopt;
  }

  Rejection compile_error() const {
    std::string detail;
    for (const llvm::StringRef line : llvm::split(llvm::StringRef(log_).rtrim(), '\n')) {
      if (line.starts_with("In file included from")) continue;
      if (detail.size() > kLongestDiagnostic) break;
      detail += (detail.empty() ? "" : "\n") + line.take_front(kLongestDiagnostic).str();
    }
    return {"compile_error", detail};
  }

  void withdraw_declarations() {
    clang::Sema& sema = clang_->getSema();
    for (clang::Decl* decl : own_declarations_) {
      auto* named = llvm::cast<clang::NamedDecl>(decl);
      sema.TUScope->RemoveDecl(named);
      sema.IdResolver.RemoveDecl(named);
      forget_name(*ast().getTranslationUnitDecl(), *named);
      forget_name(*ast().getExternCContextDecl(), *named);
    }
    own_declarations_.clear();
  }

  // Frees the last kernel's names for reuse. Clang may still point at the values, so they stay, empty.
  void withdraw_code() {
    llvm::Module& module = *bookmark_->getParent();
    for (llvm::Function& function : llvm::make_range(std::next(bookmark_->getIterator()), module.end())) {
      if (!owns(function)) continue;
      function.deleteBody();
      function.setName("");
    }
    for (llvm::GlobalVariable& variable : module.globals()) {
      if (variable.hasName() && owns(variable)) variable.setName("");
    }
    bookmark_->removeFromParent();
    module.getFunctionList().push_back(bookmark_);
    own_name_parts_.clear();
    forward_ = nullptr;
  }

  Device device_;
  bool expects_template_;
  std::string log_;
  bool spoiled_ = false;
  bool holds_template_ = false;  // It changes nothing that came before, but is not withdrawn.
  std::size_t text_bytes_ = 0;
  std::unique_ptr<clang::CompilerInstance> clang_;
  OpenAction action_;
  std::optional<clang::Parser> parser_;
  std::optional<LookupMemo> memo_;
  std::vector<clang::Token> tokens_;

  std::vector<clang::Decl*> own_declarations_;
  std::vector<std::string> own_name_parts_;
  llvm::Function* forward_ = nullptr;
  llvm::Function* bookmark_ = nullptr;  // The functions after it in the module came with the last kernel.
};

Frontend::Frontend(const ClangSetup& setup, llvm::LLVMContext* context)
    : state_(std::make_unique<State>(setup, context)) {}
Frontend::~Frontend() = default;

std::optional<Rejection> Frontend::load(const CompileRequest& request) { return state_->load(request); }
llvm::Function& Frontend::forward() const { return state_->forward(); }
bool Frontend::owns(const llvm::GlobalValue& value) const { return state_->owns(value); }
bool Frontend::reusable() const { return state_->reusable(); }

}  // namespace kgen::compile
