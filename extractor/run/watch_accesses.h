// Makes a kernel report its use of memory, for the RaceDetector.
#pragma once

namespace llvm {
class Module;
}

namespace kgen::run {

// The runtime must provide both.
inline constexpr const char* kAccessFunction = "kgen.access";  // void(int Access, const void* address, size_t bytes)
inline constexpr const char* kAtomicFunction = "kgen.atomic";  // void(int change): 1 on entering one, -1 on leaving.

// Warp's atomic functions use plain loads and stores on the CPU, so they are known by their names, and only where they
// have not been inlined.
void watch_accesses(llvm::Module& module);

}  // namespace kgen::run
