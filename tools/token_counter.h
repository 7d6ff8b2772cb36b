// Counts tokens with the user's Hugging Face tokenizer, through Python's `tokenizers`.
#pragma once

#include <tbb/enumerable_thread_specific.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "support/python.h"

namespace kgen {

class TokenCounter {
 public:
  // A model's name on the Hub, its folder, or a tokenizer.json. Throws Error if that cannot be loaded.
  explicit TokenCounter(std::string tokenizer);

  // One count for each text, without special tokens. Safe from many threads.
  std::vector<std::uint64_t> count(const std::vector<std::string_view>& texts) const;

 private:
  std::string tokenizer_;
  std::string python_;
  mutable tbb::enumerable_thread_specific<std::unique_ptr<PythonScript>> scripts_;
};

}  // namespace kgen
