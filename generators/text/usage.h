// Who reads and writes each variable, and what follows from that for helpers.
#pragma once

#include <span>
#include <vector>

#include "generators/builder/program.h"

namespace kgen::gen {

// Where a body touches one variable, by statement.
struct Usage {
  int reads = 0;
  int writes = 0;
  int first = kNone;
  int last = kNone;
  NodeId last_read = kNone;
};

std::vector<Usage> find_usage(const Program& program, std::span<const Statement> body);

// What a statement such as `x = ...` assigns; kNone for any other.
VariableId assigned_variable(const Program& program, const Statement& statement);

// The least depth between a local's first statement and the one at `at`, which is that of the block that holds both.
int depth_of_block(const Body& body, const Usage& usage, int at);

int node_count(const Program& program, NodeId root);

// What the body reads without defining it, arrays first. Constants are global anyway.
std::vector<VariableId> find_captures(const Program& program, const Function& helper);

// Makes the captures explicit, as parameters of the helper and arguments of its calls.
void pass_captures(Program& program, int function);

}  // namespace kgen::gen
