// One piece of untrusted code, compiled and run in a process of its own.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "extractor/run/wire.h"

namespace kgen::eval {

enum class Language : std::uint8_t { Cpp, Llvm, Python };

// It holds no expected output, so the code has nothing to copy, and only kgen's own process can give a verdict.
struct Trial {
  Language language = Language::Cpp;
  std::string support;  // C++ that precedes the text.
  std::string text;
  run::Layout layout;
  std::vector<Launch> launches;
  std::uint64_t required = 0;  // This many launches must run. The rest are on offer, and are skipped unless sound.
  int cpu_seconds = 0;
  int memory_mb = 0;
};

// Sent before any of the code runs, so the code has no say in it.
struct BuildReport {
  bool confined = false;
  std::optional<Rejection> rejection;
};

struct RunReport {
  std::vector<std::optional<std::vector<Argument>>> outputs;  // For each launch up to the first that fails.
  std::optional<Rejection> rejection;
};

auto members(run::Is<Trial> auto& it) {
  return std::tie(it.language, it.support, it.text, it.layout, it.launches, it.required, it.cpu_seconds, it.memory_mb);
}
auto members(run::Is<BuildReport> auto& it) { return std::tie(it.confined, it.rejection); }
auto members(run::Is<RunReport> auto& it) { return std::tie(it.outputs, it.rejection); }

}  // namespace kgen::eval
