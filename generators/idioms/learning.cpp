// Layers, losses and optimizers, and signal processing.
#include "generators/idioms/catalog.h"

namespace kgen::gen {

// clang-format off
const IdiomList kLearningIdioms = {
    {"rectify/activation_fn", "apply a rectifier", R"py(
        y/act:activation = {wp.max($scalar, 0.0)|wp.where($scalar > 0.0, $scalar, $scalar * 0.01~0.2)|wp.max($scalar, 0.1 * $scalar)})py"},
    {"elu/apply_elu/activation_fn", "apply ELU", R"py(
        if $scalar > 0.0:
            y/act:activation = $scalar
        else:
            y = $rate * (wp.exp($scalar) - 1.0))py"},
    {"gelu/apply_gelu/activation_fn", "apply GELU", R"py(
        inner/u = 0.7978846 * ($scalar + 0.044715 * $scalar * $scalar * $scalar)
        y/act:activation = 0.5 * $scalar * (1.0 + wp.tanh(inner)))py"},
    {"swiglu/silu_gate", "apply a SiLU gate", R"py(
        gate/g = $scalar / (1.0 + wp.exp(-$scalar))
        y/gated:activation = gate * $activation2)py"},
    {"sigmoid/logistic", "apply the sigmoid", R"py(
        p/prob:probability = 1.0 / (1.0 + wp.exp(-$scalar {|/ $softness})))py"},
    {"hard_swish/activation_fn", "apply a hard swish", R"py(
        if $scalar <= -1.0:
            y/act:activation = 0.0
        elif $scalar >= 1.0:
            y = $scalar
        else:
            y = $scalar * ($scalar + 1.0) * 0.5)py"},
    {"gru_gate/gated_update", "update the state through a gate", R"py(
        def sigmoid/logistic(x):
            return 1.0 / (1.0 + wp.exp(-x))
        z/update = sigmoid($logit)
        r/reset = sigmoid($logit2)
        h_new/h:activation = (1.0 - z) * $activation + z * wp.tanh($activation2 + r * $activation))py"},
    {"batch_norm/normalize_features", "normalize with stored statistics", R"py(
        x_hat/normed = ($scalar - $mean) / wp.sqrt($variance + EPS)
        y/bn:activation = x_hat * $parameter + $intercept)py"},
    {"dropout/apply_dropout", "apply dropout", R"py(
        state/rng = wp.rand_init($seed, $i)
        if wp.randf(state) < $fraction:
            y/kept:activation = 0.0
        else:
            y = $scalar / (1.0 - $fraction))py"},
    {"linear/dense_layer/matvec", "compute a dot product with the weights", R"py(
        acc/z:logit = {float(0.0)|$intercept}
        for k/c in range(#col):
            acc += &activation[$i, k] * &parameter[k])py"},
    {"matmul/gemm/matrix_multiply", "multiply the row by a weight matrix", R"py(
        for n/j in range(#unit):
            acc/s = {float(0.0)|&intercept[n]}
            for k/c in range(#col):
                acc += &activation[$i, k] * &parameter[k, n]
            @outputs/y/c_out:activation[$i, n] = {acc|vary(acc)|acc * $scalar})py"},
    {"mlp/two_layer_net", "evaluate a two-layer network", R"py(
        y/score:logit = {float(0.0)|$intercept}
        for h/u in range(#unit):
            z/pre = &intercept[h]
            for k/c in range(#col):
                z += &parameter[h, k] * &activation[$i, k]
            y += {wp.max(z, 0.0)|wp.tanh(z)} * &coefficient[h])py"},
    {"softmax/softmax_rows", "take the softmax of the row", R"py(
        # subtract the maximum for stability
        m/row_max = &logit[$i, 0]
        for k/c in range(1, #col):
            m = wp.max(m, &logit[$i, k])
        denom/total = float(0.0)
        for k in range(#col):
            denom += wp.exp(&logit[$i, k] - m)
        for k in range(#col):
            @probability[$i, k] = wp.exp(&logit[$i, k] - m) / denom {|* $scalar})py"},
    {"cross_entropy/nll_loss", "compute the cross-entropy loss", R"py(
        denom/sum_exp = float(0.0)
        for k/c in range(#col):
            denom += wp.exp(&logit[$i, k] {|/ $softness})
        nll/loss:loss = wp.log(denom) - &logit[$i, $class])py"},
    {"attention/attention_row", "attend over the keys", R"py(
        denom/norm = float(0.0)
        acc/weighted = float(0.0)
        for t/s in range(#key):
            score/qk = float(0.0)
            for d/c in range(#col):
                score += &query[$i, d] * &key[t, d]
            w/p = wp.exp(score {/ wp.sqrt(float(#col))|* $rate})
            denom += w
            acc += w * &value[t]
        y/context:activation = acc / denom)py"},
    {"row_stats/mean_variance", "compute the row's mean and variance", R"py(
        s/total = float(0.0)
        sq/total_sq = float(0.0)
        for k/c in range(#col):
            v/x = &activation[$i, k]
            s += v
            sq += v * v
        mu/mean:mean = s / float(#col)
        var/sigma2:variance = wp.max(sq / float(#col) - mu * mu, 0.0))py"},
    {"rms_norm/normalize_rows", "normalize the row by its root mean square", R"py(
        ss/sum_sq = float(0.0)
        for k/c in range(#col):
            ss += &activation[$i, k] * &activation[$i, k]
        inv_rms/scale = {1.0|$scalar} / wp.sqrt(ss / float(#col) + EPS)
        for k in range(#col):
            @normed/y/outputs:activation[$i, k] = &activation[$i, k] * inv_rms * &parameter[k])py"},
    {"embedding/embed_lookup", "add an embedding", R"py(
        y/embedded:activation = $scalar + &parameter[$node] {|* $gain})py"},
    {"rope/rotary_embedding", "apply a rotary embedding", R"py(
        theta/angle = float($i) * $rate
        y/rotated:activation = $scalar * wp.cos(theta) - $activation2 * wp.sin(theta))py"},
    {"bce_loss/binary_cross_entropy", "compute the binary cross-entropy", R"py(
        p/clipped = wp.clamp($probability, 0.1, 0.9)
        bce/loss:loss = -($opacity * wp.log(p) + (1.0 - $opacity) * wp.log(1.0 - p)))py"},
    {"huber_loss/smooth_l1", "compute the Huber loss", R"py(
        err/diff = wp.abs($scalar - $target)
        if err < $limit:
            loss/huber:loss = 0.5 * err * err
        else:
            loss = $limit * (err - 0.5 * $limit))py"},
    {"mse_grad/loss_gradient", "compute the gradient of the squared error", R"py(
        g/grad:gradient = 2.0 * ($scalar - $target) {|/ float(#i)|* $weight})py"},
    {"tanh_backward/activation_grad", "propagate the gradient through tanh", R"py(
        t/y = wp.tanh($activation)
        g_in/dx:gradient = $gradient * (1.0 - t * t))py"},
    {"sgd_step/gradient_descent/optimizer_step", "take a gradient step", R"py(
        w_new/updated:parameter = $parameter - $learning_rate * {$gradient|($gradient + 0.01~0.1 * $parameter)|wp.clamp($gradient, -$rate, $rate)})py"},
    {"momentum_step/sgd_momentum/optimizer_step", "take a step with momentum", R"py(
        m_new/buf:moment = $decay * $moment + $gradient
        w_new/updated:parameter = $parameter - $learning_rate * m_new)py"},
    {"adam_step/adam_update/optimizer_step", "take an Adam step", R"py(
        m_new/m1:moment = $decay * $moment + (1.0 - $decay) * $gradient
        v_new/m2:variance = $decay2 * $variance + (1.0 - $decay2) * $gradient * $gradient
        w_new/updated:parameter = $parameter - $learning_rate * m_new / (wp.sqrt(v_new) + EPS))py"},
    {"quantize/quantize_int8", "quantize to 8 bits", R"py(
        q/code:quantized = wp.int8(wp.round(wp.clamp($scalar / $limit, -1.0, 1.0) * 127.0)))py"},
    {"dequantize/dequantize_int8", "dequantize the 8-bit value", R"py(
        x/value:activation = {float($quantized) * $quantum|(float($quantized) - $bias) * $quantum|float($quantized) * &quantum[$i // 2]})py"},
    {"unpack_int4/dequantize_int4", "unpack a 4-bit weight", R"py(
        nibble/q = (int($byte) >> ($i % 2 * 4)) & 15
        w/weight:parameter = float(nibble - 8) * $quantum)py"},
};

const IdiomList kSignalIdioms = {
    {"oscillator/synthesize/sine_wave", "synthesize a sine wave", R"py(
        t/time_s = float($i) * $dt
        s/wave:sample = $amplitude * wp.sin(2.0 * wp.pi * $frequency * t + {$angle|$sample}))py"},
    {"hann_window/apply_window", "apply a Hann window", R"py(
        w/window = 0.5 - 0.5 * wp.cos(2.0 * wp.pi * float($i) / float(#i))
        windowed/s:sample = $scalar * w)py"},
    {"pre_emphasis/first_difference", "subtract a share of the previous sample", R"py(
        prev/last = &sample[wp.max($i - 1, 0)]
        y/emphasized:sample = &sample[$i] - $decay * prev)py"},
    {"echo/delay_line", "mix in a delayed sample", R"py(
        tap/delayed = ($i + $period) % #i
        y/wet:sample = $sample + $rate * &sample2[tap])py"},
    {"compressor/compress_dynamics", "compress the level above a threshold", R"py(
        level/mag = wp.abs($scalar)
        if level > $rate:
            y/compressed:sample = wp.sign($scalar) * ($rate + (level - $rate) / $support)
        else:
            y = $scalar)py"},
    {"envelope/adsr", "apply an attack, sustain and release envelope", R"py(
        if $age < 0.8:
            env/level = $age / 0.8
        elif $age < 2.0:
            env = $decay
        else:
            env = $decay * wp.exp(2.0 - $age)
        y/shaped:sample = $scalar * env)py"},
    {"to_decibels/log_power", "convert to decibels", R"py(
        db/level:scalar = 4.343 * wp.log($scalar * $scalar + 0.01~0.1))py"},
    {"crossfade/equal_power_mix", "crossfade at equal power", R"py(
        theta/a = $fraction * 0.5 * wp.pi
        y/mixed:sample = $scalar * wp.cos(theta) + $sample2 * wp.sin(theta))py"},
    {"dft_bin/dft_magnitude", "compute the magnitude of one frequency bin", R"py(
        re/real = float(0.0)
        im/imag = float(0.0)
        for t/n in range(#time):
            phase/arg = $rate * float($i * t)
            re += &sample[t] * wp.cos(phase)
            im -= &sample[t] * wp.sin(phase)
        mag/power:scalar = wp.sqrt(re * re + im * im))py"},
    {"low_pass/one_pole", "run a one-pole filter along the row", R"py(
        y/state:sample = $sample
        for t/n in range(#time):
            y += $rate * (&sample2[$i, t] - y))py"},
    {"filter_bank/band_energy", "sum the energy of several filters", R"py(
        total/power:energy = float(0.0)
        for b/band in range(#channel):
            y/response = float(0.0)
            for k/t in range(#tap):
                y += &coefficient[b, k] * &sample[$i + k]
            total += y * y)py"},
    {"sawtooth/wrap_phase", "wrap the phase into a sawtooth", R"py(
        phase/ph = {wp.frac($age * 0.7~0.9)|wp.mod($age * 0.7~0.9, 1.0)}
        y/saw:sample = (2.0 * phase - 1.0) * $scalar)py"},
    {"noise_gate/gate_signal", "mute the samples below a level", R"py(
        y/gated:sample = $scalar * wp.step($rate - wp.abs($scalar)))py"},
    {"decode_pcm/pcm_to_float", "decode a 16-bit sample", R"py(
        s/x:sample = float($pcm) / 32768.0 {|* $gain})py"},
    {"encode_pcm/float_to_pcm", "encode a 16-bit sample", R"py(
        pcm/encoded:pcm = wp.int16(wp.clamp($scalar, -1.0, 1.0) * 32767.0))py"},
};
// clang-format on

}  // namespace kgen::gen
