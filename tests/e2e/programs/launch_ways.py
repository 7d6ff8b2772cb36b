"""Launches kernels in each way that Warp has on the CPU, and checks that Warp behaves as it does unwatched."""

import ctypes
import gc
import mmap
import os
import sys
import tempfile
import weakref

import numpy as np
import warp as wp
from warp._src import context

wp.set_module_options({"enable_backward": False})
np.seterr(all="raise")


@wp.kernel
def read_if(flag: int, far: wp.array[float], out: wp.array[float]):
    out[0] = 1.0
    if flag != 0:
        out[0] = far[0]


@wp.kernel
def ignore(far: wp.array[float], out: wp.array[float]):
    out[0] = float(far.shape[0])


@wp.kernel
def add_rows(rows: wp.array[float], out: wp.array[float]):
    out[0] = rows[0] + rows[1]


@wp.kernel
def converted(x: wp.array[float]):
    x[0] += 1.0


@wp.kernel
def overridden(x: wp.array[float]):
    x[0] += 2.0


@wp.kernel
def taped(x: wp.array[float]):
    x[0] += 3.0


@wp.kernel
def beside_garbage(x: wp.array[float]):
    for k in range(5):
        x[0] += wp.sin(0.0) * float(k) + 1.0


@wp.kernel
def called_back(x: wp.array[float]):
    x[0] += 4.0


@wp.kernel
def in_graph(x: wp.array[float], step: float):
    x[0] += step


@wp.kernel
def sum_tiles(x: wp.array2d[float], total: wp.array[float]):
    row = wp.tid()
    wp.tile_atomic_add(total, wp.tile_sum(wp.tile_load(x[row], shape=4)))


@wp.kernel
def sum_by_lanes(x: wp.array2d[float], total: wp.array[float]):
    row, lane = wp.tid()
    for column in range(lane, 4, wp.block_dim()):
        wp.atomic_add(total, 0, x[row, column])


def count_up(x: wp.array[float], total: wp.array[float]):
    wp.atomic_add(total, 0, x[wp.tid()])


def count_whole(total: wp.array[int]):
    wp.atomic_add(total, 0, 1)


def floats(*values):
    return wp.array(values, dtype=float)


def launch_with_garbage_about():
    """A finalizer that is due must not run in a copy of this process. Any launch before this one has warmed it up."""
    folder, owner, x = tempfile.mkdtemp(dir="."), os.getpid(), floats(1)

    class Cycle:
        pass

    gc.collect()
    garbage = Cycle()
    garbage.itself = garbage
    weakref.finalize(garbage, lambda: os.getpid() != owner and os.rmdir(folder))
    del garbage
    wp.launch(beside_garbage, 1, [x])
    assert os.path.isdir(folder) and gc.isenabled()


def launch_on_tape():
    with wp.Tape() as tape:
        wp.launch(taped, 1, [floats(1)])
    assert tape.launches[0][-1]["caller"]["func"] == "launch_on_tape"


def launch_on_guarded_pages():
    pages = mmap.mmap(-1, 3 * mmap.PAGESIZE)
    numbers = np.frombuffer(pages, np.float32)
    numbers[0], numbers[2 * mmap.PAGESIZE // 4] = 3.0, 4.0
    middle = numbers.ctypes.data + mmap.PAGESIZE
    assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(middle), mmap.PAGESIZE, 0) == 0
    unreadable = wp.array(ptr=middle, dtype=float, shape=2)
    wp.launch(read_if, 1, [0, unreadable, wp.zeros(1)])
    wp.launch(ignore, 1, [unreadable, wp.zeros(1)])
    around = wp.array(ptr=numbers.ctypes.data, dtype=float, shape=2, strides=(2 * mmap.PAGESIZE,))
    wp.launch(add_rows, 1, [around, wp.zeros(1)])


def launch_on_foreign_array():
    class Foreign:
        conversions = 0

        def __array__(self):
            self.conversions += 1
            self.numbers = np.full(1, self.conversions, np.float32)
            return self.numbers

    foreign = Foreign()
    wp.launch(converted, 1, (each for each in [foreign]))
    assert foreign.numbers.tolist() == [2.0]


def launch_with_override():
    calls = []

    class Logged(wp.array):
        @classmethod
        def __warp_function__(cls, function, types, args=(), kwargs=None):
            calls.append(function)
            return function(*args, **kwargs)

    wp.config.enable_array_function_overrides = True
    wp.launch(overridden, 1, [Logged([5.0], dtype=float)])
    assert calls == [wp.launch]
    wp.config.enable_array_function_overrides = False


def launch_as_for_jax():
    """The calls that wp.jax_kernel makes on the CPU. from_jax.py needs JAX itself."""
    x = floats(1)
    hooks = called_back.module.load("cpu", 1).get_kernel_hooks(called_back)
    context.invoke(
        called_back, hooks, [context._build_kernel_launch_bounds(1, called_back), x.__ctype__()], adjoint=False
    )


def launch_in_graph():
    x = floats(1)
    command = wp.launch(in_graph, 1, [x, 10.0], record_cmd=True)
    with wp.ScopedCapture(force_module_load=False) as capture:
        command.launch()
    command.set_param_at_index_from_ctype(1, 99.0)
    assert x.numpy()[0] == 1
    wp.capture_launch(capture.graph)
    assert x.numpy()[0] == 11


def launch_in_blocks():
    if hasattr(wp.config, "enable_cpu_blocks"):
        wp.config.enable_cpu_blocks = True
    for kernel in (sum_tiles, sum_by_lanes):
        total = wp.zeros(1)
        wp.launch_tiled(kernel, dim=[2], inputs=[floats([1, 2, 3, 4], [5, 6, 7, 8]), total], block_dim=4)
        assert total.numpy()[0] == 36
    wp.config.enable_cpu_blocks = False


def launch_deterministically():
    """With the options among the kernel's own too, as warp.fem has them."""
    options = {"deterministic": wp.DeterministicMode.RUN_TO_RUN, "enable_backward": False}
    module = wp.get_module("exact")
    module.options |= options
    ordered, unaffected = (wp.Kernel(each, module=module, options=options) for each in (count_up, count_whole))
    wp.launch(ordered, 2, [floats(1, 2), wp.zeros(1)])
    wp.launch(unaffected, 2, [wp.zeros(1, int)])


if __name__ == "__main__":
    for name in sys.argv[1:]:
        globals()[name]()
