#include "extractor/project/reads.h"

#include <fmt/core.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "extractor/lower/watched.h"

namespace kgen::project {
namespace {

// Each part that names a constant takes a trial of its own.
constexpr int kMaxTrials = 1000;

bool is_dict_call(const Node& node) { return node.is(Kind::Call) && node[0].is_name("dict"); }

bool is_part(const Node& whole, std::size_t index) {
  const Node& child = whole[index];
  if (child.is(Kind::Starred) || child.is(Kind::Slice)) return false;
  if (whole.is(Kind::Conditional) || whole.is(Kind::Logical)) return index > 0;
  return whole.is(Kind::Tuple) || whole.is(Kind::List);
}

// A key and its value. `name=value` has a Keyword for a key, and a merged dictionary has no value.
struct Entry {
  const Node* key;
  const Node* value;
};

std::vector<Entry> entries_of(const Node& dictionary) {
  std::vector<Entry> entries;
  if (dictionary.is(Kind::Dict)) {
    for (std::size_t index = 0; index < dictionary.children.size(); index += 2)
      entries.push_back({&dictionary[index], dictionary[index].is(Kind::Starred) ? nullptr : &dictionary[index + 1]});
    return entries;
  }
  for (const Node* argument : dictionary.children.subspan(1))
    entries.push_back({argument, argument->is(Kind::Keyword) ? &(*argument)[0] : nullptr});
  return entries;
}

// Its value is at hand in any source.
bool stands_alone(const Node& part) {
  return std::ranges::all_of(free_names(part), [](const FreeName& name) { return name.path[0] == "wp"; });
}

// The text between two operands holds no string, so a `#` there starts a comment.
void append_gap(std::string& text, std::string_view gap) {
  for (std::size_t end = gap.find_first_of("#\\\n"); end != std::string_view::npos; end = gap.find_first_of("#\\\n")) {
    text += gap.substr(0, end);
    text.erase(text.find_last_not_of(" \t") + 1);
    gap.remove_prefix(std::min(gap.find_first_not_of(" \t\n", gap.find('\n', end)), gap.size()));
    const bool is_at_bracket =
        text.ends_with('(') || text.ends_with('[') || gap.starts_with(')') || gap.starts_with(']');
    if (!is_at_bracket) text += ' ';
  }
  text += gap;
}

}  // namespace

GatheredSource Reads::settle(const NodeSet& omitted, const Gather& gather, const Try& attempt) {
  Reads reads(omitted);
  for (int trials = 0; reads.is_trial_; ++trials) {
    reads.watched_.clear();
    reads.differs_from_final_ = false;
    GatheredSource trial = gather(reads);
    if (!reads.differs_from_final_) return trial;
    if (trials == kMaxTrials) {
      throw ProjectRefusal(reason::kLimitExceeded,
                           fmt::format("it reads more than {} items that name other constants", kMaxTrials),
                           trial.lines.back());
    }
    std::set<int> found;
    const auto learn = [&] {
      const std::size_t before = reads.read_.size();
      for (const int number : found) {
        if (number >= 0 && number < std::ssize(reads.watched_)) reads.read_.insert(reads.watched_[number]);
      }
      return reads.read_.size() > before;
    };
    try {
      attempt(trial.text, found);
      reads.is_trial_ = learn();
    } catch (const Refusal& refusal) {
      if (!learn()) throw ProjectRefusal(refusal.reason(), refusal.what(), trial.position_of(refusal.location()));
    }
  }
  return gather(reads);
}

NodeSet Reads::absent_from(const Node& expression) const {
  NodeSet absent;
  add_absent(expression, absent);
  return absent;
}

bool Reads::keeps_entry(const Node& value) const {
  return !omitted_.contains(&value) && (is_trial_ || read_.contains(&value));
}

void Reads::add_absent(const Node& node, NodeSet& absent) const {
  const auto add_part = [&](const Node& part) {
    read_.contains(&part) ? add_absent(part, absent) : void(absent.insert(&part));
  };
  if (node.is(Kind::Dict) || is_dict_call(node)) {
    for (const auto& [key, value] : entries_of(node)) {
      if (value == nullptr) {
        add_absent(*key, absent);
      } else if (!keeps_entry(*value)) {
        absent.insert({key, value});
      } else {
        if (!key->is(Kind::Keyword)) add_part(*key);
        add_part(*value);
      }
    }
    return;
  }
  for (std::size_t index = 0; index < node.children.size() && !node.is(Kind::Unsupported); ++index) {
    if (node.children[index] != nullptr) is_part(node, index) ? add_part(node[index]) : add_absent(node[index], absent);
  }
}

std::string Reads::spell(const Node& expression, const Edits& edits) {
  if (expression.children.empty() || expression.is(Kind::Unsupported)) return edits.apply(expression.source);
  if (expression.is(Kind::Dict) || is_dict_call(expression)) return spell_dictionary(expression, edits);
  std::string text;
  const char* copied = expression.source.begin();
  // The test of a conditional is its first child, but is written second.
  const auto in_order = [&](std::size_t index) {
    return expression.is(Kind::Conditional) && index < 2 ? 1 - index : index;
  };
  for (std::size_t position = 0; position < expression.children.size(); ++position) {
    const std::size_t index = in_order(position);
    const Node* child = expression.children[index];
    if (child == nullptr) continue;
    append_gap(text, {copied, child->source.begin()});
    text += is_part(expression, index) ? spell_part(*child, edits) : spell(*child, edits);
    copied = child->source.end();
  }
  append_gap(text, {copied, expression.source.end()});
  return text;
}

std::string Reads::spell_part(const Node& part, const Edits& edits) {
  if (read_.contains(&part)) return spell(part, edits);
  if (!is_trial_) return "None";
  differs_from_final_ = true;
  const std::size_t number = watched_.size();
  watched_.push_back(&part);
  return stands_alone(part) ? fmt::format("{}({}, {})", lower::kWatchedPart, number, spell(part, edits))
                            : fmt::format("{}({})", lower::kWatchedPart, number);
}

std::string Reads::spell_dictionary(const Node& dictionary, const Edits& edits) {
  std::vector<std::string> kept;
  bool has_unread = false;
  for (const auto& [key, value] : entries_of(dictionary)) {
    if (value == nullptr) {
      kept.push_back(spell(*key, edits));
    } else if (keeps_entry(*value)) {
      const std::string start = key->is(Kind::Keyword) ? fmt::format("{}=", key->text) : spell_part(*key, edits) + ": ";
      kept.push_back(start + spell_part(*value, edits));
    } else {
      has_unread |= !omitted_.contains(value);
    }
  }
  // One that was not empty must stay true.
  if (has_unread && std::ranges::none_of(entries_of(dictionary), [&](Entry it) { return read_.contains(it.value); }))
    kept.emplace_back(dictionary.is(Kind::Dict) ? "None: None" : "_=None");
  return dictionary.is(Kind::Dict) ? fmt::format("{{{}}}", fmt::join(kept, ", "))
                                   : fmt::format("{}({})", edits.apply(dictionary[0].source), fmt::join(kept, ", "));
}

std::string Reads::unread_target(std::string spare) {
  differs_from_final_ |= is_trial_;
  return is_trial_ ? std::string(lower::kUnreadTarget) : std::move(spare);
}

}  // namespace kgen::project
