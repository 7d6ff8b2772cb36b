// Draws the shape of the launch, and writes the thread's indices.
#pragma once

#include "generators/engine/draft.h"
#include "generators/grammar/subject.h"

namespace kgen::gen {

// Gives the quantity of common.txt that must follow, such as the guard of a launch that is too large, or else nothing.
std::string_view open_kernel(Draft& draft, const Subject& subject, const Job& job);

// For a launch over other extents than the items, or with no `axes` of one thread. The thread has no item yet.
void launch_over(Draft& draft, std::span<const VariableId> indices, std::span<const int> axes);

// Gives the thread that item. If `item` holds the arguments of a range, the rest of the kernel runs for each in turn.
void move_thread(Draft& draft, NodeId item);

}  // namespace kgen::gen
