// What turns a target's code into something that runs.
#pragma once

namespace kgen::eval {

struct Trial;
struct TrialCode;

struct Toolchain {
  // It is called in the sandbox, and throws Rejected. Null if the code goes to NVIDIA's tools and a real GPU.
  TrialCode (*read)(const Trial& trial) = nullptr;
  bool is_lent_support = false;
  bool suits_both_devices = false;  // So it runs as CUDA where it needs a block.
  bool is_optimised = false;        // Its reference is the record's optimised code for the CPU.

  bool needs_real_gpu() const { return read == nullptr; }
};

extern const Toolchain kClang;
extern const Toolchain kLowering;
extern const Toolchain kJit;
extern const Toolchain kPtxas;

}  // namespace kgen::eval
