#include "generators/grammar/subject.h"

#include <algorithm>
#include <charconv>
#include <set>
#include <utility>

#include "generators/grammar/table_rules.h"
#include "support/error.h"
#include "support/ranges.h"
#include "support/text.h"

namespace kgen::gen {
namespace {

constexpr std::string_view kSubjectTexts[] = {
#include "subjects.inc"
};

constexpr std::string_view kJobKinds[] = {"job", "transfer", "test", "formula"};  // In the order of JobKind.

bool is_common(std::string_view text) { return text.find("\nsubject common") != std::string_view::npos; }

// A line at the margin, and all up to the next such line.
std::string_view take_entry(std::string_view& text) {
  std::size_t end = text.find('\n');
  while (end < text.size() - 1 && text[end + 1] == ' ') end = text.find('\n', end + 1);
  const std::string_view entry = text.substr(0, end);
  text.remove_prefix(std::min(entry.size() + 1, text.size()));
  return entry;
}

double number_in(std::string_view text) {
  double number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

std::vector<int> digits_in(std::string_view list) {
  return transformed(split(list, '/'), [](std::string_view digit) { return digit.front() - '0'; });
}

// A general role stands for all that have its form.
RoleSet roles_in(std::string_view list) {
  RoleSet set;
  for (const std::string_view key : split(list, '/')) {
    for (const Role& role : roles()) {
      if (key == "any" || &role == &find_role(key) || general_role(role) == &find_role(key)) set.set(role_number(role));
    }
  }
  return set;
}

// Adds up a job with all that it derives, if every choice goes the shortest way or the longest.
struct Extreme {
  bool longest;
  int cost = 0;
  int rank = 0;
  Traits needs = 0;
  RandomStream random{0, 0, "cost"};
  Dice dice{random};
  std::set<const Quantity*> seen = {};

  void add(const Rule& rule) {
    needs |= rule.needs;
    rank = std::max(rank, rule.rank);
    for (const Token* token : rule.instantiate({~Traits{0}, longest ? 1.0 : 0.0}, dice)) {
      cost += static_cast<int>(token->operation != nullptr ||
                               (token->kind != TokenKind::Symbol && token->kind > TokenKind::Comment));
      const Quantity* quantity = token->kind == TokenKind::Name ? token->quantity : nullptr;
      if (!quantity || quantity->rules.empty() || (quantity->is_stored && !longest) || !seen.insert(quantity).second)
        continue;
      const auto [least, most] = std::ranges::minmax_element(quantity->rules, {}, &Rule::cost);
      add(longest ? *most : *least);
    }
  }
};

void measure(Job& job) {
  Extreme least{.longest = false};
  Extreme most{.longest = true};
  least.add(job);
  most.add(job);
  job.least_cost = least.cost;
  job.most_cost = std::max(most.cost, least.cost + 1);
  job.needs |= least.needs;
  if (job.roles.none()) job.rank = std::max(least.rank, most.rank);
  job.derives = contains(job.tokens, "derive", &Token::text);
  job.repeats = std::ranges::any_of(job.tokens, &Token::repeated);
}

}  // namespace

Subject::Subject(std::string_view text, const Subject* common) {
  read(text);
  for (auto& [name, quantity] : quantities) {
    for (Rule& rule : quantity.rules) link(rule, &quantity, common);
    if (quantity.role) topics.push_back(&quantity);
  }
  for (Job& job : jobs) link(job, nullptr, common);
  spread_reach();
  for (Job& job : jobs) {
    measure(job);
    if (std::ranges::min(axes) > 1) job.needs |= trait::kNdArray;
    job.reach |= job.needs;
  }
}

void Subject::read(std::string_view text) {
  std::string_view summary;
  while (!text.empty()) {
    const std::string_view entry = take_entry(text);
    if (entry.starts_with("subject ")) {
      read_header(entry);
    } else if (entry.starts_with("# ")) {
      summary = entry.substr(2);
    } else if (!entry.empty() && !entry.starts_with("//")) {
      read_entry(entry, std::exchange(summary, {}));
    }
  }
}

void Subject::read_header(std::string_view line) {
  for (const std::string_view field : split(line, ' ')) {
    const std::string_view key = field.substr(0, field.find('='));
    const std::string_view value = field.substr(field.find('=') + 1);
    if (key == "item") domain.noun = value;
    if (key == "index") domain.index_names = value;
    if (key == "size") domain.size_names = value;
    if (key == "batch") domain.batch_noun = value;
    if (key == "struct") domain.struct_names = value;
    if (key == "weight") weight = number_in(value);
    if (key == "axes") axes = digits_in(value);
    if (key == "widths") widths = digits_in(value);
    needs_float32 |= key == "float32";
    block_wide |= key == "block_wide";
    if (key == "with_table") read(words_.emplace_back(table_rules()));
  }
}

Quantity& Subject::quantity_named(std::string_view names) {
  const auto [entry, is_new] = quantities.try_emplace(first_name(names));
  if (is_new) {
    std::string& words = words_.emplace_back(entry->first);
    const bool is_flag = words.starts_with("is_") || words.starts_with("should_");
    if (is_flag)
      words += " flag";
    else
      std::ranges::replace(words, '_', ' ');
    entry->second = {.noun = {entry->first, words}, .names = names};
  }
  return entry->second;
}

void Subject::read_entry(std::string_view entry, std::string_view summary) {
  const bool is_last = entry.starts_with("last ");
  if (is_last) entry.remove_prefix(entry.find(' ') + 1);
  const std::size_t start = entry.starts_with('(') ? entry.find(' ') + 1 : 0;
  const double entry_weight = start > 0 ? number_in(entry.substr(1)) : 1;
  entry.remove_prefix(start);
  const std::string_view line = entry.substr(0, entry.find('\n'));
  const std::string_view block = entry.substr(line.size());
  const std::vector<std::string_view> words = split(line.substr(0, line.find_last_not_of(':') + 1), ' ');
  if (words[0] == "stored" || words[0] == "state") {
    for (std::string_view item : std::span(words).subspan(1)) {
      item = item.substr(0, item.find(','));
      Quantity& quantity = quantity_named(item.substr(0, item.find(':')));
      quantity.is_stored = true;
      quantity.is_state = words[0] == "state";
      quantity.role =
          item == quantity.names ? role_in_name(quantity.noun.name) : &find_role(item.substr(item.find(':') + 1));
      if (!quantity.role) throw InternalError("no role is in the name " + std::string(item));
    }
  } else if (words[0] == "builtin") {
    Quantity& quantity = quantity_named(words[1]);
    quantity.noun.words = words_.emplace_back("wp." + std::string(words[1]));
    quantity.role = &find_role("scalar");
  } else if (const auto* kind = std::ranges::find(kJobKinds, words[0]); kind != std::end(kJobKinds)) {
    Job& job = jobs.emplace_back("", summary, block);
    job.names = words[1];
    job.kind = static_cast<JobKind>(kind - kJobKinds);
    job.weight = entry_weight;
    if (words.size() > 2) job.roles = roles_in(words[3]);
  } else {
    const std::string_view head = line.substr(0, line.find_first_of(":/( "));
    Quantity& quantity = quantity_named(head);
    quantity.is_formula = line[head.size()] == '(';
    const std::string_view code =
        block.empty() ? std::string_view(words_.emplace_back("\n" + std::string(line))) : block;
    quantity.rules.emplace_back(quantity.is_formula ? "" : head, summary, code).weight = entry_weight;
    quantity.rules.back().is_last = is_last;
  }
}

void Subject::link(Rule& rule, const Quantity* head, const Subject* common) {
  for (Token& token : rule.tokens) {
    const bool is_hole =
        token.kind == TokenKind::Input || token.kind == TokenKind::Output || token.kind == TokenKind::Setting;
    if (!is_hole && token.kind != TokenKind::Name) continue;
    const std::string_view name = token.text.substr(is_hole ? 1 : 0);
    const Quantity* quantity = lookup(quantities, name);
    if (is_hole) {
      if (quantity && quantity->is_stored) token.quantity = quantity;
      if (token.role || token.generic || token.quantity) continue;
      throw InternalError("no role is in the name " + std::string(token.text));
    }
    const Quantity* shared = common ? lookup(common->quantities, name) : nullptr;
    if (!quantity && shared &&
        (shared->is_formula
             ? &token != &rule.tokens.back() && (&token)[1].is("(")
             : std::ranges::any_of(quantities, [](const auto& each) { return each.second.role != nullptr; }))) {
      quantity = shared;
    }
    token.quantity = quantity;
    const bool is_defined_here = quantity == head && quantity && !rule.modifies;
    if (!quantity || is_defined_here || contains(rule.operands, quantity)) continue;
    rule.operands.push_back(quantity);
    if (quantity->is_stored) rule.offers |= traits_of(*quantity->role);
  }
}

void Subject::spread_reach() {
  const auto update = [](Rule& rule) {
    rule.reach = rule.offers;
    for (const Quantity* operand : rule.operands) rule.reach |= operand->reach;
    return rule.reach;
  };
  for (bool changed = true; std::exchange(changed, false);) {
    for (auto& [name, quantity] : quantities) {
      const Traits before = quantity.reach;
      for (Rule& rule : quantity.rules) quantity.reach |= update(rule);
      changed |= quantity.reach != before;
    }
  }
  for (Job& job : jobs) update(job);
  for (const Quantity* topic : topics) reach |= topic->reach | traits_of(*topic->role);
}

const Subject& common_subject() {
  static const Subject common(*std::ranges::find_if(kSubjectTexts, is_common), nullptr);
  return common;
}

const std::deque<Subject>& subjects() {
  static const std::deque<Subject> all = [] {
    std::deque<Subject> list;
    for (const std::string_view text : kSubjectTexts) {
      if (!is_common(text)) list.emplace_back(text, &common_subject());
    }
    return list;
  }();
  return all;
}

}  // namespace kgen::gen
