"""What is named as a limit is never negative, unless the kernel asks. Any other number may be."""
import warp as wp


@wp.kernel
def reference(v: wp.array[wp.vec3], max_speed: float, reach: float, gain: float, y: wp.array[float]):
    i = wp.tid()
    if wp.length(v[i]) > max_speed:
        y[i] = gain * wp.clamp(v[i][0], -reach, reach)


@wp.kernel
def right_compares_squares(v: wp.array[wp.vec3], max_speed: float, reach: float, gain: float, y: wp.array[float]):
    i = wp.tid()
    if wp.length_sq(v[i]) > max_speed * max_speed:
        y[i] = gain * wp.sign(v[i][0]) * wp.min(wp.abs(v[i][0]), reach)


@wp.kernel
def wrong_for_a_negative_gain(v: wp.array[wp.vec3], max_speed: float, reach: float, gain: float, y: wp.array[float]):
    i = wp.tid()
    if wp.length(v[i]) > max_speed:
        y[i] = wp.abs(gain) * wp.clamp(v[i][0], -reach, reach)
