// Sentences about a kernel, put together from the phrases of its job and its rules.
#pragma once

#include <string>
#include <string_view>

#include "generators/builder/program.h"
#include "generators/text/names.h"

namespace kgen::gen {

std::string plural(std::string_view noun);
std::string capitalized(std::string text);

// The text with a noun for each WHAT and ITEM.
std::string filled_in(std::string_view text, std::string_view what, const Domain& domain);

std::string wording(const Phrase& phrase, const Program& program);

// What the kernel is for, as a sentence without its stop.
std::string purpose_of(const Program& program);

// That, what it reads and writes, and its steps.
std::string description(const Program& program, const Names& names);

}  // namespace kgen::gen
