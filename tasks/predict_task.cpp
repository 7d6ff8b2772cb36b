// Given a kernel and the inputs of one of its examples, write its outputs as JSON.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <nlohmann/json.hpp>

#include "extractor/lower/ir.h"
#include "extractor/run/compare.h"
#include "extractor/run/rejected.h"
#include "judge/answer/answer_text.h"
#include "judge/tolerance.h"
#include "language/library_rules.h"
#include "stages/stage.h"
#include "tasks/prompt.h"
#include "tasks/task.h"

namespace kgen {
namespace {

using nlohmann::json;

constexpr auto npos = std::string_view::npos;
constexpr double kTooHard = std::numeric_limits<float>::max();

// What a careful reader can do.
constexpr int kMostInputValues = 150;
constexpr double kMostSumsOfThread = 60;
constexpr double kMostSums = 300;
constexpr double kLargestInteger = 100'000;  // Beyond it lie hashes, and products that wrap around.
constexpr double kSumsPerHardBuiltin = 5;
constexpr std::string_view kEasyBuiltins =
    " add sub mul div floordiv mod pos neg bit_and bit_or bit_xor lshift rshift invert min max clamp abs sign step "
    "nonzero round trunc floor ceil frac isfinite isnan isinf lerp dot ddot cross outer length_sq transpose trace diag "
    "get_diag cw_mul cw_div quat_inverse transform_get_translation transform_get_rotation spatial_top spatial_bottom ";
constexpr std::string_view kHardBuiltins =
    " sqrt pow exp log log2 log10 sin cos tan asin acos atan atan2 sinh cosh tanh degrees radians smoothstep length "
    "normalize determinant quat_rotate quat_rotate_inv transform_point transform_vector ";

constexpr std::size_t kLongestAnswer = 64 << 10;  // Of the end of a completion, in which the JSON is sought.
constexpr int kDeepestList = 8;

// Estimates the operations on single numbers that one thread does.
class Effort {
 public:
  // A loop whose ends are not constants is taken to run this many rounds.
  explicit Effort(double usual_rounds) : usual_rounds_(usual_rounds) {}

  double operator()(const ir::Function& function) {
    return function.snippets || std::ranges::any_of(function.locals, is_awkward) ? kTooHard : (*this)(function.body);
  }

  double operator()(const ir::Block& block) {
    double sums = 0;
    for (const ir::Statement& statement : block) sums += std::visit(*this, statement.get());
    return sums;
  }

  double operator()(const ir::If& branch) {
    return std::max((*this)(branch.body), branch.otherwise ? (*this)(*branch.otherwise) : 0);
  }
  double operator()(const ir::For& loop) {
    const double rounds = rounds_of_last_range_;
    return rounds * (1 + (*this)(loop.body));
  }
  double operator()(const ir::CountedFor& loop) {
    return std::ceil(static_cast<double>(loop.stop - loop.start) / static_cast<double>(loop.step)) *
           (1 + (*this)(loop.body));
  }
  double operator()(const ir::While&) { return kTooHard; }  // Only a run would tell its length.
  double operator()(const ir::Gradient&) { return kTooHard; }
  double operator()(const ir::Compare&) { return 1; }
  double operator()(const auto&) { return 0; }

  double operator()(const ir::Call& call) {
    switch (call.callee.intrinsic) {
      case ir::Intrinsic::Compute: return of_builtin(call);
      case ir::Intrinsic::Helper: return (*this)(*call.callee.helper);
      case ir::Intrinsic::Atomic: return 1;
      case ir::Intrinsic::Tile:
      case ir::Intrinsic::BlockSize:
      case ir::Intrinsic::Reinterpret: return kTooHard;
      case ir::Intrinsic::MakeRange:
        rounds_of_last_range_ = 0;
        for (const ir::Variable* end : call.arguments)
          rounds_of_last_range_ = std::max(rounds_of_last_range_, constant_size(*end).value_or(usual_rounds_));
        return 0;
      default: return 0;
    }
  }

 private:
  static std::optional<double> constant_size(const ir::Variable& variable) {
    const Integer* value = variable.constant ? variable.constant->as<Integer>() : nullptr;
    return value != nullptr ? std::optional(std::abs(static_cast<double>(*value))) : std::nullopt;
  }

  static bool is_awkward(const ir::Variable& variable) {
    return (variable.type.is_numeric() && variable.type.scalar() == Scalar::Float16) ||
           constant_size(variable).value_or(0) > kLargestInteger;
  }

