#include "generators/text/names.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "generators/text/prose.h"
#include "support/ranges.h"
#include "support/text.h"

namespace kgen::gen {
namespace {

// Python's builtins that a rule or a role might otherwise claim, and `ret`, which Warp's C++ for a helper uses.
constexpr std::array kReserved = std::to_array<std::string_view>(
    {"abs",   "all", "any",  "bin",   "bytes", "dir",    "filter", "hash", "id",    "input", "lambda",
     "len",   "map", "max",  "min",   "next",  "pow",    "range",  "ret",  "round", "sum",   "enum",
     "types", "wp",  "type", "slice", "iter",  "object", "set",    "list", "print"});

constexpr std::size_t kLongestTopics = 28;  // In a kernel's name.

// ShapeType becomes SHAPE_TYPE.
std::string constant_case(std::string_view name) {
  std::string text;
  for (const char c : name) text.append(c <= 'Z' && !text.empty() ? "_" : "").append(1, c);
  return upper_case(text);
}

std::string joined(std::string_view first, std::string_view second) {
  return std::string(first).append("_").append(second);
}

// "apply the drag" becomes apply_drag. Empty if it is too long for a name.
std::string name_from(std::string_view phrase) {
  constexpr int kMostWords = 4;
  std::string name;
  int count = 0;
  for (const std::string_view word : split(phrase, ' ')) {
    if (word == "the" || word == "a" || word == "an" || word == "its") continue;
    if (++count > kMostWords || word.find_first_of(",'") != std::string_view::npos) return {};
    name.append(name.empty() ? "" : "_").append(lower_case(word));
  }
  std::ranges::replace(name, '-', '_');
  return name;
}

// The synonym at `position`, counting round and round.
std::string_view name_at(std::string_view list, int position) {
  for (position %= static_cast<int>(std::ranges::count(list, '/')) + 1; position > 0; --position) {
    list.remove_prefix(list.find('/') + 1);
  }
  return first_name(list);
}

class Namer {
 public:
  Namer(const Program& program, const Policy& policy, RandomStream& random)
      : program_(program), style_(policy.style), weights_(policy.weights), random_(random) {
    names_.variables.resize(program.variables.size());
    claimed_.reserve(program.variables.size() + 8);
  }

  Names run() && {
    for (const Variable& member : program_.variables) {
      if (!member.enumeration.empty()) claimed_.emplace_back(member.enumeration);
    }
    name_functions();
    name_groups();
    const Statement& opening = program_.kernel().front();
    program_.walk(opening.target, [&](NodeId node) { name_local(node); });
    for (const bool outputs : {false, true}) {
      for (VariableId variable = 0; variable < std::ssize(program_.variables); ++variable) {
        const Variable& info = program_.variables[variable];
        if (info.storage == Storage::Array && info.output == outputs) names_.variables[variable] = array_name(info);
      }
    }
    for (VariableId variable = 0; variable < std::ssize(program_.variables); ++variable) {
      const Variable& info = program_.variables[variable];
      if (info.storage == Storage::Parameter || info.storage == Storage::Constant) {
        names_.variables[variable] = setting_name(info);
      }
    }
    name_locals(program_.functions.front());
    const std::span<const Function> helpers = std::span(program_.functions).subspan(1);
    for (const Function& helper : helpers) {
      for (const VariableId parameter : helper.parameters) {
        if (program_.variables[parameter].function == 0) name_variable(parameter);
      }
      // What one helper returns to another has the same name in both.
      for (const Statement& statement : helper.body) {
        if (statement.value != kNone && program_.nodes[statement.value].kind == NodeKind::HelperCall)
          program_.walk(statement.target, [&](NodeId node) { name_local(node); });
      }
    }
    // A helper's own locals may repeat those of the kernel and of other helpers.
    for (const Function& helper : helpers) {
      keep_only_globals_and(helper);
      name_locals(helper);
    }
    return std::move(names_);
  }

