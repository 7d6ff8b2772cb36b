#include "language/builtins.h"

#include "language/builtin_table.h"
#include "language/library_rules.h"
#include "language/names.h"
#include "support/error.h"
#include "support/ranges.h"
#include "support/text.h"

namespace kgen {
namespace {

bool accept(std::string_view& text, std::string_view expected) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  if (!text.starts_with(expected)) return false;
  text.remove_prefix(expected.size());
  return true;
}

std::string_view take_until(std::string_view& text, std::string_view ends) {
  const std::string_view word = text.substr(0, text.find_first_of(ends));
  text.remove_prefix(word.size());
  return word;
}

// overload: ','.(NAME ': ' pattern ['=' literal])* '->' ','.pattern* ['as ' ['::'] NAME]
BuiltinOverload take_overload(std::string_view& text, std::string_view name) {
  BuiltinOverload overload{.native_name = name};
  while (!accept(text, "->")) {
    const std::string_view parameter = take_until(text, ":");
    if (!accept(text, ": ")) throw InternalError("bad signature for " + std::string(name));
    overload.parameters.push_back({parameter, TypePattern::take(text)});
    if (accept(text, "=")) overload.parameters.back().default_value = take_until(text, ", ");
    accept(text, ",");
  }
  if (!accept(text, "void")) {
    do {
      accept(text, "");
      overload.results.push_back(TypePattern::take(text));
    } while (accept(text, ","));
  }
  if (accept(text, "as ")) {
    overload.global = accept(text, "::");
    overload.native_name = take_until(text, " ");
  }
  return overload;
}

using Table = NameTable<Builtin>;

Table read_table(const LibraryRules& rules) {
  Table table;
  for (BuiltinRow row : builtin_rows()) {
    if (row.facts.only_with != nullptr && !(rules.*row.facts.only_with)) continue;
    const bool exported = !accept(row.name, "_");
    Builtin& builtin = table.try_emplace(row.name, Builtin{row.name, {}, row.facts.safe_range, exported}).first->second;
    for (; !row.signatures.empty(); accept(row.signatures, "|"))
      builtin.overloads.push_back(take_overload(row.signatures, row.name));
  }
  return table;
}

NameTable<AdjointRule> read_adjoints() {
  NameTable<AdjointRule> rules;
  for (BuiltinRow row : builtin_rows()) {
    accept(row.name, "_");
    if (row.signatures.empty()) rules[row.name] = row.facts.adjoint;
    for (; !row.signatures.empty(); accept(row.signatures, "|"))
      rules[take_overload(row.signatures, row.name).native_name] = row.facts.adjoint;
  }
  for (const auto& [rule, names] : native_adjoints()) {
    for (const std::string_view name : split(names, ' ')) rules[name] = rule;
  }
  return rules;
}

}  // namespace

AdjointFacts adjoint_facts(std::string_view native_name, const CallTypes& types, const Dialect& dialect) {
  static const auto kRules = read_adjoints();
  const AdjointRule* rule = lookup(kRules, native_name);
  return rule != nullptr && (rule->only == nullptr || rule->only(types, dialect.library)) ? rule->facts
                                                                                          : AdjointFacts{};
}

const Builtin* find_builtin(std::string_view name, const Dialect& dialect) {
  static const auto kTables =
      transformed(supported_dialects(), [](const Dialect& it) { return read_table(it.library); });
  return lookup(kTables[&dialect - supported_dialects().data()], name);
}

std::optional<Type> builtin_result(std::string_view name, std::span<const Type> arguments) {
  const Builtin* builtin = find_builtin(name, oldest_dialect());
  return builtin != nullptr ? builtin_result(*builtin, arguments) : std::nullopt;
}

std::optional<Type> builtin_result(const Builtin& builtin, std::span<const Type> arguments) {
  for (const BuiltinOverload& overload : builtin.overloads) {
    PatternBindings bindings;
    bool matches = arguments.size() <= overload.parameters.size();
    for (std::size_t index = 0; matches && index < overload.parameters.size(); ++index) {
      const BuiltinParameter& parameter = overload.parameters[index];
      matches = index < arguments.size() ? parameter.pattern.match(arguments[index], bindings)
                                         : !parameter.default_value.empty();
    }
    if (!matches) continue;
    if (overload.results.size() <= 1)
      return overload.results.empty() ? Type() : overload.results[0].instantiate(bindings);
    return Type::tuple(transformed(overload.results, [&](const TypePattern& it) { return it.instantiate(bindings); }));
  }
  return std::nullopt;
}

Interval builtin_safe_range(std::string_view name) {
  const Builtin* builtin = find_builtin(name, newest_dialect());
  return builtin != nullptr ? builtin->safe_range : Interval{};
}

}  // namespace kgen