  static double of_builtin(const ir::Call& call) {
    int width = 1;
    for (const ir::Variable* argument : call.arguments) {
      if (argument->type.is_numeric()) width = std::max(width, argument->type.component_count());
    }
    const std::string word = fmt::format(" {} ", call.callee.name);
    const auto is_composite = [](const ir::Variable* argument) { return argument->type.is_composite(); };
    const bool is_product = word == " mul " && std::ranges::all_of(call.arguments, is_composite);
    if (is_product || kHardBuiltins.find(word) != npos) return kSumsPerHardBuiltin * width;
    return kEasyBuiltins.find(word) != npos ? width : kTooHard;
  }

  double usual_rounds_;
  double rounds_of_last_range_ = 0;
};

struct Puzzle {
  Translation translation;
  run::ArgumentLayout layout;
  Example example;

  const run::Field& field_of(const Argument& argument) const {
    return *std::ranges::find(layout.fields, argument.name, &run::Field::name);
  }

  double largest_integer(const std::vector<Argument>& arguments) const {
    double largest = 0;
    for (const Argument& argument : arguments) {
      for (const int extent : argument.shape) largest = std::max<double>(largest, extent);
      if (is_float(field_of(argument).scalar)) continue;
      for (const double value : argument.values) largest = std::max(largest, std::abs(value));
    }
    return largest;
  }

  bool is_doable() const {
    const auto& [launch, outputs, gradients] = example;
    // The tolerance for a double is thirteen digits.
    const auto is_double = [&](const Argument& output) { return field_of(output).scalar == Scalar::Float64; };
    if (!launch.objects.empty() || eval::count_values(launch) > kMostInputValues || !run::all_finite(launch.inputs) ||
        !run::all_finite(outputs) || std::ranges::any_of(outputs, is_double) ||
        std::max(largest_integer(launch.inputs), largest_integer(outputs)) > kLargestInteger) {
      return false;
    }
    const double sums = Effort(largest_integer(launch.inputs))(*translation.module->kernel);
    return sums <= kMostSumsOfThread && sums * static_cast<double>(eval::product_of(launch.dim)) <= kMostSums;
  }

