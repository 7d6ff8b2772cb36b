"""Calls a kernel through wp.jax_kernel, which does without wp.launch."""

import jax
import warp as wp

wp.set_module_options({"enable_backward": False})


@wp.kernel
def triple(x: wp.array[float], k: float, y: wp.array[float]):
    y[wp.tid()] = k * x[wp.tid()]


call = wp.jax_kernel(triple)
[result] = jax.jit(lambda x: call(x, 3.0))(jax.numpy.array([1.0, 2.0]))
assert result.tolist() == [3.0, 6.0]
