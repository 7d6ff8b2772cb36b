// The options that a kernel is built with: those of its module, and wp.config.
#pragma once

#include <optional>

#include "extractor/project/changes.h"
#include "extractor/project/free_names.h"
#include "language/dialect.h"

namespace kgen::project {

class Resolver;

// False for an option that cannot change a kernel's forward code.
bool may_change_text(const Key& option, bool in_config);

struct KernelOptions {
  // Sure to hold, so they go into the record.
  std::optional<OptionChange> max_unroll;  // From wp.config.
  std::vector<const Node*> calls;          // Statements that call wp.set_module_options.
  NodeSet omitted;                         // The values, in those calls, of options that are doubts instead.

  // They may hold or not, or a record cannot state them.
  std::vector<OptionChange> doubts;
};

const KernelOptions& find_options(Resolver& resolver, const Placed& kernel);

// Throws ProjectRefusal if a doubt could change the text of this gathered source.
void check_doubts(const std::vector<OptionChange>& doubts, const std::string& source, const Placed& kernel,
                  const Dialect& dialect);

}  // namespace kgen::project
