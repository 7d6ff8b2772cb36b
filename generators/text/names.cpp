#include "generators/text/names.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "support/ranges.h"
#include "support/text.h"

namespace kgen::gen {
namespace {

// Python's builtins that an idiom or a role might otherwise claim, and `ret`, which Warp's C++ for a helper uses.
constexpr std::array kReserved = std::to_array<std::string_view>(
    {"abs", "all", "any", "bin",  "bytes", "dir",   "filter", "hash",  "id",  "input", "lambda", "len",
     "map", "max", "min", "next", "pow",   "range", "ret",    "round", "sum", "enum",  "types",  "wp"});

// ShapeType becomes SHAPE_TYPE.
std::string constant_case(std::string_view name) {
  std::string text;
  for (const char c : name) text.append(c <= 'Z' && !text.empty() ? "_" : "").append(1, c);
  return upper_case(text);
}

std::string joined(std::string_view first, std::string_view second) {
  return std::string(first).append("_").append(second);
}

std::string plural(std::string_view noun) { return noun == "body" ? "bodies" : std::string(noun) + "s"; }

// The synonym at `position`, counting round and round.
std::string_view name_at(std::string_view list, int position) {
  for (position %= static_cast<int>(std::ranges::count(list, '/')) + 1; position > 0; --position) {
    list.remove_prefix(list.find('/') + 1);
  }
  return first_name(list);
}

class Namer {
 public:
  Namer(const Program& program, const Style& style, RandomStream& random)
      : program_(program), style_(style), random_(random), output_style_(random.between(0, 4)) {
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
  std::string_view find_free(std::string_view list, bool in_order = false) {
    if (list.empty()) return {};
    const int count = static_cast<int>(std::ranges::count(list, '/')) + 1;
    const int start = in_order || random_.chance(0.3) ? 0 : random_.between(0, count - 1);
    for (int offset = 0; offset < count; ++offset) {
      const std::string_view name = name_at(list, start + offset);
      if (is_free(name)) return name;
    }
    return {};
  }

  std::string claim_one(std::string_view list, bool in_order = false) {
    const std::string_view name = find_free(list, in_order);
    return claim(std::string(name.empty() ? first_name(list) : name));
  }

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
        names_.functions[function] = claim_one(helper.names);
      } else {
        const Variable& result = program_.variables[helper.named_for];
        const std::string_view verb = name_at(helper.names, output_style_);
        names_.functions[function] =
            claim(joined(verb, first_name(result.names.empty() ? result.role->names : result.names)));
      }
    }
    names_.functions[0] = claim(kernel_name());
  }

