// Finds which parts of a source's constants its kernel reads, so that a record can leave out the rest.
//
// A trial source marks each part in question as `__watched__(7, value)`, or as `__watched__(7)` if the value is not at
// hand. Reading the part adds 7 to the set of reads. To hold it in a collection, or to count it, is not to read it.
#pragma once

#include "extractor/lower/object.h"

namespace kgen::lower {

inline constexpr std::string_view kWatchedPart = "__watched__";
// Unpacking into this name does not read the item.
inline constexpr std::string_view kUnreadTarget = "__unread__";

// The value of a collection's item. Throws Refusal if it is not at hand, having noted the read.
Object read_item(const Object& item, const Node& at);

// As read_item(), and of a collection each item at any depth.
Object read_whole(const Object& object, const Node& at);

}  // namespace kgen::lower
