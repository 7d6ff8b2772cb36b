// The rewards, observations and resets of a robot that learns to walk.
#include "generators/jobs/subject.h"

namespace kgen::gen {

const SubjectText kRewardSubject = {
    "environment", "env/tid/env_id", "num_envs/env_count/n", "", "RewardScales/TaskConfig/EnvConfig", R"py(
height/z = &base_height/root_z:height[$i]{| - &terrain_height:mean[$i]}
tilt/lean = &base_tilt/up_error:probability[$i]
# measure the tilt from the direction of gravity
tilt:
    gx = &projected_gravity:mean[$i, 0]
    gy = &projected_gravity:mean[$i, 1]
    tilt/lean = gx * gx + gy * gy
# compare the velocity with the command
tracking_error:
    error_x/dvx = &commands/velocity_command:action[$i, 0] - &base_velocity/root_vel:coordinate_rate[$i, 0]
    error_y/dvy = &commands:action[$i, 1] - &base_velocity:coordinate_rate[$i, 1]
    tracking_error/vel_err = error_x * error_x + error_y * error_y
tracking_error/vel_err = wp.abs(&target_speed:speed[$i] - &forward_speed:coordinate_rate[$i])
tracking/r_track = {wp.exp(-tracking_error / $tracking_sigma:support)|1.0 / (1.0 + tracking_error)}
# reward getting closer to the goal
tracking:
    remaining/dist = &goal_distance:distance[$i]
    tracking/progress = &previous_distance:distance[$i] - remaining
    if remaining < $goal_radius:fraction:
        tracking += $success_bonus:gain
# add up the power that the motors use
power:
    power/energy_cost = float(0.0)
    for a/j in range(#dof):
        torque/tau = &joint_torque/dof_force:effort[$i, a]
        power += {torque * torque|wp.abs(torque * &joint_velocity/dof_vel:coordinate_rate[$i, a])}
# add up how much the actions changed
jerk:
    jerk/action_rate = float(0.0)
    for b/k in range(#dof):
        change/da = &actions:action[$i, b] - &last_actions/prev_actions:action[$i, b]
        jerk += change * change
# add up how far the joints are past their soft limits
overreach:
    overreach/limit_cost = float(0.0)
    for c/d in range(#dof):
        angle/q = &joint_position/dof_pos:coordinate[$i, c]
        allowed/soft_limit = &joint_range:limit[c]{| * $soft_limit_factor:decay}
        if angle > allowed:
            overreach += angle - allowed
        elif angle < -allowed:
            overreach -= angle + allowed
# reward long steps
gait:
    gait/r_gait = float(0.0)
    for foot/f in range(#unit):
        airborne/air_time = &air_time/feet_air_time:fraction[$i, foot]
        if &foot_force/contact_force:energy[$i, foot] > $contact_threshold:positive:
            gait += airborne - $target_air_time:fraction
            ? gait -= $slip_weight:quantum * &foot_speed:speed[$i, foot]
            @air_time_out:age[$i, foot] = 0.0
        else:
            @air_time_out:age[$i, foot] = airborne + $dt
fallen/terminated = height < $min_height:fraction{| or tilt > $max_tilt:fraction}
# look for a contact that ends the episode
fallen:
    fallen/terminated = bool(False)
    for link/b in range(#body):
        if &is_fragile:toggle[link] and &link_force:energy[$i, link] > $max_impact:positive:
            fallen = True
expired/truncated = &episode_length/progress:count[$i] {>=|>} $max_episode_length:period{| - 1| * 2}

# compute the reward of each environment
job compute_rewards/locomotion_reward/reward_kernel:
    reward/r = {|$tracking_weight:gain * }tracking{| + $alive_bonus:fraction}
    ? reward -= $tilt_weight:fraction * tilt
    ? reward -= $power_weight:quantum * power
    ? reward -= $action_rate_weight:quantum * jerk
    ? reward -= $limit_weight:fraction * overreach
    ? reward += $gait_weight:fraction * gait
    ? if fallen:
        reward {=|+=} -$termination_cost:gain
    ? if $only_positive:toggle and reward < 0.0:
        reward = 0.0
    @rewards/rew_buf:reward[$i] = reward{| * $dt}
    ? @episode_return:reward[$i] += reward
    ? @reset_buf/dones:mask[$i] = {int(fallen or expired)|1 if fallen or expired else 0}
# decide which episodes are over
job check_termination/compute_dones:
    need fallen, expired
    @dones/reset_mask:toggle[$i] = fallen or expired
    ? @time_outs:toggle[$i] = expired and not fallen
    ? if fallen:
        wp.atomic_add(@num_failures:count[0], 1)
# gather the observations of each environment
job compute_observations/build_obs:
    @obs/obs_buf:datum[$i, 0] = height{| * $height_scale:gain}
    @obs:datum[$i, 1] = tilt
    ? @obs:datum[$i, 2] = tracking_error
    for j/d in range(#dof):
        offset/dq = &joint_position/dof_pos:coordinate[$i, j] - &default_position:mean[j]
        ? offset += $noise_scale:quantum * &noise:mean[$i, j]
        @obs:datum[$i, 3 + j] = {offset|wp.clamp(offset, -$clip_obs:limit, $clip_obs:limit)}
        ? @obs:datum[$i, 3 + #dof + j] = &joint_velocity/dof_vel:coordinate_rate[$i, j] * $velocity_scale:quantum
        ? @obs:datum[$i, 3 + 2 * #dof + j] = &actions:action[$i, j]
# restart the episodes that are over
job reset_envs/randomize_resets:
    if not (fallen or expired):
        return
    state/rng = wp.rand_init($seed, $i)
    for j/d in range(#dof):
        @position_out/dof_pos_out:coordinate[$i, j] = &default_position:mean[j] + {wp.randf(state, -0.5, 0.5)|$noise_scale:fraction * wp.randn(state)}
        ? @velocity_out/dof_vel_out:coordinate_rate[$i, j] = 0.0
    ? @friction_out:friction[$i] = wp.randf(state, 0.5, 1.25)
    ? @terrain_out:label[$i] = wp.randi(state, 0, 4~8)
    @length_out/progress_out:count[$i] = 0
# estimate the advantages of each trajectory
job compute_gae/discounted_returns:
    running/gae = float(0.0)
    next_value = &last_value/bootstrap:value[$i]
    for t/step in {reversed(range(#time))|range(#time - 1, -1, -1)}:
        estimate/v = &values/critic:value[$i, t]
        carry/not_done = {1.0 - float(&dones:mask[$i, t])|0.0 if &dones:toggle[$i, t] else 1.0}
        surprise/delta = &rewards:reward[$i, t] + $gamma:decay * next_value * carry - estimate
        running = surprise + $gamma:decay * $lam:decay * carry * running
        @advantages:reward[$i, t] = running
        ? @returns:reward[$i, t] = running + estimate
        next_value = estimate
)py"};

}  // namespace kgen::gen
