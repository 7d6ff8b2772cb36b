#include "tensor/programs/grammar.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <string>

#include "support/error.h"
#include "support/text.h"

namespace kgen::tensor {
namespace {

constexpr std::string_view kGrammar =
#include "analysis.txt.inc"
#include "attention.txt.inc"
#include "convolution.txt.inc"
#include "dense.txt.inc"
#include "losses.txt.inc"
#include "pointless.txt.inc"
#include "pointwise.txt.inc"
#include "rearranging.txt.inc"
    ;

using Rules = std::map<std::string_view, std::vector<Alternative>>;

Alternative alternative_from(std::string_view header) {
  int weight = 1;
  header.remove_prefix(std::from_chars(header.data(), header.data() + header.size(), weight).ptr - header.data());
  return {1.0 * weight, header.substr(header.starts_with(' ') ? 1 : 0)};
}

Rules parse_rules() {
  Rules rules;
  std::vector<Alternative>* rule = nullptr;
  for (const std::string_view line : split(kGrammar, '\n')) {
    if (line.starts_with('-')) {
      rule->push_back(alternative_from(line.substr(line.size() > 1 ? 2 : 1)));
    } else if (line.starts_with("  if ")) {
      rule->back().condition = line.substr(5);
    } else if (line.starts_with("  ")) {
      rule->back().lines.push_back(line.substr(2));
    } else if (line.ends_with(':') && !line.starts_with('#')) {
      rule = &rules[line.substr(0, line.size() - 1)];
    }
  }
  return rules;
}

}  // namespace

const std::vector<Alternative>& alternatives_of(std::string_view rule) {
  static const Rules kRules = parse_rules();
  const auto found = kRules.find(rule);
  if (found == kRules.end()) throw InternalError("there is no rule " + std::string(rule));
  return found->second;
}

bool undoes_a_step(const std::vector<std::string>& words) {
  const auto has = [](std::string_view line, const std::string& word) {
    return (" " + std::string(line) + " ").find(" " + word + " ") != std::string::npos;
  };
  for (const Alternative& pair : alternatives_of("pointless")) {
    const auto matches = [&](const std::string& first, const std::string& second) {
      return has(pair.caption, first) && std::ranges::any_of(pair.lines, [&](auto line) { return has(line, second); });
    };
    if (std::ranges::adjacent_find(words, matches) != words.end()) return true;
  }
  return false;
}

}  // namespace kgen::tensor
