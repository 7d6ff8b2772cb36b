// The sizes at which a program is tested.
#pragma once

#include "support/random.h"
#include "tensor/graph/program.h"

namespace kgen::tensor {

// Throws Refusal if even its least sizes would take too long to evaluate.
void refuse_if_too_large(const Program& program);

// All give sizes that the program allows, with the derived ones. A size may stay small to bound the work.
Sizes small_sizes(const Program& program, RandomStream& random);   // Unequal, and few enough for a reader.
Sizes ragged_sizes(const Program& program, RandomStream& random);  // Several tiles and blocks, none filled.
Sizes round_sizes(const Program& program);                         // Multiples of 4 or more, where vectors apply.
Sizes with_one_long(const Program& program, const std::string& size, RandomStream& random);

// Doubles each size in turn, while no tensor of the program has more elements than that.
Sizes doubled_up_to(const Program& program, std::int64_t elements);

}  // namespace kgen::tensor
