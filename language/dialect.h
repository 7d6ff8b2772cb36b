// All that differs between the versions of Warp that kgen reproduces. Code asks a dialect for a named behaviour, and
// never compares version numbers.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace kgen {

// Each has a header of its own, so that a new behaviour rebuilds only the code that may ask for it.
struct CodegenRules;
struct CompileRules;
struct LibraryRules;

struct Dialect {
  std::string_view version;     // "1.20.1"
  const CodegenRules& codegen;  // How kernels are lowered and printed.
  const LibraryRules& library;  // What the `warp` module offers.
  const CompileRules& compile;  // What surrounds a kernel when it is compiled.
};

// Oldest first. Dialects live as long as the program, so their addresses identify them.
std::span<const Dialect> supported_dialects();
const Dialect& oldest_dialect();
const Dialect& newest_dialect();

// "1.17.0, 1.20.1"
std::string supported_versions();

// Null if the version is not supported.
const Dialect* find_dialect(std::string_view version);

// Throws Error, listing the supported versions.
const Dialect& dialect_for(std::string_view version);

}  // namespace kgen
