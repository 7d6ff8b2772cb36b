#include "extractor/project/options.h"

#include <fmt/core.h>

#include <algorithm>

#include "extractor/lower/program.h"
#include "extractor/project/gather.h"
#include "extractor/project/option_effects.h"

namespace kgen::project {
namespace {

using Reach = OptionChange::Reach;
using Time = OptionChange::Time;

constexpr int kMaxMergeDepth = 16;
// A program turns these on for one run, to debug it. They are a kernel's own only if importing its file sets them.
constexpr std::string_view kRunOptions[] = {"mode", "lineinfo", "deterministic"};

bool is_among(const Key& option, std::span<const std::string_view> names) {
  return std::ranges::any_of(names, [&](std::string_view name) { return option.may_be(name); });
}

// The `module` argument of its decorator, or null.
const Node* module_argument(const Node& kernel) {
  for (const Node* decorator : kernel.decorators) {
    for (const Node* argument : decorator->is(Kind::Call) ? decorator->children : syntax::Nodes()) {
      if (argument->is(Kind::Keyword) && argument->text == "module" && (*argument)[0].text != "None")
        return &(*argument)[0];
    }
  }
  return nullptr;
}

bool reaches(const OptionChange& change, const Changes& changes, const Placed& kernel) {
  const std::string& file = kernel.scope->module->path;
  const Node* named = module_argument(*kernel.node);
  if (!change.dictionary.empty() && changes.find_exactly(change.dictionary_scope, change.dictionary) == nullptr)
    return false;
  // A computed name in wp.config is one from a command line or a file of settings.
  if (change.option.exact ? is_among(change.option, kRunOptions) : change.reach == Reach::Config) {
    if (change.time != Time::Import || (change.option.exact && !change.is_direct) ||
        (change.file != file && !changes.imports_at_any_depth(file, change.file)))
      return false;
  }
  switch (change.reach) {
    case Reach::File: return change.subject == file && named == nullptr;
    case Reach::NamedModule:
      return named != nullptr && (change.subject == file || key_of(*named).may_be(change.subject));
    case Reach::Config: break;
  }
  // wp.config is the whole program's. It counts where importing the kernel's file sets it, or a script that does so.
  if (change.file == file) return true;
  if (change.time == Time::Call) return false;
  return changes.imports_at_any_depth(change.file, file) ||
         (change.time == Time::Import && changes.imports_at_any_depth(file, change.file));
}

bool is_at(const OptionChange& change, const PythonModule& module, const Node& statement) {
  return change.file == module.path && change.line == statement.location.line &&
         change.column == statement.location.column;
}

bool is_plain_option_call(Resolver& resolver, const Placed& placed) {
  if (!placed.node->is(Kind::Expression) || placed.scope->owner != nullptr) return false;
  const Node& call = (*placed.node)[0];
  if (!call.is(Kind::Call) || call.children.size() != 2 || call[1].is(Kind::Keyword)) return false;
  return std::ranges::any_of(trace(resolver.modules(), *placed.scope, call[0]), [](const Target& target) {
    return target.is_warp("set_module_options") && target.rest.size() == 1;
  });
}

// Warp reads wp.config.max_unroll when it first hears of a module.
bool precedes_all_of_warp(const PythonModule& module, const Placed& setting) {
  return std::none_of(module.statements.data(), &setting, [](const Placed& placed) {
    bool calls = false;
    walk_header(*placed.node, [&](const Node& node) { calls |= node.is(Kind::Call) && node[0].text != "init"; });
    return calls || !placed.node->decorators.empty();
  });
}

// A record leaves out an option that serves one run or one machine, or whose value only Python knows.
bool is_omitted(Resolver& resolver, Scope& scope, const Key& option, const Node& value) {
  if (option.text == "mode") return key_of(value) != Key{"release", true};
  if (option.text == "cpu_compiler_flags") return true;
  const std::optional<bool> is_set = evaluate_condition(resolver, scope, value);
  return !is_set || (*is_set && is_among(option, kRunOptions));
}

// Adds the values that a record leaves out of this dictionary of options, and their names.
void find_omitted(Resolver& resolver, Scope& scope, const Node& dictionary, NodeSet& values, std::set<Key>& names,
                  int depth = 0) {
  for_each_entry(dictionary, [&](const Key& option, const Node* value) {
    if (option.exact && is_omitted(resolver, scope, option, *value)) {
      values.insert(value);
      names.insert(option);
    }
    if (option.exact || depth == kMaxMergeDepth) return;
    if (const auto named = only_dictionary(resolver.modules(), scope, *value))
      find_omitted(resolver, *named->scope, *named->node, values, names, depth + 1);
  });
}

KernelOptions work_out_options(Resolver& resolver, const Placed& kernel) {
  const PythonModule& module = *kernel.scope->module;
  KernelOptions options;
  for (const OptionChange& change : resolver.changes().options()) {
    if (reaches(change, resolver.changes(), kernel)) options.doubts.push_back(change);
  }
  const auto is_about_unrolling = [](const OptionChange& change) {
    return change.reach == Reach::Config && change.option.may_be("max_unroll");
  };
  const bool sets_unrolling_once = std::ranges::count_if(options.doubts, is_about_unrolling) == 1;
  for (const Placed& placed : module.statements) {
    if (placed.scope->owner != nullptr) continue;
    const auto is_here = [&](const OptionChange& change) { return is_at(change, module, *placed.node); };
    const auto doubt = std::ranges::find_if(options.doubts, is_here);
    const bool is_call = is_plain_option_call(resolver, placed);
    if (!is_call && doubt == options.doubts.end()) continue;
    const Certainty runs = resolver.runs(placed.guard);
    if (runs == Certainty::Maybe) continue;
    std::set<Key> omitted;
    if (runs == Certainty::Yes && is_call) {
      options.calls.push_back(placed.node);
      find_omitted(resolver, *placed.scope, (*placed.node)[0][1], options.omitted, omitted);
    } else if (runs == Certainty::Yes) {
      if (!sets_unrolling_once || !is_about_unrolling(*doubt) || !doubt->option.exact || doubt->value.empty() ||
          !placed.node->is(Kind::Assign) || module_argument(*kernel.node) != nullptr ||
          !precedes_all_of_warp(module, placed)) {
        continue;
      }
      options.max_unroll = *doubt;
    }
    std::erase_if(options.doubts, [&](const OptionChange& it) { return is_here(it) && !omitted.contains(it.option); });
  }
  return options;
}

}  // namespace

bool may_change_text(const Key& option, bool in_config) {
  if (option.exact && option.text == "lineinfo") return false;  // It only adds #line directives.
  if (!in_config) return !option.exact || !lower::is_option_without_effect(option.text);
  return std::ranges::any_of(kTextOptions, [&](std::string_view name) { return option.may_be(name); });
}

const KernelOptions& find_options(Resolver& resolver, const Placed& kernel) {
  const Node* named = module_argument(*kernel.node);
  std::optional<KernelOptions>& known =
      resolver.known_options(*kernel.scope->module, named != nullptr ? named->source : "");
  if (!known) known = work_out_options(resolver, kernel);
  return *known;
}

void check_doubts(const std::vector<OptionChange>& doubts, const std::string& source, const Placed& kernel,
                  const Dialect& dialect) {
  std::set<std::tuple<Reach, Key, std::string>> tried;
  for (const OptionChange& doubt : doubts) {
    if (!tried.emplace(doubt.reach, doubt.option, doubt.value).second || !affects_kernel(doubt, source, dialect))
      continue;
    const std::string what = !doubt.option.exact            ? "an option that only Python can name"
                             : doubt.reach == Reach::Config ? "wp.config." + doubt.option.text
                                                            : fmt::format("the option `{}`", doubt.option.text);
    throw ProjectRefusal(reason::kAmbiguousOption,
                         fmt::format("its code depends on {}, which {} may set", what, doubt.place),
                         kernel.scope->module->position(*kernel.node));
  }
}

}  // namespace kgen::project
