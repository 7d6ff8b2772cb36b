#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace kgen {

// XXH3, which is the same on every platform.
std::uint64_t hash64(std::string_view bytes, std::uint64_t seed = 0);

// Sixteen lower-case hex digits.
std::string hex64(std::uint64_t value);

// The 32 raw bytes of SHA-256.
std::string sha256(std::string_view bytes);

std::string to_hex(std::string_view bytes);

}  // namespace kgen
