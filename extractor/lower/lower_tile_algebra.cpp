// Each call starts with a zero for every MathDx routine that Warp could link for it, and so takes Warp's own loops.

#include <fmt/core.h>

#include <array>
#include <bit>
#include <numeric>

#include "extractor/lower/tile_call.h"
#include "language/library_rules.h"

namespace kgen::lower {
namespace {

class TileAlgebra : TileCall {
 public:
  using TileCall::TileCall;

  std::optional<Operand> lower() {
    if (is("tile_ldlt") || is("tile_lu")) return factor_with_pivots();
    if (is("tile_matmul")) return multiply();
    if (is("tile_fft") || is("tile_ifft")) return transform();
    if (is("tile_diag_add")) return add_diagonal();
    if (name_.find("_solve") != std::string_view::npos) return solve();
    return name_.starts_with("tile_cholesky") ? std::optional(cholesky()) : std::nullopt;
  }

 private:
  bool is_in_place() const { return name_.ends_with("_inplace"); }
  const LibraryRules& library() const { return context_.globals.dialect->library; }

  TileType& matrix(std::string_view name) const {
    TileType& type = tile(name);
    require(type.shape.size() == 2 && type.element.is(TypeKind::Scalar) && is_float(type.element.scalar()));
    type.shared = true;
    return type;
  }

  TileType& solvable(std::string_view name) const {
    TileType& type = matrix(name);
    require(type.shape[0] == type.shape[1] && type.element != Scalar::Float16);
    return type;
  }

  // Whether the string is the second of the two. The first is its default.
  bool chooses(std::string_view name, std::string_view usual, std::string_view other) const {
    if (find(name) == nullptr) return false;
    const std::string* text = value(name).string();
    require(text != nullptr && (*text == usual || *text == other));
    return *text == other;
  }

  static Type shared_like(const TileType& model) {
    auto type = std::make_shared<TileType>(model);
    type->shared = type->owner = true;
    return Type::of_tile(std::move(type));
  }

  Operands routines(std::size_t count) const { return Operands(count, context_.hold(python_int(0))); }

  // The result is an argument too.
  Operand emit_into(const Type& type, Operands arguments, const Operands& after = {}) {
    require(arguments_.expected_results == 0);
    Variable* result = context_.new_variable(type);
    arguments.emplace_back(result);
    arguments.insert(arguments.end(), after.begin(), after.end());
    call_.results = {result};
    emit({}, arguments);
    return result;
  }

  Operand factor_of(std::string_view name) const {
    if (find(name) == nullptr) return context_.hold(python_constant(1.0));
    require(value(name).type()->is(TypeKind::Scalar) && is_float(value(name).type()->scalar()));
    return value(name);
  }

  Operand multiply() {
    const Operand* third = arguments_.find(2, "out");
    const bool accumulates = third != nullptr && third->is(TypeKind::Tile);
    takes({"a", "b", accumulates ? "out" : "", "alpha", accumulates ? "beta" : "",
           library().tile_matmul_precision ? "precision" : ""});
    if (chooses("precision", "default", "tf32")) {
      for (const std::string_view name : {"a", "b", accumulates ? "out" : "a"})
        require(tile(name).element == Scalar::Float32);
    }
    const std::vector shape = {matrix("a").shape[0], matrix("b").shape[1]};
    require(tile("a").shape[1] == tile("b").shape[0] && (!accumulates || matrix("out").shape == shape));
    Operands arguments = routines(3);
    arguments.insert(arguments.end(), {value("a"), value("b")});
    if (!accumulates) {
      return emit_into(new_tile(tile("a").element, shape, true), arguments,
                       {factor_of("alpha"), context_.hold(python_constant(0.0))});
    }
    call_.callee.name = "tile_matmul_acc";
    arguments.insert(arguments.end(), {value("out"), factor_of("alpha"), factor_of("beta")});
    return emit({}, arguments);
  }

