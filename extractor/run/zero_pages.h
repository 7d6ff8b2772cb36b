#pragma once

#include <cstddef>
#include <span>
#include <utility>

namespace kgen::run {

// Memory straight from the system, which starts as zeros. Much of it comes in huge pages where the system has them, as
// a fault or a fork costs about the same for a page of any size.
class ZeroPages {
 public:
  ZeroPages() = default;
  explicit ZeroPages(std::size_t bytes);  // Throws std::bad_alloc.
  ZeroPages(ZeroPages&& other) noexcept : bytes_(std::exchange(other.bytes_, {})) {}
  ZeroPages& operator=(ZeroPages&& other) noexcept {
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~ZeroPages();

  std::byte* data() const { return bytes_.data(); }
  std::size_t size() const { return bytes_.size(); }  // It may be more than was asked for.

 private:
  std::span<std::byte> bytes_;
};

}  // namespace kgen::run
