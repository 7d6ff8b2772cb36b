#include "generators/idioms/catalog.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace kgen::gen {

std::span<const Idiom> catalog() {
  static const std::vector<Idiom> all = [] {
    using enum Topic;
    const std::pair<Topic, IdiomList> topics[] = {
        {Scalars, kScalarIdioms},    {Branches, kBranchIdioms},    {Loops, kLoopIdioms},
        {Atomics, kAtomicIdioms},    {Integers, kIntegerIdioms},   {Vectors, kVectorIdioms},
        {Matrices, kMatrixIdioms},   {Particles, kParticleIdioms}, {Meshes, kMeshIdioms},
        {Bodies, kBodyIdioms},       {Joints, kJointIdioms},       {Fields, kFieldIdioms},
        {Stencils, kStencilIdioms},  {Images, kImageIdioms},       {Learning, kLearningIdioms},
        {Signals, kSignalIdioms},    {Guards, kGuardIdioms},       {Bounds, kBoundsIdioms},
        {Interior, kInteriorIdioms},
    };
    std::vector<Idiom> idioms;
    for (const auto& [topic, list] : topics) {
      for (const IdiomText& text : list) idioms.emplace_back(text, topic);
    }
    return idioms;
  }();
  return all;
}

// The catalog is in the order of the topics.
std::span<const Idiom> idioms_on(Topic topic) { return std::ranges::equal_range(catalog(), topic, {}, &Idiom::topic); }

}  // namespace kgen::gen
