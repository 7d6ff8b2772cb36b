#include "extractor/mlir/emit_mlir.h"

#include <algorithm>

#include "extractor/lower/program.h"
#include "extractor/mlir/convert/converter.h"
#include "extractor/mlir/refusals.h"

namespace kgen {

std::string emit_mlir(const Translation& translation) {
  if (translation.cooperative) throw Refusal(reason::kMlirTiles, "kgen does not express tiles in MLIR");
  for (const auto& helper : translation.module->helpers) {
    if (std::ranges::any_of(helper->parameters, &ir::Variable::is_pointer))
      throw Refusal(reason::kMlirUnsupportedFeature, "kgen does not express wp.ref in MLIR");
  }
  const ir::Function& kernel = *translation.module->kernel;
  mlir::GpuModule module;
  // The suffix keeps the symbol apart from the math library's, and from the names of AMD's registers.
  mlir::Builder builder(module, module.add_function(kernel.name + (kernel.name.ends_with("_kernel") ? "" : "_kernel")));
  mlir::Converter converter(builder, kernel, *translation.dialect);
  try {
    converter.convert_kernel(translation.module->launch_rank);
  } catch (const Refusal& refusal) {
    throw Refusal(refusal.reason(), refusal.what(), {converter.line() - lower::kPreambleLines, 0});
  }
  return mlir::print(module);
}

}  // namespace kgen