  // Warp's FFT is a macro, which takes its sizes as text.
  Operand transform() {
    takes({"inout"});
    const TileType& signals = tile("inout");
    const Scalar scalar = signals.element.scalar();
    require(!signals.shared && signals.shape.size() >= 2 && signals.element == Type::vector(2, scalar) &&
            (scalar == Scalar::Float32 || scalar == Scalar::Float64));
    const int length = signals.shape.back();
    const int threads = context_.module.block_size;
    const bool is_power_of_two = std::has_single_bit(static_cast<unsigned>(length));
    if (threads == 1 ? !is_power_of_two && length > 4096 : !is_power_of_two || length % threads != 0) {
      context_.fail(reason::kUnsupportedFeature, "an FFT of {} points in a block of {} needs MathDx", length, threads);
    }
    if (threads > 1 && !context_.rules.cooperative_fft)
      context_.fail(reason::kUnsupportedFeature, "kgen supports an FFT in CUDA from Warp 1.19");
    const int scratch = threads == 1 ? 0 : 2 * length * size_in_bytes(scalar);
    context_.helper_shared_bytes = std::max(context_.helper_shared_bytes, scratch);
    const int batches = std::reduce(signals.shape.begin(), signals.shape.end() - 1, 1, std::multiplies());
    const std::string& sizes = context_.function.invented_names.emplace_back(
        fmt::format("/* scalar */ 0, /* scalar */ 0, wp::vec2{}, {}, {}, {}", scalar == Scalar::Float32 ? 'f' : 'd',
                    scratch, batches, length / threads));
    call_.callee.global = true;
    return emit(
        {}, {&context_.function.members.emplace_back(Variable{.name = sizes, .is_verbatim = true}), value("inout")});
  }

  Operand add_diagonal() {
    takes({"a", "d"});
    TileType& square = tile("a");
    require(tile("d").shape.size() == 1 && square.shape == std::vector(2, tile("d").shape[0]) &&
            square.element == tile("d").element);
    square.shared = tile("d").shared = true;
    return emit_into(shared_like(square), {value("a"), value("d")});
  }

  Operand cholesky() {
    const bool may_keep_opposite = is_in_place() && library().tile_factorizations;
    takes({"A", "fill_mode", may_keep_opposite ? "zero_opposite" : ""});
    const TileType& square = solvable("A");
    add_flag(chooses("fill_mode", "lower", "upper"));
    if (may_keep_opposite) add_flag(flag("zero_opposite", true));
    Operands arguments = routines(is_in_place() ? 1 : 3);
    arguments.push_back(value("A"));
    return is_in_place() ? emit({}, arguments) : emit_into(shared_like(square), arguments);
  }

  Operand solve() {
    const bool is_cholesky = name_.starts_with("tile_cholesky");
    const bool is_upper = name_.starts_with("tile_upper");
    takes({is_upper ? "U" : "L", is_upper ? "z" : "y", is_cholesky ? "fill_mode" : ""});
    const TileType& triangle = solvable(names_[0]);
    TileType& known = tile(names_[1]);
    require(known.element == triangle.element && known.shape.size() <= 2 && known.shape[0] == triangle.shape[0]);
    known.shared = true;
    if (is_cholesky) add_flag(chooses("fill_mode", "lower", "upper"));
    call_.callee.global = !is_cholesky;
    Operands arguments = routines(is("tile_lower_solve") ? 2 : 1);
    arguments.insert(arguments.end(), {value(names_[0]), value(names_[1])});
    return is_in_place() ? emit({}, arguments) : emit_into(shared_like(known), arguments);
  }

  // Gives the factors, the pivots and a status.
  Operand factor_with_pivots() {
    takes({"A", is("tile_ldlt") ? "fill_mode" : ""});
    require(arguments_.expected_results == 0 || arguments_.expected_results == 3);
    const TileType& square = solvable("A");
    if (is("tile_ldlt")) add_flag(chooses("fill_mode", "lower", "upper"));
    Operands arguments = routines(is("tile_lu") ? 3 : 0);
    arguments.push_back(value("A"));
    const std::array results = {new_tile(square.element, square.shape, true),
                                new_tile(Scalar::Int32, {square.shape[0]}, true), new_tile(Scalar::Int32, {1}, true)};
    return emit_call(context_, std::move(call_), results, arguments);
  }
};

}  // namespace

std::optional<Operand> call_tile_algebra(Context& context, std::string_view name, const Arguments& arguments) {
  return TileAlgebra(context, name, arguments).lower();
}

}  // namespace kgen::lower
