// Turns a rule's tokens into calls on the builder.
#pragma once

#include <span>

#include "generators/engine/planner.h"

namespace kgen::gen {

struct Reading {
  Tokens tokens;
  const Quantity* result = nullptr;  // That the rule defines.
  const Quantity* what = nullptr;
  Phrase comment = {};  // For its first statement.
  bool is_obvious = false;
};

// Writes the statements, each after those that derive what it needs. Returns the place of its own first one.
std::size_t read_rule(Draft& draft, Planner& planner, const Reading& reading);

NodeId read_formula(Draft& draft, Planner& planner, const Reading& reading, std::span<const NodeId> arguments);

}  // namespace kgen::gen
