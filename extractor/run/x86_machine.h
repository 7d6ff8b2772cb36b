#pragma once

#include <llvm/Target/TargetMachine.h>

#include <memory>

namespace kgen::run {

// LLVM's code generator for code that runs in this process. It never fuses a multiply and an add.
std::unique_ptr<llvm::TargetMachine> make_x86_machine(llvm::CodeGenOptLevel level, const char* features = "");

}  // namespace kgen::run
