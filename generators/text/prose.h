// Sentences about a kernel, put together from the summaries of its steps.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "generators/builder/program.h"
#include "generators/text/names.h"

namespace kgen::gen {

std::string wording(const Phrase& phrase, const Domain& domain);
std::string capitalized(const std::string& text);

// "scale the value" becomes "scales the value".
std::string third_person(std::string_view phrase);

// "a", "a and b", "a, b and c".
std::string listed(std::span<const std::string> items);

// In the imperative, and at most `width` long if one step's summary is. Empty if no step has a summary.
std::string docstring(const Program& program, std::size_t width);

// What the kernel does for each item, such as "integrates the velocity". Empty if no step has a summary.
std::string summary(const Program& program);

std::string description(const Program& program, const Names& names);

}  // namespace kgen::gen
