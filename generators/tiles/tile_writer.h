// The statements of a cooperative kernel. A tile is a variable of its elements' type, so the builder checks elementwise
// work as it does any other, and the calls of the tile API are patterns whose results the caller estimates.
#pragma once

#include <initializer_list>
#include <string_view>
#include <vector>

#include "generators/composer/author.h"

namespace kgen::gen {

class TileWriter : Author {
 public:
  // How the data is cut into one tile for each block.
  enum class Tiling { Chunks, Rows, Patches };

  // Draws the layout, and writes the block's indices.
  explicit TileWriter(Composer& composer);

  Tiling layout() const { return layout_; }
  int element_count() const { return layout_ == Tiling::Patches ? sides_[0] * sides_[1] : sides_[0]; }
  bool is_square() const { return layout_ == Tiling::Patches && sides_[0] == sides_[1]; }

  NodeId call(std::string_view pattern, const Type& type, std::initializer_list<NodeId> operands);
  NodeId text(std::string_view words) { return call(words, Type(), {}); }
  NodeId side(int axis);
  NodeId shape(bool as_tuple = false);
  NodeId storage();  // ', storage="shared"' or nothing.

  VariableId define(std::string_view names, NodeId value, const Estimate& estimate);
  void effect(NodeId call);

  // Each of these reads or writes a new array.
  VariableId load(const Role& role, const Type& type, Fill fill, bool shared = false);
  VariableId load_shared_by_all(const Role& role, const Type& type);
  VariableId load_sum_of_slices(const Role& role, const Type& type);
  void store(VariableId tile, std::string_view names);
  void store_one_a_block(VariableId tile, std::string_view names);
  void store_axis(VariableId tile, int kept_axis, std::string_view names);
  void add_atomically(VariableId tile, int count, std::string_view names);

 private:
  VariableId array(const Role& role, const Type& type, const std::vector<int>& shape, Fill fill);
  VariableId output(VariableId tile, const std::vector<int>& shape, std::string_view names);
  std::vector<int> whole_shape() const;
  NodeId index(int axis) { return builder_.read(indices_[axis]); }
  NodeId start(int axis);
  NodeId offset();
  NodeId own_part(VariableId array);

  Tiling layout_ = Tiling::Chunks;
  std::vector<int> sides_;
  std::vector<VariableId> side_constants_;  // None where the side is a literal.
  std::vector<VariableId> indices_;
  bool tuples_ = false;  // shape=(8,) rather than shape=8.
};

}  // namespace kgen::gen