  // By the inputs as they were, or by zeros.
  bool can_be_guessed() const {
    const eval::Test test{example.launch, example.outputs};
    std::vector<Argument> zeros = example.outputs;
    for (Argument& output : zeros) std::ranges::fill(output.values, 0);
    return !eval::tells_apart(layout, test, {}) || !eval::tells_apart(layout, test, zeros);
  }
};

// The record's first example that suits. The choice rests on the record alone, so scoring makes it again.
std::optional<Puzzle> puzzle_in(const Record& record) try {
  if (!record.examples || record.examples->empty()) return std::nullopt;
  Puzzle puzzle{translate(record.python_source, Device::Cpu, dialect_of(record))};
  puzzle.layout = run::lay_out(puzzle.translation.signature);
  for (const Example& example : *record.examples) {
    puzzle.example = run::normalized(puzzle.layout, example);
    if (puzzle.is_doable() && !puzzle.can_be_guessed()) return puzzle;
  }
  return std::nullopt;
} catch (const Refusal&) {
  return std::nullopt;
} catch (const run::Rejected&) {
  return std::nullopt;
}

std::vector<int> extents_of(const Argument& argument, const run::Field& field) {
  std::vector<int> extents = argument.shape;
  if (field.components > 1) extents.push_back(field.components);
  return extents;
}

std::string nested_lists(Scalar scalar, std::span<const int> extents, std::span<const double> values) {
  if (extents.empty() && scalar == Scalar::Bool) return values[0] != 0 ? "true" : "false";
  if (extents.empty()) return run::show_value(scalar, values[0]);
  std::vector<std::string> items(extents[0]);
  for (std::size_t index = 0; index < items.size(); ++index) {
    const std::size_t each = values.size() / items.size();
    items[index] = nested_lists(scalar, extents.subspan(1), values.subspan(index * each, each));
  }
  return fmt::format("[{}]", fmt::join(items, ", "));
}

std::string json_of(const Puzzle& puzzle, const std::vector<Argument>& arguments) {
  std::vector<std::string> lines;
  for (const Argument& argument : arguments) {
    const run::Field& field = puzzle.field_of(argument);
    lines.push_back(fmt::format(R"(  "{}": {})", argument.name,
                                nested_lists(field.scalar, extents_of(argument, field), argument.values)));
  }
  return fmt::format("{{\n{}\n}}", fmt::join(lines, ",\n"));
}

std::string question_of(const Record& record, const Puzzle& puzzle) {
  const Launch& launch = puzzle.example.launch;
  std::string text = fmt::format(
      "\nThis is Warp {}. The kernel is launched once, with dim=[{}] and these arguments:\n\n{}\n",
      record.metadata.warp_version, fmt::join(launch.dim, ", "), fenced(json_of(puzzle, launch.inputs), "json"));
  if (std::ranges::any_of(puzzle.layout.fields, [](const run::Field& field) { return field.components > 1; })) {
    text +=
        "\nA vector, a matrix (row by row), a quaternion (x, y, z, w) or a transform (its position, then its "
        "quaternion) "
        "is one list.\n";
  }
  if (record.python_source.find_first_of("/%") != npos) {
    text +=
        fmt::format("\nOn integers, `/` rounds towards zero and `//` rounds {}. `%` has the sign of its left side.\n",
                    puzzle.translation.dialect->library.floors_integers ? "down" : "towards zero");
  }
  std::vector<std::string> names;
  names.reserve(puzzle.example.outputs.size());
  for (const Argument& output : puzzle.example.outputs) names.push_back('"' + output.name + '"');
  return text + fmt::format(
                    "\nAnswer with one JSON object that gives all the values of {} after the launch, in the same form. "
                    "Give floats to 7 significant digits.\n",
                    fmt::join(names, ", "));
}

PromptOptions options_for(const eval::Language& target) { return {.from = std::string(target.name)}; }

void settle(PromptOptions& options) {
  const exporting::Stage& from = exporting::find_stage("--from", options.from);
  if (from.is_compiled() || from.is_backward)
    throw UsageError(fmt::format("the task predict shows a kernel as python, cpp or cuda, not {}", from.name));
  if (from.is_specification()) throw UsageError("the task predict shows a kernel's code, not its specification");
  if (options.to || options.with_support || options.self_contained)
    throw UsageError("the task predict asks for no code: leave out --to, --with-support and --self-contained");
  options.to = "outputs";
  options.strip_quoted_python = options.strip_quoted_python.value_or(false);
  if (!options.prompt) options.prompt = "Work out what this kernel, in {from}, computes.\n\n{fenced_code}\n{interface}";
  if (options.prompt->find("{interface}") == npos || options.prompt->find("code}") == npos)
    throw UsageError("--prompt: the template needs {code} or {fenced_code}, and {interface} for the inputs");
}

Exercise pose(Record& record, const PromptOptions& options, eval::Sandbox&) {
  if (!record.examples || record.examples->empty()) return {.left_out = "having no examples"};
  const exporting::Stage& from = exporting::find_stage("--from", options.from);
  const std::string code =
      exporting::stage_text(from, record, {*options.strip_quoted_python, options.drop_unpredictable}).whole();
  const std::optional<Puzzle> puzzle = puzzle_in(record);
  if (!puzzle) return {.left_out = "being too hard, or too easy, to work out by hand"};
  return {fill_template(*options.prompt,
                        {
                            {"code", [&] { return std::string(code); }},
                            {"fenced_code", [&] { return fenced(code, from.language); }},
                            {"interface", [&] { return question_of(record, *puzzle); }},
                            {"from", [&] { return stage_title(from, record); }},
                            {"name", [&] { return record.metadata.kernel_name; }},
                            {"description", [&] { return record.metadata.description; }},
                        }),
          json_of(*puzzle, puzzle->example.outputs)};
}

// The innermost braces around the last place where the name is a key.
std::string_view last_object_with(std::string_view text, const std::string& name) {
  text.remove_prefix(text.size() - std::min(text.size(), kLongestAnswer));
  const std::string key = '"' + name + '"';
  std::vector<std::size_t> open;
  std::size_t start = npos;
  std::string_view object;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '{') {
      open.push_back(at);
    } else if (!open.empty() && text[at] == '}') {
      if (open.back() == start) object = text.substr(start, at + 1 - start);
      open.pop_back();
    } else if (!open.empty() && text.substr(at).starts_with(key) &&
               eval::trimmed(text.substr(at + key.size())).starts_with(':')) {
      start = open.back();
      object = text.substr(start);  // Until it is closed.
    }
  }
  return object;
}

// False if there is anything but lists, numbers and booleans.
bool flatten(const json& value, std::vector<double>& values, int depth = 0) {
  if (value.is_array())
    return depth < kDeepestList &&
           std::ranges::all_of(value, [&](const json& it) { return flatten(it, values, depth + 1); });
  if (value.is_boolean()) values.push_back(value.get<bool>() ? 1 : 0);
  if (value.is_number()) values.push_back(value.get<double>());
  return value.is_boolean() || value.is_number();
}

