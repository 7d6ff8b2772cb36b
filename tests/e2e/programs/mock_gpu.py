"""Sends real Warp down its CUDA paths, to a mock of its native library that does its work late, as a GPU would."""

import collections
import contextlib
import ctypes
import types

import numpy as np
import warp as wp
from warp._src import context, deterministic

wp.config.deterministic = wp.DeterministicMode.RUN_TO_RUN
wp.set_module_options({"enable_backward": False})


@wp.kernel
def first(x: wp.array[float], k: float):
    x[wp.tid()] += k


@wp.kernel
def second(x: wp.array[float]):
    x[wp.tid()] *= 2.0


@wp.kernel
def in_graph(x: wp.array[float]):
    x[wp.tid()] -= 1.0


@wp.kernel
def sum_tiles(x: wp.array2d[float], total: wp.array[float]):
    wp.tile_atomic_add(total, wp.tile_sum(wp.tile_load(x[wp.tid()], shape=2)))


@wp.kernel
def in_passes(x: wp.array[float], total: wp.array[float]):
    wp.atomic_add(total, 0, x[wp.tid()])


@wp.kernel
def by_lane(x: wp.array[float]):
    x[wp.tid()] = wp.untile(wp.tile_ones(shape=64, dtype=float))


@wp.kernel
def compact(count: wp.array[int], x: wp.array[float]):
    x[wp.atomic_add(count, 0, 1)] = float(wp.tid())


KERNELS = [first, second, in_graph, sum_tiles, in_passes, by_lane, compact]
BLOCK = 64
queues = collections.defaultdict(list)  # By stream. Work runs only when someone waits for it.
capturing = set()
faults = []
device_memory = {}  # By an address that the host cannot read.


def on_device(*values):
    numbers = np.array(values, np.float32)
    address = 4096 * (1 + len(device_memory))
    device_memory[address] = numbers
    return wp.array(ptr=address, dtype=float, shape=numbers.shape, device="cpu")


def launch_kernel(_context, function, size, _blocks, block_dim, _stride, _cluster, _shared, params, stream, _info):
    kernel = KERNELS[function - 1]
    arguments = []
    for parameter, address in zip(kernel.adj.args, params[1:], strict=False):
        if wp.types.is_array(parameter.type):
            arguments.append(device_memory[ctypes.c_uint64.from_address(address).value])
        else:
            arguments.append(ctypes.c_float.from_address(address).value)
    work = {
        first: lambda x, k: np.add(x, k, out=x),
        second: lambda x: np.multiply(x, 2, out=x),
        in_graph: lambda x: np.subtract(x, 1, out=x),
        sum_tiles: lambda x, total: np.add(total, x[: size // block_dim].sum(), out=total),
        in_passes: lambda x, total: np.add(total, x.sum() / 2, out=total),
        by_lane: lambda x: x.fill(1),
    }[kernel]
    if stream not in capturing:
        queues[stream].append(lambda: work(*arguments))
    return 0


def synchronize(stream):
    faults.extend(["waited for a capturing stream"] * (stream in capturing))
    while queues[stream]:
        queues[stream].pop(0)()
    return True


def copy_to_host(_context, target, source, size, stream):
    faults.extend(["copied into a graph"] * (stream in capturing))
    queues[stream].append(lambda: ctypes.memmove(target, device_memory[source].ctypes.data, size))
    return True


def launch_in_two_passes(kernel, hooks, params, bounds, device, stream, *_, **__):
    addresses = [ctypes.addressof(param) for param in params]
    for _ in range(2):
        context.runtime.core.wp_cuda_launch_kernel(
            1, hooks.forward, bounds.size, 0, BLOCK, 1, 1, 0, addresses, stream.cuda_stream, None
        )


def mock_device():
    core = context.runtime.core
    core.wp_cuda_launch_kernel = launch_kernel
    core.wp_cuda_stream_synchronize = synchronize
    core.wp_memcpy_d2h = copy_to_host
    core.wp_cuda_stream_is_capturing = lambda stream: stream in capturing
    core.wp_cuda_pointer_get_memory_kind = lambda _, address: 3 if address in device_memory else 0
    core.wp_cuda_thread_exchange_capture_mode = lambda mode: 0
    core.wp_cuda_configure_kernel_shared_memory = lambda *_: True
    core.wp_cuda_get_kernel = lambda _, __, name: 1 + [each.key for each in KERNELS].index(name.decode()[:-29])
    deterministic.launch_deterministic = launch_in_two_passes

    class Gpu(context.Device):
        is_cuda, is_cpu, is_capturing, context = True, False, False, 1
        __eq__, __hash__ = object.__eq__, object.__hash__

        def __init__(self):
            self.alias, self.max_shared_memory_per_block = "cuda:0", 1 << 16
            self.context_guard = contextlib.nullcontext()

    device, module = Gpu(), first.module
    context.runtime.device_map[device] = device
    passes = types.SimpleNamespace(needs_deterministic=True)
    loaded = context.ModuleExec(None, module.get_module_hash(BLOCK), device, collections.Counter(), BLOCK)
    loaded.det_launch_meta_map = {in_passes.get_mangled_name(): passes}
    module.execs[device.context, BLOCK] = loaded
    return device


wp.init()
gpu = mock_device()
side, recording = (types.SimpleNamespace(device=gpu, cuda_stream=number) for number in (7, 8))

x = on_device(1, 2)
wp.launch(first, 2, [x, 10.0], stream=side, block_dim=BLOCK)
wp.launch(second, 2, [x], stream=side, block_dim=BLOCK, record_cmd=True).launch(stream=side)

capturing.add(recording.cuda_stream)  # As another library would, unknown to Warp.
wp.launch(in_graph, 2, [x], stream=recording, block_dim=BLOCK)
capturing.clear()

matrix = on_device([1, 2], [3, 4])
wp.launch_tiled(sum_tiles, dim=[2], inputs=[matrix, on_device(0)], device=gpu, stream=side, block_dim=BLOCK)
wp.launch(in_passes, 2, [on_device(1, 2), on_device(0)], stream=side, block_dim=BLOCK, record_cmd=True).launch(side)
wp.launch(by_lane, BLOCK, [on_device(*range(BLOCK))], stream=side, block_dim=BLOCK)
wp.launch(compact, 1, [None, None], stream=side, block_dim=BLOCK, record_cmd=True)

synchronize(side.cuda_stream)
assert device_memory[x.ptr].tolist() == [22, 24]
assert not faults, faults
