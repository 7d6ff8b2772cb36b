#include "cuda/compile/frontend.h"

#include <clang/AST/Attr.h>
#include <clang/Basic/DiagnosticSema.h>
#include <clang/Basic/Version.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Driver/CreateInvocationFromArgs.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <clang/Lex/HeaderSearchOptions.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/Sema.h>
#include <fmt/core.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Regex.h>
#include <llvm/Support/VirtualFileSystem.h>

#include <filesystem>

#include "cuda/compile/nvcc_spelling.h"
#include "extractor/compile/header_cache.h"
#include "extractor/compile/precompile_action.h"
#include "extractor/run/rejected.h"

namespace kgen::cuda {
namespace {

namespace fs = std::filesystem;
namespace vfs = llvm::vfs;

constexpr const char* kRoot = "/kgen";
constexpr const char* kPrelude = "prelude.h";
constexpr std::array kPrecompiled = {"device.pch", "host.pch"};  // By Side.
constexpr const char* kEmptyFolder = "/kgen/empty";
constexpr const char* kEntryFile = "entry.cu";
constexpr std::size_t kMostKept = 6;

// The machine's files, in some folders only.
class HeaderFiles : public vfs::ProxyFileSystem {
 public:
  explicit HeaderFiles(std::vector<std::string> folders)
      : ProxyFileSystem(vfs::getRealFileSystem()), folders_(std::move(folders)) {}

  llvm::ErrorOr<vfs::Status> status(const llvm::Twine& path) override { return ProxyFileSystem::status(allowed(path)); }
  bool exists(const llvm::Twine& path) override { return static_cast<bool>(status(path)); }
  llvm::ErrorOr<std::unique_ptr<vfs::File>> openFileForRead(const llvm::Twine& path) override {
    return ProxyFileSystem::openFileForRead(allowed(path));
  }
  llvm::ErrorOr<std::string> getCurrentWorkingDirectory() const override { return std::string(kRoot); }
  std::error_code setCurrentWorkingDirectory(const llvm::Twine&) override { return {}; }

 private:
  // Else empty, which names no file.
  std::string allowed(const llvm::Twine& path) const {
    const std::string plain = fs::path(path.str()).lexically_normal();
    const auto holds = [&](const std::string& folder) { return plain == folder || plain.starts_with(folder + '/'); };
    return llvm::any_of(folders_, holds) ? plain : "";
  }

  std::vector<std::string> folders_;
};

// Keeps the first error, at the first place in the program that it or its notes name.
class FirstError : public clang::DiagnosticConsumer {
 public:
  void HandleDiagnostic(clang::DiagnosticsEngine::Level level, const clang::Diagnostic& diagnostic) override {
    DiagnosticConsumer::HandleDiagnostic(level, diagnostic);
    if (getNumErrors() != 1) return;
    if (level >= clang::DiagnosticsEngine::Error) diagnostic.FormatDiagnostic(message_);
    if (diagnostic.getID() == clang::diag::err_shared_var_init) {
      // The range is that of the initialiser, or of the variable's own name if a constructor is all there is.
      constructs_shared_ = diagnostic.getNumRanges() > 0 && diagnostic.getRange(0).getEnd() == diagnostic.getLocation();
    }
    if (line_ != 0 || !diagnostic.hasSourceManager()) return;
    const clang::SourceManager& sources = diagnostic.getSourceManager();
    for (auto place = sources.getPresumedLoc(diagnostic.getLocation()); place.isValid();
         place = sources.getPresumedLoc(place.getIncludeLoc())) {
      const llvm::StringRef file = place.getFilename();
      is_in_entry_ = is_in_entry_ || file == kEntryFile;
      if (file == kMainFile && line_ == 0) line_ = place.getLine();
    }
  }

  std::string missing_library;  // The first such header that the program includes.

  std::string message() const { return message_.str().str(); }

  run::Rejected rejected(const std::string& entry) const {
    const std::string place = fmt::format("line {}: ", std::max(line_, 1U));
    if (is_in_entry_)
      return {reason::kCompileError, fmt::format("{}the entry `{}` cannot be called: {}", place, entry, message())};
    if (!missing_library.empty() &&
        llvm::Regex("undeclared|unknown type|no (member|type|template|namespace) |expected namespace")
            .match(message_)) {
      return {run::reason::kUnsupported,
              fmt::format("{}kgen lacks the library of '{}': {}", place, missing_library, message())};
    }
    if (constructs_shared_)
      return {run::reason::kUnsupported, place + "kgen cannot have a __shared__ variable whose type has a constructor"};
    if (llvm::Regex("reference to __global__ function .* in __(global|device)__|kernel launch from __device__")
            .match(message_)) {
      return {run::reason::kUnsupported,
              place + "kgen cannot run dynamic parallelism, where a kernel launches another"};
    }
    return {reason::kCompileError, place + message()};
  }

