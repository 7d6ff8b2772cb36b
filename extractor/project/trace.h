// Finds what an expression may stand for, through aliases, containers, imports and Python's reflection.
// It ignores the order in which statements run, so it errs towards finding too much.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "extractor/project/modules.h"

namespace kgen::project {

// A name or key. One that only Python could compute is known by how it starts, if at all.
struct Key {
  std::string text;
  bool exact = false;

  bool may_be(std::string_view name) const { return exact ? name == text : name.starts_with(text); }
  auto operator<=>(const Key&) const = default;
};

Key key_of(const Node& expression);

// Calls `visit` with each key of a dictionary and its value, or with no key and a part that is not written out.
template <typename Visit>
void for_each_entry(const Node& dictionary, const Visit& visit) {
  if (dictionary.is(Kind::Keyword)) return visit(Key{std::string(dictionary.text), true}, &dictionary[0]);
  if (dictionary.is(Kind::Call) && dictionary[0].is_name("dict")) {
    for (const Node* part : dictionary.children.subspan(1)) for_each_entry(*part, visit);
    return;
  }
  if (!dictionary.is(Kind::Dict)) return visit(Key(), &dictionary);
  for (std::size_t index = 0; index + 1 < dictionary.children.size(); index += 2) {
    if (dictionary[index].is(Kind::Starred)) {
      for_each_entry(dictionary[index][0], visit);
    } else {
      visit(key_of(dictionary[index]), &dictionary[index + 1]);
    }
  }
}

// One thing done to an object. `a.b[0] = 1` does Attribute, Item and Write to `a`.
struct Step {
  enum class Action : std::uint8_t {
    Attribute,
    Item,
    Call,
    Write,   // Replaces or deletes what the step before it names.
    Extend,  // As Write, but only to a list or dictionary: `x += y` makes a new number or vector.
  };

  Action action;
  Key key;
  const Node* call = nullptr;

  bool is(Action other) const { return action == other; }
  bool is_attribute(std::string_view name) const { return is(Action::Attribute) && key.exact && key.text == name; }
  bool writes() const { return action >= Action::Write; }
  auto operator<=>(const Step&) const = default;

  static Step attribute(std::string_view name) { return {Action::Attribute, {std::string(name), true}}; }
  static Step item(Key key = {}) { return {Action::Item, std::move(key)}; }
};

using Steps = std::vector<Step>;

// Somewhere that the steps lead.
struct Target {
  enum class Sort : std::uint8_t {
    Rebound,     // `name` in `scope` gets another value.
    Mutated,     // The value of `name` in `scope` changes in place.
    Parameter,   // `rest` is done to the parameter `node` of the function `scope`.
    Definition,  // `rest` is done to the function `node`, which stands in `scope`.
    Method,      // As Definition, with its first argument already given.
    Dictionary,  // The literal `node`, which `name` in `scope` is assigned.
    Module,      // The module `scope` itself.
    Library,     // `rest` is done to the top-level package `name`, which is not the project's. `scope` imports it.
  };

  Sort sort;
  Scope* scope;
  Key name;
  const Node* node = nullptr;
  Steps rest;

  bool is_warp(std::string_view member) const {
    return sort == Sort::Library && name.text == "warp" && !rest.empty() && rest[0].is_attribute(member);
  }
};

std::vector<Target> trace(Modules& modules, Scope& scope, const Node& expression, const Steps& steps = {});
std::vector<Target> trace_name(Modules& modules, Scope& scope, std::string_view name, const Steps& steps = {});

// The literal that the expression names, if a module assigns it that and nothing else.
std::optional<Target> only_dictionary(Modules& modules, Scope& scope, const Node& expression);

}  // namespace kgen::project
