// Operations on one memref. Its dynamic axes are the Warp array's, and the static ones are those of an element.
#pragma once

#include "extractor/lower/callee.h"
#include "extractor/mlir/ssa/arithmetic.h"

namespace kgen::mlir {

Value extent(Value memref, int axis);

// Warp's indices for the leading axes, as MLIR's.
Values positions_in(Value memref, Arguments indices);

// Where the positions stop short of the memref's axes, a vector starts at zero in the others.
Value load(Value memref, Values positions, const Ty& type);
void store(Value value, Value memref, Values positions);

// What is left when the leading axes are fixed.
Value view(Value memref, const Values& positions);

// As in Warp, a vector is updated one component at a time. Gives the old value.
Value atomic_update(ir::Update update, Value memref, const Values& positions, Arguments operands,
                    int first_component = 0);

// Binary search in a sorted array, which as in Warp gives the last position rather than one past it.
Value lower_bound(Value memref, Value begin, Value end, Value value);

}  // namespace kgen::mlir
