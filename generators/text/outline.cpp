#include "generators/text/outline.h"

#include <algorithm>

#include "generators/text/loads.h"
#include "generators/text/usage.h"
#include "support/ranges.h"

namespace kgen::gen {
namespace {

using namespace trait;

constexpr std::size_t kMostParameters = 10;
constexpr std::size_t kMostResults = 4;
constexpr int kShortestMiddle = 4;  // In statements.
constexpr int kLongestMiddle = 30;

// The statements from `begin` to `end` give way to one that calls the helper, which is returned. Null if they cannot.
Statement* move_out(Program& program, Function helper, int begin, int end, std::span<const VariableId> results) {
  Body& kernel = program.kernel();
  helper.body.assign(kernel.begin() + begin, kernel.begin() + end);
  const std::vector<Usage> before = find_usage(program, std::span(kernel).first(begin));
  const std::vector<Usage> inside = find_usage(program, helper.body);
  for (std::size_t variable = 0; variable < inside.size(); ++variable) {
    const bool is_passed = inside[variable].first != kNone && before[variable].first != kNone;
    if (is_passed && (inside[variable].writes > 0 || !program.variables[variable].type.is_numeric())) return nullptr;
  }
  const std::size_t parameters = find_captures(program, helper).size();
  if (parameters == 0 || parameters > kMostParameters) return nullptr;

  Statement call = {
      .kind = StatementKind::Effect, .depth = kernel[begin].depth, .starts_paragraph = kernel[begin].starts_paragraph};
  for (Statement& statement : helper.body) {
    statement.depth -= call.depth;
    if (statement.comment.text == helper.summary.text) statement.comment = {};
  }
  helper.body.front().starts_paragraph = false;
  const int function = static_cast<int>(program.functions.size());
  call.value = program.add({.kind = NodeKind::HelperCall, .number = static_cast<double>(function)});
  if (!results.empty()) {
    helper.body.push_back({.kind = StatementKind::Return, .value = program.add_reads(results)});
    call.kind = StatementKind::Assign;
    call.target = program.add_reads(results);
    program.nodes[call.value].type = program.nodes[call.target].type;
  }
  kernel.erase(kernel.begin() + begin + 1, kernel.begin() + end);
  kernel[begin] = call;
  grow(program.functions, std::move(helper));
  pass_captures(program, function);
  return &program.kernel()[begin];
}

// The locals that those statements set for later ones.
std::vector<VariableId> results_of(const Program& program, int begin, int end) {
  const std::span<const Statement> kernel = program.kernel();
  const std::vector<Usage> inside = find_usage(program, kernel.first(end).subspan(begin));
  const std::vector<Usage> after = find_usage(program, kernel.subspan(end));
  std::vector<VariableId> results;
  for (VariableId variable = 0; variable < std::ssize(inside); ++variable) {
    if (inside[variable].writes > 0 && after[variable].reads > 0) results.push_back(variable);
  }
  return results;
}

// The kernel keeps its loads and stores, and the helper does all between them.
bool outline_middle(Program& program, int end, const Weights& weights, RandomStream& random) {
  const Body& kernel = program.kernel();
  const int depth = kernel[end].depth;
  int begin = end;
  for (int at = end - 1; at > 0 && kernel[at].depth >= depth && program.is_pure(kernel[at]); --at) {
    if (kernel[at].depth == depth && !continues_branch(kernel[at])) begin = at;
  }
  if (end - begin < kShortestMiddle || end - begin > kLongestMiddle || continues_branch(kernel[end])) return false;
  hoist_loads(program, begin, end, weights, random);
  while (begin < end && is_plain_load(program, kernel[begin])) ++begin;
  const std::vector<VariableId> results = results_of(program, begin, end);
  return results.size() > 1 && results.size() <= kMostResults && end - begin > std::ssize(results) &&
         move_out(program, {.names = "evaluate_ITEM/compute_terms/ITEM_terms"}, begin, end, results);
}

}  // namespace

void outline(Program& program, Step step, const Policy& policy) {
  if (results_of(program, step.begin, step.end) != std::vector{step.result}) return;
  // With a docstring, the helper says the same.
  const bool is_commented = !program.kernel()[step.begin].comment.empty() && !policy.allows(kDocstring);
  if (step.is_law && !step.is_one_law) step.summary.text = kComputeWhat;
  Function helper = {.summary = step.summary, .named_for = step.result, .named_for_summary = step.is_one_law};
  Statement* call = move_out(program, std::move(helper), step.begin, step.end, {&step.result, 1});
  if (!call) return;
  if (is_commented) call->comment = step.summary;
  for (Step& other : program.steps) {
    for (int* place : {&other.begin, &other.end}) *place -= *place >= step.end ? step.end - step.begin - 1 : 0;
  }
}

void outline_ending(Program& program, const Policy& policy, RandomStream& random) {
  // What a kernel must show has to stay in it.
  const Traits shown = (policy.wanted | policy.insisted) & ~(kHelperCall | kVector | kMatrix | kScalarParameter);
  if (!(policy.favoured & kHelperCall) || policy.block_wide || shown != 0) return;
  const Body& kernel = program.kernel();
  const int end = static_cast<int>(kernel.size());
  const std::vector<Usage> usage = find_usage(program, kernel);
  int last = end - 1;
  for (std::size_t array = 0; array < usage.size(); ++array) {
    if (program.variables[array].written) last = std::min(last, usage[array].first);
  }
  if (policy.jobs != JobKind::Transfer && random.chance(policy.weights.helper_of_several) &&
      outline_middle(program, last, policy.weights, random))
    return;
  if (!random.chance(policy.weights.helper_for_ending)) return;
  last = std::min(last, end - 2);
  std::vector<int> starts;
  for (int at = 1;
       at <= last && kernel[at - 1].kind != StatementKind::For && kernel[at - 1].kind != StatementKind::While; ++at) {
    if (!continues_branch(kernel[at]) &&
        std::ranges::min(std::span(kernel).subspan(at), {}, &Statement::depth).depth == kernel[at].depth)
      starts.push_back(at);
  }
  if (starts.empty()) return;
  const int begin = random.chance(policy.weights.helper_for_all) ? 1 : random.pick(starts);
  move_out(program, {.names = begin == 1 ? "" : "write_outputs/store_results/finish_ITEM"}, begin, end, {});
}

}  // namespace kgen::gen
