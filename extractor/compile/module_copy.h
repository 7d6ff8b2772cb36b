// Builds and prints the module of one kernel, so that nothing in it shows what else the context has compiled.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <memory>
#include <string>

namespace llvm {
class Function;
class Module;
}  // namespace llvm

namespace kgen::compile {

// Gives the function whose body stands for this one, or null to leave a declaration.
using BodyOf = llvm::function_ref<llvm::Function*(llvm::Function&)>;

// Says whether a function is the kernel's own: needed only once, and with a name that may mean something else later.
using IsOwn = llvm::function_ref<bool(const llvm::Function&)>;

// A new module of `root`, which comes first, and all that it reaches, in order of first use. The bodies of the
// kernel's own functions are moved, not copied.
std::unique_ptr<llvm::Module> copy_reachable(llvm::Function& root, BodyOf body_of, IsOwn is_own);

// Gives the module's declarations their bodies, and adds all that those reach.
void import_bodies(llvm::Module& module, BodyOf body_of);

// The module as text. Renumbers its struct types, whose names belong to the context.
std::string print_module(llvm::Module& module);

}  // namespace kgen::compile
