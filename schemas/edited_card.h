// The one part of a card that kgen keeps up after the user has edited it.
#pragma once

#include <string>

#include "schemas/manifest.h"

namespace kgen {

// The card, changed just so far that load_dataset() finds today's files, and serves no old rows from its cache.
std::string refreshed_card(std::string card, const Manifest& manifest);

}  // namespace kgen
