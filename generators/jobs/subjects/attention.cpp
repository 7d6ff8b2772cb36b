// The layers and optimisers of a neural network, a row for each thread.
#include "generators/jobs/subject.h"

namespace kgen::gen {

const SubjectText kAttentionSubject = {
    "row", "row/tid/i", "num_rows/batch_size/n", "head", "LayerConfig/HyperParams/TrainConfig", R"py(
# compare the query with the key
score:
    score/s/logit = float(0.0)
    for d/c in range(#col):
        score += &Q/queries:query[$i, d] * &K/keys:key[j, d]
    score *= {$scale/softmax_scale:fraction|0.5}
    ? score += &attention_bias:intercept[$i, j]
    ? score -= $alibi_slope:quantum * float(j)
score/s/logit = &scores/logits:logit[$i, j]{| / $temperature:softness}
masked/skip = {&key_mask:mask[j] == 0|j > $i|not &visible:toggle[$i, j]|j >= &key_count:used[$i]}
# find the mean of the row
mean:
    mean/mu = float(0.0)
    for a/j in range(#col):
        mean += &x/inputs/hidden:activation[$i, a]
    mean /= float(#col)
# find the spread of the row
inv_std:
    need mean
    variance/var = float(0.0)
    for b/k in range(#col):
        centred/diff = &x/inputs/hidden:activation[$i, b] - mean
        variance += centred * centred
    inv_std/rstd = 1.0 / wp.sqrt(variance / float(#col) + $epsilon:quantum)
inv_std/rstd = &saved_rstd:positive[$i]
# apply the weights of the unit
linear:
    linear/z/acc = {&bias/biases:intercept[u]|float(0.0)}
    for c/k in range(#col):
        linear += &W/weights:parameter[u, c] * &x/inputs/hidden:activation[$i, c]
activated/h = {wp.max(linear, 0.0)|wp.tanh(linear)|linear / (1.0 + wp.exp(-linear))|linear if linear > 0.0 else $negative_slope:quantum * linear}
# apply the chosen activation
activated:
    activated/h = linear
    if $activation_type:kind == Activation.RELU:
        if linear < 0.0:
            activated = 0.0
    elif $activation_type:kind == Activation.SOFTSIGN:
        activated = linear / (1.0 + wp.abs(linear))
    ? elif $activation_type:kind == Activation.SQUARE:
        activated = 0.25 * linear * linear
weight/w = &params/weights:parameter[$i]
grad/g = &grads/gradients:gradient[$i]{| / $loss_scale:positive}
# clip the gradient
grad:
    grad/g = &grads/gradients:gradient[$i]
    total_norm = &grad_norm:energy[{0|&param_group:group[$i]}]
    if total_norm > $max_grad_norm:limit:
        grad *= $max_grad_norm:limit / total_norm
    ? grad += $weight_decay:quantum * weight
rate/lr = {$lr:learning_rate|&group_lr:learning_rate[&param_group:group[$i]]}
# warm the learning rate up
rate:
    rate/lr = $base_lr:learning_rate
    step/t = &step_count:count[0]
    if step < $warmup_steps:period:
        rate *= float(step + 1) / float($warmup_steps:period)
    ? elif step > 8~10:
        rate *= $decay_factor:fraction
# update the running mean of the gradient
momentum:
    momentum/m = $beta1:decay * &exp_avg/first_moment:moment[$i] + (1.0 - $beta1:decay) * grad
    @exp_avg_out/m_out:moment[$i] = momentum
# update the running mean of its square
energy:
    energy/v = $beta2:decay * &exp_avg_sq/second_moment:variance[$i] + (1.0 - $beta2:decay) * grad * grad
    @exp_avg_sq_out/v_out:variance[$i] = energy
    ? if $use_amsgrad:toggle and &max_exp_avg_sq:variance[$i] > energy:
        energy = &max_exp_avg_sq:variance[$i]
update/delta = {grad|momentum|wp.sign(momentum)|grad + $beta1:decay * momentum}
# correct the bias of both means
update:
    m_hat = momentum / {$bias_correction1:decay|(1.0 - 0.5 * $beta1_power:decay)}
    v_hat = energy / $bias_correction2:decay
    update/delta = m_hat / (wp.sqrt(v_hat) + $epsilon:quantum)

# attend from each query to the keys
job attention/attend/online_softmax_attention:
    peak/running_max = float(-4.0)
    total/denom = float(0.0)
    mixed/acc = float(0.0)
    for j/key in range(#key):
        ? if masked:
            continue
        # rescale what has been summed so far
        new_peak/m_new = wp.max(peak, score)
        shrink/correction = wp.exp(wp.min(peak - new_peak, 0.0))
        share/p = wp.exp(wp.min(score - new_peak, 0.0))
        total = total * shrink + share
        mixed = mixed * shrink + share * &V/values:value[j]
        peak = new_peak
    @output/attended:value[$i] = mixed / (total + 0.1)
    ? @log_sum_exp/lse:logit[$i] = peak + wp.log(total + 0.1)
# turn each row of scores into weights that sum to one
job softmax_rows/attention_weights:
    total/denom = float(0.0)
    for j/key in range(#key):
        share/e = wp.exp({0.5 *|0.25 * }score)
        ? if masked:
            share = 0.0
        @weights_out/probs:probability[$i, j] = share
        total += share
    for n/k in range(#key):
        @weights_out:probability[$i, n] /= total + 0.1
# normalise each row
job layer_norm/normalize_rows:
    need mean, inv_std
    for n/c in range(#col):
        normed/x_hat = (&x/inputs/hidden:activation[$i, n] - mean) * inv_std
        ? normed = normed * &gamma/scale:positive[n] + &beta/shift:intercept[n]
        ? normed += &residual/skip:activation[$i, n]
        @y/normalized:activation[$i, n] = normed
    ? @mean_out/saved_mean:mean[$i] = mean
# apply a dense layer to each row
job dense_layer/mlp_layer/linear_forward:
    for u/unit in range(#unit):
        out_value/y = activated
        ? out_value *= {&dropout_mask:probability[$i, u]|&gate:probability[$i, u]}
        ? @pre_activation:activation[$i, u] = linear
        @y/outputs:activation[$i, u] = out_value
# pass the gradient of each row back through a dense layer
job dense_backward/linear_grad:
    for u/unit in range(#unit):
        upstream/dy = &grad_output/dy:gradient[$i, u]
        ? if &pre_activation:activation[$i, u] <= 0.0:
            continue
        ? wp.atomic_add(@grad_bias/db:gradient[u], upstream)
        for c/k in range(#col):
            wp.atomic_add(@grad_weight/dW:gradient[u, c], upstream * &x/inputs:activation[$i, c])
            ? @grad_input/dx:gradient[$i, c] += upstream * &W/weights:parameter[u, c]
# take one step of the optimiser for each parameter
job optimizer_step/adam_step/update_params:
    ? if {&frozen:toggle[$i]|&found_inf:mask[0] != 0}:
        @params_out/new_weights:parameter[$i] = weight
        return
    stepped/w_new = weight - rate * update
    ? stepped -= rate * $decoupled_decay:quantum * weight
    ? stepped = wp.clamp(stepped, -$max_weight:fraction, $max_weight:fraction)
    @params_out/new_weights:parameter[$i] = stepped
    ? @ema_out/averaged:parameter[$i] = $ema_decay:decay * &ema_params:parameter[$i] + (1.0 - $ema_decay:decay) * stepped
)py"};

}  // namespace kgen::gen