 private:
  bool is_free(std::string_view name) const { return !contains(claimed_, name) && !contains(kReserved, name); }

  std::string claim(std::string name) {
    const std::size_t length = name.size();
    for (int serial = 2; !is_free(name); ++serial) name = name.substr(0, length) + std::to_string(serial);
    claimed_.push_back(name);
    return name;
  }

  // A free synonym, or nothing. The first in a list is the likeliest.
  std::string find_free(std::string_view list, std::string_view what = {}) {
    const int count = list.empty() ? 0 : static_cast<int>(std::ranges::count(list, '/')) + 1;
    const int start = count < 2 || random_.chance(weights_.first_synonym) ? 0 : random_.between(0, count - 1);
    for (int offset = 0; offset < count; ++offset) {
      if (std::string name = filled_in(name_at(list, start + offset), what, *program_.domain); is_free(name))
        return name;
    }
    return {};
  }

  std::string claim_one(std::string_view list, std::string_view what = {}) {
    const std::string name = find_free(list, what);
    return claim(name.empty() ? filled_in(first_name(list), what, *program_.domain) : name);
  }

  static std::string_view what_of(const Variable& variable) { return variable.about ? variable.about->name : ""; }

  void keep_only_globals_and(const Function& helper) {
    claimed_ = names_.functions;
    for (VariableId variable = 0; variable < std::ssize(program_.variables); ++variable) {
      if (program_.variables[variable].storage == Storage::Constant) claimed_.push_back(names_.variables[variable]);
    }
    const auto keep = [&](VariableId variable) {
      if (variable != kNone && !names_.variables[variable].empty()) claimed_.push_back(names_.variables[variable]);
    };
    for (const VariableId parameter : helper.parameters) keep(parameter);
    for (const Statement& statement : helper.body) {
      program_.walk(statement.target, [&](NodeId node) { keep(program_.nodes[node].variable); });
    }
  }

  void name_functions() {
    names_.functions.resize(program_.functions.size());
    for (std::size_t function = 1; function < program_.functions.size(); ++function) {
      const Function& helper = program_.functions[function];
      if (helper.named_for == kNone) {
        if (!helper.names.empty()) names_.functions[function] = claim_one(helper.names);
      } else if (const std::string words = helper.named_for_summary ? name_from(helper.summary.text) : "";
                 !words.empty()) {
        names_.functions[function] = claim(words);
      } else {
        const Variable& result = program_.variables[helper.named_for];
        const std::string_view verb =
            result.type == Scalar::Bool ? "check" : name_at("compute/compute/eval/get/calc", style_.output_marker);
        names_.functions[function] = claim(joined(verb, result.about ? result.about->name : first_name(result.names)));
      }
    }
    const std::string name = names_.functions[0] = claim(kernel_name());
    // One helper may do all of the kernel's work.
    if (!names_.functions.back().empty()) return;
    names_.functions.back() =
        claim(name.ends_with("_kernel") ? name.substr(0, name.rfind('_'))
                                        : joined(name, name_at("impl/impl/body/func", style_.habit)));
  }

  std::string kernel_name() {
    const std::span<const Noun* const> topics = program_.topics;
    const std::string_view noun = program_.domain->noun;
    std::string what = topics.empty() ? "" : std::string(topics[0]->name);
    if (topics.size() == 2) what = joined(joined(what, "and"), topics[1]->name);
    if (topics.size() > 2 || what.size() > kLongestTopics)
      what = joined(noun, name_at("state/data/fields", style_.output_marker));
    std::string name = find_free(program_.names, what);
    // As in compute_ITEM_WHAT, where WHAT starts with the item too.
    if (const std::size_t at = name.find(joined(noun, noun)); at != std::string::npos) name.erase(at, noun.size() + 1);
    // A kernel that only stores what a law gives may be named for the law.
    const Step* last = program_.steps.empty() ? nullptr : &program_.steps.back();
    if (program_.is_one_law && last && last->is_law && std::ranges::count_if(program_.steps, &Step::is_law) == 1 &&
        random_.chance(weights_.named_for_law)) {
      if (std::string words = name_from(last->summary.text); !words.empty() && is_free(words)) name = std::move(words);
    }
    if (name.empty() || random_.chance(weights_.kernel_suffix)) {
      name = joined(name.empty() ? filled_in(first_name(program_.names), what, *program_.domain) : name, "kernel");
    } else if ((program_.rank > 1 || program_.batched) && random_.chance(weights_.rank_suffix)) {
      name = joined(name, program_.batched ? "batched" : program_.rank == 2 ? "2d" : "3d");
    }
    return random_.chance(weights_.private_kernel) ? joined("", name) : name;
  }

