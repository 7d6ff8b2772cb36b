// The odds of every choice that the generators make. Each kernel draws its own, so that rare combinations occur.
// A rule's or a job's weight stands beside it in subjects/, and a category's changes to these in categories.cpp.
#pragma once

#include <array>

#include "support/random.h"

namespace kgen::gen {

// Unless it says otherwise, each is the chance of what it names, wherever that is possible.
class Weights {
  RandomStream* random_;

 public:
  explicit Weights(RandomStream& random) : random_(&random) {}

  // The purpose. Sizes are in expression nodes.
  static constexpr int kSmallKernel = 32;
  static constexpr int kShortJob = 70;
  static constexpr int kLongBudget = 150;
  static constexpr int kLongestChain = 64;  // Past this, a chain of laws would have no one purpose.
  double own_job = 0.15;                    // A subject's own, rather than one that all share.
  double any_short_job = 0.85;
  double formula_job = 0.6;  // Of a small kernel.
  double further_topic = random_->pick({0.1, 0.3, 0.6});
  int most_topics = 4;
  double differentiable = 0.95;  // A few may differentiate wrongly, so that all backward text is in the data.

  // Factors on the weight of a subject, a job or a rule.
  double unfavoured = 0.4;     // For each feature that it needs and chance left off.
  double wanted = 4;           // It has a trait that the kernel is still to show.
  double towards_wanted = 25;  // It may lead to one. With less, many drafts would end without.
  double wanted_job = 3;
  double least_liking = 0.15;  // Of a job, or those that need many features would hardly occur.
  double scarce_job = 2;
  double library_job = 0.8;
  double rigid_subject = 2.5;
  double operand_at_hand = 4;
  double passing_topic = 0.12;  // One that is no part of the state.

  // The launch.
  double batch = 0.6;
  double batch_of_grids = 0.2;
  double flat_launch = 0.4;
  double layout = 0.14;      // Threads and items are not one to one.
  double single_item = 0.1;  // The kernel handles one item,
  double only_item = 0.6;    // and the arrays hold no other.
  double round_tile = 0.6;   // Its size is a power of two.
  static constexpr std::array kRoundTiles = {4, 8, 8, 16, 32, 64};
  double large_patch = 0.3;
  static constexpr int kLargePatch = 8;
  double bounds_check = 0.12;
  double indirection = 0.1;
  double guard = 0.12;
  double further_guard = 0.06;
  double bookkeeping = 0.25;  // After a transfer.

  // Deriving.
  double derive = random_->uniform(0.15, 0.7);  // A stored quantity comes from a rule, rather than from an array.
  int least_rules = 1;                          // With fewer, a kernel would soon be a duplicate.
  int deepest_rule = 3;
  double least_detail = 0.35;  // These two bound the chance of an optional line.
  double most_detail = 0.93;
  double usual_rule_cost = 8;
  double unusual_feature = 0.3;
  double likeliest = 1.2e-5;  // A kernel whose structure is likelier than this is dropped in proportion.

  // Values.
  double shared_value = 0.9;  // A factor on the chance that a role gives.
  double least_shared = 0.4;  // Below that chance, a quantity is each item's own.
  double shared_by_batch = random_->pick({0.0, 0.0, 0.25, 0.5});
  double in_place = random_->pick({0.1, 0.5, 0.9});
  double literal = random_->uniform(0.15, 0.75);  // A coefficient or a threshold is a number, rather than a parameter.
  double constant = random_->uniform(0.3, 0.8);   // A parameter is a module constant.
  double constant_size = 1.5;                     // These two are factors on that.
  double constant_count = 0.2;
  double setting_in_array = random_->pick({0.0, 0.0, 0.3, 0.8});  // So that it can change between replays of a graph.
  double half_input = 0.7;
  double zero = 0.5;
  double commute = random_->pick({0.1, 0.2, 0.4});
  std::array<double, 3> zero_arguments = {3, 4, 3};  // wp.vec3(), wp.vec3(0.0) and wp.vec3(0.0, 0.0, 0.0).

  // Helpers and structs.
  int least_helper_cost = 5;
  double first_helper = 0.7;
  double further_helper = random_->uniform(0.1, 0.4);
  double helper_of_values = 0.7;  // It takes the rule's operands, rather than deriving them.
  double branching_helper = 0.5;
  double else_after_return = 0.3;
  double generic_helper = 0.1;
  double default_argument = 0.4;
  double helper_of_several = 0.5;  // It returns all that the stores need.
  double helper_for_ending = 0.2;  // One with no result does the stores,
  double helper_for_all = 0.5;     // and all that leads up to them.
  double struct_of_settings = 0.6;
  double second_struct = 0.25;
  double struct_per_item = 0.65;
  double struct_of_locals = 0.1;

  // Editing.
  double comment = random_->uniform(0.5, 1);
  double obvious_comment = 0.25;                           // A factor on that.
  double fold = random_->pick({0.1, 0.3, 0.6, 0.9, 1.0});  // A local that is read once is written into its use.
  double fold_load = random_->pick({0.1, 0.5, 0.9, 1.0});
  double fold_whole = 0.7;  // Where it is all that a statement stores.
  int longest_fold = 18;
  double reuse_local = 0.7;
  double inline_shape = 0.85;
  double inline_thread_id = 0.12;
  double name_load = random_->pick({0.0, 0.0, 0.2, 0.5, 0.9});
  double loads_first = 0.6;
  double load_overtakes = 0.6;  // Another, so that their order is not that of their uses.
  double row_view = 0.2;
  double late_thread_id = 0.4;

  // Spelling. Each of the others is a factor on the first.
  double rewrite = random_->pick({0.2, 0.35, 0.5});
  double merge_branches = 1.2;
  double where_for_choice = 1.2;
  double choice_for_where = 0.8;
  double while_for_loop = 1.5;
  double tuple_assignment = 0.3;
  double keyword_argument = 0.08;
  double helper_keyword = 0.4;
  double swapped_integers = 0.6;
  double square_as_power = 0.6;
  double power_operator = 1;
  double operator_as_call = 0.012;
  double static_constant = 1.5;
  double bare_bit_test = 2;
  double bare_truth = 0.3;
  double mirrored_comparison = 0.12;
  double negated_condition = 0.03;
  double transform_field = 0.7;
  double stated_type = random_->chance(0.12) ? 0.5 : 0;  // A chance, and no factor.

  // Names and order.
  double first_synonym = 0.3;
  double role_synonym = 0.5;
  double named_for_law = 0.5;
  double kernel_suffix = 0.3;
  double rank_suffix = 0.2;
  double private_kernel = 0.15;
  double outputs_last = 0.45;
  double shuffled_parameters = 0.85;  // In the order of use, a model would count them, and never look one up by name.
  // First, among the inputs, between those and the outputs, among the outputs, and last.
  std::array<double, 5> settings_place = {1, 3, 1.5, 0, 1.5};
};

}  // namespace kgen::gen
