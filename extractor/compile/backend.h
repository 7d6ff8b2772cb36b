// Turns a module into assembly, PTX or an object file.
#pragma once

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>

#include "extractor/compile/target.h"

namespace llvm {
class LLVMContext;
class Module;
class TargetMachine;
}  // namespace llvm

namespace kgen::compile {

// LLVM cannot make code of a kernel.
class BackendFailure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// LLVM stopped in mid-step. Whatever it was working on is left half done, and must not be used or destroyed.
class FatalError : public BackendFailure {
 public:
  using BackendFailure::BackendFailure;
};

// While one exists, what would make LLVM end the process throws FatalError on this thread.
class FatalErrorTrap {
 public:
  FatalErrorTrap();
  ~FatalErrorTrap();
  FatalErrorTrap(const FatalErrorTrap&) = delete;
  FatalErrorTrap& operator=(const FatalErrorTrap&) = delete;
};

enum class CodeForm : std::uint8_t { Assembly, Object };

class Backend {
 public:
  // Takes over the diagnostics of the context.
  Backend(const Target& target, llvm::LLVMContext& context);
  ~Backend();

  llvm::TargetMachine& machine() const { return *machine_; }

  // Leaves the module as it is. Throws BackendFailure.
  std::string emit(const llvm::Module& module, CodeForm form);

 private:
  Target target_;
  std::unique_ptr<llvm::TargetMachine> machine_;
  std::string errors_;
};

}  // namespace kgen::compile
