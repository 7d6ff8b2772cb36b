#include "tensor/operators/operators.h"

#include <map>

namespace kgen::tensor {

const syntax::Node* find_operator(std::string_view name) {
  static const syntax::Tree kTree = syntax::parse(
#include "elementwise.txt.inc"
#include "layers.txt.inc"
#include "layout.txt.inc"
#include "reductions.txt.inc"
#include "windows.txt.inc"
  );
  static const auto kDefinitions = [] {
    std::map<std::string_view, const syntax::Node*> definitions;
    for (const syntax::Node* definition : kTree.statements) definitions[definition->text] = definition;
    return definitions;
  }();
  const auto found = kDefinitions.find(name);
  return found == kDefinitions.end() ? nullptr : found->second;
}

std::string_view numpy_spellings() {
  return
#include "numpy.txt.inc"
      ;
}

}  // namespace kgen::tensor