 private:
  llvm::SmallString<128> message_;
  unsigned line_ = 0;
  bool is_in_entry_ = false;
  bool constructs_shared_ = false;
};

// Many programs include a library that they do not use.
class SkipLibraries : public clang::PPCallbacks {
 public:
  explicit SkipLibraries(std::string& first) : first_(first) {}

  bool FileNotFound(llvm::StringRef name) override {
    const llvm::Regex library(
        R"(^((cublas(_v2|_api|Lt|Xt)?|curand(_kernel)?|cusparse(_v2|Lt)?|cufft(Xt|w)?|cusolver(Dn|Sp|_common)|cudnn(_[a-z]+)?|)"
        R"(cutensor|nccl|npp[a-z_]*|nvrtc|nvml|nvToolsExt|cuda_profiler_api|helper_(cuda|functions|math|string|timer))\.h$|)"
        R"((nvtx3|cutlass|cute|torch|ATen|c10|pybind11)/))");
    if (!library.match(name)) return false;
    if (first_.empty()) first_ = name;
    return true;
  }

 private:
  std::string& first_;
};

std::vector<std::string> flags_for(Side side, const std::vector<std::string>& folders) {
  constexpr const char* kDevice = "nvptx64-nvidia-cuda";
  constexpr const char* kHost = "x86_64-pc-linux-gnu";
  // What C++ leaves undefined and a GPU does in the plain way stays as it is written.
  std::vector<std::string> flags = {"-x",
                                    "cuda",
                                    "-std=gnu++17",
                                    "-fgnuc-version=4.2.1",
                                    "-fcxx-exceptions",
                                    "-fexceptions",
                                    "-target-sdk-version=12.8",
                                    "-D__CUDA_ARCH_LIST__=800",
                                    "-DNVTX_DISABLE",
                                    "-DCCCL_DISABLE_NVTX",
                                    "-nostdsysteminc",
                                    "-nobuiltininc",
                                    "-Wno-everything",
                                    "-ferror-limit",
                                    "2",
                                    "-fno-spell-checking",
                                    "-disable-pragma-debug-crash",
                                    "-fpch-instantiate-templates",
                                    "-fno-validate-pch",
                                    "-disable-llvm-passes",
                                    "-disable-llvm-verifier",
                                    "-disable-O0-optnone",
                                    "-disable-free",
                                    "-debug-info-kind=line-tables-only",
                                    "-fdebug-compilation-dir=.",
                                    "-discard-value-names",
                                    "-ffp-contract=off",
                                    "-fwrapv",
                                    "-relaxed-aliasing",
                                    "-fno-finite-loops",
                                    "-fno-strict-return",
                                    "-fno-delete-null-pointer-checks",
                                    "-no-enable-noundef-analysis",
                                    "-fno-threadsafe-statics"};
  if (side == Side::Device) {
    flags.insert(flags.end(), {"-triple", kDevice, "-aux-triple", kHost, "-aux-target-cpu", "x86-64",
                               "-fcuda-is-device", "-target-cpu", "sm_80", "-target-feature", "+ptx87", "-O1"});
  } else {
    flags.insert(flags.end(),
                 {"-triple", kHost, "-aux-triple", kDevice, "-target-cpu", "x86-64", "-pic-level", "2",
                  "-funwind-tables=2", "-fcuda-include-gpubinary", fmt::format("{}/binary", kEmptyFolder)});
  }
  for (const std::string& folder : folders) flags.insert(flags.end(), {"-internal-isystem", folder});
  flags.insert(flags.end(), {"-internal-isystem", kEmptyFolder});
  return flags;
}

void add_file(vfs::InMemoryFileSystem& files, const std::string& name, llvm::StringRef text) {
  files.addFile((fs::path(kRoot) / name).string(), 0, llvm::MemoryBuffer::getMemBuffer(text, name));
}

std::unique_ptr<clang::CompilerInstance> configure(Side side, const Precompiled& headers, const std::string* program,
                                                   FirstError& errors) {
  auto memory = llvm::makeIntrusiveRefCnt<vfs::InMemoryFileSystem>();
  auto files =
      llvm::makeIntrusiveRefCnt<vfs::OverlayFileSystem>(llvm::makeIntrusiveRefCnt<HeaderFiles>(headers.folders));
  files->pushOverlay(headers.files.get());
  files->pushOverlay(memory);
  std::vector<std::string> flags = flags_for(side, headers.folders);
  if (program != nullptr) {
    add_file(*memory, kMainFile, *program);
    flags.insert(flags.end(), {"-include-pch", kPrecompiled[static_cast<int>(side)]});
  }
  flags.emplace_back(program != nullptr ? kMainFile : kPrelude);

  std::vector<const char*> arguments;
  arguments.reserve(flags.size());
  for (const std::string& flag : flags) arguments.push_back(flag.c_str());
  auto invocation = std::make_shared<clang::CompilerInvocation>();
  clang::DiagnosticOptions options;
  clang::DiagnosticsEngine diagnostics(clang::DiagnosticIDs::create(), options, &errors, false);
  if (!clang::CompilerInvocation::CreateFromArgs(*invocation, arguments, diagnostics)) {
    throw Error("Clang does not accept kgen's flags: " + errors.message());
  }
  auto clang = std::make_unique<clang::CompilerInstance>(std::move(invocation));
  clang->setVirtualFileSystem(files);
  clang->setVerboseOutputStream(llvm::nulls());
  clang->createDiagnostics(&errors, false);
  return clang;
}

// Clang's own action would link in its whole back end, which needs Polly where LLVM is static.
class ModuleAction : public clang::ASTFrontendAction {
 public:
  ModuleAction(llvm::LLVMContext& context, FirstError& errors) : context_(context), errors_(errors) {}

