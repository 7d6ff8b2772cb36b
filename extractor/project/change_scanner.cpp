#include "extractor/project/change_scanner.h"

#include "extractor/project/main_block.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "extractor/lower/library.h"
#include "extractor/project/options.h"
#include "support/words.h"

namespace kgen::project {
namespace {

namespace fs = std::filesystem;
using Action = Step::Action;
using Reach = OptionChange::Reach;
using Sort = Target::Sort;

constexpr int kMaxModuleDepth = 100;
constexpr int kMaxRounds = 16;  // Of passing what functions do on to their callers in the same file.
// A constant is a few steps deep at most. Longer paths lead into a program's own objects.
constexpr std::size_t kMaxEffectSteps = 4;

using words::is_one_of;

std::string place_of(const Placed& placed) {
  const std::string file = fs::path(placed.scope->module->path).filename().string();
  // A script's text has the preamble above it.
  return file.empty() ? fmt::format("line {}", placed.node->location.line - 1)
                      : fmt::format("{}:{}", file, placed.node->location.line);
}

std::string literal_text(const Node* value) {
  const bool is_simple = value != nullptr && value->is_literal() && value->first_line == value->last_line;
  return is_simple ? std::string(value->source) : "";
}

const Node* argument(const Node& call, std::size_t position, std::string_view name) {
  for (std::size_t index = 1; index < call.children.size(); ++index) {
    const Node& given = call[index];
    if (given.is(Kind::Keyword) ? given.text == name : index == position + 1)
      return given.is(Kind::Keyword) ? &given[0] : &given;
  }
  return nullptr;
}

// A module's __getattr__ stores only names that the module lacks.
bool is_lazy_loader(const Scope& scope) {
  return scope.is_function() && scope.owner->text == "__getattr__" && scope.parent->owner == nullptr;
}

// What a test does to another file or to a library holds for that test alone.
bool is_in_test(const Placed& placed) {
  const std::string file = fs::path(placed.scope->module->path).filename().string();
  return placed.scope->function() != nullptr &&
         (file.starts_with("test_") || file.ends_with("_test.py") || file == "conftest.py");
}

}  // namespace

void ChangeScanner::scan(PythonModule& module) {
  if (!reached_.insert(module.path).second) return;
  for (std::vector<PythonModule*> pending{&module}; !pending.empty();) {
    PythonModule& next = *pending.back();
    pending.pop_back();
    scan_one(next);
    for (const std::string& path : changes_.imports_of(next.path)) {
      if (reached_.insert(path).second) pending.push_back(&modules_.load(path));
    }
  }
}

void ChangeScanner::scan_one(PythonModule& module) {
  if (depth_ > kMaxModuleDepth || !summarized_.insert(module.path).second) return;
  ++depth_;
  add_import(module, module.path.ends_with("/__init__.py") ? ".." : ".");
  std::vector<Call> calls;
  for (const Placed& placed : module.statements) {
    const Node& statement = *placed.node;
    if (statement.is(Kind::Import) || statement.is(Kind::ImportFrom)) scan_imports(placed);
    if (statement.is(Kind::Function)) scan_definition(placed);
    const bool has_value = statement.is(Kind::Assign) || statement.is(Kind::Annotated);
    for (const Node* target : statement.is(Kind::Other) ? statement.children : syntax::targets_of(statement)) {
      if (statement.is(Kind::Annotated) && statement.children.size() == 1) break;
      scan_store(placed, *target, has_value ? statement.children.back() : nullptr);
      if (statement.is(Kind::Augmented))
        record(placed, trace(modules_, *placed.scope, *target, {Step::item(), {Action::Extend}}), nullptr);
    }
    walk_header(statement, [&](const Node& node) {
      if (node.is(Kind::Call)) scan_call(placed, node, calls);
    });
  }
  for (const Call& call : calls) scan_one(*call.callee->module);
  for (int round = 0; round < kMaxRounds; ++round) {
    const std::size_t before = learned_;
    for (Call& call : calls) {
      if (round == 0 || call.callee->module == &module) apply_summary(call);
    }
    if (learned_ == before) break;
  }
  --depth_;
}

void ChangeScanner::scan_imports(const Placed& placed) {
  const PythonModule& module = *placed.scope->module;
  const std::string from(placed.node->text);
  if (placed.node->is(Kind::ImportFrom)) add_import(module, from);
  for (const Node* alias : placed.node->children) {
    if (alias->text == "*") continue;
    add_import(module, fmt::format("{}{}{}", from, from.empty() || from.ends_with('.') ? "" : ".", alias->text));
  }
}

void ChangeScanner::add_import(const PythonModule& importer, const std::string& dotted) {
  try {
    const PythonModule* imported = lower::is_known_module(dotted) ? nullptr : modules_.find(importer, dotted);
    // A folder without __init__.py runs nothing, and Warp's own package is known without being read.
    if (imported != nullptr && fs::exists(imported->path) && !imported->path.ends_with("/warp/__init__.py"))
      changes_.add_import(importer.path, imported->path);
  } catch (const ProjectRefusal&) {  // NOLINT(bugprone-empty-catch): a kernel that needs the file is refused for it
  }
}

// Warp adds a helper to the overloads of whatever helper had its name, wherever that came from.
void ChangeScanner::scan_definition(const Placed& placed) {
  const Node& function = *placed.node;
  const auto mark = [&](const std::vector<Target>& targets, Change::Sort sort, const Node& name) {
    for (const Target& target : targets) {
      if (target.sort != Sort::Definition || !target.rest.empty() || !Binding{target.node}.is_helper()) continue;
      // What stands beside the helper and uses its own name is gathered with it.
      if (target.scope == placed.scope && target.node->text == name.text && !name.is(Kind::Attribute)) continue;
      changes_.add(*target.scope, {std::string(target.node->text), true}, {sort, place_of(placed)});
    }
  };
  if (has_decorator(function, "func") && !placed.scope->is_class())
    mark(trace_name(modules_, *placed.scope, function.text), Change::Sort::Overloaded, function);
  if (const Node* helper = derived_helper(function))
    mark(trace(modules_, *placed.scope, *helper), Change::Sort::GivenDerivative, *helper);
}

void ChangeScanner::scan_store(const Placed& placed, const Node& target, const Node* value) {
  if (target.is(Kind::Attribute)) return write(placed, target[0], {Step::attribute(target.text)}, value);
  if (target.is(Kind::Subscript)) return write(placed, target[0], {Step::item(key_of(target[1]))}, value);
  for (const Node* item : target.children) scan_store(placed, *item, nullptr);
}

void ChangeScanner::scan_call(const Placed& placed, const Node& call, std::vector<Call>& calls) {
  scan_changing_call(placed, call);
  bool sets_options = call[0].text == "set_module_options";
  for (const Target& target : trace(modules_, *placed.scope, call[0])) {
    sets_options |= target.is_warp("set_module_options") && target.rest.size() == 1;
    if ((target.sort != Sort::Definition && target.sort != Sort::Method) || !target.rest.empty()) continue;
    const auto& scopes = target.scope->module->inner_scopes;
    if (const auto callee = scopes.find(target.node); callee != scopes.end())
      calls.push_back({placed, &call, callee->second, target.sort == Sort::Method});
  }
  if (sets_options) scan_option_call(placed, call);
}

// Python's own ways to change an object. They go by name, since a wrong guess only refuses a kernel.
void ChangeScanner::scan_changing_call(const Placed& placed, const Node& call) {
  const Node& callee = call[0];
  const std::string_view name = callee.text;
  std::vector<const Node*> operands(call.children.begin() + 1, call.children.end());
  const bool is_method = is_one_of(name, {"append", "extend", "insert", "remove", "clear", "sort", "reverse", "popitem",
                                          "pop", "setdefault", "update", "__setitem__", "__delitem__", "__iadd__",
                                          "__imul__", "__ior__", "__setattr__", "__delattr__", "set_row"});
  if (is_method && callee.is(Kind::Attribute) && !is_one_of(callee[0].source, {"list", "dict", "type", "object"}))
    operands.insert(operands.begin(), &callee[0]);
  const auto operand = [&](std::size_t index) { return index < operands.size() ? operands[index] : nullptr; };
  const auto key = [&] { return operands.size() > 1 ? key_of(*operands[1]) : Key(); };
  if (operands.empty()) return;
  if (callee.is_name("exec")) {
    if (operands.size() > 1) return write(placed, *operands[1], {Step::item()}, nullptr);
    if (!placed.scope->is_function()) changes_.add(*placed.scope, {}, {Change::Sort::Rebound, place_of(placed)});
  } else if (is_one_of(name, {"setattr", "delattr", "__setattr__", "__delattr__"})) {
    write(placed, *operands[0], {{Action::Attribute, key()}}, operand(2));
  } else if (name == "update") {
    for (const Node* entries : std::span(operands).subspan(1)) {
      for_each_entry(*entries, [&](const Key& entry, const Node* value) {
        write(placed, *operands[0], {Step::item(entry)}, value);
      });
    }
  } else if (is_one_of(name, {"pop", "setdefault", "__setitem__", "__delitem__", "setitem", "delitem"})) {
    write(placed, *operands[0], {Step::item(key())}, operand(2));
  } else if (is_method || is_one_of(name, {"shuffle", "insort", "heapify", "heappush", "heappop",
                                           "transform_set_translation", "transform_set_rotation"})) {
    write(placed, *operands[0], {Step::item()}, nullptr);
  }
}

void ChangeScanner::scan_option_call(const Placed& placed, const Node& call) {
  const Node* options = argument(call, 0, "options");
  if (options != nullptr) scan_options(placed, argument(call, 1, "module"), *placed.scope, *options);
}

void ChangeScanner::scan_options(const Placed& placed, const Node* module, Scope& scope, const Node& options,
                                 int depth) {
  for_each_entry(options, [&](const Key& option, const Node* value) {
    const auto named = option.exact || depth > kMaxRounds ? std::nullopt : only_dictionary(modules_, scope, *value);
    record_module_option(placed, module, option, value, named ? &*named : nullptr);
    if (named) scan_options(placed, module, *named->scope, *named->node, depth + 1);
  });
}

void ChangeScanner::apply_summary(Call& call) {
  const auto found = summaries_.find(name_of(*call.callee));
  if (found == summaries_.end()) return;
  const std::size_t size = found->second.effects.size() + found->second.options.size();
  if (std::exchange(call.applied, size) == size) return;
  const Summary summary = found->second;  // A copy, since a function may call itself.
  const syntax::Nodes parameters = call.callee->owner->children;
  for (const Effect& effect : summary.effects) {
    const Node& parameter = *parameters[effect.parameter];
    const syntax::Nodes before = parameters.first(effect.parameter);
    const auto position = std::ranges::count_if(before, [](const Node* other) { return !other->text.empty(); });
    const bool collects = parameter.op != syntax::Operator::None;
    const Node* given = argument(*call.node, position - static_cast<long>(call.has_receiver), parameter.text);
    if (!collects && given != nullptr)
      record(call.placed, trace(modules_, *call.placed.scope, *given, effect.steps), nullptr);
    if (!collects || effect.steps.size() < 3 || !effect.steps[0].is(Action::Item)) continue;
    for (const Node* collected : call.node->children.subspan(1)) {
      record(call.placed,
             trace(modules_, *call.placed.scope, *collected, {effect.steps.begin() + 1, effect.steps.end()}), nullptr);
    }
  }
  for (OptionChange change : summary.options) {
    change.is_direct = false;
    record_option(call.placed, std::move(change));
  }
}

void ChangeScanner::write(const Placed& placed, const Node& object, Steps steps, const Node* value) {
  if (is_lazy_loader(*placed.scope) && !steps.back().key.exact) return;
  steps.push_back({Action::Write});
  record(placed, trace(modules_, *placed.scope, object, steps), value);
}

void ChangeScanner::record(const Placed& placed, const std::vector<Target>& targets, const Node* value) {
  for (const Target& target : targets) {
    const Steps& rest = target.rest;
    const bool changes_name = target.sort == Sort::Rebound || target.sort == Sort::Mutated;
    if (changes_name && target.scope->module != placed.scope->module && is_in_test(placed)) continue;
    switch (target.sort) {
      case Sort::Rebound: changes_.add(*target.scope, target.name, {Change::Sort::Rebound, place_of(placed)}); break;
      case Sort::Mutated:
        // The resolver reads what a module does to its own __all__.
        if (target.name.text == "__all__" && target.scope->module == placed.scope->module) break;
        changes_.add(*target.scope, target.name, {Change::Sort::Mutated, place_of(placed)});
        break;
      case Sort::Parameter: record_effect(target); break;
      case Sort::Library: record_in_library(placed, target, value); break;
      case Sort::Definition:
        // kernel.options["name"] = value, or the same through kernel.module.
        if (rest.size() >= 3 && rest[rest.size() - 3].is_attribute("options") && rest.back().is(Action::Write)) {
          for (const Reach reach : {Reach::File, Reach::NamedModule}) {
            record_option(placed, {reach, target.scope->module->path, rest[rest.size() - 2].key, literal_text(value)});
          }
        }
        break;
      default: break;
    }
  }
}

void ChangeScanner::record_effect(const Target& parameter) {
  if (parameter.rest.size() > kMaxEffectSteps) return;
  const syntax::Nodes all = parameter.scope->owner->children;
  Effect effect{std::ranges::find(all, parameter.node) - all.begin(), parameter.rest};
  for (Step& step : effect.steps) step.call = nullptr;
  if (summaries_[name_of(*parameter.scope)].effects.insert(std::move(effect)).second) ++learned_;
}

void ChangeScanner::record_in_library(const Placed& placed, const Target& target, const Node* value) {
  const Steps& rest = target.rest;
  if (rest.size() < 2 || !rest.back().is(Action::Write)) return;
  const Key& last = rest[rest.size() - 2].key;
  if (target.is_warp("config") && rest.size() == 3)
    return record_option(placed, {Reach::Config, "", last, literal_text(value)});
  if ((target.is_warp("get_module_options") || target.is_warp("get_module")) && rest[1].is(Action::Call)) {
    // A call that another function makes is not at hand, and the statement in its place stands for any module.
    const Node* module = rest[1].call == nullptr
                             ? placed.node
                             : argument(*rest[1].call, 0, target.is_warp("get_module") ? "name" : "module");
    if (target.is_warp("get_module_options") || rest[2].is_attribute("options"))
      record_module_option(placed, module, last, value);
    return;
  }
  if (is_in_test(placed)) return;
  std::string path = target.name.text;
  for (const Step& step : std::span(rest).first(rest.size() - 1)) {
    if (!step.is(Action::Attribute) || !step.key.exact) return;
    path += "." + step.key.text;
  }
  changes_.add_to_library(path, {Change::Sort::Rebound, place_of(placed)});
}

// `module` is what names the module whose option it is. Without one it is the caller's own.
void ChangeScanner::record_module_option(const Placed& placed, const Node* module, const Key& option, const Node* value,
                                         const Target* dictionary) {
  const auto add = [&](Reach reach, const std::string& subject) {
    OptionChange change{reach, subject, option, literal_text(value)};
    if (dictionary != nullptr) {
      change.dictionary_scope = name_of(*dictionary->scope);
      change.dictionary = dictionary->name.text;
    }
    record_option(placed, std::move(change));
  };
  PythonModule& own = *placed.scope->module;
  if (module == nullptr || module->is_name("__name__") || module->text == "None") return add(Reach::File, own.path);
  const Node* named = module->is(Kind::Call) && module->children.size() == 2 && (*module)[0].text == "get_module"
                          ? &(*module)[1]
                          : module;
  if (named->is_name("__name__")) return add(Reach::File, own.path);
  if (named->is(Kind::Attribute) && named->text == "__name__") named = &(*named)[0];
  if (const Key name = key_of(*named); name.exact) {
    add(Reach::NamedModule, name.text);
    try {
      if (const PythonModule* found = modules_.find(own, name.text)) add(Reach::File, found->path);
    } catch (const ProjectRefusal&) {  // NOLINT(bugprone-empty-catch): a file that cannot be read has no kernels
    }
    return;
  }
  bool known = false;
  for (const Target& target : trace(modules_, *placed.scope, *named)) {
    if (target.sort != Sort::Module && target.sort != Sort::Definition) continue;
    known = true;
    add(Reach::File, target.scope->module->path);
    if (target.sort == Sort::Definition) add(Reach::NamedModule, target.scope->module->path);
  }
  // A function that is told both the module and the options is how a program configures one run.
  if (known || (dictionary == nullptr && !option.exact && placed.scope->function() != nullptr)) return;
  // It may be any module that this file can name.
  std::set<std::string> files = changes_.imports_of(own.path);
  files.insert(own.path);
  for (const std::string& path : files) {
    add(Reach::File, path);
    add(Reach::NamedModule, path);
  }
}

void ChangeScanner::record_option(const Placed& placed, OptionChange change) {
  if (!may_change_text(change.option, change.reach == Reach::Config)) return;
  if (change.reach == Reach::File && change.subject != placed.scope->module->path && is_in_test(placed)) return;
  if (change.is_direct) change.place = place_of(placed);
  Scope* function = placed.scope->function();
  // A change to a module's options reaches that module whoever makes it, so only wp.config is followed to callers.
  if (function != nullptr && change.reach == Reach::Config) {
    OptionChange passed_on{change.reach, change.subject, change.option, change.value, change.place};
    if (summaries_[name_of(*function)].options.insert(std::move(passed_on)).second) ++learned_;
  }
  using Time = OptionChange::Time;
  change.file = placed.scope->module->path;
  change.line = placed.node->location.line;
  change.column = placed.node->location.column;
  change.time = function != nullptr ? Time::Call : is_in_main_block(placed.guard) ? Time::MainBlock : Time::Import;
  changes_.add(std::move(change));
}

}  // namespace kgen::project
