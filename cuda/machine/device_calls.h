// What device code calls, beyond the instructions and the library of extractor/run/simt/.
#pragma once

#include <string>
#include <vector>

#include "extractor/run/jit.h"

namespace kgen::cuda {

// Sites and statements are passed by their numbers in the Executable.
namespace hook {
inline constexpr const char* kLoad = "kgen.load";    // Where to read (address, site).
inline constexpr const char* kPeek = "kgen.peek";    // The same, for an atomic update.
inline constexpr const char* kStore = "kgen.store";  // (address, pointer to the value, site)
inline constexpr const char* kCopy = "kgen.copy";  // (to, from, bytes, site of the read), with that of the write next.
inline constexpr const char* kFill = "kgen.fill";  // (to, byte, bytes, site)
inline constexpr const char* kPtx = "kgen.ptx";    // (statement, pointer to its operands)
inline constexpr const char* kAddLocal = "kgen.add_local";        // (address, bytes)
inline constexpr const char* kCountLocals = "kgen.count_locals";  // ()
inline constexpr const char* kKeepLocals = "kgen.keep_locals";    // (count), as a function returns.
inline constexpr const char* kBadCall = "kgen.bad_call";          // (site)
inline constexpr const char* kLeaveLocal = "kgen.leave_local";    // (offset, size of the variable, site)
inline constexpr const char* kLocalFill = "kgen.local_fill";      // The byte that variables start with ().
inline constexpr const char* kReadUnset = "kgen.read_unset";      // (site)
inline constexpr const char* kOutOfSteps = "kgen.out_of_steps";   // (), for the host too.
inline constexpr const char* kUnsupported = "kgen.unsupported";   // (name), for the host too.
inline constexpr const char* kForbidden = "kgen.forbidden";       // (name), for the host only.
inline constexpr const char* kWork = "kgen.work";                 // (operations), for the host only.

// For a plain site of 1, 2, 4, 8 or 16 bytes. The checks provide these, with themselves inlined.
inline std::string sized(std::string_view name, std::size_t bytes) { return std::string(name) + std::to_string(bytes); }
}  // namespace hook

std::vector<run::RuntimeSymbol> device_calls();

}  // namespace kgen::cuda
