// The options of @wp.kernel and wp.set_module_options: each changes the text as in Warp, changes nothing, or is
// refused.

#include "extractor/lower/program.h"
#include "support/ranges.h"

namespace kgen::lower {
namespace {

constexpr std::string_view kKernelOptions[] = {
    "name",        "enable_backward", "launch_bounds",  "cuda_max_registers", "enable_cuda_smem_spilling",
    "cluster_dim", "module",          "module_options", "entry_point_abi",    "grid_stride"};

bool is_string(const Object& object, std::string_view text) { return object.string() && *object.string() == text; }

[[noreturn]] void refuse_option(std::string_view name, const Node& at) {
  refuse(reason::kUnsupportedFeature, at, "kgen does not support this value of the option `{}`", name);
}

void apply_module_options(const Object& options, const Node& at, Program& program) {
  const auto* dictionary = options.as<Collection>();
  if (dictionary == nullptr || dictionary->kind != Kind::Dict)
    refuse(reason::kTypeError, at, "module options must be a dictionary");
  for (std::size_t index = 0; index < dictionary->items->size(); index += 2) {
    const std::string* key = (*dictionary->items)[index].string();
    const Object& value = (*dictionary->items)[index + 1];
    const std::string name = key != nullptr ? *key : "?";
    const bool is_default = ((name == "lineinfo" || name == "deterministic") && !is_true(value, at)) ||
                            (name == "mode" && is_string(value, "release"));
    if (name == "max_unroll") {
      program.max_unroll = small_integer(value, at, name);
    } else if (name == "enable_backward") {
      program.module_enables_backward = is_true(value, at);
    } else if (name == "deterministic_max_records") {
      if (small_integer(value, at, name) < 0) refuse_option(name, at);
    } else if (name == "default_grid_stride") {
      if (!value.is_none()) program.cuda.grid_stride = is_true(value, at);
    } else if (!is_default && !is_option_without_effect(name)) {
      refuse_option(name, at);
    }
  }
}

int positive(const Object& value, std::string_view name, const Node& at) {
  const int number = small_integer(value, at, name);
  if (number < 1) refuse_option(name, at);
  return number;
}

}  // namespace

bool is_option_without_effect(std::string_view name) {
  constexpr std::string_view kNames[] = {"enable_backward",
                                         "fast_math",
                                         "fuse_fp",
                                         "block_dim",
                                         "optimization_level",
                                         "cuda_output",
                                         "cpu_compiler_flags",
                                         "compile_time_trace",
                                         "strip_hash",
                                         "deterministic_max_records"};
  return contains(kNames, name) || name.starts_with("enable_mathdx_");
}

void apply_options(const std::vector<Object>& module_options, const Evaluator::Arguments& kernel_options,
                   const Node& at, Program& program) {
  if (!kernel_options.positional.empty()) refuse_evaluation(at);
  const Object* module = kernel_options.keyword("module");
  if (module == nullptr || module->is_none()) {
    for (const Object& options : module_options) apply_module_options(options, at, program);
  }
  if (const Object* options = kernel_options.keyword("module_options"); options != nullptr && !options->is_none()) {
    if (module == nullptr || !is_string(*module, "unique")) refuse_option("module_options", at);
    apply_module_options(*options, at, program);
  }
  for (const auto& [name, value] : kernel_options.keywords) {
    if (!contains(kKernelOptions, name)) refuse(reason::kTypeError, at, "@wp.kernel has no option `{}`", name);
    const bool names_module = name == "module" && value.string() != nullptr;
    if (value.is_none() || names_module || name == "module_options") continue;
    if (name == "enable_backward") {
      program.kernel_enables_backward = is_true(value, at);
    } else if (name == "grid_stride") {
      program.cuda.grid_stride = is_true(value, at);
    } else if (name == "cuda_max_registers") {
      program.cuda.max_registers = positive(value, name, at);
    } else if (name == "launch_bounds") {
      const auto* several = value.as<Collection>();
      for (const Object& bound : several != nullptr ? *several->items : std::vector{value})
        program.cuda.launch_bounds.push_back(positive(bound, name, at));
      if (program.cuda.launch_bounds.empty() || program.cuda.launch_bounds.size() > 2) refuse_option(name, at);
    } else if (name != "name" || !is_string(value, at.text)) {
      refuse_option(name, at);
    }
  }
  if (program.cuda.max_registers != 0 && !program.cuda.launch_bounds.empty()) refuse_option("cuda_max_registers", at);
}

}  // namespace kgen::lower
