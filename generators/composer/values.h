// Finds a value for a role: an earlier result, an element of an array, a parameter, a constant or a literal.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "generators/builder/builder.h"

namespace kgen::gen {

class Values {
 public:
  Values(Builder& builder, const Policy& policy, RandomStream& random)
      : builder_(builder), program_(builder.program), policy_(policy), random_(random) {}

  // The thread's own indices. In a batched launch the batch's comes first.
  std::vector<VariableId> cursor;

  // None of these returns a variable in `taken`, or the array that one was loaded from.
  using Taken = std::span<const VariableId>;

  bool fits(VariableId variable, const Role& hole) const;
  VariableId pending(const Role& hole, Taken taken) const;
  VariableId latest(const Role& role, Taken taken) const;
  VariableId any_local(const Role& hole, Taken taken);

  // A parameter, a constant or an array with an element for each thread.
  VariableId input(const Role& hole, bool constant, Taken taken);
  VariableId input_array(const Role& hole, std::span<const NodeId> indices, Taken taken);
  VariableId own_array(const Role& role, Taken taken) const;  // An existing input, or none.

  // These make a new input or output each time.
  VariableId named_array(const Role& role, std::string_view names, std::span<const NodeId> indices,
                         std::span<const int> further_extents, bool output);
  VariableId named_setting(const Role& role, std::string_view names, bool constant);
  VariableId input_of_type(const Type& type, const Role& role, bool per_thread);

  // The value of a variable, or the thread's element of an array.
  NodeId read(VariableId variable);
  NodeId load(VariableId array, std::span<const NodeId> indices);
  VariableId load_into_local(VariableId array);
  std::vector<NodeId> own_indices();

  NodeId size(int extent, bool constant = false);
  NodeId member(std::string_view dotted_name);
  NodeId epsilon();
  NodeId round_number(double low, double high);

  // A value that splits the usual values of `subject`: low in them if `side` is -1, and high if it is 1.
  NodeId threshold(NodeId subject, int side);

  // The domain's stand-in for "any scalar" and the like.
  const Role& concrete(const Role& hole, Taken taken);

 private:
  using Axes = std::array<int, kMaxRank>;

  Axes axes_of(std::span<const NodeId> indices);
  Axes own_axes() const;
  VariableId find_array(const Role& role, const Axes& axes, int rank, Taken taken) const;
  VariableId declare_array(const Role& role, const Axes& axes, int rank, bool output);
  VariableId declare_uniform(const Role& role, Estimate range, bool constant);
  Estimate range_of(const Role& role) const;
  bool is_taken(VariableId variable, Taken taken) const;
  double round_value(double low, double high, bool plain_too);

  Builder& builder_;
  Program& program_;
  const Policy& policy_;
  RandomStream& random_;
};

}  // namespace kgen::gen
