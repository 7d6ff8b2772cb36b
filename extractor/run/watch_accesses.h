// Makes a kernel report its use of memory, for the RaceDetector.
#pragma once

namespace llvm {
class Module;
}

namespace kgen::run {

// The runtime must provide these.
inline constexpr const char* kAccessFunction = "kgen.access";  // void(int Access, const void* address, size_t bytes)
inline constexpr const char* kEnterAtomicFunction = "kgen.enter_atomic";  // void(int Access)
inline constexpr const char* kLeaveAtomicFunction = "kgen.leave_atomic";  // void()
inline constexpr const char* kContendFunction = "kgen.contend";           // void(), before each compare-and-swap.

// Warp's atomic functions use plain loads and stores on the CPU, so they are known by their names, and only where they
// have not been inlined.
void watch_accesses(llvm::Module& module);

}  // namespace kgen::run
