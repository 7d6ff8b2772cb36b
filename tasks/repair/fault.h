// The mistakes that people make, as edits to right code. Whether an edit breaks it is for the judge to say.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kgen::repair {

struct Edit {
  std::string_view place;  // A part of the code, which may be empty.
  std::string text;        // What stands there instead.
};

struct Fault {
  std::string_view name;     // The row's `fault`.
  double weight;             // Higher where few programs allow it, so that the kinds come out about even.
  std::string_view reasons;  // The verdicts that show it, with spaces between them.
  std::vector<Edit> (*edits_of)(std::string_view code);
};

inline constexpr std::string_view kUnstableSoftmax = "unstable_softmax";

std::span<const Fault> python_faults();
std::span<const Fault> cuda_faults();

// The places are parts of `code`. Of two that overlap, the first counts.
std::string edited(std::string_view code, std::vector<Edit> edits);

// From the start of one part of a text to the end of another.
inline std::string_view spanning(std::string_view first, std::string_view last) { return {first.begin(), last.end()}; }

// The lines that hold the part, with the last one's end.
std::string_view lines_around(std::string_view code, std::string_view part);

// The spaces that open the part's first line.
std::string_view indentation_at(std::string_view code, std::string_view part);

std::string dedented(std::string_view lines, std::size_t spaces);

}  // namespace kgen::repair
