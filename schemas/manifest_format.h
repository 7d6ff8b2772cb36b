// What the writer and the reader of manifests agree on.
#pragma once

#include <cstdint>
#include <string_view>

#include "support/hash.h"

namespace kgen {

inline constexpr std::string_view kKindNames[] = {"generated", "merged", "extracted", "joined"};

// A checkpoint's last field is the checksum of all the bytes before that field's name.
inline std::uint64_t checkpoint_checksum(std::string_view text) {
  return hash64(text.substr(0, text.rfind("\"checksum\"")));
}

}  // namespace kgen
