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

struct Translation {
  SourceProfile profile;
  KernelSignature signature;
  KernelText text;
  bool cooperative = false;  // Uses tiles, so that a whole block runs each launch index.
  int shared_bytes = 0;      // Shared memory that its tiles need on this device.
  std::shared_ptr<const ir::Module> module;
  const Dialect* dialect = nullptr;
  bool has_contiguous_variant = false;  // Warp's CPU entry point calls the kernel's <true> instance where it can.
};

// Translates a record's python_source. Throws Refusal, with lines counted from the start of that text.
Translation translate(std::string_view python_source, Device device = Device::Cpu,
                      const Dialect& dialect = oldest_dialect());

}  // namespace kgen
