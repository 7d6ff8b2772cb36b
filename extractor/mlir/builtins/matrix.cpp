// Vectors and matrices.

#include <fmt/core.h>

#include <numeric>

#include "extractor/mlir/builtins/library.h"

namespace kgen::mlir {
namespace {

using enum Relation;

template <typename Entry>
Value tabulate(Value model, int rows, int columns, Entry entry_at) {
  Values entries;
  for (int row = 0; row < rows; ++row) {
    for (int column = 0; column < columns; ++column) entries.push_back(entry_at(row, column));
  }
  return assemble(model.type.shaped(rows, columns), entries);
}

// Warp starts the sum from zero for all but short vectors.
Value dot(Value left, Value right) {
  return left.type.count() <= 3 && left.type.columns == 0 ? sum(left * right) : reduce("add", left * right);
}

// Not a vector.contract, whose sums start from zero.
Value weighted_rows(Value matrix, Value weights) {
  Value total;
  for (int at = 0; at < matrix.type.rows; ++at) {
    const Value row = row_of(matrix, at);
    const Value term = row * component(weights, at);
    total = at == 0 ? term : total + term;
  }
  return total;
}

Value multiply(Value left, Value right) {
  if (!left.type.is_vector() || !right.type.is_vector()) return left * right;
  if (left.type.columns == 0) return call("vecmat", {left, right});
  if (right.type.columns == 0) return call("matvec", {left, right});
  const Ty result = left.type.shaped(left.type.rows, right.type.columns);
  return left.builder->emit(
      "vector.contract",
      fmt::format("#matmul $, $, $ : {}, {} into {}", left.type.text(), right.type.text(), result.text()),
      {left, right, left.builder->constant(result, 0)}, result);
}

Value outer(Value left, Value right) {
  return left.builder->emit("vector.outerproduct", fmt::format("$, $ : {}, {}", left.type.text(), right.type.text()),
                            {left, right}, left.type.shaped(left.type.rows, right.type.rows));
}

Value transpose(Value matrix) {
  const Ty result = matrix.type.shaped(matrix.type.columns, matrix.type.rows);
  return matrix.builder->emit("vector.transpose",
                              fmt::format("$, [1, 0] : {} to {}", matrix.type.text(), result.text()), {matrix}, result);
}

Value cross(Value left, Value right) {
  const Values a = components(left);
  const Values b = components(right);
  Values result;
  for (int axis = 0; axis < 3; ++axis) {
    const int next = (axis + 1) % 3;
    const int last = (axis + 2) % 3;
    const Value forward = a[next] * b[last];
    result.push_back((forward - a[last] * b[next]).suggest({"xyz"[axis]}));
  }
  return assemble(result);
}

Value skew(Value vector) {
  const Values v = components(vector);
  const Value zero = like(vector, 0);
  return assemble(vector.type.shaped(3, 3), {zero, -v[2], v[1], v[2], zero, -v[0], -v[1], v[0], zero});
}

Value normalize(Value vector) {
  const Value norm = length(vector).suggest("length");
  return select(compare(Greater, norm, 0), vector / norm, zeros(vector));
}

std::vector<int> without(std::vector<int> list, int position) {
  list.erase(list.begin() + position);
  return list;
}

std::vector<int> all_positions(Value matrix) {
  std::vector<int> positions(matrix.type.rows);
  std::iota(positions.begin(), positions.end(), 0);
  return positions;
}

// Laplace's expansion along the first row. The builder merges the minors that recur.
Value minor_of(Value matrix, const std::vector<int>& rows, const std::vector<int>& columns) {
  if (rows.size() == 1) return entry(matrix, rows[0], columns[0]);
  Value total;

  for (int at = 0; at < std::ssize(columns); ++at) {
    const Value factor = entry(matrix, rows[0], columns[at]);
    const Value term = factor * minor_of(matrix, without(rows, 0), without(columns, at));
    total = at == 0 ? term : at % 2 == 0 ? total + term : total - term;
  }
  return total;
}

// Of a 3x3 matrix: the cross product of the other two rows.
Value cofactors(Value matrix, int row) {
  const Value next = row_of(matrix, (row + 1) % 3);
  return call("cross", {next, row_of(matrix, (row + 2) % 3)});
}

Value determinant(Value matrix) {
  if (matrix.type.rows == 3) {
    const Value first = row_of(matrix, 0);
    return dot(first, cofactors(matrix, 0)).suggest("det");
  }
  components(matrix);
  return minor_of(matrix, all_positions(matrix), all_positions(matrix)).suggest("det");
}

// The adjugate over the determinant. Warp gives zeros for a singular matrix.
Value inverse(Value matrix) {
  const Value det = determinant(matrix);
  const std::vector<int> all = all_positions(matrix);
  const Value adjugate = tabulate(matrix, matrix.type.rows, matrix.type.rows, [&](int row, int column) {
    if (all.size() == 3) return component(cofactors(matrix, column), row);
    const Value minor = minor_of(matrix, without(all, column), without(all, row));
    return (row + column) % 2 == 0 ? minor : -minor;
  });
  const Value scaled = adjugate.suggest("adjugate") * (1.0 / det);
  return select(compare(NotEqual, det, 0), scaled, zeros(matrix));
}

Value diagonal_of(Value matrix) {
  Values entries;
  for (int at = 0; at < matrix.type.rows; ++at) entries.push_back(entry(matrix, at, at));
  return assemble(entries);
}

Value diagonal_matrix(Value vector) {
  return tabulate(vector, vector.type.rows, vector.type.rows,
                  [&](int row, int column) { return row == column ? component(vector, row) : like(vector, 0); });
}

Value from_rows(Arguments rows) {
  return tabulate(rows[0], static_cast<int>(rows.size()), rows[0].type.rows,
                  [&](int row, int column) { return component(rows[row], column); });
}

Value from_columns(Arguments columns) {
  return tabulate(columns[0], columns[0].type.rows, static_cast<int>(columns.size()),
                  [&](int row, int column) { return component(columns[column], row); });
}

// [[R, 0], [S, R]]
Value spatial_adjoint(Value r, Value s) {
  return tabulate(r, 6, 6, [&](int row, int column) {
    return row < 3 && column >= 3 ? like(r, 0) : entry(row / 3 == column / 3 ? r : s, row % 3, column % 3);
  });
}

constexpr Recipe kMatrixRecipes[] = {
    {"mul", KGEN_RECIPE(multiply(a[0], a[1]))},
    {"matvec", KGEN_RECIPE(weighted_rows(transpose(a[0]).suggest("columns"), a[1])), "m v"},
    {"vecmat", KGEN_RECIPE(weighted_rows(a[1], a[0])), "v m"},
    {"dot", KGEN_RECIPE(dot(a[0], a[1]))},
    {"ddot", KGEN_RECIPE(dot(a[0], a[1]))},
    {"length_sq", KGEN_RECIPE(length_sq(a[0]))},
    {"length", KGEN_RECIPE(length(a[0]))},
    {"normalize", KGEN_RECIPE(normalize(a[0])), "v"},
    {"cross", KGEN_RECIPE(cross(a[0], a[1])), "a b"},
    {"outer", KGEN_RECIPE(outer(a[0], a[1]))},
    {"skew", KGEN_RECIPE(skew(a[0])), "v"},
    {"transpose", KGEN_RECIPE(transpose(a[0]))},
    {"determinant", KGEN_RECIPE(determinant(a[0])), "m"},
    {"inverse", KGEN_RECIPE(inverse(a[0])), "m"},
    {"approx_inverse", KGEN_RECIPE(call("inverse", {a[0]}))},
    {"trace", KGEN_RECIPE(sum(diagonal_of(a[0])))},
    {"get_diag", KGEN_RECIPE(diagonal_of(a[0]))},
    {"diag", KGEN_RECIPE(diagonal_matrix(a[0]))},
    {"matrix_from_rows", KGEN_RECIPE(from_rows(a))},
    {"matrix_from_cols", KGEN_RECIPE(from_columns(a))},
    {"spatial_adjoint", KGEN_RECIPE(spatial_adjoint(a[0], a[1])), "r s"},
};

}  // namespace

std::span<const Recipe> matrix_recipes() { return kMatrixRecipes; }

}  // namespace kgen::mlir
