#include "extractor/project/changes.h"

#include "support/ranges.h"

namespace kgen::project {

ScopeName name_of(const Scope& scope) {
  const SourceLocation location = scope.owner != nullptr ? scope.owner->location : SourceLocation();
  return {scope.module->path, location.line, location.column};
}

void Changes::add(const Scope& scope, const Key& name, const Change& change) {
  OfScope& known = scopes_[name_of(scope)];
  if (name.exact) {
    known.by_name.try_emplace(name.text, change);
  } else {
    known.by_prefix.try_emplace(name.text, change);
  }
}

void Changes::add_import(const std::string& importer, const std::string& imported) {
  imports_[importer].insert(imported);
  all_imports_.clear();
}

const Change* Changes::find_exactly(const ScopeName& scope, std::string_view name) const {
  const OfScope* known = lookup(scopes_, scope);
  return known != nullptr ? lookup(known->by_name, name) : nullptr;
}

const Change* Changes::find(const Scope& scope, std::string_view name) const {
  if (const Change* change = find_exactly(scope, name)) return change;
  const auto known = scopes_.find(name_of(scope));
  if (known == scopes_.end()) return nullptr;
  for (const auto& [prefix, change] : known->second.by_prefix) {
    if (name.starts_with(prefix)) return &change;
  }
  return nullptr;
}

const Change* Changes::find_in_library(const std::string& path) const { return lookup(library_, path); }

const std::set<std::string>& Changes::imports_of(const std::string& importer) const {
  static const std::set<std::string> kNone;
  const auto found = imports_.find(importer);
  return found != imports_.end() ? found->second : kNone;
}

bool Changes::imports_at_any_depth(const std::string& importer, const std::string& imported) const {
  const auto [known, is_new] = all_imports_.try_emplace(importer);
  for (std::vector<const std::string*> pending(is_new ? 1 : 0, &importer); !pending.empty();) {
    const std::set<std::string>& next = imports_of(*pending.back());
    pending.pop_back();
    for (const std::string& path : next) {
      if (known->second.insert(path).second) pending.push_back(&path);
    }
  }
  return known->second.contains(imported);
}

}  // namespace kgen::project
