// How hard a kernel is to translate, by the statements of its whole source, helpers included.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace kgen {

enum class Difficulty : std::uint8_t { Easy, Medium, Hard };
inline constexpr std::array<std::string_view, 3> kDifficultyNames = {"easy", "medium", "hard"};

inline std::string_view name_of(Difficulty difficulty) { return kDifficultyNames[static_cast<int>(difficulty)]; }

// A source that does not parse is hard.
Difficulty difficulty_of(std::string_view python_source);

}  // namespace kgen
