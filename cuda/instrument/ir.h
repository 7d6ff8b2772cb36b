// What the steps that rewrite a program's IR share.
#pragma once

#include <functional>
#include <set>

#include "cuda/compile/loader.h"
#include "cuda/host/library.h"
#include "cuda/machine/executable.h"
#include "extractor/run/rewriting.h"

namespace kgen::cuda {

using run::call_hook;
using run::instructions_of;
using run::pointer_to;

using Builder = llvm::IRBuilder<>;
using Names = std::set<std::string, std::less<>>;

inline constexpr std::string_view kLaunchPrefix = "kgen.launch.";  // With a kernel's name: what a thread runs.
inline constexpr const char* kManagedSection = "kgen.managed";     // As prelude.cuh has it.
inline constexpr const char* kConstructFunction = "kgen.construct";

// The innermost line of the user's source that the instruction comes from, or 0.
std::uint32_t line_of(const llvm::Instruction& instruction);

// One, or more for vectors and very wide numbers.
std::uint32_t operations_of(const llvm::Instruction& instruction);

llvm::Constant* constant_pointer(llvm::LLVMContext& context, Address address, unsigned space = 0);

// Moves the builder into code that runs before the instruction if the condition holds, which it seldom does.
void enter_branch(Builder& builder, llvm::Value* condition, llvm::Instruction& instruction);

// Takes one from `steps` at each turn of a loop. `on_none_left` is given the loop's line.
void count_steps(llvm::Function& function, std::int64_t* steps,
                 const std::function<void(Builder&, std::uint32_t)>& on_none_left);

// A function that is not provided is a fault when it is called. For a variable, or a missing function that is not
// NVIDIA's, this throws Rejected.
void refuse_missing_symbols(llvm::Module& module, const std::function<Standing(const std::string&)>& standing_of);

// The steps, in order. Each fills in its part of the Executable.
void contain_module(llvm::Module& module);  // For both sides. Throws Rejected.
void link_libdevice(llvm::Module& module, const std::string& path, const Names& provided);
void prepare_kernels(llvm::Module& module, const Loader& loader, Executable& executable);
void place_variables(llvm::Module& module, Executable& executable);
void instrument_device_code(llvm::Module& module, const Names& provided, Executable& executable);
void instrument_host_code(llvm::Module& module, const Loader& loader, const Executable& executable);

// For instrument_device_code().
Site& add_site(Executable& executable, const llvm::Instruction& instruction);
void contain_device_code(llvm::Function& function, Executable& executable);
void check_unset_values(llvm::Function& function, Executable& executable);
void route_accesses(llvm::Function& function, Executable& executable, std::vector<llvm::Instruction*>& marks);

}  // namespace kgen::cuda
