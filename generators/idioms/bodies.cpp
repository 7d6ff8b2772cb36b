// Rigid bodies with quaternions and transforms, and the joints that drive them.
#include "generators/idioms/catalog.h"

namespace kgen::gen {

// clang-format off
const IdiomList kBodyIdioms = {
    {"integrate_bodies/rigid_step", "advance the pose by the body's velocity", R"py(
        x/pos = wp.transform_get_translation($pose)
        r/rot = wp.transform_get_rotation($pose)
        v/lin_vel = wp.spatial_top($twist)
        w/ang_vel = wp.spatial_bottom($twist)
        x1/x_new = x + v * $dt
        r1/r_new = wp.normalize(r + wp.quat(w, 0.0) * r * 0.5 * $dt)
        X_new/pose_new:pose = wp.transform(x1, r1))py"},
    {"integrate_rotation/spin_step", "integrate the orientation", R"py(
        dq/q_dot = wp.quat($spin[0], $spin[1], $spin[2], 0.0) * $rotation * 0.5
        q_new/q1:rotation = wp.normalize($rotation + dq * $dt))py"},
    {"apply_wrench/update_twist", "update the twist from the applied wrench", R"py(
        v1/v_new = wp.spatial_top($twist) + {wp.spatial_top($wrench) * $inv_mass|(wp.spatial_top($wrench) * $inv_mass + $pull)} * $dt
        w1/w_new = wp.spatial_bottom($twist) + wp.inverse($inertia) * wp.spatial_bottom($wrench) * $dt
        qd_new/twist_new:twist = wp.spatial_vector(v1, w1))py"},
    {"euler_equations/angular_step", "update the angular velocity in the body frame", R"py(
        wb/w_body = wp.quat_rotate_inv($rotation, $spin)
        # subtract the gyroscopic term
        tb/t_body = wp.quat_rotate_inv($rotation, $torque) - wp.cross(wb, $inertia * wb)
        w_new/w1:spin = wp.quat_rotate($rotation, wb + wp.inverse($inertia) * tb * $dt))py"},
    {"orientation_of/extract_rotation", "extract the orientation", R"py(
        q/rot:rotation = wp.transform_get_rotation($pose))py"},
    {"position_of/center_of_mass", "find the point in world space", R"py(
        x/com/p_world:position = {wp.transform_point($pose, $offset)|wp.transform_get_translation($pose)})py"},
    {"make_pose/assemble_transform", "assemble a transform", R"py(
        X/xform:pose = wp.transform($position, {$rotation|$rotation|wp.quat_identity()}))py"},
    {"compose_transforms/shape_poses/attach_frames", "compose the two transforms", R"py(
        X_world/X_ws:pose = {wp.transform_multiply($pose, $mount)|$pose * $mount|wp.transform_multiply(&pose[$body], $mount)})py"},
    {"parent_frame/forward_kinematics", "apply the parent's transform if there is one", R"py(
        X_parent/X_wp = wp.transform_identity()
        if $parent >= 0:
            X_parent = &pose[$parent]
        X_world/X_wc:pose = {X_parent * $mount|wp.transform_multiply(X_parent, $mount)})py"},
    {"relative_pose/pose_in_frame", "express the pose in another frame", R"py(
        X_rel/rel:relative = {wp.transform_inverse($pose2) * $pose|wp.transform_multiply(wp.transform_inverse($pose2), $pose)})py"},
    {"pose_error/frame_error", "split the relative pose into linear and angular errors", R"py(
        q_err/dq = wp.transform_get_rotation($relative)
        lin_err/dx:offset = wp.transform_get_translation($relative)
        ang_err/dtheta:spin = wp.vec3(q_err[0], q_err[1], q_err[2]) * 2.0)py"},
    {"to_local/world_to_body", "move the point into the body frame", R"py(
        p_local/x_local:offset = wp.transform_point(wp.transform_inverse($pose), $position))py"},
    {"rotate_vectors/body_to_world", "rotate the vector into world space", R"py(
        r/v_world:$vector = {wp.quat_rotate($rotation, $vector)|wp.transform_vector($pose, $vector)})py"},
    {"unrotate_vectors/into_body_frame", "rotate the vector into the body frame", R"py(
        r/v_local:$vector = {wp.quat_rotate_inv($rotation, $vector)|wp.quat_rotate(wp.quat_inverse($rotation), $vector)})py"},
    {"up_axis/body_axis", "find the body's axis in world space", R"py(
        up/axis_world:direction = wp.quat_rotate($rotation, wp.vec3(0.0, {0.0, 1.0|1.0, 0.0})))py"},
    {"axis_angle/rotate_by", "turn the orientation about an axis", R"py(
        dq/turn = wp.quat_from_axis_angle({$axis|wp.vec3(0.0, 0.0, 1.0)}, $angle)
        q_new/q_turned:rotation = {dq * $rotation|$rotation * dq|wp.normalize(dq * $rotation)})py"},
    {"from_euler/rpy_to_quat", "build an orientation from Euler angles", R"py(
        q/rot:rotation = wp.quat_rpy($vector[0], $vector[1], $vector[2]))py"},
    {"slerp/blend_rotations", "interpolate between two orientations", R"py(
        q/q_blend:rotation = wp.quat_slerp($rotation, $rotation2, $fraction))py"},
    {"orientation_error/attitude_control", "compute a torque from the orientation error", R"py(
        q_err/dq = $rotation2 * wp.quat_inverse($rotation)
        # take the shorter way round
        if q_err[3] < 0.0:
            q_err = q_err * -1.0
        tau/torque:torque = wp.vec3(q_err[0], q_err[1], q_err[2]) * $stiffness {|- $spin * $damping})py"},
    {"rotation_matrix/quat_to_mat", "convert the orientation to a matrix", R"py(
        R/rot_mat:basis = wp.quat_to_matrix($rotation))py"},
    {"frame_to_quat/mat_to_quat", "convert a frame around the normal to a quaternion", R"py(
        t/tangent = wp.normalize(wp.cross($normal, $vector))
        q/rot:rotation = wp.quat_from_matrix(wp.matrix_from_cols(t, wp.cross($normal, t), $normal)))py"},
    {"world_inertia/rotate_inertia", "rotate the inertia into world space", R"py(
        R/rot_mat = wp.quat_to_matrix($rotation)
        I_world/I_w:inertia = R * $inertia * wp.transpose(R))py"},
    {"angular_momentum/compute_momentum", "compute the angular momentum", R"py(
        L/momentum:vector = $inertia * $spin {|+ wp.cross($position, $velocity) * $mass})py"},
    {"point_velocity/velocity_at", "compute the velocity at a point of the body", R"py(
        r/arm = {wp.transform_vector($pose, $offset)|$position - wp.transform_get_translation($pose)}
        v_point/v_p:velocity = wp.spatial_top($twist) + wp.cross(wp.spatial_bottom($twist), r))py"},
    {"force_to_wrench/wrench_at", "turn the force into a wrench about the origin", R"py(
        r/arm = {wp.quat_rotate($rotation, $offset)|$position - wp.transform_get_translation($pose)}
        f_s/wrench:wrench = wp.spatial_vector($force, wp.cross(r, $force)))py"},
    {"pack_wrench/make_wrench", "pack the force and torque", R"py(
        f_s/wrench:wrench = wp.spatial_vector($force, $torque))py"},
    {"damp_twist/spatial_damping", "subtract a damping wrench", R"py(
        f_net/f_damped:wrench = $wrench - $twist * $damping)py"},
    {"twist_to_world/rotate_twist", "rotate the twist into world space", R"py(
        v/lin = wp.transform_vector($pose, wp.spatial_top($twist))
        w/ang = wp.transform_vector($pose, wp.spatial_bottom($twist))
        qd_world/v_s:twist = wp.spatial_vector(v, w))py"},
    {"body_energy/rigid_energy", "compute the kinetic energy", R"py(
        v/lin = wp.spatial_top($twist)
        w/ang = wp.spatial_bottom($twist)
        e_kin/ke:energy = 0.5 * ($mass * wp.dot(v, v) + wp.dot(w, $inertia * w)))py"},
    {"wrench_power/mechanical_power", "compute the mechanical power", R"py(
        power/p:scalar = {wp.spatial_dot|wp.dot}($wrench, $twist))py"},
    {"tether/pull_body", "pull the body toward its target", R"py(
        f/f_pull:force = ($goal - $position) * $stiffness - $velocity * $damping)py"},
    {"ground_contact/body_ground", "compute the ground contact force", R"py(
        depth/pen = $ground - $position[1]
        if depth > 0.0:
            f/f_contact:force = wp.vec3(0.0, depth * $stiffness, 0.0) - $velocity * $damping
        else:
            f = wp.vec3({|0.0}))py"},
    {"joint_transform/eval_joint", "build the joint's transform from its type", R"py(
        if $kind == 0:
            X_j/X_joint:mount = wp.transform($axis * $coordinate, wp.quat_identity())
        elif $kind == 1:
            X_j = wp.transform(wp.vec3({|0.0}), wp.quat_from_axis_angle($axis, $coordinate))
        else:
            X_j = wp.transform_identity())py"},
    {"chain_kinematics/walk_chain", "compose the links of a chain", R"py(
        X/X_end:pose = $pose
        for k/link in range({#tap|2}):
            X = X * wp.transform(&offset[k], wp.quat_from_axis_angle(&axis[k], &angle[$i, k])))py"},
    {"skinning/blend_bones", "blend the point over its bones", R"py(
        p/skinned:position = wp.vec3({|0.0})
        for k/b in range(#slot):
            p += wp.transform_point(&pose[&body[$i, k]], $offset) * &weight[$i, k])py"},
    {"lowest_corner/corner_clearance", "find the lowest of the body's sample points", R"py(
        lowest/z_min:sdf = float(10.0)
        for a/m in range(2):
            for b/n in range(2):
                corner/c = wp.vec3(float(a) - 0.5, float(b) - 0.5, 0.0)
                p/world = wp.transform_point($pose, wp.cw_mul(corner, $half_size))
                lowest = wp.min(lowest, p[2]))py"},
    {"accumulate_wrench/apply_to_body", "add the wrench to its body", R"py(
        {wp.atomic_add|wp.atomic_sub}(@body_f/body_wrench:wrench[$body], $wrench))py"},
    {"apply_to_parent/reaction_wrench", "apply the reaction to the parent", R"py(
        if $parent >= 0:
            wp.atomic_sub(@body_f/parent_wrench:wrench[$parent], $wrench))py"},
    {"random_yaw/randomize_heading", "turn the orientation by a random yaw", R"py(
        state/rng = wp.rand_init($seed, $i)
        yaw/theta = wp.randf(state) * 2.0 * wp.pi
        q_new/q:rotation = wp.quat_from_axis_angle(wp.vec3(0.0, 0.0, 1.0), yaw) * $rotation)py"},
};

const IdiomList kJointIdioms = {
    {"pd_control/joint_pd/compute_torques", "apply PD control", R"py(
        tau/u:effort = $stiffness * ({$target|$action} - $coordinate) - $damping * $coordinate_rate {|+ $effort})py"},
    {"tracking_error/position_error", "compute the tracking error", R"py(
        err/e:error = $target - $coordinate)py"},
    {"pid/pid_control", "apply PI control with a clamped integral", R"py(
        integral/i_term:moment = wp.clamp($moment + $error * $dt, -$rate, $rate)
        u/cmd:effort = $stiffness * $error + $gain * integral)py"},
    {"clamp_effort/torque_limits", "clamp the effort to its limit", R"py(
        tau_clamped/applied:effort = wp.clamp($effort, -$limit, $limit))py"},
    {"joint_limits/limit_force", "push back at the joint limits", R"py(
        if $coordinate < -$limit:
            f_limit/tau:effort = $stiffness * (-$limit - $coordinate) {|- $damping * wp.min($coordinate_rate, 0.0)}
        elif $coordinate > $limit:
            f_limit = $stiffness * ($limit - $coordinate)
        else:
            f_limit = 0.0)py"},
    {"joint_friction/apply_friction", "subtract joint friction", R"py(
        tau_net/net:effort = $effort - $friction * {wp.sign($coordinate_rate)|wp.tanh($coordinate_rate * 2.0~5.0)} {|- $damping * $coordinate_rate})py"},
    {"stiction/breakaway", "hold the joint until the effort breaks it free", R"py(
        if wp.abs($effort) < $friction {|and wp.abs($coordinate_rate) < 1.0}:
            net/tau_net:effort = 0.0
        else:
            net = $effort - $friction * wp.sign($effort))py"},
    {"integrate_joints/step_dofs", "integrate the joint", R"py(
        qd_new/v_new:coordinate_rate = $coordinate_rate + $effort {/ $mass|* $inv_mass} * $dt
        q_new/q_next:coordinate = $coordinate + qd_new * $dt)py"},
    {"pendulum/gravity_torque", "add the pendulum's gravity torque", R"py(
        tau/tau_total:effort = $effort - $mass * $gravity * 0.1~0.5 * wp.sin($coordinate))py"},
    {"scale_actions/action_to_target", "map the action to a target", R"py(
        goal/q_target:target = {$action|wp.tanh($action)|wp.clamp($action, -1.0, 1.0)} * $gain + $bias)py"},
    {"filter_actions/smooth_command", "smooth the action", R"py(
        smoothed/filtered:action = $decay * $action2 + (1.0 - $decay) * $action)py"},
    {"rate_limit/slew", "limit the rate of change", R"py(
        max_step/max_delta = $limit * $dt
        next_target/limited:target = $coordinate + wp.clamp($target - $coordinate, -max_step, max_step))py"},
    {"wrap_angle/normalize_angle", "wrap the summed angle", R"py(
        wrapped/theta:angle = wp.atan2(wp.sin($coordinate + $angle), wp.cos($coordinate + $angle)))py"},
    {"tracking_reward/compute_reward", "compute the tracking reward", R"py(
        reward/r:reward = wp.exp(-$error * $error / $sigma) {|- 0.01~0.1 * $effort * $effort|- 0.01~0.1 * wp.abs($coordinate_rate)})py"},
    {"discounted_return/rollout_return", "sum the discounted rewards", R"py(
        ret/total:reward = $reward
        discount/g = float(1.0)
        for t/k in range(#time):
            discount *= $decay
            ret += discount * &reward[$i, t])py"},
    {"reset_joints/reset_done", "reset the joint where the episode is over", R"py(
        if $mask == 0 {|or wp.abs($coordinate) > $limit}:
            q_new/q:coordinate = {$target|0.0}
            qd_new/qd:coordinate_rate = 0.0
        else:
            q_new = $coordinate
            qd_new = $coordinate_rate)py"},
    {"actuator_force/drive_mode", "compute the effort for the drive mode", R"py(
        if $kind == 0:
            tau/force:effort = $action * $gain
        elif $kind == 1:
            tau = $stiffness * ($action - $coordinate)
        else:
            tau = $damping * ($action - $coordinate_rate))py"},
    {"joint_rotation/hinge_rotation", "turn the joint angle into a rotation", R"py(
        q/rot:rotation = wp.quat_from_axis_angle($axis, $coordinate))py"},
    {"joint_torque/axis_torque", "apply the effort about the joint axis", R"py(
        t/torque:torque = {$axis|wp.quat_rotate($rotation, $axis)} * $effort)py"},
    {"project_torque/joint_effort", "project the torque onto the joint axis", R"py(
        tau/effort:effort = wp.dot($torque, $axis))py"},
    {"mass_matrix_product/couple_joints", "couple the joints through a banded matrix", R"py(
        tau/coupled:effort = $effort
        for a/m in range(#unit):
            for b/n in range(#tap):
                tau += &coefficient[a, b] * &coordinate_rate[(a + b) % #i] {|* $dt})py"},
};
// clang-format on

}  // namespace kgen::gen