// Throws Rejected unless the object has each output, whole.
std::vector<Argument> read_outputs(const Puzzle& puzzle, std::string_view text) {
  const auto reject = [](const std::string& detail) { throw run::Rejected("wrong_form", detail); };
  const json object = json::parse(text, nullptr, /*allow_exceptions=*/false, /*ignore_comments=*/true);
  if (!text.empty() && object.is_discarded()) reject("its last object is not valid JSON");
  std::vector<Argument> outputs;
  for (const Argument& wanted : puzzle.example.outputs) {
    if (!object.contains(wanted.name)) reject(fmt::format(R"(it has no JSON object with "{}")", wanted.name));
    std::vector<double>& values = outputs.emplace_back(Argument{wanted.name, wanted.shape}).values;
    if (!flatten(object[wanted.name], values)) reject(fmt::format("{} holds what is no number", wanted.name));
    if (values.size() != wanted.values.size())
      reject(fmt::format("{} has {} values, not {}", wanted.name, values.size(), wanted.values.size()));
    const auto is_whole = [](double value) { return value == std::trunc(value); };
    if (!is_float(puzzle.field_of(wanted).scalar) && !std::ranges::all_of(values, is_whole))
      reject(fmt::format("{} must hold whole numbers", wanted.name));
  }
  return outputs;
}

// A run of the reference tells how far rounding moves each value, which the tolerance allows for.
class Marker {
 public:
  Marker(const Record& record, Puzzle puzzle, const eval::JudgeOptions& limits, eval::Sandbox& sandbox)
      : puzzle_(std::move(puzzle)),
        options_{&eval::language_named("cpp"), limits.seed, /*fresh_inputs=*/0},
        is_practice_(limits.practice),
        suite_({.id = record.id,
                .python_source = record.python_source,
                .cpp_support = puzzle_.translation.text.support,
                .examples = {{puzzle_.example}},
                .metadata = record.metadata},
               puzzle_.translation.text.forward, options_, sandbox) {}

  eval::Verdict mark(std::string_view completion) const {
    static const eval::Notation kJson{[](std::string_view text) { return text.find(R"(":)", text.find('{')) != npos; }};
    if (const auto& obstacle = suite_.obstacle())
      return {.exact = false, .reason = obstacle->reason, .detail = obstacle->detail};
    eval::Verdict verdict{.exact = false, .compiles = false, .correct = false, .stored_examples = 1, .reward = 0};
    try {
      const std::optional<std::string_view> words = eval::final_words(completion, kJson);
      if (!words) throw run::Rejected("unfinished_reasoning", "it ends in its reasoning, before any answer");
      if (eval::trimmed(*words).empty()) throw run::Rejected("empty", "it holds no answer");
      const std::string_view object = last_object_with(*words, puzzle_.example.outputs.front().name);
      const eval::Marks marks = suite_.mark({.results = {{read_outputs(puzzle_, object)}}});
      verdict.compiles = true;
      // The only test is the question itself, so a counterexample would be part of the answer.
      if (const std::optional<Rejection>& failure = marks.first_failure)
        throw run::Rejected(failure->reason, is_practice_ ? "at least one value is off" : failure->detail);
      verdict.exact = eval::tidied(object) == json_of(puzzle_, puzzle_.example.outputs);
      verdict.correct = true;
      verdict.reason = "correct";
      verdict.reward = verdict.tests_passed = 1;
    } catch (const run::Rejected& rejected) {
      verdict.reason = rejected.rejection().reason;
      verdict.detail = rejected.rejection().detail;
    }
    return verdict;
  }

 private:
  Puzzle puzzle_;
  eval::JudgeOptions options_;
  bool is_practice_;
  eval::TestSuite suite_;
};

Scorer prepare(const Record& record, const TaskColumns&, const eval::JudgeOptions& options, eval::Sandbox& sandbox) {
  std::optional<Puzzle> puzzle = puzzle_in(record);
  if (!puzzle) {
    return [](std::string_view) {
      return eval::Verdict{
          .exact = false, .reason = "not_asked", .detail = "the record has no example to work out by hand"};
    };
  }
  return [marker = std::make_shared<Marker>(record, std::move(*puzzle), options, sandbox)](
             std::string_view completion) { return marker->mark(completion); };
}

}  // namespace

extern const Task predict_task{.name = "predict",
                               .default_target = "python",
                               .answers_in_code = false,
                               .needs_examples = true,
                               .options_for = options_for,
                               .settle = settle,
                               .pose = pose,
                               .prepare = prepare};

}  // namespace kgen
