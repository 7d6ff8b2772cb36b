#include "judge/backward_answer.h"

#include "extractor/adjoint_kernel.h"
#include "extractor/run/gradients.h"
#include "judge/answer/cpp_answer.h"

namespace kgen::eval {

KernelText wrap_backward(Translation translation, std::string_view code) {
  std::string& support = translation.backward.whole_support;
  const KernelText answer = assemble_cpp(code, support, translation.signature.name + "_cpu_kernel_backward").text;
  support = answer.support + "\n#line 1";
  return adjoint_kernel(translation, Device::Cpu, answer.forward).text;
}

Launch fresh_backward_launch(const run::ArgumentLayout& forward, const run::ArgumentLayout& adjoint, const Test& test,
                             RandomStream& random) {
  const std::vector<Argument>& seeded = random.chance(0.5) ? test.launch.inputs : test.outputs;
  return run::adjoint_launch(adjoint, {test.launch, test.outputs}, run::draw_seeds(forward, seeded, random));
}

}  // namespace kgen::eval
