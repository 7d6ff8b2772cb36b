"""The CUDA driver API through ctypes. It tells faults of the code from those of the machine, as kgen's worker does."""

from __future__ import annotations

import ctypes
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint64, c_void_p

# From the driver's enums.
CAPABILITY_MAJOR, CAPABILITY_MINOR = 75, 76
ERROR_LOG, ERROR_LOG_BYTES = 5, 6
MAX_DYNAMIC_SHARED_BYTES = 8
REFUSED_CODE = frozenset({200, 218, 225, 300, 302, 500})
FAILED_LAUNCH = frozenset({1, 700, 701, 710, 714, 715, 716, 717, 718, 719, 721, 912})


class Fault(Exception):
    """Of the code."""


class Unjudged(Exception):
    """A fault of the machine."""


class Driver:
    """The first visible GPU. After either exception, the process must not use it again."""

    def __init__(self) -> None:
        try:
            self._library = ctypes.CDLL("libcuda.so.1")
        except OSError as error:
            raise Unjudged(f"no CUDA driver was found ({error})") from None
        device, major, minor, context = c_int(), c_int(), c_int(), c_void_p()
        name = ctypes.create_string_buffer(256)
        self._call("cuInit", 0)
        self._call("cuDeviceGet", byref(device), 0)
        self._call("cuDeviceGetName", name, len(name) - 1, device)
        self._call("cuDeviceGetAttribute", byref(major), CAPABILITY_MAJOR, device)
        self._call("cuDeviceGetAttribute", byref(minor), CAPABILITY_MINOR, device)
        self._call("cuDevicePrimaryCtxRetain", byref(context), device)
        self._call("cuCtxSetCurrent", context)
        self.capability = major.value * 10 + minor.value
        self.name = f"{name.value.decode(errors='replace')} (sm_{self.capability})"

    def _call(self, function: str, *arguments: object, faults: frozenset[int] = frozenset()) -> None:
        status = self._library[function](*arguments)
        if status != 0:
            name = c_char_p()
            self._library.cuGetErrorName(status, byref(name))
            message = f"{function} gives {name.value.decode() if name.value else f'error {status}'}"
            raise Fault(message) if status in faults else Unjudged(message)

    def load(self, ptx: str) -> int:
        module, log = c_void_p(), ctypes.create_string_buffer(4096)
        options = (c_int * 2)(ERROR_LOG, ERROR_LOG_BYTES)
        values = (c_void_p * 2)(ctypes.addressof(log), len(log) - 1)
        try:
            self._call("cuModuleLoadDataEx", byref(module), ptx.encode(), 2, options, values, faults=REFUSED_CODE)
        except Fault as fault:
            raise Fault(f"{fault}: {log.value.decode(errors='replace')}") from None
        return module.value or 0

    def unload(self, module: int) -> None:
        self._call("cuModuleUnload", c_void_p(module))

    def upload(self, data: bytes) -> int:
        address = c_uint64()
        self._call("cuMemAlloc_v2", byref(address), c_size_t(len(data)))
        self._call("cuMemcpyHtoD_v2", address, data, c_size_t(len(data)))
        return address.value

    def take_back(self, address: int, size: int) -> bytes:
        """What an upload now holds. Frees it."""
        data = ctypes.create_string_buffer(size)
        self._call("cuMemcpyDtoH_v2", data, c_uint64(address), c_size_t(size))
        self._call("cuMemFree_v2", c_uint64(address))
        return data.raw

    def launch(
        self, module: int, entry: str, grid: list[int], block: list[int], shared_bytes: int, parameters: list[bytes]
    ) -> None:
        function = c_void_p()
        self._call("cuModuleGetFunction", byref(function), c_void_p(module), entry.encode(), faults=REFUSED_CODE)
        self._call("cuFuncSetAttribute", function, MAX_DYNAMIC_SHARED_BYTES, shared_bytes)
        pointers = (c_char_p * (len(parameters) + 1))(*parameters)
        self._call("cuLaunchKernel", function, *grid, *block, shared_bytes, None, pointers, None, faults=FAILED_LAUNCH)
        self._call("cuCtxSynchronize", faults=FAILED_LAUNCH)
