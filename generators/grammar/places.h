// Where a thread finds its data: its own indices, those that it looks up, and the arrays that they lead into.
#pragma once

#include <vector>

#include "generators/composer/author.h"

namespace kgen::gen {

class Places : Author {
 public:
  using Indices = std::vector<NodeId>;

  // Room for several values of each thread: an axis more, or a run of elements.
  struct Row {
    enum class Form : std::uint8_t { LastAxis, FirstAxis, Run };
    Indices start;
    Form form;
  };

  explicit Places(Composer& composer);

  // Writes the thread's indices. A kernel of one thread has none. If `oversized`, a guard must follow.
  void open(int axes, bool oversized);

  // Each assigns a new index and returns it. One that `may_be_missing` is then sometimes -1.
  VariableId look_up(bool may_be_missing);
  VariableId reorder(bool may_be_missing);
  VariableId flatten();

  // Lets later statements use one of those three, or a loop's counter while its loop is open.
  void adopt(VariableId index);
  VariableId counter() const { return counter_; }
  void set_counter(VariableId counter) { counter_ = counter; }

  Indices to_read();
  Indices to_write();  // No other thread has these.
  Row row_to_write(int length);
  Indices within(const Row& row, NodeId position);

  NodeId input(const Role& role, const Type& type, const Indices& indices);
  NodeId input(const Role& role, const Indices& indices) { return input(role, builder_.type_of(role), indices); }
  NodeId output(const Role& role, const Indices& indices);

  // The value itself, or at the author's rate a new local that holds it.
  NodeId perhaps_named(NodeId value, const Role& role);
  VariableId named(NodeId value, const Role* role, std::string_view names = {});

 private:
  using Tuple = std::vector<VariableId>;

  VariableId declare(const Role& role, const Indices& indices, bool output);
  Indices read(const Tuple& tuple);
  const Tuple* choose(bool owned);
  NodeId any_index();
  NodeId fixed_index();
  NodeId looked_up(NodeId index);
  NodeId permuted(const Role& role, const Indices& from);
  NodeId offset_parameter();
  NodeId block_start(NodeId index, int length);

  std::vector<Tuple> tuples_;
  VariableId counter_ = kNone;
  double naming_rate_;
};

}  // namespace kgen::gen
