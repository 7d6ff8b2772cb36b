// Every idiom. Each file of this folder holds a topic or two, in the notation of composer/idiom.h.
#pragma once

#include <initializer_list>
#include <span>

#include "generators/composer/idiom.h"

namespace kgen::gen {

std::span<const Idiom> catalog();
std::span<const Idiom> idioms_on(Topic topic);

using IdiomList = std::initializer_list<IdiomText>;

extern const IdiomList kAtomicIdioms, kBodyIdioms, kBoundsIdioms, kBranchIdioms, kFieldIdioms, kGuardIdioms,
    kImageIdioms, kIntegerIdioms, kInteriorIdioms, kJointIdioms, kLearningIdioms, kLoopIdioms, kMatrixIdioms,
    kMeshIdioms, kParticleIdioms, kScalarIdioms, kSignalIdioms, kStencilIdioms, kVectorIdioms;

}  // namespace kgen::gen
