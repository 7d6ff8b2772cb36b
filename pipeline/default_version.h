#pragma once

#include <string>

namespace kgen {

// That of the user's Warp. With none, or an unsupported one, the newest, of which stderr is told once.
const std::string& default_warp_version();

}  // namespace kgen
