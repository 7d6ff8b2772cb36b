// A volume's voxels as the NanoVDB grid that Warp's headers read.
#pragma once

#include <cstddef>
#include <functional>
#include <span>

#include "language/launch.h"

namespace kgen::run {

// The grid's own header and that of its tree, which must stand at the volume's id.
inline constexpr std::size_t kVolumeHeaderBytes = 736;

struct VolumeParts {
  std::span<const double> voxels;  // Three indices for each.
  std::span<const double> values;
  std::span<const double> background;  // One number or three, as each value has.
  std::span<const double> voxel_size;
  std::span<const double> translation;
};

// `allocate` gives zeroed bytes that come after the header.
void build_volume(const VolumeParts& parts, std::byte* header, const std::function<std::byte*(std::size_t)>& allocate);

}  // namespace kgen::run
