// Kernels drawn from the language's grammar: one result, updated within any nest of branches and loops, and stored.
#pragma once

#include "generators/composer/composer.h"

namespace kgen::gen {

// Writes all that follows the guards, with the `subject` in it if it can.
bool compose_freely(Composer& composer, Traits subject);

}  // namespace kgen::gen
