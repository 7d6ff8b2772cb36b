// The conditions and values that a transfer's statements are made of.
#pragma once

#include <initializer_list>
#include <string_view>

#include "generators/composer/author.h"
#include "generators/grammar/places.h"

namespace kgen::gen {

class TransferTerms : Author {
 public:
  TransferTerms(Composer& composer, Places& places) : Author(composer), places_(places) {}

  // A factor on the weight of anything that has these traits.
  double liking(Traits traits) const;

  // Each mostly holds if `usually`, and otherwise mostly fails. A condition joins one or more checks.
  NodeId condition(bool usually);
  NodeId check(bool usually);

  NodeId fetch(const Role& role);  // An element of an input.
  NodeId expression(const Role& content, int depth);
  NodeId formula(const Role& content);
  NodeId constant(const Type& type);
  NodeId updated(NodeId target, const Role& content);  // A value that depends on the target's old one.

 private:
  NodeId check_count(bool usually);
  NodeId check_toggle(bool usually);
  NodeId choice_or_flag(std::string_view role, std::initializer_list<std::string_view> members);
  NodeId negated(NodeId test) { return builder_.unary("not", test); }

  Places& places_;
};

}  // namespace kgen::gen
