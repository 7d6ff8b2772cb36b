// Draws the shape of the launch, and writes the thread's indices.
#pragma once

#include "generators/engine/draft.h"
#include "generators/grammar/subject.h"

namespace kgen::gen {

// True if there are more threads than items, so that a guard must follow.
bool open_kernel(Draft& draft, const Subject& subject, const Job& job);

}  // namespace kgen::gen
