// All of kgen that calls MLIR. It uses the C interface, whose headers compile in a moment.

#include "extractor/mlir/plugin/plugin.h"

#include <mlir-c/Diagnostics.h>
#include <mlir-c/IR.h>
#include <mlir-c/Pass.h>
#include <mlir-c/RegisterEverything.h>
#include <mlir-c/Target/LLVMIR.h>

#include <map>
#include <memory>
#include <mutex>

namespace {

// A context never frees the types and attributes that it has seen.
constexpr int kModulesPerContext = 2000;

MlirStringRef reference_to(std::string_view text) { return mlirStringRefCreate(text.data(), text.size()); }

void append(MlirStringRef part, void* text) { static_cast<std::string*>(text)->append(part.data, part.length); }

MlirLogicalResult collect(MlirDiagnostic diagnostic, void* text) {
  const MlirLocation location = mlirDiagnosticGetLocation(diagnostic);
  std::string& messages = *static_cast<std::string*>(text);
  if (!messages.empty()) messages += "; ";
  if (mlirLocationIsAFileLineColRange(location)) {
    messages += "line " + std::to_string(mlirLocationFileLineColRangeGetStartLine(location)) + ": ";
  }
  mlirDiagnosticPrint(diagnostic, append, text);
  return mlirLogicalResultSuccess();
}

class Session {
 public:
  Session() {
    const MlirDialectRegistry registry = mlirDialectRegistryCreate();
    mlirRegisterAllDialects(registry);
    context_ = mlirContextCreateWithRegistry(registry, false);
    mlirDialectRegistryDestroy(registry);
    mlirRegisterAllLLVMTranslations(context_);
    mlirContextAttachDiagnosticHandler(context_, collect, &messages_, nullptr);
  }

  ~Session() {
    for (const auto& [pipeline, manager] : managers_) mlirPassManagerDestroy(manager);
    mlirContextDestroy(context_);
  }

  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  bool is_worn() const { return modules_ >= kModulesPerContext; }

  bool process(std::string_view text, std::string_view pipeline, std::string& output) {
    ++modules_;
    messages_.clear();
    const std::string terminated(text);  // The parser reads up to a null, and verifies what it has read.
    const MlirModule module = mlirModuleCreateParse(context_, reference_to(terminated));
    const bool succeeded = !mlirModuleIsNull(module) && (pipeline.empty() || lower(module, pipeline, output));
    if (!mlirModuleIsNull(module)) mlirModuleDestroy(module);
    if (!succeeded) output = messages_;
    return succeeded;
  }

 private:
  // Null if the pipeline does not parse.
  MlirPassManager manager_for(std::string_view pipeline) {
    static std::once_flag registered;
    std::call_once(registered, mlirRegisterAllPasses);
    if (const auto found = managers_.find(pipeline); found != managers_.end()) return found->second;
    const MlirPassManager manager = mlirPassManagerCreate(context_);
    if (mlirLogicalResultIsFailure(mlirParsePassPipeline(mlirPassManagerGetAsOpPassManager(manager),
                                                         reference_to(pipeline), append, &messages_))) {
      mlirPassManagerDestroy(manager);
      return {};
    }
    return managers_[std::string(pipeline)] = manager;
  }

  bool lower(MlirModule module, std::string_view pipeline, std::string& llvm_ir) {
    const MlirPassManager manager = manager_for(pipeline);
    MlirOperation root = mlirModuleGetOperation(module);
    if (mlirPassManagerIsNull(manager) || mlirLogicalResultIsFailure(mlirPassManagerRunOnOp(manager, root)))
      return false;
    const MlirOperation first = mlirBlockGetFirstOperation(mlirModuleGetBody(module));
    if (!mlirOperationIsNull(first) &&
        mlirStringRefEqual(mlirIdentifierStr(mlirOperationGetName(first)), reference_to("gpu.module"))) {
      root = first;
    }
    LLVMContextRef context = LLVMContextCreate();
    LLVMModuleRef translated = mlirTranslateModuleToLLVMIR(root, context);
    if (translated != nullptr) {
      char* text = LLVMPrintModuleToString(translated);
      llvm_ir = text;
      LLVMDisposeMessage(text);
    }
    LLVMContextDispose(context);
    return translated != nullptr;
  }

  MlirContext context_{};
  std::map<std::string, MlirPassManager, std::less<>> managers_;
  std::string messages_;
  int modules_ = 0;
};

}  // namespace

bool kgen_mlir_process(std::string_view text, std::string_view pipeline, std::string& output) {
  thread_local std::unique_ptr<Session> session;
  if (session == nullptr || session->is_worn()) session = std::make_unique<Session>();
  return session->process(text, pipeline, output);
}
