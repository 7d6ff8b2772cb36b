#include "language/dialect.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "language/codegen_rules.h"
#include "language/compile_rules.h"
#include "language/library_rules.h"
#include "support/error.h"

namespace kgen {
namespace {

struct Rules {
  CodegenRules codegen;
  LibraryRules library;
  CompileRules compile;
};

constexpr Rules kWarp117;

// Each version is the one before it, and what it changed.
constexpr Rules kWarp120 = [] {
  Rules rules = kWarp117;
  return rules;
}();

constexpr Dialect dialect(std::string_view version, const Rules& rules) {
  return {version, rules.codegen, rules.library, rules.compile};
}

constexpr std::array kDialects{
    dialect("1.17.0", kWarp117),
    dialect("1.20.1", kWarp120),
};

}  // namespace

std::span<const Dialect> supported_dialects() { return kDialects; }
const Dialect& oldest_dialect() { return kDialects.front(); }
const Dialect& newest_dialect() { return kDialects.back(); }

std::string supported_versions() {
  std::string list;
  for (const Dialect& known : kDialects) list.append(list.empty() ? "" : ", ").append(known.version);
  return list;
}

const Dialect* find_dialect(std::string_view version) {
  const auto found = std::ranges::find(kDialects, version, &Dialect::version);
  return found != kDialects.end() ? &*found : nullptr;
}

const Dialect& dialect_for(std::string_view version) {
  if (const Dialect* found = find_dialect(version)) return *found;
  throw Error(fmt::format("Warp {} is not supported: the supported versions are {}", version, supported_versions()));
}

}  // namespace kgen
