// The check that a captured source means what the live kernel means.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace kgen::capture {

// Nothing if the two texts differ only in comments, in spacing, and in a one-to-one renaming of the identifiers that
// hold one of `own_names`. Otherwise it quotes the first lines that differ.
std::optional<std::string> code_difference(std::string_view live, std::span<const std::string> own_names,
                                           std::string_view captured);

}  // namespace kgen::capture
