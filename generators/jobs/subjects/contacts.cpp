// Contacts between rigid bodies.
#include "generators/jobs/subject.h"

namespace kgen::gen {

const SubjectText kContactSubject = {
    "contact", "tid/c/contact_id/i", "contact_count/ncon/num_contacts", "world", "ContactParams/Material/ContactConfig",
    R"py(
shape_a/geom_a = &contact_shape0/contact_shape_a:shape[$i]
shape_b/geom_b = &contact_shape1/contact_shape_b:shape[$i]
body_a/b0 = {&shape_body/geom_bodyid:body[shape_a]|&contact_body0/body_a:body[$i]}
body_b/b1 = &contact_body1/body_b/other_body:parent[$i]
normal/n = {|-}&contact_normal/normals:normal[$i]
normal/n = &contact_frame:basis[$i][0]
point_a/p_a = &contact_point0/contact_pos:position[$i]
# move the point on the first body into the world
point_a/p_a = wp.transform_point(&body_q/body_pose:pose[body_a], &contact_point0/local_a:offset[$i])
# move the point on the first body into the world
point_a/p_a = &xpos/body_pos:position[body_a] + &xmat/body_rot:basis[body_a] * &contact_point0/local_a:offset[$i]
point_b/p_b = &contact_point1/other_point:position[$i]
# the second body may be the ground
point_b:
    point_b/p_b = &contact_point1/local_b:offset[$i]
    if body_b {>= 0|!= -1|> -1}:
        point_b = wp.transform_point(&body_q/body_pose:pose[body_b], point_b)
gap/dist/d = &contact_dist/contact_gap:sdf[$i]{| - &contact_margin:quantum[$i]}
# measure the gap along the normal
gap/dist/d = wp.dot(normal, point_b - point_a){| - $margin:quantum| - (&shape_thickness:quantum[shape_a] + &shape_thickness:quantum[shape_b])}
arm_a/r_a = {point_a - &body_com/xipos:center[body_a]|&contact_offset0/arm_a:offset[$i]}
arm_b/r_b = &contact_offset1/arm_b:offset[$i]
velocity_a/v_a = &body_v/linear_velocity:velocity[body_a]{| + wp.cross(&body_w/angular_velocity:spin[body_a], arm_a)| + wp.cross(&body_w/angular_velocity:spin[body_a], arm_a)}
# find the velocity of the point on the first body
velocity_a:
    twist/qd_a = &body_qd/cvel:twist[body_a]
    velocity_a/v_a = {wp.spatial_top(twist) + wp.cross(wp.spatial_bottom(twist), arm_a)|wp.velocity_at_point(twist, arm_a)}
relative/v_rel = {&contact_velocity:velocity[$i]|velocity_a}
# find the relative velocity at the contact
relative:
    relative/v_rel = velocity_a
    if body_b >= 0:
        relative -= &body_v/linear_velocity:velocity[body_b]
        ? relative -= wp.cross(&body_w/angular_velocity:spin[body_b], arm_b)
    ? relative -= &surface_velocity/conveyor_velocity:wind[shape_b]
approach/vn = wp.dot({normal, relative|relative, normal})
sliding/vt = relative - {normal * approach|approach * normal}
slip/vt_norm = {wp.length(sliding)|wp.length(sliding)|wp.norm_l2(sliding)|wp.norm_huber(sliding, 0.5)}
ke/stiffness = {$ke/contact_ke:stiffness|&contact_stiffness:stiffness[$i]}
# combine the stiffness of the two shapes
ke:
    ke_a = &shape_ke/material_ke:stiffness[shape_a]
    ke_b = &shape_ke:stiffness[shape_b]
    ke/stiffness = {0.5 * (ke_a + ke_b)|ke_a * ke_b / (ke_a + ke_b)}
    ? if &has_override:toggle[$i]:
        ke = &contact_stiffness:stiffness[$i]
kd/damping = {$kd/contact_kd:damping|0.5 * (&shape_kd:damping[shape_a] + &shape_kd:damping[shape_b])}
mu/friction = {$mu:friction|&contact_friction:friction[$i]|0.5 * (&shape_mu:friction[shape_a] + &shape_mu:friction[shape_b])}
# let the rougher shape decide
mu:
    mu/friction = &shape_mu/material_mu:friction[shape_a]
    other_mu = &shape_mu:friction[shape_b]
    if other_mu > mu:
        mu = other_mu
# push the bodies apart
pressure/fn = -ke * gap{| - kd * approach| * (1.0 - kd * approach)}
# push the bodies apart, and damp only their approach
pressure:
    need gap, approach
    pressure/fn = -ke * gap
    if approach < 0.0:
        pressure -= kd * approach
    ? if pressure > $max_force:stiffness:
        pressure = $max_force:stiffness
# resist sliding, within the friction cone
drag:
    need pressure, sliding
    drag/ft = sliding * -{$kf:gain|&shape_kf:positive[shape_a]}
    size_sq = wp.dot(drag, drag)
    cone = mu * pressure
    if size_sq > cone * cone:
        drag *= cone / wp.sqrt(size_sq + 0.01)
# resist sliding with smoothed Coulomb friction
drag/ft = -sliding * (mu * pressure / {(slip + $slip_smoothing:fraction)|wp.max(slip, $slip_smoothing:fraction)})
drag/ft = -{mu|kd} * sliding
force/f_total = {normal * pressure|pressure * normal}{| + drag| + drag}
# add up the inverse masses along the normal
mobility:
    mobility/w = &body_inv_mass/inv_mass:inv_mass[body_a]
    if body_b >= 0:
        mobility += &body_inv_mass:inv_mass[body_b]
# add up the inverse masses along the normal
mobility:
    lever_a/rn_a = wp.cross(arm_a, normal)
    mobility/w = &body_inv_mass/inv_mass:inv_mass[body_a] + {&body_inv_inertia:inv_mass[body_a] * wp.dot(lever_a, lever_a)|wp.abs(wp.dot(lever_a, &body_inv_I/inv_inertia:inertia[body_a] * lever_a))}
    if body_b >= 0:
        lever_b/rn_b = wp.cross(arm_b, normal)
        mobility += &body_inv_mass:inv_mass[body_b] + &body_inv_inertia:inv_mass[body_b] * wp.dot(lever_b, lever_b)
# find the impulse that stops the approach
impulse:
    wanted = -{|(1.0 + $restitution) * }approach
    ? wanted -= $baumgarte:rate * gap / $dt
    impulse/lam = wanted / mobility
    if impulse < 0.0:
        impulse = 0.0
impulse/lam = -{|$relaxation:rate * }gap / (mobility{| + $compliance:quantum / $dt})
# pick a direction across the normal
tangent:
    if {wp.abs(normal[2]) < 0.5~0.9|normal[1] < 0.5 and normal[1] > -0.5}:
        helper_axis/up = wp.vec3(0.0, 0.0, 1.0)
    else:
        helper_axis = wp.vec3(1.0, 0.0, 0.0)
    tangent/t1 = wp.normalize({wp.cross(normal, helper_axis)|helper_axis - normal * wp.dot(normal, helper_axis)})

# apply a penalty force at each contact to its two bodies
job eval_body_contact/apply_contact_forces/penalty_contacts:
    ? if {body_a == body_b|shape_a == shape_b}:
        return
    if gap {>= 0.0|> 0.0}:
        return
    {wp.atomic_sub|wp.atomic_add}(@body_force/forces:force[body_a], force)
    ? wp.atomic_add(@body_torque/torques:torque[body_a], wp.cross(arm_a, force))
    if body_b >= 0:
        wp.atomic_sub(@body_force:force[body_b], force)
        ? wp.atomic_sub(@body_torque/torques:torque[body_b], wp.cross(arm_b, force))
    ? @contact_force_out:force[$i] = force
    ? wp.atomic_add(@touch_count/body_contacts:count[body_a], 1)
# add the wrench of each contact to its bodies
job accumulate_contact_wrenches/contact_wrench:
    if gap >= 0.0:
        return
    wp.atomic_add(@body_f/xfrc:wrench[body_a], wp.spatial_vector(force, wp.cross(arm_a, force)))
    ? if body_b >= 0:
        wp.atomic_sub(@body_f:wrench[body_b], wp.spatial_vector(force, wp.cross(arm_b, force)))
# compute the force at each contact
job contact_forces/compute_contact_force/eval_contacts:
    if gap {>=|>} 0.0:
        @contact_force/forces_out:force[$i] = wp.vec3({|0.0})
        return
    @contact_force/forces_out:force[$i] = force
    ? @normal_force/fn_out:pressure[$i] = pressure
    ? @dissipation/friction_power:energy[$i] = -wp.dot(drag, sliding)
    ? @is_separating:toggle[$i] = approach > 0.0
    ? @stored_energy:energy[$i] = 0.5 * ke * gap * gap
# resolve each contact with an impulse
job solve_contacts/apply_contact_impulses/solve_contact_velocities:
    need gap, impulse
    if gap > $contact_offset:quantum:
        return
    push/dp = normal * impulse
    ? if slip > 0.1:
        grip = wp.min(slip / mobility, mu * impulse)
        push -= sliding * (grip / slip)
    wp.atomic_add(@delta_v/deltas:velocity[body_a], push * &body_inv_mass/inv_mass:inv_mass[body_a])
    ? wp.atomic_add(@delta_w/angular_deltas:spin[body_a], {&body_inv_I/inv_inertia:inertia[body_a] * wp.cross(arm_a, push)|wp.cross(arm_a, push) * &body_inv_inertia:inv_mass[body_a]})
    if body_b >= 0:
        wp.atomic_sub(@delta_v:velocity[body_b], push * &body_inv_mass:inv_mass[body_b])
    ? @contact_impulse/lambda_out:effort[$i] = impulse
# compute the geometry of each contact
job update_contact_geometry/contact_frames/refresh_contacts:
    @gap_out/separation:sdf[$i] = gap
    ? @midpoint/contact_center:position[$i] = {0.5 * (point_a + point_b)|point_a + normal * (0.5 * gap)}
    ? @frame_out/contact_basis:basis[$i] = {wp.matrix_from_rows|wp.matrix_from_cols}(normal, tangent, wp.cross(normal, tangent))
    ? @tangent_out:direction[$i] = tangent
    ? @effective_mass:mass[$i] = 1.0 / mobility
    ? @normal_speed:speed[$i] = approach
# fill in the row of the Jacobian for each contact
job contact_jacobian/build_contact_rows:
    need normal, point_a, body_a, body_b
    for d/dof in range(#dof):
        owner = &dof_body/dof_bodyid:body[d]
        side = 0.0
        if owner == body_a:
            side = -1.0
        elif owner == body_b:
            side = 1.0
        else:
            @J_normal/efc_J:coefficient[$i, d] = 0.0
            continue
        axis = &dof_axis/xaxis:axis[d]
        if &dof_type/joint_type:kind[d] == JointType.SLIDE:
            motion = axis
        else:
            motion = wp.cross(axis, point_a - &dof_anchor/xanchor:center[d])
        @J_normal/efc_J:coefficient[$i, d] = side * wp.dot(normal, motion)
        ? @J_tangent:coefficient[$i, d] = side * wp.dot(&contact_tangent:direction[$i], motion)
    ? @row_error/efc_pos:error[$i] = gap
    ? @row_friction:friction[$i] = mu
    ? @row_stiffness:stiffness[$i] = ke
)py"};

}  // namespace kgen::gen
