"""Copies arrays out of the program's memory, by their addresses.

Warp lets a launch name memory that its device cannot read, so long as the kernel leaves it alone. And the methods of an
array may be the program's own. So nothing here touches an address itself, or calls such a method.
"""

import contextlib
import ctypes
import mmap
import os
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from . import NoExample

_RELAXED_CAPTURE = 2  # cudaStreamCaptureModeRelaxed


class Memory:
    """That of the host."""

    def elements(self, address: int, shape: Sequence[int], strides: Sequence[int], size: int) -> Any:
        """A row of `size` bytes for each element, in row-major order. Raises NoExample."""
        offsets: Any = np.zeros(1, np.int64)
        for extent, stride in zip(shape, strides, strict=True):
            offsets = (offsets[:, None] + np.arange(extent) * stride).ravel()
        rows: Any = np.empty((len(offsets), size), np.uint8)
        if len(offsets) == 0:
            return rows
        order = np.argsort(offsets)
        with self._settled():
            # A whole page between two elements need not be readable.
            for run in np.split(order, 1 + np.flatnonzero(np.diff(offsets[order]) > size + mmap.PAGESIZE - 1)):
                first, last = int(offsets[run[0]]), int(offsets[run[-1]])
                raw = np.frombuffer(self._read(address + first, last - first + size), np.uint8)
                rows[run] = np.lib.stride_tricks.sliding_window_view(raw, size)[offsets[run] - first]
        return rows

    @contextlib.contextmanager
    def _settled(self) -> Iterator[None]:
        yield

    def _read(self, address: int, size: int) -> bytes:
        """Through a pipe, since a system call fails on a bad address where the process would crash."""
        source, sink = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        content = bytearray()
        try:
            while len(content) < size:
                rest = (ctypes.c_char * (size - len(content))).from_address(address + len(content))
                content += os.read(source, os.write(sink, rest))
        except OSError:
            raise NoExample("unreadable_array") from None
        finally:
            os.close(source)
            os.close(sink)
        return bytes(content)


class CudaMemory(Memory):
    """As the work that is queued on a stream leaves it."""

    def __init__(self, context: Any, device: Any, stream: Any) -> None:
        self._context, self._device, self._stream = context, device, stream
        self._core = context.runtime.core

    def is_capturing(self) -> bool:
        """Waiting for the stream would then ruin the graph. It may be another library's."""
        return bool(self._context.runtime.captures or self._core.wp_cuda_stream_is_capturing(self._stream))

    @contextlib.contextmanager
    def _settled(self) -> Iterator[None]:
        with self._device.context_guard:
            # Another library may be capturing another stream.
            mode = self._core.wp_cuda_thread_exchange_capture_mode(_RELAXED_CAPTURE)
            try:
                self._core.wp_cuda_stream_synchronize(self._stream)
                yield
            finally:
                self._core.wp_cuda_thread_exchange_capture_mode(mode)

    def _read(self, address: int, size: int) -> bytes:
        kinds = self._context.MemoryKind
        kind = self._core.wp_cuda_pointer_get_memory_kind(self._device.context, address)
        if kind in (kinds.UNKNOWN, kinds.PINNED):
            return super()._read(address, size)
        content = ctypes.create_string_buffer(size)
        if not self._core.wp_memcpy_d2h(self._device.context, ctypes.addressof(content), address, size, self._stream):
            raise NoExample("unreadable_array")
        self._core.wp_cuda_stream_synchronize(self._stream)
        return content.raw
