#include "pipeline/known_faults.h"

#include <fmt/core.h>

#include <algorithm>

#include "language/parser.h"
#include "language/specification/specification.h"
#include "pipeline/derive_again.h"

namespace kgen {
namespace {

struct Tools {
  Deriver deriver;
  Runner runner;
};

// Never destroyed: the threads that hold its compilers may outlive main().
Tools& tools() {
  static Tools& shared = *new Tools;
  return shared;
}

std::optional<Rejection> derive_field(Record& record, const TextField& field) {
  Settings settings = settings_of(record);
  settings.emit = {field.target};
  settings.backward = false;
  const bool has_examples = record.examples && !record.examples->empty();
  Kernel kernel = tools().deriver.derive(record, settings, {.ir = has_examples});
  if (!kernel.rejection && has_examples)
    kernel.rejection = tools().runner.check_gpu_examples(kernel.nvvm_ir, kernel.cuda, *record.examples);
  if (!kernel.rejection) record.*field.member = std::move(kernel.record.*field.member);
  return kernel.rejection;
}

// Those of 0.2 leave out how tiles and quotients behave, which the judge tests.
void specify_again(Record& record) {
  if (!record.specification || !record.metadata.kgen_version.starts_with("0.2.")) return;
  const std::string& category = record.metadata.category;
  const bool is_real = category == kExtractedCategory || category == kCapturedCategory;
  record.specification = specification_of(syntax::parse(record.python_source),
                                          is_real ? "" : record.metadata.description, dialect_of(record));
}

}  // namespace

bool may_lack_tile_guards(const Record& record) {
  const std::string& version = record.metadata.kgen_version;
  // The features and the category would miss tiles in a helper.
  return (version.starts_with("0.0.") || version.starts_with("0.1.")) &&
         record.python_source.find("tile") != std::string::npos;
}

std::optional<std::string> mend(Record& record, std::optional<std::string> Record::* field) {
  if (field == &Record::specification) specify_again(record);
  if ((field != &Record::nvvm_ir && field != &Record::ptx) || !(record.*field) || !may_lack_tile_guards(record))
    return std::nullopt;
  const TextField& text = *std::ranges::find(kTextFields, field, &TextField::member);
  const std::string cause = fmt::format("kgen {} made wrong {} for kernels with tiles, and deriving it again fails",
                                        record.metadata.kgen_version, text.name);
  try {
    const std::optional<Rejection> failure = derive_field(record, text);
    return failure ? std::optional(fmt::format("{}: {}: {}", cause, failure->reason, failure->detail)) : std::nullopt;
  } catch (const Error& error) {
    throw Error(fmt::format("record {}: {}: {}", record.id, cause, error.what()));
  }
}

}  // namespace kgen
