#include "support/version.h"

namespace kgen {

std::string_view kgen_version() { return KGEN_VERSION; }

}  // namespace kgen
