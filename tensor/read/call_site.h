// Which operator a call names, and which expression each of its parameters gets.
#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "language/syntax.h"

namespace kgen::tensor {

bool is_module(const syntax::Node& expression);  // torch, F, math, or a part of one.

struct CallSite {
  explicit CallSite(const syntax::Node& call);

  std::string_view name;
  std::vector<const syntax::Node*> positional;  // The object of a method comes first.
  std::map<std::string_view, const syntax::Node*> keywords;
};

}  // namespace kgen::tensor
