#include "extractor/project/edits.h"

#include <algorithm>
#include <functional>
#include <utility>

namespace kgen::project {

constexpr std::less<> kBefore;

void Edits::replace(std::string_view original, std::string replacement) {
  by_end_.insert_or_assign(original.end(), Edit{original.begin(), std::move(replacement)});
}

bool Edits::covers(std::string_view text) const {
  const auto edit = by_end_.lower_bound(text.end());
  return edit != by_end_.end() && !kBefore(text.begin(), edit->second.start);
}

std::string Edits::apply(std::string_view text) const {
  std::string result;
  const char* copied = text.begin();
  for (auto edit = by_end_.upper_bound(copied); edit != by_end_.end() && kBefore(edit->second.start, text.end());
       ++edit) {
    if (!kBefore(edit->second.start, copied))
      result.append(copied, edit->second.start).append(edit->second.replacement);
    copied = std::min(edit->first, text.end(), kBefore);
  }
  return result.append(copied, text.end());
}

}  // namespace kgen::project
