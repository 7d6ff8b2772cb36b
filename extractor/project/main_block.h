// What a file does only as a script, under `if __name__ == "__main__":`.
#pragma once

#include "extractor/project/scope.h"

namespace kgen::project {

bool is_in_main_block(const Guard* guard);

// Whether a main block gives the name a value that it works out from its command line.
bool is_from_command_line(const Scope& module, const Binding& binding);

}  // namespace kgen::project
