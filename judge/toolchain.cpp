#include "judge/toolchain.h"

#include <fmt/core.h>

#include <algorithm>

#include "extractor/compile/compiler.h"
#include "extractor/compile/target.h"
#include "extractor/project/script.h"
#include "extractor/run/rejected.h"
#include "judge/answer/cpp_answer.h"
#include "judge/sandbox/trial_code.h"
#include "language/diagnostics.h"
#include "support/words.h"

namespace kgen::eval {
namespace {

using run::Rejected;

Device device_of(const Trial& trial) { return trial.gpu ? Device::Cuda : Device::Cpu; }

// A CUDA kernel gets its arguments by position, as bytes, so the compiler is asked whether their types are right.
std::string signature_check(std::string_view forward_name, std::string_view parameters) {
  return fmt::format(
      "\n__global__ void kgen_wanted({});\nstatic_assert(__is_same(decltype({}), decltype(kgen_wanted)), \"{}\");\n",
      parameters, forward_name, kWrongSignature);
}

// Whether the text tells the variants of its template apart only as Warp does, which changes no result.
bool has_only_warps_variants(std::string_view forward, std::string_view prologue) {
  const auto mentions = [](std::string_view text) {
    int count = 0;
    for (const std::string_view name : {"wp_linear_", "wp_contiguous_args", "##", "\\"})
      words::for_each_match(text, name, [&](std::size_t) { ++count; });
    return count;
  };
  // The template's head has one more.
  return !prologue.empty() && forward.find(prologue) != words::npos && mentions(forward) == mentions(prologue) + 1;
}

TrialCode read_cpp(const Trial& trial) {
  const std::string forward_name = compile::forward_name(trial.layout.kernel_name, device_of(trial));
  CppAnswer answer = assemble_cpp(trial.text, trial.support, forward_name);
  if (answer.defines_forward && !trial.parameters.empty())
    answer.text.forward += signature_check(forward_name, trial.parameters);
  TrialCode code(trial);
  code.packed_arrays = trial.packed_arrays;
  code.variants_agree = has_only_warps_variants(answer.text.forward, trial.variants_prologue);
  code.cpp = std::move(answer.text);
  code.explain = [&trial, uses_library = answer.includes_standard_library](Rejection rejection) -> Rejection {
    const std::string first_error = rejection.detail.substr(0, rejection.detail.find('\n'));
    if (first_error.ends_with(kWrongSignature))
      return {kWrongSignature, fmt::format("its parameters must be ({})", trial.parameters)};
    if (!uses_library || !first_error.ends_with("in namespace 'std'")) return rejection;
    return {run::reason::kUnsupported, "kgen has only part of the C++ library: " + first_error};
  };
  return code;
}

// Names are free, so parameters are matched by position.
bool takes_arguments_of(const KernelSignature& signature, const run::ArgumentLayout& wanted) {
  const auto field = [](const run::Field& it) { return std::tuple(it.scalar, it.components, it.offset, it.array); };
  const auto array = [](const run::ArraySlot& it) {
    return std::tuple(it.rank, it.element_bytes, it.offset, it.indexed);
  };
  try {
    const run::ArgumentLayout layout = run::lay_out(signature);
    return std::ranges::equal(layout.fields, wanted.fields, {}, field, field) &&
           std::ranges::equal(layout.arrays, wanted.arrays, {}, array, array);
  } catch (const Rejected&) {
    return false;
  }
}

Translation translate_python(const Trial& trial) {
  try {
    return project::translate_script(trial.text, trial.layout.kernel_name, device_of(trial),
                                     dialect_for(trial.warp_version));
  } catch (const Refusal& refusal) {
    throw Rejected(refusal.warp_rejects() ? "compile_error" : run::reason::kUnsupported,
                   fmt::format("line {}: {}", refusal.location().line, refusal.what()));
  }
}

// Whether a Python answer's threads work together. If not, it may take one thread where the reference takes a block.
bool works_in_blocks(const Translation& answer, const Trial& trial) {
  const bool has_lane = trial.blocks == Blocks::PerIndex && answer.signature.launch_rank > trial.launch_axes;
  return answer.cooperative || has_lane || answer.text.forward.find("builtin_block_dim") != std::string::npos;
}

TrialCode read_python(const Trial& trial) {
  Translation translation = translate_python(trial);
  const bool will_run = trial.launch_axes > 0;
  TrialCode code(trial);
  code.needs_block = !trial.gpu && will_run && works_in_blocks(translation, trial);
  if (trial.gpu) code.gpu = {trial.blocks == Blocks::PerIndex, translation.shared_bytes};
  if (will_run && !takes_arguments_of(translation.signature, trial.layout))
    code.misfit = {kWrongSignature, "its parameters' types are not the reference's"};
  code.layout.kernel_name = translation.signature.name;
  code.layout.launch_rank = translation.signature.launch_rank;
  code.packed_arrays = packed_arrays(translation);
  code.variants_agree = true;
  code.cpp = std::move(translation.text);
  return code;
}

TrialCode read_llvm(const Trial& trial) {
  TrialCode code(trial);
  code.llvm_ir = trial.text;
  return code;
}

}  // namespace

const Toolchain kClang{.read = read_cpp, .is_lent_support = true};
const Toolchain kLowering{.read = read_python, .suits_both_devices = true};
const Toolchain kJit{.read = read_llvm, .is_optimised = true};
const Toolchain kPtxas{};

}  // namespace kgen::eval
