// Takes out of generated code what gives the answer away, or what no model can predict. It still does the same.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace kgen::exporting {

// These three take Warp's C++ or CUDA.

// Warp quotes the Python in a comment above each statement, and in the message of each assert.
std::string without_quoted_python(std::string_view code);

// The `<L 7>` after a quoted line, and the `// kernel.py:7` above a helper.
std::string without_line_markers(std::string_view code);

// The `adj_` function that Warp prints for each helper, where it has no body.
std::string without_empty_adjoints(std::string_view code);

// The names, such as Body_1f2e3d4c, that the structs of the Python source have in the code. One is left out if the
// code would be ambiguous without its hash.
std::vector<std::string> hashed_struct_names(std::string_view code, std::string_view python_source);

// For code of any stage: mangled symbols stay well formed.
std::string without_struct_hashes(std::string code, const std::vector<std::string>& hashed_names);

// The names in code of any stage that Warp made from those of the source's functions and structs: weigh_0,
// Body_1f2e3d4c and the entry point.
std::set<std::string> made_up_names(std::string_view code, std::string_view python_source);

// A generated kernel's specification opens with the generator's own words for it, which no stage holds.
std::string without_purpose(std::string specification, std::string_view purpose);

}  // namespace kgen::exporting
