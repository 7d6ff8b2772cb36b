#include "extractor/lower/library.h"

#include <fmt/core.h>

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <deque>
#include <numbers>

#include "language/library_rules.h"
#include "language/names.h"
#include "support/ranges.h"
#include "support/text.h"

namespace kgen::lower {
namespace {

using Members = NameTable<Object>;

bool has_word(std::string_view words, std::string_view name) { return contains(split(words, ' '), name); }

constexpr std::string_view kWarpPythonFunctions =
    "norm_l1 norm_l2 norm_huber norm_pseudo_huber smooth_normalize quat_between_vectors quat_from_euler quat_to_euler "
    "quat_to_rpy quat_twist quat_twist_angle quat_twist_angle_signed velocity_at_point transform_from_matrix "
    "transform_to_matrix transform_compose transform_decompose transform_twist transform_wrench";

// Builtins that kgen lacks, Warp's own steps among them, which a kernel can call too.
constexpr std::string_view kUnsupportedBuiltins =
    "address address_of adjoint assign_copy bfloat16 breakpoint copy extract index indexref load select slice store "
    "view transform_expand transform_set_rotation_copy transform_set_translation_copy tile_slice_indexed tile_stack "
    "tile_stack_clear tile_stack_count tile_stack_pop tile_stack_push tuple";

// All else that the module may have, for Python's use. A wrong yes only makes a refusal less exact.
bool may_be_host_name(std::string_view name) {
  constexpr std::string_view kNames =
      "autograd clone empty empty_like examples fem fixedarray full full_like geometry init launch launch_tiled "
      "map ones ones_like optim overload render sparse tests utils zeros_like experimental Allocator Bvh CaptureMode "
      "Device DeviceLike Event GLTextureResource Graph HashGrid Kernel Launch Logger MarchingCubes MemoryKind "
      "RegisteredGLBuffer Stream Tape TimingResult";
  constexpr std::string_view kStarts =
      "_ build can_ capture_ clear_ compile_ cuda_ device_ dtype_ event_ fabric force_ from_ func_ get_ indexedfabric "
      "is_ jax load_ map_ print_ record_ set_ stream_ synchronize timing_ to_ unmap_ wait_ "
      "Cuda HashGridQuery Jax JetSpace LOG_ Module Scoped Texture TIMING_ Warp";
  const auto starts_name = [&](std::string_view start) { return name.starts_with(start); };
  return has_word(kNames, name) || std::ranges::any_of(split(kStarts, ' '), starts_name);
}

constexpr std::string_view kPythonBuiltins =
    "abs aiter all anext any ascii bin bool breakpoint bytearray bytes callable chr classmethod compile complex "
    "delattr dict dir divmod enumerate eval exec filter float format frozenset getattr globals hasattr hash hex "
    "id input int isinstance issubclass iter len list locals map max memoryview min next object oct open ord pow "
    "print property range repr reversed round set setattr slice sorted staticmethod str sum super tuple type vars "
    "zip help exit quit Ellipsis NotImplemented Exception BaseException ExceptionGroup KeyboardInterrupt StopIteration "
    "SystemExit";

class Library {
 public:
  Library() {
    add_warp();
    add_numbers("math", "pi e tau inf nan", {std::numbers::pi, std::numbers::e, 2 * std::numbers::pi, INFINITY, NAN});
    add_numbers("numpy", "pi e inf nan", {std::numbers::pi, std::numbers::e, INFINITY, NAN});
    add_numbers("sys.float_info", "max min epsilon", {DBL_MAX, DBL_MIN, DBL_EPSILON});
    add_names("sys", "float_info");
    add_names("math",
              "sqrt sin cos tan asin acos atan atan2 sinh cosh tanh exp log log2 log10 pow fabs radians degrees floor "
              "ceil trunc cbrt copysign erf erfc isfinite isinf isnan");
    // In a kernel these stand for Warp's builtins of the same names.
    add_names(
        "numpy",
        "abs acos add argmax argmin array asin atan atan2 cbrt ceil copysign cos cosh cross degrees diag dot exp "
        "floor identity invert isfinite isinf isnan log log10 log2 max min mod nonzero outer pow radians rint round "
        "sign sin sinh tan tanh trace transpose trunc where zeros");
    add_names("numpy", "sqrt finfo iinfo int8 uint8 int16 uint16 int32 uint32 int64 uint64 float32 float64");
    add_names("enum", "Enum IntEnum IntFlag auto unique");
    add_names("typing", "Tuple Final Literal final no_type_check");
    add_names("builtins", "abs min max len pow round range reversed print type tuple object dict");
    modules_["typing"]["TYPE_CHECKING"] = python_constant(false);
    modules_["typing"]["Any"] = TypeObject{Type::opaque("Any")};
    modules_["builtins"]["float"] = TypeObject{Scalar::Float32, true};
    modules_["builtins"]["int"] = TypeObject{Scalar::Int32, true};
    modules_["builtins"]["bool"] = TypeObject{Scalar::Bool, true};
  }

