#include "extractor/translate.h"

#include "extractor/emit/printers.h"
#include "extractor/lower/lower.h"

namespace kgen {

Translation translate(std::string_view python_source, Device device, const Dialect& dialect) {
  Lowered lowered = lower_source(python_source, block_size(device), dialect);
  const ir::Module& module = *lowered.module;
  Translation translation{
      std::move(lowered.profile), {module.kernel->name, {}, module.launch_rank}, emit::print_module(module, device)};
  translation.signature.parameters.reserve(module.kernel->parameters.size());
  for (const ir::Variable& parameter : module.kernel->parameters) {
    translation.signature.parameters.push_back({std::string(parameter.name), parameter.type});
  }
  translation.cooperative = module.cooperative;
  translation.shared_bytes = module.kernel->shared_bytes;
  translation.has_contiguous_variant = module.has_contiguous_variant;
  translation.module = std::move(lowered.module);
  translation.dialect = &dialect;
  return translation;
}

void add_backward(Translation& translation, Device device) {
  translation.backward = emit::print_backward(*translation.module, device);
}

}  // namespace kgen
