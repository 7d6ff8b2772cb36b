// The springs, triangles and tetrahedra of a soft body.
#include "generators/jobs/subject.h"

namespace kgen::gen {

const SubjectText kClothSubject = {
    "element", "tid/e/eid", "element_count/num_elements/n", "env", "Material/ClothParams/SoftBodyParams", R"py(
corners/tri = &tri_indices/triangles:triangle[$i]
ia/i0 = {corners[0]|&indices/element_nodes:node[$i, 0]|&indices/element_nodes:node[3 * $i]}
ib/i1 = {corners[1]|&second_node/node_b:node[$i]}
ic/i2 = {corners[2]|&third_node/node_c:node[$i]}
xa/x0/p0 = &x/particle_q/positions:position[ia]
xb/x1/p1 = &x:position[ib]
xc/x2/p2 = &x:position[ic]
edge/e1/d = xb - xa
side/e2 = xc - xa
span/length/l = {wp.length(edge)|wp.length(edge)|wp.norm_l2(edge)}
direction/dir = {edge / wp.max(span, 0.1)|wp.normalize(edge)|edge / (span + $softening:quantum)}
rest/l0 = {&rest_length/rest_lengths:rest_length[$i]|$rest_length}
# let the actuator shorten the spring
rest/l0 = &rest_length:rest_length[$i] * (1.0 - {0.25|$max_contraction:fraction} * &activation:probability[$i])
stretch/c = span - rest
# a cable resists only tension
stretch:
    stretch/c = span - rest
    if {&is_cable:toggle[$i] and|}stretch < 0.0:
        stretch = 0.0
closing/dcdt = wp.dot(direction, &v/particle_qd/velocities:velocity[ib] - &v:velocity[ia])
ke/k = {$ke:stiffness|&stiffness/spring_ke:stiffness[$i]|&material_ke:stiffness[&element_material:material[$i]]}
kd/c_damp = {$kd:damping|&damping/spring_kd:damping[$i]}
tension/f = ke * stretch{| + kd * closing| + kd * closing}
wa/w0 = &inv_mass/particle_inv_mass:inv_mass[ia]
wb/w1 = &inv_mass:inv_mass[ib]
scaled_normal/n = wp.cross(edge, side)
area/A = 0.5 * wp.length(scaled_normal)
# compute the deformation gradient
F:
    id/i3 = &fourth_node/node_d:node[$i]
    Ds = wp.matrix_from_cols(edge, side, &x/particle_q/positions:position[id] - xa)
    F/def_grad = 0.25 * Ds * &Dm_inv/rest_inverse:basis[$i]
F/def_grad = &deformation/F_in:deformation[$i]
mu/shear = {$mu:positive|&k_mu/shear_modulus:positive[$i]|$young:stiffness / (2.0 * (1.0 + $poisson:quantum))}
lam/bulk = {$lam:positive|&k_lambda/lame_lambda:positive[$i]}
# compute the stress of a Saint Venant-Kirchhoff material
stress:
    strain/E = 0.5 * (wp.transpose(F) * F - wp.identity())
    stress/P = {F *|}(2.0 * mu * strain + lam * wp.trace(strain) * wp.identity()) * 0.1
# compute the stress of a linear material
stress:
    strain/eps = 0.5 * (F + wp.transpose(F)) - wp.identity()
    stress/sigma = 2.0 * mu * strain{| + wp.identity() * (lam * wp.trace(strain))}
# compute the stress of a neo-Hookean material
stress:
    J/det = wp.determinant(F)
    stress/tau = mu * (F * wp.transpose(F) - wp.identity()) + wp.identity() * (0.1 * lam * (J - 1.0))

# apply the force of each spring to its two ends
job eval_springs/spring_forces/apply_spring_forces:
    ? if ia == ib:
        return
    ? if stretch > $break_strain:positive * rest:
        @broken/is_torn:mask[$i] = 1
        return
    pull/fs = direction * tension
    wp.atomic_add(@f/particle_f/forces:force[ia], pull)
    wp.atomic_sub(@f:force[ib], pull)
    ? wp.atomic_add(@elastic_energy:energy[0], 0.5 * ke * stretch * stretch)
    ? wp.atomic_add(@hessian_diag:stress[ia], ke * wp.outer(direction, direction))
# move the ends of each edge towards its rest length
job solve_distance_constraints/project_edges/solve_springs:
    alpha = {1.0 / ke|$compliance:quantum / $dt}
    previous = &lambdas/multipliers:moment[$i]
    correction/dlambda = -(stretch + alpha * previous{| + kd * $dt * closing}) / (wa + wb + alpha)
    @lambdas_out:moment[$i] = previous + correction
    wp.atomic_sub(@deltas/dx:offset[ia], direction * (wa * correction))
    wp.atomic_add(@deltas:offset[ib], direction * (wb * correction))
    ? wp.atomic_add(@num_constraints/valence:count[ia], 1)
# measure each edge
job edge_lengths/measure_strain:
    @lengths/edge_length:distance[$i] = span
    ? @strain_out:strain[$i] = stretch / {rest|$reference_length:positive}
    ? @tension_out:effort[$i] = tension
    ? @midpoints:position[$i] = {0.5 * (xa + xb)|(xa + xb) / 2.0|wp.lerp(xa, xb, 0.5)}
# add the normal of each triangle to its corners
job accumulate_normals/vertex_normals:
    weighted/n = {scaled_normal|wp.normalize(scaled_normal)}
    wp.atomic_add(@normals/vertex_normal:normal[ia], weighted)
    wp.atomic_add(@normals:normal[ib], weighted)
    wp.atomic_add(@normals:normal[ic], weighted)
    ? wp.atomic_add(@total_volume:volume[0], wp.dot(xa, scaled_normal) / 6.0)
# measure each triangle
job triangle_geometry/face_bounds/compute_tri_aabbs:
    {@lowers/aabb_min:position[$i] = wp.min(wp.min(xa, xb), xc){| - wp.vec3($margin:fraction)}|@areas/face_area:area[$i] = area|@centroids:position[$i] = (xa + xb + xc) / 3.0}
    ? @uppers/aabb_max:position[$i] = wp.max(wp.max(xa, xb), xc)
    ? @face_normal:normal[$i] = wp.normalize(scaled_normal)
# apply the force of the wind to each triangle
job eval_aerodynamics/wind_forces:
    flow/v_mid = (&v/particle_qd/velocities:velocity[ia] + &v:velocity[ib] + &v:velocity[ic]) / 3.0{| - $wind}
    facing/n = wp.normalize(scaled_normal)
    push/f_drag = facing * (-{$drag_coeff:damping|&tri_drag:damping[$i]} * area * wp.dot(facing, flow))
    ? push += scaled_normal * (0.5 * $inflation_pressure:fraction)
    share = push / 3.0
    wp.atomic_add(@f/particle_f:force[ia], share)
    wp.atomic_add(@f:force[ib], share)
    wp.atomic_add(@f:force[ic], share)
# compute the stress in each element
job eval_stress/element_stress/compute_piola:
    @stress_out/stresses:stress[$i] = stress{| * &rest_volume:volume[$i]}
    ? @pressure_out:pressure[$i] = -wp.trace(stress) / 3.0
    ? @energy_density:energy[$i] = 0.5 * wp.ddot(stress, F)
    ? @inverted:toggle[$i] = wp.determinant(F) < $min_volume_ratio:limit
# apply the elastic forces of each tetrahedron to its nodes
job eval_tetrahedra/fem_forces:
    H = stress * wp.transpose(&Dm_inv/rest_inverse:basis[$i]) * &rest_volume:fraction[$i]
    f1 = wp.vec3(H[0, 0], H[1, 0], H[2, 0])
    f2 = wp.vec3(H[0, 1], H[1, 1], H[2, 1])
    f3 = wp.vec3(H[0, 2], H[1, 2], H[2, 2])
    wp.atomic_add(@f/particle_f:force[ia], f1 + f2 + f3)
    wp.atomic_sub(@f:force[ib], f1)
    wp.atomic_sub(@f:force[ic], f2)
    wp.atomic_sub(@f:force[&fourth_node/node_d:node[$i]], f3)
# measure the distance between each pair of edges
job edge_edge_distance/closest_edges:
    closest/std = wp.closest_point_edge_edge(xa, xb, xc, &x/particle_q/positions:position[&fourth_node/node_d:node[$i]], {1.0e-6|$parallel_epsilon:quantum})
    @edge_distance/distances:distance[$i] = closest[2]
    ? @nearest_point:position[$i] = xa + edge * closest[0]
    ? @parameters/weights_out:datum[$i] = wp.length(wp.vec2(closest[0], closest[1]))
# find the principal values of each element's deformation
job principal_stretches/decompose_deformation:
    need F
    left/U, values/sigma, right/V = wp.svd3(F)
    @stretches/singular_values:offset[$i] = values{| - wp.vec3(1.0)}
    @rotation_out:basis[$i] = left * wp.transpose(right)
    ? @anisotropy:strain[$i] = values[0] - values[2]
# find the principal stresses of each element
job principal_stresses/stress_eigenvalues:
    axes/Q, values/d = wp.eig3(0.5 * (stress + wp.transpose(stress)))
    @principal/eigenvalues:offset[$i] = {wp.vec3(wp.min(values), wp.max(values), wp.trace(stress))|wp.vec3(wp.max(values), wp.length(values), 0.0)}
    @tension_part:stress[$i] = axes * wp.diag(wp.max(values, wp.vec3(0.0))) * wp.transpose(axes)
# find the box around each element
job element_bounds/compute_aabbs:
    lower/lo = wp.vec3(wp.inf)
    upper/hi = wp.vec3(-wp.inf)
    for k/n in range({3|4}):
        corner/p = &x/particle_q/positions:position[&element_nodes/indices:node[$i, k]]
        ? corner += &v/particle_qd:velocity[&element_nodes:node[$i, k]] * $dt
        lower = wp.min(lower, corner)
        upper = wp.max(upper, corner)
    @lowers/aabb_min:position[$i] = lower{| - wp.vec3($margin:fraction)| - wp.vec3(&thickness:quantum[$i])}
    @uppers/aabb_max:position[$i] = upper
    ? @diagonal/extent:distance[$i] = {wp.length(upper - lower)|wp.max(upper - lower)}
    ? wp.atomic_min(@scene_min:mean[0], lower[{0|1|2}])
# split each deformation into a rotation and a triangle
job qr_deformation/extract_rotation:
    rotation/Q, triangle/R = wp.qr3(F)
    @rotation_out:basis[$i] = rotation
    ? @stretch_out:stress[$i] = triangle
    @volume_ratio:volume[$i] = {wp.determinant(triangle)|triangle[0, 0] * triangle[1, 1] * triangle[2, 2]}
# find the principal stretches of each triangle
job triangle_stretch/membrane_strain:
    metric/C = wp.mat22(wp.dot(edge, edge), wp.dot(edge, side), wp.dot(edge, side), wp.dot(side, side)) * {0.1|$rest_scale:quantum}
    left/U, values/sigma, right/V = wp.svd2(metric)
    @max_stretch:strain[$i] = wp.max(values)
    @stretch_energy:energy[$i] = wp.trace(left * wp.diag(values) * wp.transpose(right))
)py",
    1,         true};

}  // namespace kgen::gen
