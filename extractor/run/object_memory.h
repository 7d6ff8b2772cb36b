// A launch's meshes, BVHs, hash grids and volumes, laid out as the queries in Warp's headers expect them.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "language/launch.h"

namespace kgen::run {

// Rounds the objects' numbers to their types. Throws Rejected if one is malformed, or an input names one that is
// absent.
void normalize_objects(Launch& launch);

// Read-only memory at the addresses that object_id() gives, so a process has one at a time.
//
// Warp's own trees differ by device and version, so no example may depend on the order of a query's hits. Here a tree
// is a single leaf: reversing it then changes the winner of every tie.
class ObjectMemory {
 public:
  ObjectMemory() = default;
  ~ObjectMemory();
  ObjectMemory(const ObjectMemory&) = delete;
  ObjectMemory& operator=(const ObjectMemory&) = delete;

  void hold(const std::vector<SpatialObject>& objects, bool reversed);

 private:
  void release();

  std::vector<SpatialObject> held_;
  bool reversed_ = false;
  std::span<std::byte> memory_;
};

}  // namespace kgen::run
