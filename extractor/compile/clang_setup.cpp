#include "extractor/compile/clang_setup.h"

#include <clang/Basic/Version.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <fmt/core.h>
#include <llvm/Support/VirtualFileSystem.h>

#include "extractor/compile/cuda_shim.h"
#include "extractor/compile/header_cache.h"
#include "extractor/compile/precompile_action.h"
#include "support/error.h"
#include "support/hash.h"

namespace kgen::compile {
namespace {

// Paths in Clang's private file system. They are all that __FILE__ and diagnostics can show.
constexpr const char* kRoot = "/kgen";
constexpr const char* kHeaderFolder = "warp/native";
constexpr const char* kPrelude = "prelude.h";
constexpr const char* kPrecompiled = "prelude.pch";
constexpr const char* kMainFile = "unit.cpp";

std::vector<std::string> all_flags(const Target& target) {
  std::vector<std::string> flags = clang_flags(target);
  flags.insert(flags.end(), {"-I", kHeaderFolder, "-nostdsysteminc", "-nobuiltininc", "-w", "-ferror-limit", "3",
                             "-fno-spell-checking", "-fshow-overloads=best", "-disable-pragma-debug-crash",
                             "-fpch-instantiate-templates", "-fno-validate-pch"});
  return flags;
}

}  // namespace

ClangSetup::ClangSetup(Target target, WarpHeaders headers)
    : target_(std::move(target)), headers_(std::move(headers)), prelude_(clang_prelude(target_)) {
  if (target_.device == Device::Cuda) adapt_for_clang_cuda(headers_);
  std::string key = clang::getClangFullVersion() + prelude_;
  for (const std::string& flag : all_flags(target_)) key += flag + ' ';
  for (const auto& [name, text] : headers_) key += name + hex64(hash64(text));
  precompiled_ = cached_bytes(key, [this] { return precompile(); });
}

std::unique_ptr<clang::CompilerInstance> ClangSetup::make_instance(std::string& log) const {
  return configure({"-include-pch", kPrecompiled, kMainFile}, log);
}

std::unique_ptr<clang::CompilerInstance> ClangSetup::configure(const std::vector<std::string>& inputs,
                                                               std::string& log) const {
  auto files = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  if (files->setCurrentWorkingDirectory(kRoot)) throw InternalError("cannot enter a folder in memory");
  const auto add = [&](const std::string& path, llvm::StringRef text) {
    files->addFile(path, 0, llvm::MemoryBuffer::getMemBuffer(text, path));
  };
  for (const auto& [name, text] : headers_) add(fmt::format("{}/{}", kHeaderFolder, name), text);
  add(kPrelude, prelude_);
  add(kPrecompiled, precompiled_);
  add(kMainFile, "");

  const std::vector<std::string> flags = all_flags(target_);
  std::vector<const char*> arguments;
  for (const auto* list : {&flags, &inputs}) {
    for (const std::string& argument : *list) arguments.push_back(argument.c_str());
  }
  auto invocation = std::make_shared<clang::CompilerInvocation>();
  clang::DiagnosticOptions options;
  clang::DiagnosticsEngine silent(clang::DiagnosticIDs::create(), options, new clang::IgnoringDiagConsumer);
  if (!clang::CompilerInvocation::CreateFromArgs(*invocation, arguments, silent)) {
    throw InternalError("Clang does not accept kgen's flags");
  }

  auto clang = std::make_unique<clang::CompilerInstance>(std::move(invocation));
  clang->setVirtualFileSystem(files);
  clang->setVerboseOutputStream(llvm::nulls());
  clang->createDiagnostics(
      new clang::TextDiagnosticPrinter(*new llvm::raw_string_ostream(log), clang->getDiagnosticOpts(), true));
  return clang;
}

std::string ClangSetup::precompile() const {
  std::string log;
  const auto clang = configure({kPrelude}, log);
  clang->getLangOpts().CompilingPCH = true;
  PrecompileAction action(kPrecompiled);
  if (!clang->ExecuteAction(action) || !action.output->IsComplete) {
    throw Error("Clang cannot compile Warp's headers. If they were changed, install Warp again.\n" + log);
  }
  return {action.output->Data.begin(), action.output->Data.end()};
}

}  // namespace kgen::compile
