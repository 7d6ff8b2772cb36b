// Expands the grammar into PyTorch text, reading each line as it goes so that later ones can ask for shapes.
#pragma once

#include <string>
#include <vector>

#include "support/random.h"
#include "tensor/graph/program.h"

namespace kgen::tensor {

struct Sketch {
  Program program;  // Without outputs.
  std::vector<std::string> statements;
  std::vector<std::string> outputs;
  std::vector<std::string> words;
  std::vector<std::string> phrases;
  double bits = 0;  // How unlikely its structure was.
};

// `fullness` multiplies the odds of each step that a rule may leave out. Throws Refusal.
Sketch draw_sketch(std::string_view rule, Type real_type, double fullness, RandomStream& random);

}  // namespace kgen::tensor
