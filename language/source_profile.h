#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace kgen {

namespace syntax {
struct Node;
struct Tree;
}  // namespace syntax

// What a record's metadata says about its python_source, from the syntax alone.
struct SourceProfile {
  std::string kernel_name;
  std::uint64_t structure = 0;        // Hash of the syntax tree with names numbered and literals blanked.
  std::vector<std::string> features;  // Sorted, such as "atomic" or "early_return".
  int kernel_lines = 0;               // From `def` to the kernel's last line.
};

// Throws Refusal if the text does not parse or holds no kernel.
SourceProfile profile_source(std::string_view python_source);
SourceProfile profile_kernel(const syntax::Tree& tree, const syntax::Node& kernel);

}  // namespace kgen
