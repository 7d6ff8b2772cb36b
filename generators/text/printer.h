// Prints a program as Python.
#pragma once

#include <span>
#include <string>

#include "generators/builder/program.h"
#include "generators/policy.h"
#include "generators/text/names.h"

namespace kgen::gen {

// The constants, structs, helpers and kernel, with only the parentheses that are needed.
std::string print_program(const Program& program, const Names& names, std::span<const VariableId> parameters,
                          const Policy& policy);

}  // namespace kgen::gen
