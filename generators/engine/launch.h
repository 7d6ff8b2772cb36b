// Draws the shape of the launch, and writes the thread's indices.
#pragma once

#include "generators/engine/draft.h"
#include "generators/grammar/subject.h"

namespace kgen::gen {

// Gives the quantity of common.txt that must follow, such as the guard of a launch that is too large, or else nothing.
std::string_view open_kernel(Draft& draft, const Subject& subject, const Job& job);

}  // namespace kgen::gen
