// Runs a program on intervals instead of numbers. This is what rules out undefined behaviour and races.
#pragma once

#include <string_view>
#include <vector>

#include "generators/builder/program.h"

namespace kgen::gen {

// What is known at one point of a body.
struct Flow {
  std::vector<Estimate> values;  // By variable.
  bool reachable = true;

  void merge(const Flow& other);
};

class Analysis {
 public:
  explicit Analysis(Program& program) : program_(program) {}

  Flow flow;
  std::string_view fault;  // Why the code so far is not acceptable; empty if it is.

  void refuse(std::string_view reason) {
    if (fault.empty()) fault = reason;
  }

  // Returns to an earlier point, allowing for variables declared since.
  void resume(Flow earlier);

  Estimate evaluate(NodeId node);
  void assume(NodeId condition, bool holds);

  // Gives a loop's variable every value that it can take.
  void enter_loop(const Statement& header);

  // Runs one statement with its blocks, and returns where the next begins.
  std::size_t run_statement(const Body& body, std::size_t at);

 private:
  struct Loop {
    Flow after = {.reachable = false};
    Flow next_trip = {.reachable = false};
  };
  struct Range {
    Estimate start;
    Estimate stop;
    double step;
    bool ascending = true;  // Otherwise the counter takes the same values in some other order.
  };

  Estimate compute(NodeId node);
  Estimate apply(NodeId node);
  Estimate truth_of(NodeId condition);
  Estimate connect(NodeId node);
  Estimate choose(NodeId node);
  Estimate call_helper(NodeId node);
  Estimate field(NodeId node);
  void assign(NodeId target, const Estimate& value);
  bool is_own_element(NodeId load);
  void narrow(NodeId node, std::string_view symbol, const Estimate& bound);
  void check_size(const Estimate& value, NodeId node);
  Range range_of(const Statement& header);

  void run_block(const Body& body, std::size_t begin, std::size_t end);
  void run_assignment(const Statement& statement);
  std::size_t run_branches(const Body& body, std::size_t at);
  void run_trip(const Body& body, std::size_t header, Loop& loop);
  void run_for(const Body& body, std::size_t header);
  void run_while(const Body& body, std::size_t header);

  Program& program_;
  Loop* loop_ = nullptr;
  Estimate returned_;
};

}  // namespace kgen::gen
