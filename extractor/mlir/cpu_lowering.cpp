// Runs a record's MLIR as Warp's CPU code is run, so that the same examples can check both.

#include <fmt/core.h>

#include "extractor/mlir/convert/leaves.h"
#include "extractor/mlir/refusals.h"
#include "extractor/mlir/tools.h"
#include "extractor/run/layout.h"
#include "extractor/run/rejected.h"

namespace kgen {
namespace {

using mlir::Ty;

constexpr std::string_view kCpuPasses = "convert-math-to-llvm,convert-math-to-libm,convert-to-llvm";

// Within a wp::array_t.
constexpr int kShapeOffset = 16;
constexpr int kStridesOffset = 32;

// Replaces the first stretch of text that starts and ends so.
bool replace(std::string& text, std::string_view start, std::string_view end, std::string_view replacement) {
  const std::size_t from = text.find(start);
  const std::size_t to = from == std::string::npos ? from : text.find(end, from + start.size());
  if (to != std::string::npos) text.replace(from, to + end.size() - from, replacement);
  return to != std::string::npos;
}

// The kernel becomes a function that takes its thread's number first. Nothing that computes is touched.
std::string as_cpu_function(std::string text) {
  const bool is_kernel = replace(text, "gpu.module @", " {", "module {") &&
                         replace(text, "gpu.func @", "(", "func.func @kgen.kernel(%kgen-thread: index, ") &&
                         replace(text, ") kernel {", "", ") {") && replace(text, " gpu.return\n", "", " return\n");
  if (!is_kernel) throw Refusal(reason::kMlirInvalid, "it holds no gpu.module with a gpu.func kernel");
  while (replace(text, "gpu.global_id x", "", "arith.maxui %kgen-thread, %kgen-thread : index") ||
         replace(text, "gpu.block_dim x", "", "arith.constant 1 : index")) {
  }
  return text;
}

std::string llvm_scalar(const Ty& type) {
  if (!type.is_real()) return type.component().text();
  return type.bits() == 16 ? "half" : type.bits() == 32 ? "float" : "double";
}

// Writes Warp's forward function, which unpacks Warp's arguments and calls the kernel.
class Adapter {
 public:
  std::string write(const KernelSignature& signature) {
    const run::ArgumentLayout layout = run::lay_out(signature);
    const int counts = (4 * signature.launch_rank + 7) / 8 * 8;
    pass("i64", emit("udiv i64 %task, {}", load("i64", "%bounds", counts + 8)));
    for (int axis = 0; axis < signature.launch_rank; ++axis) pass("i64", load_int("%bounds", 4 * axis));
    auto field = layout.fields.begin();
    for (const NamedType& parameter : signature.parameters) {
      for (const mlir::Leaf& leaf : mlir::leaves_of(parameter.type)) {
        leaf.type.rank == 0 ? pass_value(leaf.type, field->offset)
                            : pass_memref(leaf.type, layout.arrays[field->array].offset, field->offset);
        ++field;
      }
    }
    return fmt::format(
        "\ndefine void @\"{}_cpu_kernel_forward\"(ptr %bounds, i64 %task, ptr %args) {{\n"
        "{}  call void @kgen.kernel({})\n  ret void\n}}\n",
        signature.name, body_, arguments_);
  }

 private:
  template <typename... Parts>
  std::string emit(fmt::format_string<Parts...> format, Parts&&... parts) {
    std::string name = fmt::format("%v{}", count_++);
    body_ += fmt::format("  {} = {}\n", name, fmt::format(format, std::forward<Parts>(parts)...));
    return name;
  }

  std::string address(std::string_view base, int offset) {
    return emit("getelementptr i8, ptr {}, i64 {}", base, offset);
  }
  std::string load(std::string_view type, std::string_view base, int offset) {
    return emit("load {}, ptr {}, align 1", type, address(base, offset));
  }
  std::string load_int(std::string_view base, int offset) {
    return emit("sext i32 {} to i64", load("i32", base, offset));
  }
  void pass(std::string_view type, std::string_view value) {
    arguments_ += fmt::format("{}{} {}", arguments_.empty() ? "" : ", ", type, value);
  }

  // LLVM gets a matrix as an array of rows.
  void pass_value(const Ty& type, int offset) {
    const std::string scalar = llvm_scalar(type);
    if (!type.is_vector()) return pass(scalar, load(scalar, "%args", offset));
    const int width = type.columns != 0 ? type.columns : type.rows;
    const std::string row_type = fmt::format("<{} x {}>", width, scalar);
    const auto load_row = [&](int row) {
      std::string vector = "poison";
      for (int at = 0; at < width; ++at) {
        const std::string item = load(scalar, "%args", offset + (row * width + at) * size_in_bytes(type.scalar));
        vector = emit("insertelement {} {}, {} {}, i32 {}", row_type, vector, scalar, item, at);
      }
      return vector;
    };
    if (type.columns == 0) return pass(row_type, load_row(0));
    const std::string matrix_type = fmt::format("[{} x {}]", type.rows, row_type);
    std::string matrix = "poison";
    for (int row = 0; row < type.rows; ++row) {
      matrix = emit("insertvalue {} {}, {} {}, {}", matrix_type, matrix, row_type, load_row(row), row);
    }
    pass(matrix_type, matrix);
  }

  // MLIR's convention: two pointers, an offset, the sizes, and the strides in scalars.
  void pass_memref(const Ty& type, int descriptor, int field_offset) {
    const std::string data = address(load("ptr", "%args", descriptor), field_offset);
    pass("ptr", data);
    pass("ptr", data);
    pass("i64", "0");
    for (int axis = 0; axis < type.rank; ++axis) pass("i64", load_int("%args", descriptor + kShapeOffset + 4 * axis));
    if (type.rows != 0) pass("i64", std::to_string(type.rows));
    if (type.columns != 0) pass("i64", std::to_string(type.columns));
    for (int axis = 0; axis < type.rank; ++axis) {
      const std::string bytes = load_int("%args", descriptor + kStridesOffset + 4 * axis);
      pass("i64", emit("sdiv i64 {}, {}", bytes, size_in_bytes(type.scalar)));
    }
    if (type.columns != 0) pass("i64", std::to_string(type.columns));
    if (type.rows != 0) pass("i64", "1");
  }

  std::string body_;
  std::string arguments_;
  int count_ = 0;
};

}  // namespace

std::string mlir_to_cpu_ir(std::string_view mlir, const KernelSignature& signature) {
  try {
    return mlir::lower(as_cpu_function(std::string(mlir)), "", kCpuPasses) + Adapter().write(signature);
  } catch (const run::Rejected& rejected) {
    throw Refusal(reason::kMlirUnsupportedType, rejected.what());
  }
}

}  // namespace kgen