  const Members* find(std::string_view path) const { return lookup(modules_, path); }

 private:
  void add_names(std::string_view path, std::string_view names) {
    for (const auto name : split(names, ' ')) modules_[path][name] = LibraryName{fmt::format("{}.{}", path, name)};
  }

  void add_numbers(std::string_view path, std::string_view names, std::initializer_list<double> values) {
    const double* value = values.begin();
    for (const auto name : split(names, ' ')) modules_[path][name] = python_constant(*value++);
  }

  void add_type(const Type& type) {
    const std::string name = python_name(type).substr(3);
    modules_["warp"][spellings_.emplace_back(name)] = TypeObject{type};
    if (type.scalar() == Scalar::Float32) modules_["warp"][spellings_.emplace_back(name + "f")] = TypeObject{type};
  }

  void add_warp() {
    using namespace std::numbers;
    const std::initializer_list<double> values = {e, log2e, log10e, ln2, ln10, phi, pi, pi / 2, 2 * pi, INFINITY, NAN};
    add_numbers("warp", "e log2e log10e ln2 ln10 phi pi half_pi tau inf nan", values);
    add_numbers("warp", "E LOG2E LOG10E LN2 LN10 PHI PI HALF_PI TAU INF NAN", values);
    add_names("warp",
              "kernel func func_native func_grad func_replay grad ref _src struct constant static "
              "set_module_options config types Volume DeterministicMode tile array array1d array2d array3d array4d "
              "indexedarray indexedarray1d indexedarray2d indexedarray3d indexedarray4d");
    add_names("warp.types", "vector matrix quaternion transformation");
    modules_["warp._src"]["types"] = LibraryName{"warp.types"};
    for (const auto name : split(kWarpPythonFunctions, ' ')) modules_["warp"][name] = WarpFunction{name};
    modules_["warp.DeterministicMode"] = {
        {"NOT_GUARANTEED", python_int(0)}, {"RUN_TO_RUN", python_int(1)}, {"GPU_TO_GPU", python_int(2)}};
    modules_["warp.Volume"] = {{"CLOSEST", python_int(0)}, {"LINEAR", python_int(1)}};
    constexpr std::string_view kOpaque =
        "Float Int Scalar Function BvhQuery BvhQueryTiled MeshQuery MeshQueryAABB MeshQueryAABBTiled HashGridQuery "
        "MeshQueryPoint MeshQueryRay Mesh Texture1D Texture2D Texture3D";
    for (const auto name : split(kOpaque, ' ')) modules_["warp"][name] = TypeObject{Type::opaque(name)};
    modules_["warp"]["handle"] = TypeObject{Type::handle()};
    for (int index = 0; index <= static_cast<int>(Scalar::Float64); ++index) {
      const auto scalar = static_cast<Scalar>(index);
      modules_["warp"][scalar_name(scalar)] = TypeObject{scalar};
      for (const int size : {2, 3, 4, 6}) {
        if (is_float(scalar) || (is_integer(scalar) && size != 6)) add_type(Type::vector(size, scalar));
        if (is_float(scalar)) add_type(Type::matrix(size, size, scalar));
      }
      if (is_float(scalar)) add_type(Type::quaternion(scalar));
      if (is_float(scalar)) add_type(Type::transform(scalar));
    }
  }

