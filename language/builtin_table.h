// The rows that say what kgen knows of each of Warp's builtins. builtin_table.cpp explains the notation.
#pragma once

#include <span>
#include <string_view>

#include "language/adjoint_facts.h"
#include "language/builtins.h"

namespace kgen {

struct AdjointRule {
  AdjointFacts facts;
  bool (*only)(const CallTypes&, const LibraryRules&) = nullptr;  // Null for every call. Others get the defaults.
};

struct BuiltinFacts {
  AdjointRule adjoint;
  std::string_view words;                    // In a specification, with $0, $1 and so on for the arguments.
  Interval safe_range;                       // Of the first argument.
  bool LibraryRules::* only_with = nullptr;  // Null if every version has it.
};

struct BuiltinRow {
  std::string_view name;
  std::string_view signatures;
  BuiltinFacts facts;
};
std::span<const BuiltinRow> builtin_rows();

// For the C++ functions that lowering calls, and that no row names.
struct NativeAdjoints {
  AdjointRule rule;
  std::string_view names;  // Separated by spaces.
};
std::span<const NativeAdjoints> native_adjoints();

}  // namespace kgen
