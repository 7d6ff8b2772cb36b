// Clang, which reads a program once for the device and once for the host. It sees no file but the headers.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "cuda/compile/headers.h"
#include "cuda/run.h"
#include "extractor/run/zero_pages.h"

namespace llvm {
class LLVMContext;
class Module;
namespace vfs {
class FileSystem;
}
}  // namespace llvm

namespace kgen::cuda {

inline constexpr const char* kMainFile = "program.cu";
inline constexpr const char* kEntryFunction = "__kgen_entry";
// An attribute of the host's functions that are CUDA's runtime. No program can give it to its own.
inline constexpr const char* kRuntimeMark = "kgen.runtime";

enum class Side : std::uint8_t { Device, Host };

struct Precompiled {
  std::vector<std::string> folders;  // To search for headers.
  std::string prelude;
  std::array<run::ZeroPages, 2> bytes;           // By Side.
  std::shared_ptr<llvm::vfs::FileSystem> files;  // Made ahead, since that hashes their contents.
};

// Keeps the last few in memory, and all in kgen's cache.
class Precompiler {
 public:
  explicit Precompiler(const Toolkit& toolkit);
  const Precompiled& of(HeaderSet headers);

 private:
  std::vector<std::string> folders_;
  std::map<HeaderSet, Precompiled> kept_;
};

// Not optimised. Throws Rejected.
std::unique_ptr<llvm::Module> translate(const Source& source, Side side, const Precompiled& headers,
                                        llvm::LLVMContext& context);

}  // namespace kgen::cuda
