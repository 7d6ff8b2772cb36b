#include "generators/jobs/subject.h"

#include <algorithm>
#include <set>
#include <utility>

namespace kgen::gen {
namespace {

// The newline before a line at the margin, and all up to the next such line.
std::string_view take_entry(std::string_view& code) {
  std::size_t end = code.find('\n', 1);
  while (end < code.size() - 1 && code[end + 1] == ' ') end = code.find('\n', end + 1);
  const std::string_view entry = code.substr(0, end);
  code.remove_prefix(entry.size());
  return entry;
}

// Adds up a job with all that it derives, if every choice goes the shortest way or the longest.
class Extreme {
 public:
  Extreme(const Subject& subject, bool longest) : subject_(subject), longest_(longest) {}

  int cost = 0;
  int choices = 0;
  Traits needs = 0;
  Traits offers = 0;

  void add(const Idiom& idiom) {
    needs |= idiom.needs;
    choices += idiom.has_random_parts ? 6 : 0;
    for (const Token& token : idiom.tokens)
      choices += static_cast<int>(token.optional || (token.kind == TokenKind::Brace && token.is("|")));
    for (const Token* token : idiom.instantiate(~Traits{0}, random_, longest_ ? 1 : 0)) {
      cost += static_cast<int>(token->operation != nullptr ||
                               (token->kind != TokenKind::Symbol && token->kind > TokenKind::Comment));
      const auto rules = subject_.rules.find(token->text);
      if (token->kind != TokenKind::Name || rules == subject_.rules.end() || !seen_.insert(token->text).second)
        continue;
      for (const Idiom& rule : rules->second) offers |= rule.offers;
      choices += static_cast<int>(rules->second.size()) - 1;
      const auto [shortest, longest] = std::ranges::minmax_element(rules->second, {}, &Idiom::cost);
      add(longest_ ? *longest : *shortest);
    }
  }

 private:
  const Subject& subject_;
  bool longest_;
  RandomStream random_{0, 0, "cost"};
  std::set<std::string_view> seen_;
};

}  // namespace

Subject::Subject(const SubjectText& text)
    : domain{text.noun,
             "",
             text.index_names,
             text.size_names,
             text.batch_noun,
             text.struct_names,
             1,
             0,
             text.rank,
             {},
             {&find_role("datum"), &find_role("point"), &find_role("matrix")}},
      needs_float32(text.needs_float32),
      block_wide(text.block_wide) {
  std::string_view comment;
  for (std::string_view code = text.code; !code.empty();) {
    const std::string_view entry = take_entry(code);
    const std::string_view line = entry.substr(1, entry.find('\n', 1) - 1);
    const std::string_view block = entry.substr(line.size() + 1);
    if (line.empty()) continue;
    if (line.starts_with("# ")) {
      comment = line.substr(2);
    } else if (line.starts_with("job ")) {
      jobs.emplace_back(IdiomText{line.substr(4, line.size() - 5), std::exchange(comment, {}), block}, Topic::Scalars);
    } else {
      const std::string_view head = line.substr(0, line.find_first_of(":/ "));
      rules[head].emplace_back(IdiomText{head, std::exchange(comment, {}), block.empty() ? entry : block},
                               Topic::Scalars);
    }
  }
  for (Job& job : jobs) {
    Extreme least(*this, false);
    Extreme most(*this, true);
    least.add(job);
    most.add(job);
    job.subject = this;
    job.choices = most.choices;
    job.least_cost = least.cost;
    job.most_cost = std::max(most.cost, least.cost + 1);
    job.needs = least.needs | (text.rank > 1 ? trait::kNdArray : 0);
    job.offers |= job.needs | least.offers | most.offers;
  }
}

const std::deque<Subject>& subjects() {
  static const std::deque<Subject> all = [] {
    std::deque<Subject> list;
    for (const SubjectText* text :
         {&kActuatorSubject, &kAttentionSubject, &kBookkeepingSubject, &kClothSubject, &kConstraintSubject,
          &kContactSubject, &kKinematicsSubject, &kLatticeSubject, &kNeighbourSubject, &kRaySubject, &kRewardSubject,
          &kSparseSubject, &kSurfaceSubject, &kTileSubject}) {
      list.emplace_back(*text);
    }
    return list;
  }();
  return all;
}

}  // namespace kgen::gen