  void name_groups() {
    for (const Group& group : program_.groups) {
      std::string noun(program_.domain->noun);
      const std::string title = upper_case(noun.substr(0, 1)) + noun.substr(1);
      if (group.local) {
        names_.group_types.push_back(claim(title + random_.pick({"Terms", "Work", "Scratch"})));
        names_.groups.push_back(claim_one("terms/work/info/tmp"));
      } else if (group.per_item) {
        names_.group_types.push_back(claim(title + random_.pick({"", "Data", "Info"})));
        names_.groups.push_back(claim(plural(noun)));
      } else if (group.of_arrays) {
        names_.group_types.push_back(claim(random_.pick<std::string>({title + "State", title + "Buffers", "State"})));
        names_.groups.push_back(claim_one("state/data/buffers"));
      } else {
        const std::string type = claim_one(program_.domain->struct_names);
        names_.group_types.push_back(type);
        names_.groups.push_back(claim_one(type.ends_with("Config")   ? "config/cfg"
                                          : type.ends_with("Model")  ? "model"
                                          : type.ends_with("Params") ? "params"
                                                                     : "params/settings/opts"));
      }
    }
  }

  // The name of the input that holds the same quantity.
  const std::string* input_name(const Variable& output) const {
    for (std::size_t other = 0; other < program_.variables.size(); ++other) {
      const Variable& info = program_.variables[other];
      if (info.rank > 0 && !info.output && info.about == output.about && info.names == output.names)
        return &names_.variables[other];
    }
    return nullptr;
  }

  std::string array_name(const Variable& array) {
    const Role& role = *array.role;
    if (array.about && (array.names.empty() || array.names == array.about->name)) return quantity_array_name(array);
    // body_position may also be body_pos or body_q.
    if (array.names.ends_with(joined("", role.key)) && array.names.find('/') == std::string_view::npos &&
        !array.about && !is_abstract(role) && !role.is_setting() && random_.chance(weights_.role_synonym) &&
        array.axes[array.rank - 1] > kBatchExtent) {
      const std::string_view owner = array.names.substr(0, array.names.size() - role.key.size() - 1);
      const std::string name =
          filled_in(joined(owner, name_at(role.array_names, style_.output_marker % 2)), "", *program_.domain);
      if (is_free(name)) return claim(name);
    }
    return claim_one(!array.names.empty() ? array.names
                     : role.is_setting()  ? role.names
                                          : role.array_names,
                     what_of(array));
  }

  std::string quantity_array_name(const Variable& array) {
    if (const std::string* input = array.output ? input_name(array) : nullptr) {
      const int marker = style_.output_marker;
      return claim(marker == 0 ? joined("out", *input) : joined(*input, marker < 4 ? "out" : "new"));
    }
    const Role& role = *array.role;
    const std::string_view name = array.about->name;
    if (array.group != kNone && program_.groups[array.group].per_item) return claim(std::string(name));
    const std::string_view noun = program_.domain->noun;
    if (style_.prefixed_arrays && array.group == kNone && !name.starts_with(noun)) return claim(joined(noun, name));
    if (array.names.empty() && !role.is_setting()) return claim_one(role.array_names);
    return claim(style_.plural_arrays || !is_free(name) ? plural(name) : std::string(name));
  }

