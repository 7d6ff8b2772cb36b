// The text around the bodies: helpers, their empty adjoints and the kernel's entry.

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

std::vector<std::string> helper_parameters(const ir::Function& helper, bool adjoint) {
  std::vector<std::string> parameters;
  for (const ir::Variable& parameter : helper.parameters) {
    const std::string name(parameter.name);
    const std::string type = parameter.type.is(TypeKind::Tile) ? "tile_" + name + "&" : cpp_name(parameter.type);
    parameters.push_back(type + (helper.snippets ? " " + snippet_parameter(name) : " var_" + name));
  }
  const auto add_results = [&](std::string_view prefix) {
    int index = 0;
    for (const Type& result : helper.results)
      parameters.push_back(cpp_name(result) + std::string(prefix) + std::to_string(index++));
  };
  if (helper.results.size() > 1) add_results(" & ret_");
  if (!adjoint) return parameters;
  for (const ir::Variable& parameter : helper.parameters) {
    const Type& type = parameter.type;
    const bool indexed = type.is(TypeKind::Array) && type.array_kind() == ArrayKind::Indexed;
    const std::string name(parameter.name);
    parameters.push_back(
        (type.is(TypeKind::Tile) ? "tile_" + name : cpp_name(indexed ? Type::array(type.element()) : type)) +
        " & adj_" + name);
  }
  if (helper.results.size() > 1) add_results(" & adj_ret_");
  if (helper.results.size() == 1) parameters.push_back(cpp_name(helper.results[0]) + " & adj_ret");
  return parameters;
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
  text << "\n// kernel.py:" << helper.line << "\nstatic "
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
    text << helper.snippets->forward;
  } else {
    print_body(text, helper, rules, {});
  }
  text << "}\n\n";
  if (helper.snippets && helper.snippets->replay) {
    print_helper_head(text, helper, "replay_", device);
    text << *helper.snippets->replay << "}\n\n";
  }
}

void print_adjoint_stub(Text& text, const ir::Function& helper, Device device, const CodegenRules& rules) {
  print_helper_head(text, helper, "adj_", device);
  if (helper.snippets) {
    text << helper.snippets->adjoint;
  } else {
    text << "\t// reverse mode disabled (" << rules.no_adjoint_reason << ")\n";
  }
  text << "}\n\n";
}

void print_argument_struct(Text& text, const ir::Function& kernel) {
  text << "struct wp_args_" << kernel.name << " {\n";
  for (const ir::Variable& parameter : kernel.parameters)
    text << "    " << parameter.type << " " << parameter.name << ";\n";
  text << "};";
}

std::string_view pass_name(ir::Pass pass) {
  switch (pass) {
    case ir::Pass::Forward: return "forward";
  }
  throw InternalError("an unknown pass");
}

std::string& field_for(KernelText& text, ir::Pass pass) {
  switch (pass) {
    case ir::Pass::Forward: return text.forward;
  }
  throw InternalError("an unknown pass");
}

// The variant for dense arrays works on a copy of the arguments whose strides are constants.
void print_contiguous_setup(Text& text, const ir::Module& module) {
  text << "    static constexpr bool wp_linear_tid = wp_linear_contiguous;\n";
  if (module.has_contiguous_variant) {
    text << "    wp_args_" << module.kernel->name
         << " wp_contiguous_args;\n"
            "    if constexpr (wp_linear_contiguous)\n"
            "    {\n"
            "        wp_contiguous_args = *_wp_args;\n";
    for (const ir::Variable& parameter : module.kernel->parameters) {
      if (!ir::is_linear_array(parameter)) continue;
      text << "        wp_contiguous_args." << parameter.name << ".strides[0] = sizeof(" << parameter.type.element()
           << ");\n";
    }
    text << "        _wp_args = &wp_contiguous_args;\n    }";
  }
  text << "\n";
}

void print_cpu_entry(Text& text, const ir::Module& module, const ir::EntryPoint& entry) {
  const ir::Function& kernel = *module.kernel;
  const CodegenRules& rules = module.dialect->codegen;
  if (rules.contiguous_cpu_variant) text << "template <bool wp_linear_contiguous>\nstatic ";
  text << "void " << kernel.name << "_cpu_kernel_" << pass_name(entry.pass) << "(\n    wp::launch_bounds_t<"
       << module.launch_rank << "> dim,\n    size_t task_index,\n    wp_args_" << kernel.name << " *_wp_args)\n{\n";
  if (rules.contiguous_cpu_variant) print_contiguous_setup(text, module);
  text << "    //---------\n    // argument vars\n";
  for (const ir::Variable& parameter : kernel.parameters) {
    text << "    " << parameter.type << " " << parameter << " = _wp_args->" << parameter.name << ";\n";
  }
  print_body(text, kernel, rules, {});
  text << "}";
}

void print_cuda_entry(Text& text, const ir::Module& module, const ir::EntryPoint& entry) {
  const ir::Function& kernel = *module.kernel;
  const ir::CudaOptions& options = module.cuda;
  const CodegenRules& rules = module.dialect->codegen;
  const bool has_storage = entry.shared_bytes > 0 || !rules.tile_storage_on_demand;
  text << "extern \"C\" ";
  if (!options.launch_bounds.empty())
    (text << "__launch_bounds__(").join(options.launch_bounds, ", ", [&](long bound) { text << bound; }) << ") ";
  text << "__global__ void ";
  if (options.max_registers != 0) text << "WP_MAXNREG(" << options.max_registers << ") ";
  text << kernel.name << "_cuda_kernel_" << pass_name(entry.pass) << "(\n    wp::launch_bounds_t<" << module.launch_rank
       << "> dim";
  for (const ir::Variable& parameter : kernel.parameters)
    text << kBetweenParameters << parameter.type << " " << parameter;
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
  print_body(text, kernel, rules, {8, options.grid_stride});
  text << (options.grid_stride ? "    }\n}" : "}");
}

}  // namespace

KernelText print_module(const ir::Module& module, Device device) {
  const CodegenRules& rules = module.dialect->codegen;
  Text support;
  support.reserve(512 + 4096 * (module.structs.size() + module.helpers.size()));
  for (const Type& type : module.structs) print_struct(support, type.structure(), rules);
  for (const auto& helper : module.helpers) print_helper(support, *helper, device, rules);
  for (const auto& helper : module.helpers) print_adjoint_stub(support, *helper, device, rules);
  if (device == Device::Cpu) print_argument_struct(support, *module.kernel);
  KernelText printed{std::string(python_strip(support.take()))};
  for (const ir::EntryPoint& entry : module.entry_points) {
    Text text;
    text.reserve(1024 + 128 * module.kernel->locals.size());
    device == Device::Cpu ? print_cpu_entry(text, module, entry) : print_cuda_entry(text, module, entry);
    field_for(printed, entry.pass) = text.take();
  }
  return printed;
}

}  // namespace kgen::emit
