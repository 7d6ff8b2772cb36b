// Makes a model's C++ or CUDA into text that compiles against Warp's headers.
#pragma once

#include <string>
#include <string_view>

#include "extractor/translate.h"

namespace kgen::eval {

struct CppAnswer {
  KernelText text;
  bool includes_standard_library = false;
  bool defines_forward = false;
};

// Adds the parts of `support` that the code does not define itself, puts a stand-in in the place of standard headers,
// and leaves out host code that shows how to call the forward function. The code's lines keep their numbers.
CppAnswer assemble_cpp(std::string_view code, std::string_view support, std::string_view forward_name);

// Gives each struct that `support` defines its real name in `code`, where the hash suffix is missing or wrong.
std::string with_struct_hashes(std::string_view code, std::string_view support);

}  // namespace kgen::eval