  std::string setting_name(const Variable& setting) {
    if (!setting.enumeration.empty()) {
      if (style_.enumerations == Enumerations::Prefixed)
        return claim(joined(constant_case(setting.enumeration), setting.names));
      return std::string(style_.namespaced ? "types." : "")
          .append(setting.enumeration)
          .append(".")
          .append(setting.names);
    }
    const std::string_view list = setting.names.empty() ? setting.role->names : setting.names;
    if (setting.storage == Storage::Parameter) return claim_one(list, what_of(setting));
    std::string name;
    // A constant is far from its use, so it gets a name that says more.
    for (int attempt = 0; attempt < 6 && (name.size() < 3 || !is_free(upper_case(name))); ++attempt) {
      name = filled_in(name_at(list, random_.between(0, 7)), what_of(setting), *program_.domain);
    }
    return claim(upper_case(name));
  }

  void name_locals(const Function& function) {
    for (const VariableId parameter : function.parameters) name_variable(parameter);
    for (const Statement& statement : function.body) {
      program_.walk(statement.target, [&](NodeId node) { name_local(node); });
    }
  }

  void name_local(NodeId node) {
    if (program_.nodes[node].kind == NodeKind::Variable) name_variable(program_.nodes[node].variable);
  }

  void name_variable(VariableId variable) {
    if (names_.variables[variable].empty()) names_.variables[variable] = local_name(program_.variables[variable]);
  }

  std::string local_name(const Variable& local) {
    if (local.names == "_") return "_";
    if (local.source != kNone) {
      std::string_view array = names_.variables[local.source];
      if (array.starts_with(joined(program_.domain->noun, ""))) array.remove_prefix(program_.domain->noun.size() + 1);
      if (!local.names.empty()) return claim(joined(array, local.names));
      return claim(is_free(array) ? std::string(array) : joined(array, name_at("val/val/elem/entry", style_.habit)));
    }
    if (std::string name = find_free(local.names, what_of(local)); !name.empty()) return claim(name);
    const std::string stem = filled_in(first_name(local.names), what_of(local), *program_.domain);
    // An array has the quantity's own name, and perhaps an earlier value has the next.
    const std::string own = joined(stem, style_.output_marker < 2 ? "val" : "i");
    return claim(is_free(own) || !local.role ? own : joined(stem, "new"));
  }

  const Program& program_;
  const Style& style_;
  const Weights& weights_;
  RandomStream& random_;
  Names names_;
  std::vector<std::string> claimed_;
};

}  // namespace

std::string Names::qualified(const Program& program, VariableId variable) const {
  const int group = program.variables[variable].group;
  return group == kNone ? variables[variable] : groups[group] + "." + variables[variable];
}

Names choose_names(const Program& program, const Policy& policy, RandomStream& random) {
  return Namer(program, policy, random).run();
}

std::vector<VariableId> parameter_order(const Program& program, const Policy& policy, RandomStream& random) {
  std::vector<VariableId> order;
  for (VariableId variable = 0; variable < std::ssize(program.variables); ++variable) {
    const Storage storage = program.variables[variable].storage;
    if (storage == Storage::Parameter || storage == Storage::Array) order.push_back(variable);
  }
  const int settings_place = static_cast<int>(random.weighted(policy.weights.settings_place));
  const bool outputs_last = random.chance(policy.weights.outputs_last);
  std::vector<int> rank(program.variables.size());
  std::iota(rank.begin(), rank.end(), 0);
  if (random.chance(policy.weights.shuffled_parameters)) random.shuffle(rank);
  std::ranges::sort(order, {}, [&](VariableId variable) {
    const Variable& info = program.variables[variable];
    const bool is_field = info.group != kNone;
    const int array_place = info.output && (outputs_last || is_field) ? 3 : 1;
    const int place = info.storage == Storage::Parameter ? settings_place : array_place;
    return std::array{place, -info.group, is_field ? variable : rank[variable]};
  });
  return order;
}

}  // namespace kgen::gen
