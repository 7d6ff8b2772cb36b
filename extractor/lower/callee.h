// What a call in the IR calls: its meaning, for printers that translate it, and its spelling in Warp's C++.
#pragma once

#include <cstdint>
#include <string_view>

namespace kgen::ir {

struct Function;

enum class Intrinsic : std::uint8_t {
  Compute,  // Any other builtin, such as `sin` or `mesh_query_ray`. Its name says which.
  Helper,
  Tile,  // Any builtin that makes, reads or changes a tile.

  // Values.
  Copy,
  Convert,      // wp.float32(x)
  Reinterpret,  // wp.cast(x, type)
  Not,
  Where,
  MakeComposite,  // A vector, matrix, quaternion or transform.
  MakeIdentity,
  MakeStruct,
  MakeTuple,
  MakeSlice,
  Extract,  // (whole, indices...)

  // Variables.
  Assign,      // (variable, value)
  UpdatePart,  // (variable, indices..., value)

  // Memory.
  ElementAddress,    // (array, indices...)
  ComponentAddress,  // (pointer, indices...)
  View,              // (array, indices...)
  Load,              // (pointer)
  Store,             // (pointer, value)
  StoreElement,      // (array, indices..., value)
  Atomic,            // (array, indices..., operands...)
  Length,
  LowerBound,

  // Launches and loops.
  ThreadIndex,
  BlockSize,
  MakeRange,
  ReverseRange,
  NextItem,
};

// How a write combines its operand with what is there.
enum class Update : std::uint8_t { Replace, Add, Subtract, Min, Max, And, Or, Xor, CompareAndSwap };

struct Callee {
  Intrinsic intrinsic = Intrinsic::Compute;
  std::string_view name;             // "add", "vec_t", "builtin_tid2d", "blend_0"
  bool global = false;               // Outside the wp:: namespace.
  Update update = Update::Replace;   // For UpdatePart and Atomic.
  const Function* helper = nullptr;  // For Helper, and for a Tile builtin that applies one.
};

// The function of Warp's C++ library that has this name. The name must outlive the result.
Callee native(std::string_view name, bool global = false);

inline Callee tile_native(std::string_view name) { return {Intrinsic::Tile, name}; }

}  // namespace kgen::ir
