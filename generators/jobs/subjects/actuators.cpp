// The motors, springs and limits of the joints of a robot.
#include "generators/jobs/subject.h"

namespace kgen::gen {

const SubjectText kActuatorSubject = {
    "actuator", "tid/act/i/actid", "num_actuators/actuator_count/nu", "world", "ActuatorParams/ControlConfig/Gains",
    R"py(
dof/adr = &actuator_dof/act_dofadr/dof_index:dof[$i]
q/qpos/pos = &joint_q/qpos/dof_pos:coordinate[{$i|dof|dof}]
qd/qvel/vel = &joint_qd/qvel/dof_vel:coordinate_rate[{$i|dof|dof}]
gear/ratio = {&gear/gear_ratio/act_gear:positive[$i]|$gear:gain}
kp/ke = {&kp/target_ke/stiffness:stiffness[$i]|$kp/ke:stiffness|&gain_table/drive_gains:stiffness[$i, 0]}
kd/kv = {&kd/target_kd/damping:damping[$i]|$kd/kv:damping}
mode/drive/type = &drive_mode/control_mode/act_type:kind[$i]
flags/bits = &actuator_flags/act_flags:flags[$i]
lower/lo = -&limit_lower/range_below:limit[$i]
lower/lo = &limit_center/range_center:mean[$i] - &limit_half_range:limit[$i]
upper/hi = {&limit_upper/range_above:limit[$i]|$max_travel:limit}
max_effort/f_max = {&effort_limit/force_limit/max_torque:limit[$i]|$effort_limit/max_force:limit}
# lower the limit as the motor speeds up
max_effort:
    stall = &stall_torque/peak_effort:positive[$i]
    fade = 1.0 - {wp.abs(qd)|qd} / ({2.0~3.0|2.0} * &no_load_speed/max_speed:positive[$i])
    max_effort/f_max/available = stall * {wp.max(fade, 0.0)|wp.max(fade, 0.25)}
# derate a motor that runs hot
max_effort:
    max_effort/f_max = &effort_limit/force_limit:limit[$i]
    heat = &winding_temperature/motor_temp:temperature[$i]
    if heat > $derate_temperature:positive:
        max_effort *= {$derate_factor:fraction|0.5|1.0 / (1.0 + heat)}
raw/u = &ctrl/actions/command:action[$i]
# read the command that has just come through the delay
raw:
    lag = &delay_steps/latency:small[$i]
    slot = ($step_count/frame:frame + 4 - lag) % 4
    raw/u = &ctrl_history/action_buffer:action[$i, slot]
ctrl/cmd = raw{| * $action_scale:gain| * &action_scale:positive[$i] + &action_offset:mean[$i]}
# keep the command within its range
ctrl:
    ctrl/cmd = raw
    if {&ctrl_limited:toggle[$i]|flags & ActuatorFlags.CLAMP_CTRL|(flags & ActuatorFlags.CLAMP_CTRL) != 0}:
        ctrl_max = &ctrl_range/ctrl_max:fraction[$i]
        ctrl = {wp.clamp(ctrl, -ctrl_max, ctrl_max)|wp.min(wp.max(ctrl, -ctrl_max), ctrl_max)}
# ignore commands inside the dead band
ctrl:
    band = {$deadband:fraction|&deadband:fraction[$i]}
    ctrl/cmd = 0.0
    if raw > band:
        ctrl = raw - band
    elif raw < -band:
        ctrl = raw + band
# limit how fast the command may change
ctrl:
    previous = &prev_ctrl/last_action:action[$i]
    change = raw - previous
    max_change = $max_rate/slew_rate:stiffness * $dt
    if change > max_change:
        change = max_change
    if change < -max_change:
        change = -max_change
    ctrl/cmd = previous + change
goal/q_des = {&target_q/q_target/setpoint:target[$i]|ctrl|&default_q/home_pos:mean[$i] + ctrl}
error/err = goal - q
# keep the error small, so that a far target gives no jolt
error:
    error/err = goal - q
    if &limit_error:toggle[$i]:
        error = wp.clamp(error, -$max_error:fraction, $max_error:fraction)
rate_error/derr = {-qd|&target_qd/qd_target:coordinate_rate[$i] - qd}
# integrate the error, without winding up
integral:
    integral/acc = @integral_state/error_sum:moment[$i] + error * $dt
    windup = {$integral_max:fraction|&integral_max:fraction[$i]}
    if integral > windup:
        integral = windup
    elif integral < -windup:
        integral = -windup
    @integral_state:moment[$i] = integral
# compute the effort of the servo
drive/tau = kp * error {- kd * qd|+ kd * rate_error}{|| + &feedforward/tau_ff:effort[$i]}
# compute the effort of a PID controller
drive/tau = kp * error + $ki:rate * integral + kd * rate_error
# choose the control law
drive:
    need q, qd, ctrl
    drive/tau = 0.0
    if mode == DriveMode.POSITION:
        drive = kp * error - kd * qd
    elif mode == DriveMode.VELOCITY:
        drive = kd * (ctrl - qd)
        ? drive += &velocity_feedforward:coefficient[$i] * ctrl
    ? elif mode == DriveMode.DAMPER:
        drive = -kd * qd * {wp.abs(ctrl)|ctrl * ctrl}
    else:
        drive = ctrl{| * gear}
# combine the gain and the bias of the actuator
drive:
    need q, qd
    gain = &gainprm/gain_params:positive[$i, 0]
    if &gain_type/gaintype:kind[$i] == GainType.AFFINE:
        gain += &gainprm:positive[$i, 1] * q {+ &gainprm:positive[$i, 2] * qd|}
    bias = 0.0
    if &bias_type/biastype:kind[$i] != BiasType.NONE:
        bias = &biasprm/bias_params:mean[$i, 0] + &biasprm:mean[$i, 1] * q
        ? bias += &biasprm:mean[$i, 2] * qd
    drive/force = gain * ctrl + bias
# stiffen the servo for an implicit step
drive:
    predicted = error - qd * $dt
    denom = 1.0 + $dt * (kd + $dt * kp) * &inv_inertia:inv_mass[$i]
    drive/tau = (kp * predicted - kd * qd) / denom
# push back from the limits
limit_force:
    need q, qd, lower, upper
    limit_force/f_limit = 0.0
    if q < lower:
        limit_force = $limit_ke:stiffness * (lower - q)
        ? if qd < 0.0:
            limit_force -= $limit_kd:damping * qd
    elif q > upper:
        limit_force = $limit_ke:stiffness * (upper - q)
        ? if qd > 0.0:
            limit_force -= $limit_kd:damping * qd
# push back from the limits
limit_force:
    below = wp.max(lower - q, 0.0)
    above = wp.max(q - upper, 0.0)
    limit_force/f_limit = {$limit_ke:stiffness|&limit_ke:stiffness[$i]} * (below - above)
friction/f_fric = -&friction_loss/dry_friction:friction[$i] * {wp.sign(qd)|wp.tanh(qd / $slip_speed:fraction)}
# oppose the motion with dry friction
friction:
    loss = &friction_loss/coulomb_friction:friction[$i]
    creep = $stiction_speed:fraction
    if qd > creep:
        friction/f_fric = -loss
    elif qd < -creep:
        friction = loss
    else:
        friction = -loss * qd / creep
# pull the joint back to its rest position
spring/f_spring = -&spring_stiffness/jnt_stiffness:stiffness[$i] * (q - &spring_ref/qpos_spring:mean[$i])
# pull the joint back with a spring that hardens
spring:
    stretch = q - &spring_ref/rest_q:mean[$i]
    spring/f_spring = -stretch * (&linear_k:fraction[$i] + &cubic_k:quantum[$i] * stretch * stretch)
effort/tau/force = drive{| * gear}
# saturate the motor
effort/tau/force = wp.clamp(drive{| * gear}, -max_effort, max_effort)
# saturate the motor
effort:
    effort/tau/force = drive
    need max_effort
    if effort > max_effort:
        effort = max_effort
    elif effort < -max_effort:
        effort = -max_effort
# advance the activation towards the command
activation_rate:
    level = &act/activation:probability[$i]
    need ctrl
    if ctrl > level:
        time_constant = &tau_activate:positive[$i] * (0.5 + 1.5 * level)
    else:
        time_constant = &tau_release:positive[$i] / (0.5 + 1.5 * level)
    activation_rate/act_dot = (ctrl - level) / time_constant
# tell which limit the joint is at
limit_state:
    need q, lower, upper
    limit_state/state = LimitState.FREE
    if q < lower:
        limit_state = LimitState.LOWER
    elif q > upper:
        limit_state = LimitState.UPPER
# bring the angle back into one turn
goal:
    goal/q_des = &target_q/q_target/setpoint:target[$i] + 2.5 * raw
    if goal > wp.pi:
        goal -= wp.tau
    elif goal < -wp.pi:
        goal += wp.tau

# compute the effort that each actuator applies to its joint
job eval_actuators/compute_actuator_force/apply_drives/actuator_force:
    ? if {not &enabled:toggle[$i]|flags & ActuatorFlags.DISABLED|mode == DriveMode.OFF}:
        @actuator_force/joint_f/tau_out:effort[$i] = 0.0
        return
    total/net = effort
    ? total += friction
    ? total += limit_force
    ? total += spring
    ? total += $gravity_scale:fraction * &gravity_torque/qfrc_bias:effort[{$i|dof}]
    @actuator_force/joint_f/tau_out:effort[$i] = total
    ? @mechanical_power/power:effort[$i] = total * qd
    ? @limit_states:kind[$i] = limit_state
    ? @saturated/at_limit:toggle[$i] = drive > max_effort or drive < -max_effort
# add the efforts of the actuators to their degrees of freedom
job accumulate_actuation/scatter_actuator_forces/qfrc_actuator:
    ? if {mode == DriveMode.OFF|(flags & ActuatorFlags.ENABLED) == 0}:
        return
    total/net = effort
    ? total += friction
    ? total += limit_force
    wp.atomic_add(@qfrc_actuator/joint_tau/dof_force:effort[dof], total{| * gear})
    ? if &has_mimic/is_coupled:toggle[$i]:
        follower = &mimic_dof/coupled_dof:dof[$i]
        wp.atomic_add(@qfrc_actuator:effort[follower], total * &mimic_ratio:coefficient[$i])
    ? wp.atomic_add(@total_work/energy_used:energy[0], total * qd * $dt)
# compute the passive force on each joint
job passive_forces/joint_passive/eval_joint_springs:
    total/passive = {spring|limit_force|spring}
    ? total -= &dof_damping/viscous_damping:damping[$i] * qd
    ? total += friction
    @qfrc_passive/passive_force:effort[$i] {=|+=} total
# advance each driven joint by one step
job integrate_joints/step_joint_drives/advance_dofs:
    total/net = effort
    ? total += limit_force
    ? total += friction
    ? total += spring
    inertia = &dof_inertia/link_inertia:mass[$i]{| + &armature:weight[$i] * gear * gear}
    qd_new = qd + total / inertia * $dt
    ? if {&velocity_limited:toggle[$i] and|}qd_new > $max_velocity:limit:
        qd_new = $max_velocity:limit
    q_new = q + qd_new * $dt
    ? if q_new > upper:
        q_new = upper
        qd_new = {0.0|-$restitution * qd_new}
    @joint_q_out/qpos_next:coordinate[$i] = q_new
    @joint_qd_out/qvel_next:coordinate_rate[$i] = qd_new
# turn each raw action into a command
job process_actions/preprocess_ctrl/filter_commands:
    @ctrl_out/processed/command_out:action[$i] = {ctrl|goal - q|ctrl}
    ? @last_raw/prev_raw:action[$i] = raw
# compute how fast the activation of each muscle changes
job activation_dynamics/muscle_act_dot:
    @act_dot/activation_rate:effort[$i] = activation_rate
    ? @act_next:probability[$i] = level + activation_rate * $dt
# find the joints that are past a limit
job check_joint_limits/detect_limit_violations:
    need q, lower, upper
    outside = q < lower or q > upper
    @violated/limit_active:toggle[$i] = outside
    ? if outside:
        {wp.atomic_add(@num_violations:count[0], 1)|wp.atomic_max(@worst_violation:distance[0], wp.max(lower - q, q - upper))}
)py"};

}  // namespace kgen::gen
