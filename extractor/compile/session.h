// A warm Clang and LLVM for one target, used by one thread at a time.
#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "extractor/compile/clang_setup.h"
#include "extractor/compile/compiler.h"

namespace llvm {
class Module;
}

namespace kgen::compile {

// Where each wanted output goes. With none, the text is only checked.
struct Outputs {
  std::string* ir = nullptr;
  std::string* assembly = nullptr;  // PTX, for NVIDIA.
  std::string* object = nullptr;
  std::unique_ptr<llvm::Module>* module = nullptr;  // It must go before the session does.

  bool any() const { return ir != nullptr || assembly != nullptr || object != nullptr || module != nullptr; }
};

class Session {
 public:
  // `libdevice` is the bitcode to link into PTX. It and the setup must outlive this.
  Session(const ClangSetup& setup, bool generates_code, std::string_view libdevice);
  ~Session();

  std::optional<Rejection> compile(const CompileRequest& request, const Outputs& outputs, CompileTimes& times);

  // Whether it may take another kernel.
  bool reusable() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace kgen::compile
