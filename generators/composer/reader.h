// Turns an idiom's tokens into calls on the builder.
#pragma once

#include <functional>
#include <vector>

#include "generators/composer/composer.h"

namespace kgen::gen {

// What the rules of one job share.
class Surroundings {
 public:
  virtual ~Surroundings() = default;

  // Derives each quantity that the tokens name and that is not in sight.
  virtual void derive_all(Tokens tokens) = 0;

  virtual bool is_quantity(std::string_view name) const = 0;
  // A local, a setting or an array; kNone if none is in sight.
  virtual VariableId find(std::string_view name) const = 0;
  virtual void introduce(std::string_view name, VariableId variable) = 0;
};

// Writes one rule of a job, which defines the quantity `head`. The comment goes above its first statement.
void read_rule(Composer& composer, Tokens tokens, std::string_view head, Phrase comment, Surroundings& surroundings);

// Writes the statements, and leaves the idiom's results pending. They inherit a role only if the idiom
// `keeps_meaning`: a clamped pressure is a pressure, but a polynomial of one is just a number.
void read_idiom(Composer& composer, Tokens tokens, std::vector<Binding> bindings, bool keeps_meaning);

// Builds a single expression. `fill` supplies the value for each name and each `$` hole in it.
NodeId read_formula(Composer& composer, Tokens tokens, const std::function<NodeId(const Token&)>& fill);

}  // namespace kgen::gen
