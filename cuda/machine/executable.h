// A compiled program: its code in this process, and what the machine and the checks must know about that code.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "cuda/machine/memory.h"
#include "cuda/ptx/statement.h"
#include "extractor/run/access_history.h"
#include "extractor/run/simt/block.h"

namespace kgen::cuda {

using run::Access;

// A place in device code that uses memory, waits or loops.
struct Site {
  std::uint32_t id = 0;
  std::uint32_t line = 0;  // In the user's source, or 0.
  std::uint32_t bytes = 0;
  std::uint32_t alignment = 1;
  Access access = Access::Read;
  bool is_volatile = false;
  bool acquires = false;      // An atomic or volatile look at a value that another thread may have signalled.
  bool signals = false;       // A volatile store in a kernel that has fences or such looks.
  bool only_decides = false;  // A read whose value is only compared.

  bool is_plain() const {
    return !is_volatile && !acquires && !signals && access <= Access::Write && alignment == bytes;
  }
};

// Each basic block has two rows of counters, one for each way out of it, with a column for each lane.
struct BasicBlock {
  std::uint32_t arithmetic = 0;
  std::uint32_t instructions = 0;
};

struct BlockRange {
  std::uint32_t first = 0;
  std::uint32_t end = 0;
};

struct Parameter {
  std::uint32_t offset;
  std::uint32_t bytes;
};

struct Kernel {
  void (*code)(const std::byte* parameters) = nullptr;
  std::vector<Parameter> parameters;
  std::uint32_t max_threads = run::kMaxBlockSize;
  std::size_t shared_bytes = 0;
  std::size_t local_bytes = 0;
  BlockRange blocks;

  std::size_t parameter_bytes() const {
    return parameters.empty() ? 0 : parameters.back().offset + parameters.back().bytes;
  }
};

struct Variable {
  std::string symbol;
  std::string name;
  Space space = Space::Global;
  std::size_t bytes = 0;
  Address address = 0;        // As the program sees it.
  std::byte* data = nullptr;  // Its first contents. Null for shared memory.
};

// What device code reads and writes without a call.
struct Registers {
  std::int64_t steps_left = 0;
  std::uint32_t site = 0;
  std::uint32_t* lane_counters = nullptr;
  std::array<run::simt::Dim3, 4> coordinates;  // Of a thread as it starts: threadIdx, blockIdx, blockDim and gridDim.
};
inline Registers registers;

// An argument, as prelude.cuh reads it.
struct EntryValue {
  int kind;
  std::uint64_t bits;
};

struct Executable {
  std::vector<Site> sites{1};  // The first stands for none.
  // The barriers at which all threads must meet, each with the sites that lie beyond it and any loop around it.
  std::map<std::uint32_t, std::vector<std::uint32_t>> barriers;
  std::vector<BasicBlock> blocks{{1, 1}};  // The first stands for each further instruction of some inline PTX.
  BlockRange function_blocks;              // Those outside the kernels.
  std::vector<ptx::Statement> statements;
  std::map<std::string, Kernel> kernels;
  std::vector<Variable> variables;
  void (*construct)() = nullptr;  // Registers the kernels, and then makes the globals.
  void (*entry)(const EntryValue* values, int count) = nullptr;
};

}  // namespace kgen::cuda
