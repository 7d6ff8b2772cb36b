#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct XXH3_state_s;

namespace kgen {

// hash64() of bytes that arrive in pieces.
class Checksum {
 public:
  Checksum();

  void add(std::string_view bytes);
  // Adds the start of a file, and returns how many bytes that was: fewer than `limit` if the file ends first.
  std::uint64_t add_file(const std::string& path, std::uint64_t limit = UINT64_MAX);
  std::uint64_t value() const;

 private:
  std::unique_ptr<XXH3_state_s, void (*)(XXH3_state_s*)> state_;
};

// The inverse of hex64().
std::optional<std::uint64_t> parse_hex64(std::string_view digits);

}  // namespace kgen
