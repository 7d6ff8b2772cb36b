// The commonest kind of real kernel: it finds its place, tests a few things, and copies, clears or updates some arrays.
#pragma once

#include "generators/composer/composer.h"

namespace kgen::gen {

bool compose_transfer(Composer& composer);

}  // namespace kgen::gen
