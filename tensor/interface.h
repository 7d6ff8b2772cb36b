// What a caller of a tensor program needs to know. All of it is read from the PyTorch, docstring included.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "language/difficulty.h"

namespace kgen::tensor {

// What the docstring promises of an input's values.
enum class Domain : std::uint8_t {
  Any,
  Positive,
  Probability,  // Between 0 and 1, both excluded.
  Sign,         // -1 or 1.
  Index,        // From 0 to below `Parameter::bound`.
};

struct Parameter {
  enum class Role : std::uint8_t { Input, Output, Number, Size };

  std::string name;
  Role role = Role::Input;
  std::string type;                // As PyTorch spells it: float32, float16, int32, int64 or bool.
  std::vector<std::string> shape;  // Python expressions over the sizes. Empty for a tensor of one value.
  Domain domain = Domain::Any;
  std::string bound;  // A Python expression too.
};

struct Interface {
  std::vector<Parameter> parameters;  // Of `solve`, in order. Those of `forward` are the inputs and the numbers.
  std::string declaration;            // Of `solve`, under a comment with the shapes of the outputs.
  Difficulty difficulty = Difficulty::Easy;
};

// Both throw Refusal for text that is not such a program.
Interface interface_of(std::string_view torch_source);
// Sizes that the program allows, at which its largest tensor has about so many elements.
std::map<std::string, int> sizes_for(std::string_view torch_source, std::int64_t elements);

}  // namespace kgen::tensor
