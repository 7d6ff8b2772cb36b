#include "extractor/lower/lower.h"

#include <algorithm>

#include "extractor/lower/handlers.h"
#include "support/utf8.h"

namespace kgen {
namespace {

using lower::Kind;
using lower::Node;

// Warp splits lines wherever str.splitlines() does, and would then quote the wrong ones.
void check_text(std::string_view source) {
  if (source.size() > kMaxSourceBytes) throw Refusal(reason::kLimitExceeded, "the source is larger than 4 MB");
  unsigned char is_unusual = 0;  // Without a branch, so that the loop is vectorised.
  for (const char byte : source) is_unusual |= static_cast<signed char>(byte) < ' ' && byte != '\n' ? 1 : 0;
  if (is_unusual == 0) return;
  int line = 1;
  for (std::string_view rest = source; !rest.empty();) {
    const int code = take_code_point(rest);
    line += static_cast<int>(code == '\n');
    if (code <= 0 || (code >= '\v' && code <= '\r') || (code >= 0x1c && code <= 0x1e) || code == 0x85 ||
        code == 0x2028 || code == 0x2029) {
      throw Refusal(code <= 0 ? reason::kUnsupportedSyntax : reason::kUnsupportedFeature,
                    code < 0 ? "the text is not UTF-8" : "this line holds a null or an unusual line break", {line, 0});
    }
  }
}

// Warp reads it off the assignments from wp.tid(), even those in a branch that it never lowers.
int launch_rank_of(const lower::Program& program) {
  int rank = 1;
  syntax::walk_statements(*program.kernel->node, [&](const Node& node) {
    if (!node.is(Kind::Assign) || !node[0].is(Kind::Tuple)) return;
    const Node& value = *node.children.back();
    if (!value.is(Kind::Call) || !value[0].is(Kind::Attribute) || value[0].text != "tid") return;
    const auto module = lower::resolve_global_path(program.home.globals, value[0][0]);
    if (module && module->is_library("warp")) rank = std::max(rank, static_cast<int>(node[0].children.size()));
  });
  return rank;
}

// Warp expects dense arrays to pay off where every array is 1-D, or where the kernel has a long loop or tiles.
bool has_contiguous_variant(const lower::ModuleContext& context) {
  const ir::Function& kernel = *context.ir.kernel;
  if (context.block_size != 1 || context.ir.launch_rank != 1 || !context.uses_scalar_tid) return false;
  const auto is_array = [](const ir::Variable& parameter) {
    return parameter.type.is(TypeKind::Array) && parameter.type.array_kind() == ArrayKind::Plain;
  };
  const auto is_tile = [](const ir::Variable& local) { return local.type.is(TypeKind::Tile); };
  const long linear = std::ranges::count_if(kernel.parameters, ir::is_linear_array);
  return linear > 0 && (linear == std::ranges::count_if(kernel.parameters, is_array) ||
                        context.has_long_constant_loop || std::ranges::any_of(kernel.locals, is_tile));
}

Lowered lower_noting_reads(std::string_view python_source, int block_size, const Dialect& dialect,
                           std::set<int>* reads) {
  check_text(python_source);
  const auto module = std::make_shared<ir::Module>();
  module->dialect = &dialect;
  module->source = python_source;
  const syntax::Tree& tree = module->tree = syntax::parse(module->source);
  lower::Program program;
  program.dialect = &dialect;
  program.home.globals.reads = reads;
  lower::read_program(tree, program);
  lower::ModuleContext context{program, *module, block_size};
  module->kernel = lower::lower_function(context, *program.kernel);
  lower::lower_callbacks(context);
  module->enables_backward = program.kernel_enables_backward;
  module->launch_rank = launch_rank_of(program);
  module->has_contiguous_variant = dialect.codegen.contiguous_cpu_variant && has_contiguous_variant(context);
  module->cuda = program.cuda;
  return {module, profile_kernel(tree, *program.kernel->node)};
}

}  // namespace

Lowered lower_source(std::string_view python_source, int block_size, const Dialect& dialect) {
  return lower_noting_reads(python_source, block_size, dialect, nullptr);
}

void lower::find_reads(std::string_view source, int block_size, const Dialect& dialect, std::set<int>& reads) {
  lower_noting_reads(source, block_size, dialect, &reads);
}

}  // namespace kgen
