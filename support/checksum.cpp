#include "support/checksum.h"

#include <xxhash.h>

#include <algorithm>
#include <charconv>
#include <new>

#include "support/file.h"

namespace kgen {

Checksum::Checksum() : state_(XXH3_createState(), [](XXH3_state_s* state) { XXH3_freeState(state); }) {
  if (!state_) throw std::bad_alloc();
  XXH3_64bits_reset(state_.get());
}

void Checksum::add(std::string_view bytes) { XXH3_64bits_update(state_.get(), bytes.data(), bytes.size()); }

std::uint64_t Checksum::add_file(const std::string& path, std::uint64_t limit) {
  File file(path, File::Mode::Read);
  char block[1 << 16];
  std::uint64_t total = 0;
  while (const std::size_t count = file.read({block, std::min<std::uint64_t>(sizeof block, limit - total)})) {
    add({block, count});
    total += count;
  }
  return total;
}

std::uint64_t Checksum::value() const { return XXH3_64bits_digest(state_.get()); }

std::optional<std::uint64_t> parse_hex64(std::string_view digits) {
  std::uint64_t value = 0;
  if (digits.size() != 16 || std::from_chars(digits.begin(), digits.end(), value, 16).ptr != digits.end()) return {};
  return value;
}

}  // namespace kgen
