// Finds the files that kgen uses from an installed Warp.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "language/dialect.h"

namespace kgen {

struct WarpInstall {
  std::string headers;  // The folder that holds builtin.h.
  std::string version;
};

// The Warp that the user has: in KGEN_WARP_DIR, the checkout's .venv, or the active environment. It may be unsupported.
std::optional<WarpInstall> users_warp();

// The folder of this version's builtin.h. Throws Error if there is none, saying how to get it.
std::string find_warp_headers(const Dialect& dialect);

// The text of each header, by its path below that folder.
using WarpHeaders = std::map<std::string, std::string>;
WarpHeaders read_warp_headers(const std::string& folder);

// NVIDIA's math library as bitcode, from Warp or a CUDA toolkit. Throws Error if there is none.
std::string find_libdevice(const Dialect& dialect);

// A file of the CUDA toolkit, such as "bin/ptxas", if one is installed.
std::optional<std::string> find_in_cuda_toolkit(const std::string& relative_path);

}  // namespace kgen
