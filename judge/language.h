// The targets: what a model can be asked to write. Each is one entry of the table in language.cpp.
#pragma once

#include <string>
#include <string_view>

#include "judge/answer/notation.h"
#include "judge/toolchain.h"

namespace kgen::eval {

struct Language {
  std::string_view name;  // As --target spells it. The stage of that name holds the reference.
  Notation notation;
  const Toolchain& toolchain;
  bool on_gpu = false;
  bool is_backward = false;

  // A backward function is always lent its helpers, and a whole module never.
  bool may_define_helpers() const { return toolchain.is_lent_support && !is_backward; }
};

const Language& language_named(std::string_view name);  // Throws UsageError, listing the choices.
std::string language_names();                           // With commas.

// The language of the kernel that the text defines, or null.
const Language* language_of(std::string_view text);

}  // namespace kgen::eval
