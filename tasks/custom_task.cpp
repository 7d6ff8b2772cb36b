// A user's own problem whose reference is a Warp kernel. Only the user knows which inputs the prompt allows, so the
// drawn cases take the place of the record's examples, and the judge draws no others.
#include <memory>

#include "tasks/drawn_cases.h"

namespace kgen {
namespace {

Example example_of_case(const DrawnCase& drawn) {
  Example example{{drawn.dim}};
  for (const DrawnArgument& argument : drawn.arguments) {
    std::vector<int> shape = argument.shape.value_or(std::vector<int>());
    if (!shape.empty()) shape.pop_back();  // The components of an element.
    example.launch.inputs.push_back({argument.name, shape, argument.values_in(argument.before.value_or(""))});
    if (argument.after) example.outputs.push_back({argument.name, shape, argument.values_in(*argument.after)});
  }
  return example;
}

Scorer prepare_kernel(const Record& given, const TaskColumns& columns, const eval::JudgeOptions& limits,
                      eval::Sandbox& sandbox) {
  Record record = given;
  record.examples.emplace();
  for (const DrawnCase& drawn : cases_in(columns).set_for(limits)) record.examples->push_back(example_of_case(drawn));
  eval::JudgeOptions options = limits;
  options.fresh_inputs = 0;
  return [judge = std::make_shared<eval::Judge>(record, options, sandbox)](std::string_view completion) {
    return judge->judge(completion);
  };
}

}  // namespace

extern const Task custom_task{.name = kCustomTask,
                              .default_target = "python",
                              .column_names = kCustomColumns,
                              .options_for = no_options_for,
                              .settle = refuse_to_pose,
                              .prepare = prepare_kernel};

}  // namespace kgen