  std::unique_ptr<llvm::Module> module;

  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& clang, llvm::StringRef name) override {
    clang.getPreprocessor().addPPCallbacks(std::make_unique<SkipLibraries>(errors_.missing_library));
    context_.setDiscardValueNames(true);
    auto consumer = clang::CreateLLVMCodeGen(clang, name, context_);
    generator_ = consumer.get();
    return consumer;
  }

  void EndSourceFileAction() override {
    if (generator_->GetModule() != nullptr && !getCompilerInstance().getLangOpts().CUDAIsDevice) {
      for (llvm::Function& function : *generator_->GetModule()) {
        if (!function.isDeclaration() && is_runtime(function)) function.addFnAttr(kRuntimeMark);
      }
    }
    module = generator_->ReleaseModule();
  }

 private:
  // A kernel's stub, or a function in one of the true files, whatever #line says.
  bool is_runtime(const llvm::Function& function) const {
    const clang::Decl* declaration = generator_->GetDeclForMangledName(function.getName());
    if (declaration == nullptr) return false;
    const clang::SourceManager& sources = getCompilerInstance().getSourceManager();
    const llvm::StringRef file =
        llvm::sys::path::filename(sources.getFilename(sources.getExpansionLoc(declaration->getEndLoc())));
    return declaration->hasAttr<clang::CUDAGlobalAttr>() || file == kPrelude || file == "cuda_runtime.h" ||
           file == "vector_types.h";
  }

  llvm::LLVMContext& context_;
  FirstError& errors_;
  clang::CodeGenerator* generator_ = nullptr;
};

// Clang lists every CUDA function, and every unused static one, to look them over at the end. With the headers' lists,
// each program would have all of those read back, which takes longer than the rest of its compiling.
class LeanPrecompileAction : public compile::PrecompileAction {
 public:
  using PrecompileAction::PrecompileAction;

  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& clang, llvm::StringRef name) override {
    struct Forgetter : clang::ASTConsumer {
      explicit Forgetter(clang::CompilerInstance& instance) : clang(instance) {}
      void HandleTranslationUnit(clang::ASTContext&) override {
        clang::Sema& sema = clang.getSema();
        sema.DeclsToCheckForDeferredDiags.clear();
        sema.UnusedFileScopedDecls.erase(sema.UnusedFileScopedDecls.begin(nullptr, true),
                                         sema.UnusedFileScopedDecls.end());
      }
      clang::CompilerInstance& clang;
    };
    std::vector<std::unique_ptr<clang::ASTConsumer>> consumers;
    consumers.push_back(std::make_unique<Forgetter>(clang));
    consumers.push_back(PrecompileAction::CreateASTConsumer(clang, name));
    return std::make_unique<clang::MultiplexConsumer>(std::move(consumers));
  }
};

