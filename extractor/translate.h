// The front half of the one route: Python text to typed IR to Warp's text.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "language/dialect.h"
#include "language/launch.h"
#include "language/source_profile.h"

namespace kgen {

namespace ir {
struct Module;
}

enum class Device : std::uint8_t { Cpu, Cuda };

// Warp's block size for the device, which is part of its output.
constexpr int block_size(Device device) { return device == Device::Cpu ? 1 : 256; }

struct KernelText {
  std::string support;  // All that Warp prints between its fixed header and the forward function.
  std::string forward;
};

struct BackwardText {
  enum class Absence : std::uint8_t { None, OptedOut, RefusedByWarp };

  std::string support;  // The adjoints of helpers, where the forward support has stubs.
  std::string function;
  std::string whole_support;        // The forward support with those adjoints in it.
  Absence absence = Absence::None;  // Why the texts are empty.
  std::string_view known_flaw;      // The first construct in it that Warp often differentiates wrongly, if any.
};

struct Translation {
  SourceProfile profile;
  KernelSignature signature;
  KernelText text;
  bool cooperative = false;  // Uses tiles, so that a whole block runs each launch index.
  int shared_bytes = 0;      // Shared memory that its tiles need on this device.
  std::shared_ptr<const ir::Module> module;
  const Dialect* dialect = nullptr;
  bool has_contiguous_variant = false;  // Warp's CPU entry point calls the kernel's <true> instance where it can.
  BackwardText backward;                // Empty until add_backward().
};

// Translates a record's python_source. Throws Refusal, with lines counted from the start of that text.
Translation translate(std::string_view python_source, Device device, const Dialect& dialect);

// Needs the translation's module. Throws Refusal where kgen cannot be sure of the text.
void add_backward(Translation& translation, Device device);

}  // namespace kgen
