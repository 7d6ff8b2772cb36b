// Declares a kernel's arrays, parameters and constants, and draws its numbers.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "generators/builder/builder.h"
#include "generators/grammar/dice.h"

namespace kgen::gen {

class Values {
 public:
  Values(Builder& builder, const Policy& policy, RandomStream& random, Dice& dice)
      : builder_(builder),
        program_(builder.program),
        policy_(policy),
        weights_(policy.weights),
        random_(random),
        dice_(dice) {}

  // The thread's own indices. In a batched launch the batch's comes first.
  std::vector<VariableId> cursor;
  std::vector<NodeId> own_indices();

  // `array` is kNone if it is yet to be declared, and may then be one that the batch shares.
  void add_batch_index(std::vector<NodeId>& indices, VariableId array, bool output);

  // These two complete a variable that has a role and names.
  VariableId array(Variable info, std::span<const NodeId> indices, std::span<const int> further_extents, bool output);
  VariableId setting(Variable info, bool constant);

  bool is_here(std::span<const NodeId> indices) const;
  // Whether it has an element for each thread, which no other reads.
  bool is_own_array(VariableId array) const;
  NodeId load(VariableId array, std::span<const NodeId> indices);

  NodeId size(int extent, bool constant = false);
  NodeId member(std::string_view dotted_name);
  NodeId epsilon();
  NodeId round_number(double low, double high);
  NodeId blank(const Role& role);

  // A value that splits the usual values of `subject`: low in them if `side` is -1, and high if it is 1.
  NodeId threshold(NodeId subject, int side);

 private:
  VariableId declare_uniform(Variable info, bool constant);
  Estimate range_of(const Role& role) const;
  double round_value(double low, double high, bool plain_too);

  Builder& builder_;
  Program& program_;
  const Policy& policy_;
  const Weights& weights_;
  RandomStream& random_;
  Dice& dice_;
};

}  // namespace kgen::gen
