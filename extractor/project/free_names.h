// The names that a definition takes from outside itself.
#pragma once

#include <string_view>
#include <unordered_set>
#include <vector>

#include "language/syntax.h"

namespace kgen::project {

struct FreeName {
  enum class Use : std::uint8_t {
    AtDefinition,  // Python looks it up as it runs the statement: a value, an annotation or a default.
    InBody,        // Warp looks it up when it lowers the function.
    InStatic,      // A local's name inside wp.static(), where a global of that name wins.
    AsOperator,    // `mul` for a `*`, in case a helper has that name.
  };

  std::vector<std::string_view> path;  // a.b.c
  const syntax::Node* node;
  Use use;
};

using NodeSet = std::unordered_set<const syntax::Node*>;

// For a function, or any statement or expression without a body. What is `absent` is passed over.
std::vector<FreeName> free_names(const syntax::Node& node, const NodeSet& absent = {});

// The names in a.b.c; empty for any other expression.
std::vector<std::string_view> dotted_path(const syntax::Node& node);

}  // namespace kgen::project
