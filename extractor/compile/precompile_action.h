// Precompiles headers into memory.
#pragma once

#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Serialization/ASTWriter.h>

#include <memory>

namespace kgen::compile {

class PrecompileAction : public clang::ASTFrontendAction {
 public:
  explicit PrecompileAction(const char* file_name) : file_name_(file_name) {}

  std::shared_ptr<clang::PCHBuffer> output = std::make_shared<clang::PCHBuffer>();

  clang::TranslationUnitKind getTranslationUnitKind() override { return clang::TU_Prefix; }

  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& clang, llvm::StringRef) override {
    return std::make_unique<clang::PCHGenerator>(clang.getPreprocessor(), clang.getModuleCache(), file_name_, "",
                                                 output, clang.getCodeGenOpts(),
                                                 llvm::ArrayRef<std::shared_ptr<clang::ModuleFileExtension>>());
  }

 private:
  const char* file_name_;
};

}  // namespace kgen::compile