  NameTable<Members> modules_;
  std::deque<std::string> spellings_;
};

}  // namespace

bool is_known_module(std::string_view path) {
  return has_word("warp warp.types math numpy enum typing sys builtins", path);
}

bool is_python_builtin(std::string_view name) {
  return has_word(kPythonBuiltins, name) || name.ends_with("Error") || name.ends_with("Warning") ||
         (name.starts_with("__") && name.ends_with("__"));
}

std::optional<Object> library_attribute(std::string_view path, std::string_view name, const Dialect& dialect) {
  static const Library kLibrary;
  const Members* members = kLibrary.find(path);
  if (members == nullptr) return std::nullopt;
  if (const auto found = members->find(name); found != members->end()) return found->second;
  const Builtin* builtin = path == "warp" ? find_builtin(name, dialect) : nullptr;
  return builtin != nullptr ? std::optional<Object>(builtin) : std::nullopt;
}

bool is_warp_function(std::string_view name) { return has_word(kWarpPythonFunctions, name); }

bool is_unsupported_builtin(std::string_view name) {
  return has_word(kUnsupportedBuiltins, name) || name.starts_with("dense_") || name.ends_with("_inplace");
}

bool is_plain_python(std::string_view path) {
  return has_word("math cmath random statistics time typing numpy scipy torch jax cupy numba",
                  path.substr(0, path.find('.')));
}

std::string library_path(const Names& globals, const Node& name) {
  if (name.is(Kind::Attribute)) {
    std::string path = library_path(globals, name[0]);
    if (!path.empty()) path.append(".").append(name.text);
    return path;
  }
  const auto found = name.is(Kind::Name) ? globals.find(name.text) : globals.end();
  const auto* library = found != globals.end() ? found->second.as<LibraryName>() : nullptr;
  return library != nullptr ? library->path : "";
}

bool is_for_python_only(std::string_view path, const Dialect& dialect) {
  // Warp also goes by an object's own __name__, and these have a builtin's.
  constexpr std::string_view kNumpyAliases =
      "bitwise_invert bitwise_not bool_ byte double half int_ intc intp long permute_dims short single ubyte uint "
      "uintc uintp ulong ushort";
  const std::string_view module = path.substr(0, path.rfind('.'));
  const std::string_view name = path.substr(path.rfind('.') + 1);
  if (library_attribute(module, name, dialect)) return false;
  if (module == "math" || path == "warp.select") return true;
  if (is_unsupported_builtin(name) || find_builtin(name, dialect) != nullptr) return false;
  return module == "warp" ? may_be_host_name(name) : is_plain_python(module) && !has_word(kNumpyAliases, name);
}

void refuse_library_attribute(std::string_view path, std::string_view name, const Dialect& dialect, const Node& at) {
  if (path == "warp" && !is_unsupported_builtin(name) && !may_be_host_name(name) &&
      find_builtin(name, dialect) == nullptr) {
    refuse(reason::kUndefinedName, at, "Warp {} has no `{}`", dialect.version, name);
  }
  // Warp's own, private module of this name has more.
  const bool in_public_types = path == "warp.types" && at.source.find("_src") == std::string_view::npos;
  if ((in_public_types && !name.starts_with("is_") && !name.starts_with("type") && !name.starts_with('_')) ||
      (path == "math" && std::isupper(static_cast<unsigned char>(name[0])) != 0)) {
    refuse(reason::kUndefinedName, at, "{} has no `{}`", path, name);
  }
  if (path.starts_with("warp")) refuse(reason::kUnsupportedFeature, at, "kgen does not support {}.{}", path, name);
  refuse(reason::kNeedsInterpreter, at, "only Python can evaluate {}.{}", path, name);
}

}  // namespace kgen::lower
