// Finds the files that kgen uses from an installed Warp.
#pragma once

#include <map>
#include <optional>
#include <string>

namespace kgen::compile {

// The folder that holds Warp's builtin.h. Throws Error if there is none of the right version, saying how to get it.
std::string find_warp_headers();

// The text of each header, by its path below that folder.
using WarpHeaders = std::map<std::string, std::string>;
WarpHeaders read_warp_headers(const std::string& folder);

// NVIDIA's math library as bitcode, from Warp or a CUDA toolkit. Throws Error if there is none.
std::string find_libdevice();

// A file of the CUDA toolkit, such as "bin/ptxas", if one is installed.
std::optional<std::string> find_in_cuda_toolkit(const std::string& relative_path);

}  // namespace kgen::compile
