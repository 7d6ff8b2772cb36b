// Finds the headers that programs are compiled against.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace kgen::cuda {

struct Toolkit {
  std::vector<std::string> nvidia_headers;
  std::string libdevice;
  std::string clang_headers;
  std::string clang;  // It is not run. Its place helps to find the standard library.
};

// From NVIDIA's packages on PyPI. Throws Error if they are missing, saying how to get them.
Toolkit find_toolkit();

// What each program starts with.
std::string prelude_text();

// Some headers that are slow to parse, a bit for each.
using HeaderSet = std::uint32_t;

// Those that the source includes before anything that could change their meaning.
HeaderSet leading_headers(std::string_view source);
std::string include_lines(HeaderSet headers);

}  // namespace kgen::cuda
