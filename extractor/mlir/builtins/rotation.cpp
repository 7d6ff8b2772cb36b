// Quaternions (x, y, z, w), transforms (a translation, then a quaternion) and spatial vectors (angular, then linear).

#include "extractor/mlir/builtins/library.h"

namespace kgen::mlir {
namespace {

using enum Relation;

Value head(Value vector) { return slice(vector, 0, 3); }
Value tail(Value vector) { return slice(vector, 3, vector.type.rows - 3); }
Value real_part(Value q) { return component(q, 3); }
Value call_cross(Value left, Value right) { return call("cross", {left, right}); }

Value quaternion(Value imaginary, Value real) {
  Values parts = components(imaginary);
  parts.push_back(real);
  return assemble(parts);
}

// Hamilton's product.
Value quat_multiply(Value left, Value right) {
  const Values a = components(left);
  const Values b = components(right);
  Values parts;
  Value real = a[3] * b[3];
  for (int axis = 0; axis < 3; ++axis) {
    const int next = (axis + 1) % 3;
    const int last = (axis + 2) % 3;
    Value part = a[3] * b[axis];
    part = part + a[axis] * b[3];
    part = part + a[next] * b[last];
    parts.push_back((part - a[last] * b[next]).suggest({"xyz"[axis]}));
    real = real - a[axis] * b[axis];
  }
  parts.push_back(real.suggest("w"));
  return assemble(parts);
}

// v (2 w^2 - 1) + 2 u (u . v) + 2 w (u x v), where subtracting the last term turns the other way. Other forms of it
// agree with Warp's only for quaternions of length one.
Value quat_rotate(Value q, Value v, Binary turn) {
  const Value u = head(q).suggest("u");
  const Value w = real_part(q);
  const Value twice_w = 2.0 * w;
  const Value kept = (v * (twice_w * w - 1.0)).suggest("kept");
  const Value along = (u * (2.0 * sum(u * v))).suggest("along");
  const Value across = (call_cross(u, v) * twice_w).suggest("across");
  return binary(turn, kept + along, across);
}

Value quat_inverse(Value q) { return q * q.builder->constants(q.type, {-1, -1, -1, 1}); }

Value quat_normalize(Value q) {
  const Value norm = length(q).suggest("length");
  return select(compare(Greater, norm, 0), q * (1.0 / norm), q.builder->constants(q.type, {0, 0, 0, 1}));
}

Value quat_from_axis_angle(Value axis, Value angle) {
  const Value half = (angle * 0.5).suggest("half");
  const Value imaginary = (axis * math("math.sin", {half})).suggest("ijk");
  return quaternion(imaginary, math("math.cos", {half}).suggest("w"));
}

// The shorter way round.
Values quat_to_axis_angle(Arguments a) {
  const Value u = head(a[0]).suggest("u");
  const Value w = real_part(a[0]);
  const Value unit = call("normalize", {u}).suggest("unit");
  const Value flipped = -unit;
  const Value axis = select(compare(Less, w, 0), flipped, unit).suggest("axis");
  return {axis, (2.0 * math("math.atan2", {length(u), abs(w)})).suggest("angle")};
}

Value quat_slerp(Value from, Value to, Value t) {
  const Values turn = call_all("quat_to_axis_angle", {call("quat_multiply", {quat_inverse(from), to})});
  return call("quat_multiply",
              {from, call("quat_from_axis_angle", {turn[0].suggest("axis"), t * turn[1].suggest("angle")})});
}

// Roll about x first, then pitch about y, then yaw about z.
Value quat_rpy(Arguments angles) {
  Values sines;
  Values cosines;
  for (const Value& angle : angles) {
    const Value half = angle * 0.5;
    sines.push_back(math("math.sin", {half}).suggest("sin_" + angle.node->name));
    cosines.push_back(math("math.cos", {half}).suggest("cos_" + angle.node->name));
  }
  Values parts;
  for (int part = 0; part < 4; ++part) {
    // The product that has a sine for this part's own axis alone, and the one that has it for the others.
    const auto product = [&](const Values& own, const Values& others) {
      const auto factor = [&](int axis) { return (axis == part ? own : others)[axis]; };
      return factor(2) * factor(0) * factor(1);
    };
    const Value first = product(sines, cosines);
    const Value second = product(cosines, sines);
    parts.push_back((part % 2 == 0 ? first - second : first + second).suggest({"xyzw"[part]}));
  }
  return assemble(parts);
}

Value quat_to_matrix(Value q) {
  Values columns;
  for (int axis = 0; axis < 3; ++axis) {
    std::vector<Number> unit(3, 0);
    unit[axis] = 1;
    columns.push_back(call("quat_rotate", {q, q.builder->constants(q.type.shaped(3), unit)})
                          .suggest(std::string("image_") + "xyz"[axis]));
  }
  return call("matrix_from_cols", columns);
}

// Shepperd's method. Each row of the symmetric matrix 4 q q^T is a multiple of q, and is linear in the rotation's
// entries, so it is enough to pick a row that is not small and to normalize it.
Value quat_from_matrix(Value m) {
  const Values diagonal = {entry(m, 0, 0), entry(m, 1, 1), entry(m, 2, 2)};
  const Value trace = (diagonal[0] + diagonal[1] + diagonal[2]).suggest("trace");
  const auto both_sides = [&](Binary op, int row, int column) {
    const Value first = entry(m, row, column);
    return binary(op, first, entry(m, column, row));
  };
  const auto spin = [&](int axis) { return both_sides(Binary::Subtract, (axis + 2) % 3, (axis + 1) % 3); };
  Values rows;
  for (int axis = 0; axis < 3; ++axis) {
    Values row;
    for (int other = 0; other < 3; ++other) {
      row.push_back(other == axis ? diagonal[axis] - (diagonal[(axis + 1) % 3] + diagonal[(axis + 2) % 3]) + 1.0
                                  : both_sides(Binary::Add, std::min(axis, other), std::max(axis, other)));
    }
    row.push_back(spin(axis));
    rows.push_back(assemble(row).suggest(std::string("by_") + "xyz"[axis]));
  }
  const Value by_w = assemble({spin(0), spin(1), spin(2), trace + 1.0}).suggest("by_w");
  Value best = select(compare(Greater, diagonal[1], diagonal[0]), rows[1], rows[0]);
  best = select(compare(Greater, diagonal[2], max(diagonal[0], diagonal[1])), rows[2], best);
  return call("quat_normalize", {select(compare(GreaterEqual, trace, 0), by_w, best)});
}

// `w` is 1 for a point and 0 for a direction.
Value transform_by(Value transform, Value v, int w) {
  if (transform.type.columns != 0) return head(call("mul", {transform, quaternion(v, like(v, w))}));
  const Value rotated = call("quat_rotate", {tail(transform), v});
  return w == 0 ? rotated : head(transform) + rotated;
}

Value transform_multiply(Value a, Value b) {
  const Value p = transform_by(a, head(b), 1).suggest("p");
  return concatenate(p, call("quat_multiply", {tail(a), tail(b)}).suggest("q"));
}

Value transform_inverse(Value transform) {
  const Value q = quat_inverse(tail(transform)).suggest("q");
  return concatenate((-call("quat_rotate", {q, head(transform)})).suggest("p"), q);
}

// Of two motions, or with `dual` of a motion and a force.
Value spatial_cross(Value a, Value b, bool dual) {
  Value angular = call_cross(head(a), head(b));
  Value linear = call_cross(head(a), tail(b));
  Value& coupled = dual ? angular : linear;
  coupled = coupled + call_cross(tail(a), dual ? tail(b) : head(b));
  return concatenate(angular.suggest("angular"), linear.suggest("linear"));
}

constexpr Recipe kRotationRecipes[] = {
    {"quat_multiply", KGEN_RECIPE(quat_multiply(a[0], a[1])), "a b"},
    {"quat_normalize", KGEN_RECIPE(quat_normalize(a[0])), "q"},
    {"quat_inverse", KGEN_RECIPE(quat_inverse(a[0]))},
    {"quat_dot", KGEN_RECIPE(sum(a[0] * a[1]))},
    {"quat_rotate", KGEN_RECIPE(quat_rotate(a[0], a[1], Binary::Add)), "q v"},
    {"quat_rotate_inv", KGEN_RECIPE(quat_rotate(a[0], a[1], Binary::Subtract)), "q v"},
    {"quat_from_axis_angle", KGEN_RECIPE(quat_from_axis_angle(a[0], a[1])), "axis angle"},
    {"quat_to_axis_angle", quat_to_axis_angle, "q", 1},
    {"quat_slerp", KGEN_RECIPE(quat_slerp(a[0], a[1], a[2])), "from to t"},
    {"quat_rpy", KGEN_RECIPE(quat_rpy(a)), "roll pitch yaw"},
    {"quat_to_matrix", KGEN_RECIPE(quat_to_matrix(a[0])), "q"},
    {"quat_from_matrix", KGEN_RECIPE(quat_from_matrix(a[0])), "m"},

    {"transform_get_translation", KGEN_RECIPE(head(a[0]))},
    {"transform_get_rotation", KGEN_RECIPE(tail(a[0]))},
    {"transform_set_translation", KGEN_RECIPE(concatenate(a[1], tail(a[0]))), {}, 0},
    {"transform_set_rotation", KGEN_RECIPE(concatenate(head(a[0]), a[1])), {}, 0},
    {"transform_multiply", KGEN_RECIPE(transform_multiply(a[0], a[1])), "a b"},
    {"transform_inverse", KGEN_RECIPE(transform_inverse(a[0])), "transform"},
    {"transform_point", KGEN_RECIPE(transform_by(a[0], a[1], 1)), "transform point"},
    {"transform_vector", KGEN_RECIPE(transform_by(a[0], a[1], 0))},

    {"spatial_top", KGEN_RECIPE(head(a[0]))},
    {"spatial_bottom", KGEN_RECIPE(tail(a[0]))},
    {"spatial_dot", KGEN_RECIPE(call("dot", {a[0], a[1]}))},
    {"spatial_cross", KGEN_RECIPE(spatial_cross(a[0], a[1], false)), "a b"},
    {"spatial_cross_dual", KGEN_RECIPE(spatial_cross(a[0], a[1], true)), "a b"},
};

}  // namespace

std::span<const Recipe> rotation_recipes() { return kRotationRecipes; }

}  // namespace kgen::mlir
