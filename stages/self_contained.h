// Parts Warp's support code, and declares it.
#pragma once

#include <string>
#include <string_view>

namespace kgen::exporting {

// Warp's support code, parted by who writes it.
struct PartedSupport {
  std::string helpers;  // The functions of the kernel's own source, which the answer must define.
  std::string given;    // Structs, and the functions that Warp itself writes in Python.
};

PartedSupport part_support(std::string_view support);

// The code's structs with their fields alone, and its functions without their bodies. It leaves out what Warp adds to
// those for their adjoints.
std::string declarations_of(std::string_view code);

}  // namespace kgen::exporting