std::string precompile(Side side, const Precompiled& headers) {
  const char* name = kPrecompiled[static_cast<int>(side)];
  std::string key = clang::getClangFullVersion() + name + headers.prelude;
  for (const std::string& flag : flags_for(side, headers.folders)) key += flag + ' ';
  // Installing another version of a package changes its folders.
  for (const std::string& folder : headers.folders) {
    std::error_code ignored;
    key += std::to_string(fs::last_write_time(folder, ignored).time_since_epoch().count());
  }
  return compile::cached_bytes(key, [&] {
    FirstError errors;
    const auto clang = configure(side, headers, nullptr, errors);
    clang->getLangOpts().CompilingPCH = true;
    clang->getFrontendOpts().DisableFree = false;
    LeanPrecompileAction action(name);
    if (!clang->ExecuteAction(action) || !action.output->IsComplete) {
      throw Error("Clang cannot compile CUDA's headers, which need those of the C++ library (from g++): " +
                  errors.message());
    }
    return std::string(action.output->Data.begin(), action.output->Data.end());
  });
}

// Where the clang command would look for the C++ and C libraries' headers, with Clang's own in their place.
std::vector<std::string> system_folders(const Toolkit& toolkit) {
  constexpr const char* kOwn = "/kgen/resources";
  const auto invocation =
      clang::createInvocation({toolkit.clang.c_str(), "-resource-dir", kOwn, "-x", "c++", "/dev/null"});
  if (!invocation) throw Error("Clang cannot find the headers of the C++ library. Install g++");
  std::vector<std::string> folders;
  for (const auto& entry : invocation->getHeaderSearchOpts().UserEntries) {
    std::error_code ignored;
    const fs::path folder = entry.Path.starts_with(kOwn) ? toolkit.clang_headers : entry.Path;
    if (fs::is_directory(folder, ignored) && folder != "/usr/local/include")
      folders.push_back(fs::canonical(folder, ignored));
  }
  return folders;
}

std::string with_entry(const Source& source) {
  const char* call = source.entry == "main" ? "if (int __status = {}) exit(__status);" : "{};";
  return fmt::format("{}\n\n#line 1 \"{}\"\nextern \"C\" void {}(const __kgen_value* __values, int __count) {{ {} }}\n",
                     spelt_for_clang(source.text), kEntryFile, kEntryFunction,
                     fmt::format(fmt::runtime(call), fmt::format("__kgen_call(&{}, __values, __count)", source.entry)));
}

}  // namespace

Precompiler::Precompiler(const Toolkit& toolkit)
    : folders_{fs::weakly_canonical(toolkit.clang_headers) / "cuda_wrappers"} {
  llvm::append_range(folders_, toolkit.nvidia_headers);
  llvm::append_range(folders_, system_folders(toolkit));
}

const Precompiled& Precompiler::of(HeaderSet headers) {
  if (kept_.contains(headers)) return kept_.at(headers);
  if (kept_.size() == kMostKept) kept_.erase(std::prev(kept_.end()));
  Precompiled& made = kept_[headers] = {folders_, prelude_text() + include_lines(headers)};
  auto* files = new vfs::InMemoryFileSystem;
  files->Retain();
  made.files.reset(files, [](const vfs::FileSystem* unused) { unused->Release(); });
  add_file(*files, kPrelude, made.prelude);
  // Clang's wrapper includes the first. Sites with exercises supply the second, which only declares the entry.
  for (const char* name : {"curand_mtgp32_kernel.h", "solve.h", "binary"})
    add_file(*files, fmt::format("{}/{}", kEmptyFolder, name), "");
  for (std::size_t side = 0; side < kPrecompiled.size(); ++side) {
    const std::string bytes = precompile(static_cast<Side>(side), made);
    made.bytes[side] = run::ZeroPages(bytes.size() + 1);
    auto* text = reinterpret_cast<char*>(made.bytes[side].data());
    add_file(*files, kPrecompiled[side], {text, bytes.copy(text, bytes.size())});
  }
  return made;
}

std::unique_ptr<llvm::Module> translate(const Source& source, Side side, const Precompiled& headers,
                                        llvm::LLVMContext& context) {
  const std::string text = with_entry(source);
  FirstError errors;
  const auto clang = configure(side, headers, &text, errors);
  ModuleAction action(context, errors);
  if (!clang->ExecuteAction(action) || !action.module) throw errors.rejected(source.entry);
  return std::move(action.module);
}

}  // namespace kgen::cuda