  // For its longest step that says something, or if it has many, for what they come to.
  std::string kernel_name() {
    const auto rank = [](const Step& step) {
      return std::pair(step.guard ? 0 : step.summary.empty() ? 1 : step.general ? 2 : 3, step.end - step.begin);
    };
    const Step whole = {.names = program_.names};
    const Step* main = whole.names.empty() ? &*std::ranges::max_element(program_.steps, {}, rank) : &whole;
    const std::string_view prefix = program_.domain->prefix;
    std::string name(find_free(main->names));
    if (program_.steps.size() > 3 && !program_.domain->topics.empty() && random_.chance(0.6)) {
      const auto result =
          std::find_if(program_.variables.rbegin(), program_.variables.rend(), [](const Variable& array) {
            return array.written && !is_abstract(*array.role) && is_float(array.type.scalar());
          });
      const bool named = result != program_.variables.rend();
      const std::string_view verb = named && result->output ? random_.pick({"compute", "eval"}) : "update";
      name = named ? joined(verb, result->role->key) : joined("process", plural(program_.domain->noun));
      if (named && !prefix.empty() && random_.chance(0.5)) name.insert(verb.size(), joined("", prefix));
    }
    if (name.empty() || random_.chance(0.35)) {
      name = joined(name.empty() ? first_name(main->names) : name, "kernel");
    } else if (program_.rank > 1 && random_.chance(0.2)) {
      name = joined(name, program_.rank == 2 ? "2d" : "3d");
    } else if (program_.batched && random_.chance(0.2)) {
      name = joined(name, "batched");
    }
    return name;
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

  // An earlier input with the same role and axes.
  const std::string* sibling_of(const Variable& array) const {
    for (std::size_t other = 0; other < program_.variables.size(); ++other) {
      const Variable& info = program_.variables[other];
      if (info.rank > 0 && info.role == array.role && info.axes == array.axes && !info.output &&
          !names_.variables[other].empty()) {
        return &names_.variables[other];
      }
    }
    return nullptr;
  }

  std::string array_name(const Variable& array) {
    const Role& role = *array.role;
    // body_position may also be body_pos or body_q.
    if (array.names.ends_with(joined("", role.key)) && array.names.find('/') == std::string_view::npos &&
        !is_abstract(role) && !role.is_setting() && random_.chance(0.5)) {
      const std::string_view owner = array.names.substr(0, array.names.size() - role.key.size() - 1);
      const std::string name = joined(owner, name_at(role.array_names, output_style_ % 2));
      if (is_free(name)) return claim(name);
    }
    if (!array.names.empty()) return claim_one(array.names);
    if (is_abstract(role) && array.output) return claim_one("out/result/output/dst/res");
    if (const std::string* sibling = is_abstract(role) ? nullptr : sibling_of(array)) {
      if (!array.output) {
        const bool history = role.key == "position" || role.key == "height" || role.key == "action";
        return claim(joined(*sibling, history ? random_.pick({"prev", "old"}) : random_.pick({"b", "other"})));
      }
      if (output_style_ == 0) return claim(joined("out", *sibling));
      return claim(joined(*sibling, output_style_ < 3 ? "out" : output_style_ == 3 ? "new" : "next"));
    }
    const int axis = array.axes[program_.batched ? 1 : 0];
    std::string_view prefix = axis == kNone ? "" : extents()[axis].noun;
    if (axis == kItemExtent && style_.prefixed_arrays && array.group == kNone) prefix = program_.domain->prefix;
    if (!prefix.empty() && !role.array_names.starts_with(prefix) && (!is_abstract(role) || axis != kItemExtent)) {
      return claim(joined(prefix, is_abstract(role) ? "values" : first_name(role.array_names)));
    }
    if (array.group != kNone && program_.groups[array.group].per_item) return claim_one(role.names);
    return claim_one(role.array_names, is_abstract(role) && role.array_names[1] == '/');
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
    std::string name;
    const Role* bounded = setting.bounds == kNone ? nullptr : program_.variables[setting.bounds].role;
    if (bounded && !is_abstract(*bounded) && !bounded->is_setting()) {
      const std::string_view subject = first_name(bounded->array_names);
      const std::string_view kind = setting.role->key;
      name = kind == "threshold" ? joined(subject, random_.pick({"threshold", "limit", "cutoff"}))
                                 : joined(kind == "lower" ? "min" : "max", subject);
    }
    const std::string_view list = setting.names.empty() ? setting.role->names : setting.names;
    if (setting.storage == Storage::Parameter) return name.empty() ? claim_one(list) : claim(name);
    // A constant is far from its use, so it gets a name that says more.
    for (int attempt = 0; attempt < 6 && (name.size() < 3 || !is_free(upper_case(name))); ++attempt) {
      name = name_at(list, random_.between(0, 7));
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
    if (local.tile) {
      const std::string& array = names_.variables[local.source];
      return claim(output_style_ < 4 ? joined(array, "tile") : joined("t", array));
    }
    if (local.names.empty() && local.source != kNone && is_abstract(*local.role)) {
      const std::string& array = names_.variables[local.source];
      if (array.size() == 1) return claim(array + (output_style_ < 2 ? "_val" : output_style_ < 4 ? "i" : "_i"));
    }
    std::string_view name = find_free(local.names);
    const bool described = local.role && (local.names.empty() || !is_abstract(*local.role));
    if (name.empty() && described) name = find_free(local.role->names);
    if (!name.empty()) return claim(std::string(name));
    const std::string_view stem = first_name(local.names.empty() ? local.role->names : local.names);
    if (!local.role) return claim(std::string(stem));
    return claim(joined(stem, local.source == kNone ? "new" : "i"));
  }

  const Program& program_;
  const Style& style_;
  RandomStream& random_;
  int output_style_;
  Names names_;
  std::vector<std::string> claimed_;
};

}  // namespace

std::string Names::qualified(const Program& program, VariableId variable) const {
  const int group = program.variables[variable].group;
  return group == kNone ? variables[variable] : groups[group] + "." + variables[variable];
}

Names choose_names(const Program& program, const Style& style, RandomStream& random) {
  return Namer(program, style, random).run();
}

std::vector<VariableId> parameter_order(const Program& program, RandomStream& random) {
  std::vector<VariableId> order;
  for (VariableId variable = 0; variable < std::ssize(program.variables); ++variable) {
    const Storage storage = program.variables[variable].storage;
    if (storage == Storage::Parameter || storage == Storage::Array) order.push_back(variable);
  }
  const int settings_place = random.pick({2, 2, 2, 4, 4, 0});
  const bool outputs_last = random.chance(0.75);
  // If they always came in the order of use, a model would learn to count them, and never look one up by its name.
  std::vector<int> rank(program.variables.size());
  std::iota(rank.begin(), rank.end(), 0);
  if (random.chance(0.7)) random.shuffle(rank);
  std::ranges::sort(order, {}, [&](VariableId variable) {
    const Variable& info = program.variables[variable];
    const bool is_field = info.group != kNone;
    const int array_place = info.output && (outputs_last || is_field) ? 3 : 1;
    const int place = info.storage == Storage::Parameter ? settings_place : array_place;
    return std::array{place, is_field ? 0 : 1, is_field ? variable : rank[variable]};
  });
  return order;
}

}  // namespace kgen::gen
