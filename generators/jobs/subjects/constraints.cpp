// The rows of a constraint solver.
#include "generators/jobs/subject.h"

namespace kgen::gen {

const SubjectText kConstraintSubject = {"constraint",
                                        "row/tid/efcid/c",
                                        "num_rows/nefc/constraint_count",
                                        "world",
                                        "SolverParams/SolverConfig/ConstraintSettings",
                                        R"py(
kind/row_type/type = &efc_type/row_type/constraint_kind:kind[$i]
begin/adr = &rowadr/row_start/jacobian_offsets:start[$i]
end/stop = &rowadr:start[$i + 1]
lam/impulse = &impulses/lambdas/efc_force:effort[$i]
violation/pos = &efc_pos/position_error/phi:error[$i]{| - &efc_margin/margin:quantum[$i]| + $slop:quantum}
# measure the error of a joint coupling
violation:
    leader = &qpos/joint_q:coordinate[&dof_a/leader_dof:dof[$i]]
    follower = &qpos:coordinate[&dof_b/follower_dof:dof[$i]]
    coupled = &poly_coef/coupling:mean[$i, 0] + &poly_coef:mean[$i, 1] * leader
    ? coupled += &poly_coef:mean[$i, 2] * leader * leader
    violation/pos = follower - coupled
# measure the distance to the nearer limit
violation:
    coord = &qpos/joint_q:coordinate[&limit_dof:dof[$i]]
    to_lower = coord + &range_below:limit[$i]
    to_upper = &range_above:limit[$i] - coord
    violation/pos = {wp.min(to_lower, to_upper)|to_lower if to_lower < to_upper else to_upper}
speed/jv = &efc_vel/row_velocity:coordinate_rate[$i]
# project the velocities onto the row
speed:
    speed/jv/vel = float(0.0)
    for d/k/j in range(#dof):
        speed += &efc_J/jacobian/J:coefficient[$i, d] * &qvel/joint_qd/v:coordinate_rate[d]
# project the velocities onto the sparse row
speed:
    speed/jv/vel = float(0.0)
    for k/e/idx in range(begin, end):
        column/dof = &colind/col_index:dof[k]
        ? if &dof_locked:toggle[column]:
            continue
        speed += &J_values/jacobian_values:coefficient[k] * &qvel/joint_qd:coordinate_rate[column]
# add up the velocities of the two bodies along the row
speed:
    first = &body_a/row_body_a:parent[$i]
    second = &body_b/row_body_b:parent[$i]
    speed/jv = float(0.0)
    if first >= 0:
        for a/k in range(3):
            speed += &J_a/jacobian_a:coefficient[$i, a] * &body_qd/body_vel:coordinate_rate[first, a]
    if second >= 0:
        for b/m in range(3):
            speed -= &J_b/jacobian_b:coefficient[$i, b] * &body_qd:coordinate_rate[second, b]
diagonal/w = &diag/row_diagonal/efc_invweight:positive[$i]
# sum the diagonal of the Delassus matrix
diagonal:
    diagonal/w/diag = float(0.0)
    for n/k in range(#dof):
        entry/J_n = &efc_J/jacobian/J:coefficient[$i, n]
        diagonal += entry * entry * &inv_mass_diag/dof_invweight:inv_mass[n]
    diagonal += {$regularization:fraction|$cfm:fraction}
# sum the diagonal of the Delassus matrix
diagonal:
    diagonal/w/diag = float(0.0)
    for r/p in range(3):
        response = float(0.0)
        for s/q in range(3):
            response += &inv_inertia_block:weight[$i, r, s] * &axis_weight:weight[$i, s]
        diagonal += &axis_weight:weight[$i, r] * response
    diagonal += $cfm:fraction
compliance/alpha = {$compliance:quantum|&compliance/softness:quantum[$i]}{| / $dt}
impedance/imp = {&impedance/efc_imp:fraction[$i]|$impedance:fraction}
# harden the constraint as it is violated more
impedance:
    d_min = &solimp_min/imp_min:quantum[$i]
    d_max = &solimp_max/imp_max:fraction[$i]
    x/depth = {wp.abs(violation)|violation * violation} / &solimp_width/imp_width:positive[$i]
    if x >= 1.0:
        blend/y = 1.0
    elif x < 0.5:
        blend = 2.0 * x * x
    else:
        blend = 1.0 - 2.0 * (1.0 - x) * (1.0 - x)
    impedance/imp = d_min + blend * d_max
stiffness/k = {$stiffness|&row_stiffness:stiffness[$i]}
# derive the stiffness from the time constant
stiffness:
    time_const = &solref_time/timeconst:positive[$i]
    ? if time_const < 4.0 * $dt:
        time_const = 4.0 * $dt
    stiffness/k = 1.0 / (time_const * time_const{| * &solref_ratio/dampratio:positive[$i]})
damping/b = {$damping|&row_damping:damping[$i]|2.0 * wp.sqrt(stiffness)}
# compute the reference acceleration
bias/aref = -stiffness * impedance * violation - damping * speed
# stabilise the drift
bias/rhs = -{$baumgarte/erp:rate|&erp:fraction[$i]} * violation / $dt
# correct only penetration
bias:
    need violation
    bias/rhs = 0.0
    if violation < 0.0:
        bias = -$baumgarte/erp:rate * violation / $dt
        ? if bias > $max_depenetration:limit:
            bias = $max_depenetration:limit
    ? if speed < -$bounce_threshold:fraction:
        bias -= {$restitution|&row_restitution:restitution[$i]} * speed
residual/res = bias - speed{| - compliance * lam}
# relax the row
step/delta = {|$omega/relaxation:rate * }residual / {diagonal|(diagonal + compliance)}
bound/max_friction = &friction_bound/frictionloss:limit[$i]
# bound friction by the impulse of its normal row
bound:
    normal_row = &normal_row/parent_row:neighbor[$i]
    normal_impulse = &impulses/lambdas/efc_force:effort[normal_row]
    if normal_impulse < 0.0:
        normal_impulse = 0.0
    bound/max_friction = {&row_mu/mu:friction[$i]|$mu:friction} * normal_impulse
projected/new_lam = wp.max(lam + step, 0.0)
projected/new_lam = wp.clamp(lam + step, -bound, bound)
# project onto what the row allows
projected:
    projected/new_lam = lam + step
    if kind == RowType.CONTACT{| or kind == RowType.LIMIT}:
        if projected < 0.0:
            projected = 0.0
    elif kind == RowType.FRICTION:
        need bound
        if projected > bound:
            projected = bound
        elif projected < -bound:
            projected = -bound
change/applied = projected - lam
jar/jaref = {&efc_Jaref/Jaref:error[$i]|speed - bias}
weight/D = {&efc_D/row_weight:positive[$i]|1.0 / diagonal|impedance / diagonal}

# take one projected Jacobi step for each constraint
job solve_rows/pgs_iteration/project_constraints/jacobi_sweep:
    ? if {&row_state/efc_state:kind[$i] == RowState.INACTIVE|not &row_active:toggle[$i]}:
        @impulses_out/lambda_out:effort[$i] = {0.0|lam}
        return
    @impulses_out/lambda_out:effort[$i] = projected
    ? @delta_impulse/lambda_delta:effort[$i] = change
    ? {wp.atomic_max(@max_residual:error[0], wp.abs(change))|wp.atomic_add(@residual_sq:error[0], change * change)}
# apply the impulse that solves each constraint to the velocities
job apply_row_impulses/solve_and_scatter/relax_constraints:
    ? if $i >= &num_active/nefc_active:count[0]:
        return
    @impulses_out/lambda_out:effort[$i] = projected
    need change
    ? if change == 0.0:
        return
    for m/j in range(#dof):
        wp.atomic_add(@delta_qd/dv:coordinate_rate[m], &inv_mass_diag/dof_invweight:inv_mass[m] * &efc_J/jacobian/J:coefficient[$i, m] * change)
# set up the right-hand side and the weight of each constraint
job build_rows/make_constraint/prepare_constraints/efc_row:
    ? if violation > $activation_margin:fraction:
        @row_enabled:mask[$i] = 0
        return
    @efc_aref/rhs/row_bias:effort[$i] = bias
    ? @efc_D_out/effective_mass:mass[$i] = weight
    ? @efc_vel_out/row_speed:coordinate_rate[$i] = speed
    ? @efc_pos_out/row_error:error[$i] = violation
    ? @efc_id/row_source:label[$i] = &source_id:label[$i]
    ? @warm_impulse:effort[$i] = $warmstart_factor:fraction * lam
# compute the force and the cost of each constraint
job update_constraint/constraint_cost/eval_row_forces:
    need jar, weight
    force = -weight * jar
    cost = 0.5 * weight * jar * jar
    state = RowState.QUADRATIC
    if kind == RowType.FRICTION:
        need bound
        if force >= bound:
            force = bound
            cost = -bound * (jar + 0.5 * bound / weight)
            state = RowState.LINEAR_NEG
        elif force <= -bound:
            force = -bound
            cost = bound * (jar - 0.5 * bound / weight)
            state = RowState.LINEAR_POS
    ? elif kind != RowType.EQUALITY and jar >= 0.0:
        force = 0.0
        cost = 0.0
        state = RowState.SATISFIED
    @efc_force_out/row_force:effort[$i] = force
    @efc_state/row_state_out:kind[$i] = state
    {wp.atomic_add(@total_cost/cost:loss[0], cost)|@row_cost:loss[$i] = cost}
# add each active constraint to the Hessian
job accumulate_hessian/update_JTDJ/add_row_curvature:
    if jar >= 0.0{| and kind != RowType.EQUALITY}:
        return
    need weight
    for r/a in range(#dof):
        scaled = weight * &efc_J/jacobian/J:coefficient[$i, r]
        ? wp.atomic_add(@gradient/grad:gradient[r], scaled * jar)
        for c/b in range({#dof|r + 1}):
            wp.atomic_add(@hessian/H:coefficient[r, c], scaled * &efc_J:coefficient[$i, c])
# evaluate the cost of each constraint along the search direction
job linesearch_cost/eval_step_sizes:
    need jar, weight
    slope = &efc_jv/search_velocity:coordinate_rate[$i]
    for t/trial in range(#step):
        moved = jar + {&step_sizes/alphas:weight[t]|float(t + 1) * $base_step:quantum} * slope
        if {moved < 0.0|kind == RowType.EQUALITY or moved < 0.0}:
            wp.atomic_add(@trial_cost/cost_candidates:loss[t], 0.5 * weight * moved * moved)
# carry each impulse over from the last step
job warm_start/restore_impulses:
    previous = &previous_row/match_index:link[$i]
    if previous {< 0|== -1}:
        @impulses_out/lambda_init:effort[$i] = 0.0
    else:
        @impulses_out:effort[$i] = &old_impulses/prev_lambda:effort[previous]{| * $warmstart_factor:fraction| * $dt / $prev_dt:dt}
# compute the residual of each constraint
job row_residual/constraint_residuals:
    @residual/residuals:error[$i] = {residual|speed|jar}
)py"};

}  // namespace kgen::gen
