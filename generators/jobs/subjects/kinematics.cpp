// The poses and motions of rigid bodies and the joints between them.
#include "generators/jobs/subject.h"

namespace kgen::gen {

const SubjectText kKinematicsSubject = {
    "body", "tid/b/body/i", "body_count/nbody/num_bodies", "world", "BodyParams/SimParams/RigidConfig", R"py(
pose/X_wb/xform = &body_q/xpose/poses:pose[$i]
parent/pid = &joint_parent/body_parent:candidate[$i]
kind/joint_type/type = &joint_type/jnt_type:kind[$i]
axis/u = &joint_axis/jnt_axis:axis[$i]
coord/q = &joint_q/qpos:coordinate[{$i|&joint_q_start/jnt_qposadr:dof[$i]}]{| - &joint_ref/qpos0:mean[$i]}
rate/qd = &joint_qd/qvel:coordinate_rate[$i]
origin/pos/x = {wp.transform_get_translation(pose)|&xpos/body_pos:position[$i]}
rotation/rot/r = {wp.transform_get_rotation(pose)|&xquat/body_rot:rotation[$i]}
com/x_com = {origin + wp.quat_rotate(rotation, &body_com/body_ipos:center[$i])|wp.transform_point(pose, &body_com:center[$i])|&xipos/com_world:position[$i]}
twist/qd = &body_qd/cvel:twist[$i]
linear/v = {wp.spatial_top(twist)|&body_v/lin_vel:velocity[$i]|wp.vec3(twist[0], twist[1], twist[2])}
angular/w = {wp.spatial_bottom(twist)|&body_w/ang_vel:spin[$i]|wp.vec3(twist[3], twist[4], twist[5])}
mass/m = &body_mass/masses:mass[$i]
inertia/I = &body_inertia/inertias:inertia[$i]
# turn the inertia into the world frame
inertia:
    R/frame = {wp.quat_to_matrix(rotation)|&ximat/inertial_frame:basis[$i]}
    inertia/I_world = R * {&body_inertia:inertia[$i]|wp.diag(&principal_inertia:half_size[$i])} * wp.transpose(R)
# the root hangs from the world
anchor:
    anchor/X_wp = &joint_X_p/parent_frame:mount[$i]
    if parent {>= 0|!= -1}:
        anchor = {&body_q/xpose/poses:pose[parent] * anchor|wp.transform_multiply(&body_q/xpose/poses:pose[parent], anchor)}
# move along the joint
motion:
    need axis, coord
    if kind == JointType.PRISMATIC:
        motion/X_j = wp.transform(axis * coord, wp.quat_identity())
    elif kind == JointType.REVOLUTE:
        motion = wp.transform(wp.vec3({|0.0}), wp.quat_from_axis_angle(axis, coord))
    ? elif kind == JointType.BALL:
        motion = wp.transform(wp.vec3(0.0, 0.0, 0.0), &joint_rotation/ball_q:rotation[$i])
    else:
        motion = wp.transform_identity()
motion/X_j = wp.transform({wp.vec3()|axis * (coord * $pitch:fraction)}, wp.quat_from_axis_angle(axis, coord))
placed/X_wc = anchor * motion{| * wp.transform_inverse(&joint_X_c/child_frame:mount[$i])}
world_axis/a_w = {wp.transform_vector(anchor, axis)|wp.quat_rotate(rotation, axis)|&xaxis:axis[$i]}
force/f = {&body_force/xfrc_applied:force[$i]|wp.spatial_top(&body_f:wrench[$i])}
# add the drag of the air
force:
    airflow = linear{| - $wind}
    force/f = &body_force/xfrc_applied:force[$i] - airflow * ({$viscosity:damping|&drag_coeff:damping[$i]}{| * wp.length(airflow)})
torque/tau = {&body_torque:torque[$i]|wp.spatial_bottom(&body_f:wrench[$i])}
# accelerate the centre of mass
new_linear:
    inv_mass = {1.0 / mass|&body_inv_mass:inv_mass[$i]}
    new_linear/v1 = linear + (force * inv_mass + $gravity:pull{|| * &gravity_scale:fraction[$i]}) * $dt
    ? new_linear *= 1.0 - $linear_damping:damping * $dt
    ? if wp.length(new_linear) > $max_speed:stiffness:
        new_linear = wp.normalize(new_linear) * $max_speed:stiffness
# accelerate the spin, in the frame of the body
new_angular:
    local_spin/wb = wp.quat_rotate_inv(rotation, angular)
    local_torque/tb = wp.quat_rotate_inv(rotation, torque) - wp.cross(local_spin, &body_inertia:inertia[$i] * local_spin)
    new_angular/w1 = wp.quat_rotate(rotation, local_spin + &body_inv_inertia:system[$i] * local_torque * $dt)
    ? new_angular *= 1.0 - $angular_damping:damping * $dt
new_angular/w1 = angular + {&body_inv_inertia:system[$i] * torque|torque * &inv_moment:inv_mass[$i]} * $dt
new_rotation/r1 = wp.normalize(rotation + wp.quat(new_angular, 0.0) * rotation * {0.5 * $dt|(0.5 * $dt)})
new_rotation/r1 = wp.quat_from_axis_angle(wp.normalize(new_angular), wp.length(new_angular) * $dt) * rotation
# compare the orientation with its target
twist_error:
    difference/dq = &target_rot/goal_quat:rotation[$i] * wp.quat_inverse(rotation)
    ? if difference[3] < 0.0:
        difference = {-difference|difference * -1.0}
    twist_error/rot_err = {2.0 *|}wp.vec3(difference[0], difference[1], difference[2])

# place each body from its parent and its joint
job eval_fk/forward_kinematics/kinematics_level:
    @body_q_out/xpose_out:pose[$i] = placed
    ? @xipos_out/com_out:position[$i] = wp.transform_point(placed, &body_com/body_ipos:center[$i])
    ? @xmat_out/rot_matrix:basis[$i] = wp.quat_to_matrix(wp.transform_get_rotation(placed))
    ? @xanchor_out/joint_anchor:position[$i] = wp.transform_get_translation(anchor)
    ? @xaxis_out:axis[$i] = world_axis
# compute the motion that each joint gives its body
job joint_motion/motion_subspace/com_vel:
    need world_axis
    if kind == JointType.PRISMATIC:
        S/cdof = wp.spatial_vector(world_axis, wp.vec3({|0.0}))
    else:
        S = wp.spatial_vector(wp.cross({origin|origin - &subtree_com:center[$i]}, world_axis), world_axis)
    total/v_s = {S * rate|wp.transform_twist(anchor, S) * rate|wp.transform_twist(anchor, S * rate)}
    if parent >= 0:
        inherited/v_parent = &body_qd/cvel:twist[parent]
        ? @bias_acc/cdof_dot:twist[$i] = wp.spatial_cross(inherited, total)
        total += inherited
    @body_qd_out/cvel_out:twist[$i] = total
    ? @joint_S/cdof_out:twist[$i] = S
# advance each rigid body by one step
job integrate_bodies/step_rigid_bodies/advance_bodies:
    ? if {&body_flags:flags[$i] & BodyFlags.KINEMATIC|&is_static:toggle[$i]}:
        @body_q_new/pose_out:pose[$i] = pose
        return
    new_origin/x1 = origin + new_linear * $dt
    @body_q_new/pose_out:pose[$i] = wp.transform(new_origin, new_rotation)
    @body_qd_new/twist_out:twist[$i] = wp.spatial_vector(new_linear, new_angular)
# compute the momentum and the energy of each body
job body_momentum/subtree_momentum/energy_kinetic:
    spin_momentum/L = inertia * angular
    energy = 0.5 * (mass * wp.dot(linear, linear) + wp.dot(angular, spin_momentum))
    ? energy -= mass * wp.dot($gravity:pull, com)
    {@body_energy:energy[$i] = energy|wp.atomic_add(@total_energy:energy[0], energy)}
    ? @angular_momentum/angmom:torque[$i] = spin_momentum + mass * wp.cross(com, linear)
    ? @linear_momentum:force[$i] = linear * mass
# compute the force that keeps each body on its course
job inverse_dynamics/rne_forces/bias_forces:
    I_s/cinert = &spatial_inertia/body_I_s:spatial_inertia[$i]
    load/f_s = I_s * &body_acc/cacc:twist[$i] + wp.spatial_cross_dual(twist, I_s * twist)
    ? load -= {&external_wrench/cfrc_ext:wrench[$i]|wp.transform_wrench(pose, &local_wrench:wrench[$i])}
    @joint_tau/qfrc_bias:effort[$i] = {wp.spatial_dot(&joint_S/cdof:twist[$i], load)|wp.dot(&joint_S/cdof:twist[$i], load)}
    ? if parent >= 0:
        wp.atomic_add(@parent_load/cfrc_int:wrench[parent], load)
# shift each inertia to a common point
job composite_inertia/shift_inertia:
    arm/r = com - {$reference_point:center|&subtree_com:center[$i]}
    shifted = inertia {+ mass * (wp.dot(arm, arm) * wp.identity() - wp.outer(arm, arm))|- mass * wp.skew(arm) * wp.skew(arm)}
    {@inertia_out:stress[$i] = shifted|wp.atomic_add(@total_inertia:stress[&body_root:group[$i]], shifted)}
    ? @first_moment:force[$i] = arm * mass
# edit the pose of each body by hand
job edit_poses/set_poses:
    ? if test(&edit_weight/selection:datum[$i]):
        return
    edited/X = {pose * &local_offset:mount[$i]|&parent_pose:mount[$i] * pose|pose * $offset_pose:mount}
    wp.transform_set_translation(edited, {&new_position:position[$i]|origin + $shift:offset|com|origin + linear * {tree|curve}(&edit_weight:datum[$i])})
    ? wp.transform_set_rotation(edited, {&new_rotation:rotation[$i]|wp.quat_slerp(rotation, &new_rotation:rotation[$i], $blend:fraction)})
    @body_q_out/poses_out:pose[$i] = edited
    ? @body_qd_out:twist[$i] = {twist|wp.spatial_vector(linear, angular) * $keep:fraction}
# find the axis and the angle of the rotation of each body
job axis_angles/rotation_vectors:
    turn_axis/axis, turn_angle/angle = wp.quat_to_axis_angle(rotation)
    @rotation_vector/rotvec:offset[$i] = turn_axis * turn_angle{| * $scale:gain| * tree(mass)}
    ? @offsets_out:offset[$i] = {pose.p - $reference_point:center|&target_pos:goal[$i] - pose.p}
# compute the error of each body from its target
job pose_residual/ik_residuals/tracking_error:
    position_error/pos_err = &target_pos/goal_pos:goal[$i] - {origin|com}
    need twist_error
    for k/d in range(3):
        @residuals/errors:error[$i, k] = {$position_weight:gain *|}position_error[k]
        @residuals:error[$i, k + 3] = {$rotation_weight:gain *|}twist_error[k]
# find the pose of each attached frame
job update_sites/attached_poses/shape_transforms:
    owner/body = &site_body/shape_body:parent[$i]
    local/X_bs = &site_xform/shape_transform:mount[$i]
    in_world/X_ws = local
    if owner {>= 0|!= -1}{|| and test(&site_weight:datum[$i])}:
        in_world = {&body_q:pose[owner] * local|wp.transform_multiply(&body_q:pose[owner], local)}
    @site_pose/world_xform:pose[$i] = in_world
# read an inertial sensor on each body
job imu_sensor/read_gyro:
    @gyro/local_spin:spin[$i] = wp.quat_rotate_inv(rotation, angular)
    ? @local_velocity:velocity[$i] = wp.quat_rotate_inv(rotation, linear{| + wp.cross(angular, &sensor_offset:offset[$i])})
    ? @euler_angles/rpy:offset[$i] = wp.quat_to_euler(rotation, 2, 1, 0)
    ? @tip_velocity:velocity[$i] = wp.velocity_at_point(twist, &tip_offset:offset[$i])
    ? @projected_gravity:direction[$i] = wp.quat_rotate_inv(rotation, {wp.vec3(0.0, 0.0, -1.0)|$gravity:pull})
# measure how far each body has turned about its joint's axis
job joint_angles/twist_angles/swing_twist:
    relative/q_rel = {rotation|wp.quat_inverse(&rest_rotation:rotation[$i]) * rotation}
    turned/angle = {wp.quat_twist_angle_signed(axis, relative)|wp.quat_twist_angle_signed(axis, relative)|wp.quat_twist_angle(axis, relative)}
    @angles/joint_q_out:coordinate[$i] = turned{| - &joint_ref/qpos0:mean[$i]}
    ? @swing_out:rotation[$i] = relative * wp.quat_inverse(wp.quat_twist(axis, relative))
    ? @angle_rates:coordinate_rate[$i] = wp.dot(angular, axis)
    ? @rpy_out:offset[$i] = wp.quat_to_rpy(relative)
# turn each body towards its target
job aim_bodies/look_at/align_to_target:
    toward/dir = {wp.normalize(&target/goal_pos:goal[$i] - origin)|wp.smooth_normalize(&target/goal_pos:goal[$i] - origin, 0.5)}
    aim/q = wp.quat_between_vectors({axis|wp.quat_rotate(rotation, axis)}, toward)
    ? aim = aim * wp.quat_from_euler(&mount_angles:offset[$i], 0, 1, 2)
    @rotations_out/aim_out:rotation[$i] = {aim|aim * rotation}
    ? @target_distance:distance[$i] = wp.norm_pseudo_huber(&target/goal_pos:goal[$i] - origin, 0.5)
# put the mass and the inertia of each body into one matrix
job spatial_inertia/build_inertia/mass_matrix:
    m/total = mass{| * $mass_scale:gain| + &payload:mass[$i]}
    I/J = inertia{|| * $inertia_scale:gain}
    combined/I_m = wp.spatial_matrix(m, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, m, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, m, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, I[0, 0], I[0, 1], I[0, 2], 0.0, 0.0, 0.0, I[1, 0], I[1, 1], I[1, 2], 0.0, 0.0, 0.0, I[2, 0], I[2, 1], I[2, 2])
    ? if (&body_flags:flags[$i] & BodyFlags.FIXED) != 0:
        combined = wp.spatial_matrix({|0.0})
    @body_I_m/spatial_inertias:spatial_inertia[$i] = combined
    ? @momentum_out:twist[$i] = combined * twist
    ? @energy_out:datum[$i] = 0.5 * wp.dot(twist, combined * twist)
)py", 1, true};

}  // namespace kgen::gen
