#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace kgen::stats {

// Counts the held-out records whose text some training record has too. It keeps eight bytes a record.
class Overlap {
 public:
  void add(std::string_view text, bool is_held_out);
  std::uint64_t shared();

 private:
  std::vector<std::uint64_t> trained_;
  std::vector<std::uint64_t> held_out_;
};

}  // namespace kgen::stats
