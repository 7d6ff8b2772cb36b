// The text around the bodies: helpers, their adjoints and the kernel's entries.

#include <algorithm>
#include <ranges>

#include "extractor/emit/adjoints.h"
#include "extractor/emit/printers.h"
#include "support/utf8.h"

namespace kgen::emit {
namespace {

constexpr std::string_view kBetweenParameters = ",\n    ";

// Warp strips the prefix from a snippet's parameters with str.replace, so it goes from inside the name too.
std::string snippet_parameter(std::string name) {
  for (std::size_t at = name.find("var_"); at != std::string::npos; at = name.find("var_", at)) name.erase(at, 4);
  return name;
}

// The gradient of an indexed array is a plain one.
Type adjoint_type(const Type& type) {
  return type.is(TypeKind::Array) && type.array_kind() == ArrayKind::Indexed ? Type::array(type.element()) : type;
}

std::string declared_type(const ir::Variable& parameter, const Type& type) {
  if (parameter.python_types != 0) return cpp_name(type, parameter.python_types);
  return type.is(TypeKind::Tile) ? "tile_" + std::string(parameter.name) : cpp_name(type);
}

std::string value_parameter(const ir::Function& helper, const ir::Variable& parameter) {
  const std::string name(parameter.name);
  const std::string type = declared_type(parameter, parameter.type) + (parameter.is_pointer                ? "*"
                                                                       : parameter.type.is(TypeKind::Tile) ? "&"
                                                                                                           : "");
  if (!helper.snippets) return type + " var_" + name;
  return type + (parameter.is_pointer ? " _wp_ref_" : " ") + snippet_parameter(name);
}

std::string adjoint_parameter(const ir::Function& helper, const ir::Variable& parameter) {
  const std::string_view between = !parameter.is_pointer ? " & adj_" : helper.snippets ? "* _wp_ref_adj_" : "* adj_";
  return declared_type(parameter, adjoint_type(parameter.type)).append(between).append(parameter.name);
}

std::vector<std::string> helper_parameters(const ir::Function& helper, bool adjoint) {
  const std::size_t inputs = helper.role == ir::Role::CustomGradient ? helper.inputs : helper.parameters.size();
  std::vector<std::string> parameters;
  for (const ir::Variable& parameter : helper.parameters | std::views::take(inputs))
    parameters.push_back(value_parameter(helper, parameter));
  const auto add_results = [&](std::string_view prefix) {
    int index = 0;
    for (const Type& result : helper.results)
      parameters.push_back(cpp_name(result) + std::string(prefix) + std::to_string(index++));
  };
  if (helper.results.size() > 1) add_results(" & ret_");
  if (!adjoint) return parameters;
  for (const ir::Variable& parameter : helper.parameters | std::views::take(inputs))
    parameters.push_back(adjoint_parameter(helper, parameter));
  if (helper.results.size() > 1) add_results(" & adj_ret_");
  if (helper.results.size() == 1) parameters.push_back(cpp_name(helper.results[0]) + " & adj_ret");
  for (const ir::Variable& parameter : helper.parameters | std::views::drop(inputs))
    parameters.push_back(declared_type(parameter, parameter.type).append(" & var_").append(parameter.name));
  return parameters;
}

// A snippet sees each wp.ref as a C++ reference.
void print_references(Text& text, const ir::Function& helper, std::string_view prefix) {
  for (const ir::Variable& parameter : helper.parameters) {
    const std::string name = std::string(prefix) + snippet_parameter(std::string(parameter.name));
    if (parameter.is_pointer) text << "    " << parameter.type << "& " << name << " = *_wp_ref_" << name << ";\n";
  }
}

// `prefix` is "", "adj_" or "replay_".
void print_helper_head(Text& text, const ir::Function& helper, std::string_view prefix, Device device) {
  const bool adjoint = prefix == "adj_";
  std::string templates;  // A helper takes a tile of any storage.
  for (const ir::Variable& parameter : helper.parameters) {
    if (parameter.type.is(TypeKind::Tile))
      templates += (templates.empty() ? "template<typename tile_" : ", typename tile_") + std::string(parameter.name);
  }
  if (!templates.empty()) text << templates << ">\n";
  text << "\n// " << helper.file << ":" << helper.line << "\nstatic "
       << (helper.inlining == ir::Inlining::Always  ? "WP_FORCEINLINE "
           : helper.inlining == ir::Inlining::Never ? "WP_NOINLINE "
                                                    : "")
       << (device == Device::Cuda || helper.snippets ? "CUDA_CALLABLE " : "")
       << (helper.results.size() == 1 && !adjoint ? helper.results[0] : Type()) << " " << prefix << helper.name
       << "(\n    ";
  text.join(helper_parameters(helper, adjoint), kBetweenParameters, [&](const std::string& parameter) {
    text << parameter;
  }) << ")\n{\n";
}

void print_helper(Text& text, const ir::Function& helper, Device device, const CodegenRules& rules) {
  print_helper_head(text, helper, "", device);
  if (helper.snippets) {
    print_references(text, helper, "");
    text << helper.snippets->forward;
  } else {
    print_body(text, helper, rules, {});
  }
  text << "}\n\n";
  if (helper.snippets && helper.snippets->replay) {
    print_helper_head(text, helper, "replay_", device);
    print_references(text, helper, "");
    text << *helper.snippets->replay << "}\n\n";
  }
}

// One that Warp does not derive: written by the user, or empty.
void print_given_adjoint(Text& text, const ir::Function& helper, Device device, const CodegenRules& rules) {
  print_helper_head(text, helper, "adj_", device);
  if (helper.snippets) {
    for (const std::string_view prefix : {"", "adj_"}) print_references(text, helper, prefix);
    text << helper.snippets->adjoint;
  } else if (helper.role == ir::Role::CustomGradient) {
    text << "\t// user-defined adjoint code\n";
    print_body(text, helper, rules, {});
  } else {
    text << "\t// reverse mode disabled (" << rules.no_adjoint_reason << ")\n";
  }
  text << "}\n\n";
}

std::string print_adjoint(const ir::Function& helper, Device device, const Dialect& dialect) {
  Text text;
  print_helper_head(text, helper, "adj_", device);
  print_adjoint_body(text, helper, dialect, {});
  return (text << "}\n\n").take();
}

void print_argument_struct(Text& text, const ir::Function& kernel) {
  text << "struct wp_args_" << kernel.name << " {\n";
  for (const ir::Variable& parameter : kernel.parameters)
    text << "    " << parameter.type << " " << parameter.name << ";\n";
  text << "};";
}

std::string_view pass_name(Pass pass) { return pass == Pass::Forward ? "forward" : "backward"; }

// The prefixes of the argument sets that an entry point takes.
std::span<const std::string_view> argument_sets(Pass pass) {
  static constexpr std::string_view kPrefixes[] = {"", "adj_"};
  return std::span(kPrefixes).first(pass == Pass::Forward ? 1 : 2);
}

void print_kernel_body(Text& text, const ir::Module& module, Pass pass, const BodyStyle& style) {
  pass == Pass::Forward ? print_body(text, *module.kernel, module.dialect->codegen, style)
                        : print_adjoint_body(text, *module.kernel, *module.dialect, style);
}

// The variant for dense arrays works on a copy of the arguments whose strides are constants.
void print_contiguous_setup(Text& text, const ir::Module& module, Pass pass) {
  text << "    static constexpr bool wp_linear_tid = wp_linear_contiguous;\n";
  if (module.has_contiguous_variant) {
    const auto sets = argument_sets(pass);
    for (const auto set : sets) text << "    wp_args_" << module.kernel->name << " wp_contiguous_" << set << "args;\n";
    text << "    if constexpr (wp_linear_contiguous)\n    {\n";
    for (const auto set : sets) text << "        wp_contiguous_" << set << "args = *_wp_" << set << "args;\n";
    for (const ir::Variable& parameter : module.kernel->parameters) {
      if (!ir::is_linear_array(parameter)) continue;
      for (const auto set : sets) {
        text << "        wp_contiguous_" << set << "args." << parameter.name << ".strides[0] = sizeof("
             << parameter.type.element() << ");\n";
      }
    }
    for (const auto set : sets) text << "        _wp_" << set << "args = &wp_contiguous_" << set << "args;\n";
    text << "    }";
  }
  text << "\n";
}

void print_cpu_entry(Text& text, const ir::Module& module, Pass pass) {
  const ir::Function& kernel = *module.kernel;
  const CodegenRules& rules = module.dialect->codegen;
  if (rules.contiguous_cpu_variant) text << "template <bool wp_linear_contiguous>\nstatic ";
  text << "void " << kernel.name << "_cpu_kernel_" << pass_name(pass) << "(\n    wp::launch_bounds_t<"
       << module.launch_rank << "> dim,\n    size_t task_index";
  for (const auto set : argument_sets(pass)) text << ",\n    wp_args_" << kernel.name << " *_wp_" << set << "args";
  text << ")\n{\n";
  if (rules.contiguous_cpu_variant) print_contiguous_setup(text, module, pass);
  text << "    //---------\n    // argument vars\n";
  for (const auto set : argument_sets(pass)) {
    for (const ir::Variable& parameter : kernel.parameters) {
      text << "    " << parameter.type << " " << (set.empty() ? "var_" : set) << parameter.name << " = _wp_" << set
           << "args->" << parameter.name << ";\n";
    }
  }
  print_kernel_body(text, module, pass, {});
  text << "}";
}

bool uses_shared_memory(const ir::Module& module, Pass pass) {
  const auto uses = [](const ir::Function* function) { return function != nullptr && function->shared_bytes > 0; };
  return uses(module.kernel.get()) ||
         (pass == Pass::Backward && std::ranges::any_of(reached_functions(module), [&](const ir::Function* helper) {
            return uses(helper->custom_gradient) || uses(helper->custom_replay);
          }));
}

void print_cuda_entry(Text& text, const ir::Module& module, Pass pass) {
  const ir::Function& kernel = *module.kernel;
  const ir::CudaOptions& options = module.cuda;
  const CodegenRules& rules = module.dialect->codegen;
  const bool has_storage = uses_shared_memory(module, pass) || !rules.tile_storage_on_demand;
  text << "extern \"C\" ";
  if (!options.launch_bounds.empty())
    (text << "__launch_bounds__(").join(options.launch_bounds, ", ", [&](long bound) { text << bound; }) << ") ";
  text << "__global__ void ";
  if (options.max_registers != 0) text << "WP_MAXNREG(" << options.max_registers << ") ";
  text << kernel.name << "_cuda_kernel_" << pass_name(pass) << "(\n    wp::launch_bounds_t<" << module.launch_rank
       << "> dim";
  for (const ir::Variable& parameter : kernel.parameters)
    text << kBetweenParameters << parameter.type << " " << parameter;
  if (pass == Pass::Backward) {
    for (const ir::Variable& parameter : kernel.parameters)
      text << kBetweenParameters << adjoint_type(parameter.type) << " adj_" << parameter.name;
  }
  text << ")\n{\n    " << (has_storage ? "wp::tile_shared_storage_t tile_mem;" : "") << "\n\n";
  if (options.grid_stride) {
    text << "    for (size_t _idx = static_cast<size_t>(blockDim.x) * static_cast<size_t>(blockIdx.x) + "
            "static_cast<size_t>(threadIdx.x);\n"
            "         _idx < dim.size;\n"
            "         _idx += static_cast<size_t>(blockDim.x) * static_cast<size_t>(gridDim.x))\n"
            "    {\n";
  } else {
    text << "    const size_t _idx = static_cast<size_t>(blockIdx.z * gridDim.y + blockIdx.y) * "
            "static_cast<size_t>(gridDim.x * blockDim.x)"
            " + static_cast<size_t>(blockIdx.x * blockDim.x + threadIdx.x);\n"
            "    if (_idx >= dim.size) return;\n";
  }
  (text << "            // reset shared memory allocator\n").spaces(options.grid_stride ? 8 : 4)
      << (has_storage ? "wp::tile_shared_storage_t::init();" : "") << "\n\n";
  print_kernel_body(text, module, pass, {8, options.grid_stride});
  text << (options.grid_stride ? "    }\n}" : "}");
}

std::string print_entry(const ir::Module& module, Device device, Pass pass) {
  Text text;
  text.reserve(1024 + (pass == Pass::Forward ? 128 : 256) * module.kernel->locals.size());
  device == Device::Cpu ? print_cpu_entry(text, module, pass) : print_cuda_entry(text, module, pass);
  return text.take();
}

// Those of `differentiated` get their adjoints in place of stubs. `adjoints` gets a copy of each that wp.grad() does
// not need anyway.
std::string print_support(const ir::Module& module, Device device, std::span<const ir::Function* const> differentiated,
                          std::string& adjoints) {
  const CodegenRules& rules = module.dialect->codegen;
  Text support;
  support.reserve(512 + 4096 * (module.structs.size() + module.helpers.size()));
  for (const Type& type : module.structs) print_struct(support, type.structure(), rules);
  for (const auto& helper : module.helpers) {
    if (helper->role != ir::Role::CustomGradient && !helper->takes_gradients)
      print_helper(support, *helper, device, rules);
  }
  for (const auto& helper : module.helpers) {
    if (helper->role == ir::Role::CustomGradient) print_given_adjoint(support, *helper, device, rules);
  }
  const std::vector<const ir::Function*> forced = reached_by_gradients(module);
  for (const auto& helper : module.helpers) {
    if (helper->role != ir::Role::Plain || helper->custom_gradient != nullptr || helper->takes_gradients) continue;
    const bool is_forced = std::ranges::count(forced, helper.get()) != 0 && has_generated_adjoint(*helper);
    if (!is_forced && std::ranges::count(differentiated, helper.get()) == 0) {
      print_given_adjoint(support, *helper, device, rules);
      continue;
    }
    const std::string adjoint = print_adjoint(*helper, device, *module.dialect);
    support << adjoint;
    if (!is_forced) adjoints += adjoint;
  }
  for (const auto& helper : module.helpers) {
    if (helper->takes_gradients) print_helper(support, *helper, device, rules);
  }
  if (device == Device::Cpu) print_argument_struct(support, *module.kernel);
  return std::string(python_strip(support.take()));
}

std::vector<const ir::Function*> differentiated_functions(const ir::Module& module) {
  std::vector<const ir::Function*> functions = reached_functions(module);
  std::erase_if(functions, [](const ir::Function* function) { return !has_generated_adjoint(*function); });
  return functions;
}

// A kernel can ask for its helpers' adjoints even in a forward-only module.
bool forward_has_adjoints(const ir::Module& module) {
  return module.dialect->codegen.kernel_decides_backward && module.enables_backward == true;
}

}  // namespace

KernelText print_module(const ir::Module& module, Device device) {
  std::string unused;
  const auto differentiated =
      forward_has_adjoints(module) ? differentiated_functions(module) : std::vector<const ir::Function*>();
  return {print_support(module, device, differentiated, unused), print_entry(module, device, Pass::Forward)};
}

BackwardText print_backward(const ir::Module& module, Device device) {
  if (module.enables_backward == false) return {.absence = BackwardText::Absence::OptedOut};
  const std::vector<const ir::Function*> differentiated = differentiated_functions(module);
  if (std::ranges::any_of(differentiated, [](const ir::Function* each) { return !each->adjoint_error.empty(); }))
    return {.absence = BackwardText::Absence::RefusedByWarp};
  BackwardText text{.function = print_entry(module, device, Pass::Backward), .known_flaw = known_flaw(module)};
  std::string adjoints;
  text.whole_support = print_support(module, device, differentiated, adjoints);
  if (!forward_has_adjoints(module)) text.support = python_strip(adjoints);
  return text;
}

}  // namespace kgen::emit
