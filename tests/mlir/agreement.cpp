#include "tests/mlir/agreement.h"

#include <cmath>

#include "extractor/compile/compiler.h"
#include "extractor/mlir/emit_mlir.h"
#include "extractor/mlir/tools.h"
#include "extractor/run/layout.h"
#include "extractor/run/runner.h"

namespace kgen {
namespace {

double draw_number(Scalar scalar, Interval range, RandomStream& random) {
  if (scalar == Scalar::Bool) return random.between(0, 1);
  if (is_float(scalar)) return random.uniform(range.low, range.high);
  const bool is_negative = range.low < 0 && !is_unsigned(scalar) && random.between(0, 1) == 0;
  return random.between(1, kExtent - 1) * (is_negative ? -1 : 1);
}

Launch draw_launch(const run::ArgumentLayout& layout, Interval range, RandomStream& random) {
  Launch launch{std::vector(layout.launch_rank, kExtent)};
  for (const run::Field& field : layout.fields) {
    const int rank = field.array < 0 ? 0 : layout.arrays[field.array].rank;
    Argument argument{field.name, std::vector(rank, kExtent)};
    argument.values.resize(static_cast<std::size_t>(std::pow(kExtent, rank)) * field.components);
    for (double& value : argument.values) value = draw_number(field.scalar, range, random);
    launch.inputs.push_back(std::move(argument));
  }
  return launch;
}

}  // namespace

std::string mlir_of(const std::string& python_source) {
  std::string mlir = emit_mlir(translate(python_source, Device::Cpu, oldest_dialect()));
  verify_mlir(mlir);
  return mlir;
}

::testing::AssertionResult mlir_agrees_with_warp(const std::string& python_source, Interval inputs) {
  static const Compiler compiler({.opt_level = 0, .llvm_ir = true, .dialect = &oldest_dialect()});
  static Runner runner;
  const Translation translation = translate(python_source, Device::Cpu, oldest_dialect());
  const KernelSignature& signature = translation.signature;
  const CompileRequest request{signature.name, translation.text};
  const Compiled compiled = compiler.compile({&request, 1})[0];
  std::optional<Rejection> problem = compiled.rejection;
  std::string mlir;
  if (!problem) {
    const run::ArgumentLayout layout = run::lay_out(signature);
    const auto draw = [&](RandomStream& random) { return draw_launch(layout, inputs, random); };
    const RunOutcome outcome = runner.make_examples(compiled.llvm_ir, signature, draw, RandomStream(1, 0, "inputs"));
    problem = outcome.rejection;
    if (!problem) {
      mlir = emit_mlir(translation);
      problem = runner.check_examples(mlir_to_cpu_ir(mlir, signature), signature, outcome.examples);
    }
  }
  if (!problem) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << (mlir.empty() ? "Warp's side: " : "") << problem->reason << ": "
                                       << problem->detail << "\n"
                                       << python_source << mlir;
}

}  // namespace kgen
