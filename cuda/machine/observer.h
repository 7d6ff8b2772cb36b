// The device only executes. Each check, and the count of costs, learns from it through these calls.
#pragma once

#include "cuda/machine/executable.h"
#include "extractor/run/simt/block.h"

namespace kgen::cuda {

// One access by a thread, or a whole copy by the host, just before it is made. Functions that are not inlined take a
// copy, so that the others can keep it in registers.
struct Use {
  Site site;
  Region* region;  // Null for an address that is none of the device's.
  Address address;
  std::size_t bytes;
  const std::byte* stored = nullptr;  // Null for a read.

  std::size_t offset() const { return address - region->start; }
};

struct Launch {
  const Kernel* kernel = nullptr;
  run::simt::Dim3 grid;
  run::simt::Dim3 block;
  std::size_t dynamic_shared_bytes = 0;
  bool cooperative = false;
};

// As cudaStream_t has it: 0 and 1 are the default stream. Those that do not wait for that one are odd.
using Stream = std::uint64_t;

struct StreamStep {
  // runtime_api.cuh has the same.
  enum Kind : std::uint8_t { Create, Enqueue, Record, FollowEvent, AwaitEvent, AwaitStream, AwaitAll } kind;
  Stream stream = 0;
  std::uint64_t event = 0;
};

class Observer : public run::simt::Observer {
 public:
  virtual void use(const Use& /*use*/) {}
  virtual void use_by_host(const Use& /*use*/) {}
  virtual void store_by_host(const Use& /*use*/) {}  // After that, once the values are known.
  virtual void copy_with_host(std::size_t /*bytes*/) {}
  virtual void step_streams(const StreamStep& /*step*/) {}
  virtual void fault(Address /*address*/) {}  // The processor's.
  virtual void release(const Region& /*region*/) {}
  virtual void leave_local(std::int64_t /*offset*/, std::size_t /*size*/) {}
  virtual void peek(const Use& /*use*/) {}  // The read within an atomic update.

  // A block is put aside while it waits for another.
  virtual void begin_launch(const Launch& /*launch*/) {}
  virtual void begin_block() {}
  virtual void put_block_aside() {}
  virtual void take_block_up() {}
  virtual void end_block() {}
  virtual void deadlock() {}
  virtual void fence(bool /*for_grid*/) {}

  // Each variable starts with `fill` in its bytes, and the code has found one that still holds them.
  virtual void fill_local(std::byte& /*fill*/) {}
  virtual void read_unset_local() {}
};

}  // namespace kgen::cuda
