"""A long-lived `kgen serve`, which does all the work."""

from __future__ import annotations

import asyncio
import contextlib
import itertools
import json
import os
import subprocess
import sys
import threading
import weakref
from collections.abc import Iterator
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from kgen._errors import Error, Refused, UsageError
from kgen._values import plain, whole_number

ATTEMPTS = 3

_servers: weakref.WeakSet[Server] = weakref.WeakSet()


def program() -> str:
    return os.environ.get("KGEN") or str(Path(__file__).with_name("native") / "bin" / "kgen")


class Process:
    """It ends with its input, and so with this Python, however that ends."""

    def __init__(self, jobs: int | None) -> None:
        command = [program(), "serve", *([] if jobs is None else ["-j", str(jobs)])]
        environment = {"KGEN_PYTHON": sys.executable, **os.environ}
        try:
            # A session of its own keeps Ctrl-C for the caller.
            self._popen = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment, start_new_session=True
            )
        except OSError as error:
            raise Error(f"cannot start {command[0]}: {error.strerror}. Install kgen's wheel, or set KGEN") from None
        assert self._popen.stdin and self._popen.stdout
        self._input, self._output = self._popen.stdin, self._popen.stdout
        self._descriptors = (self._input.fileno(), self._output.fileno())
        self._numbers = itertools.count()
        self._writing = threading.Lock()
        self._lock = threading.Lock()
        self._waiting: dict[int, Future[bytes | None]] = {}
        self._reader: threading.Thread | None = None  # Only while a reply is due, so an idle Python can fork safely.
        self.stop = weakref.finalize(self, _stop, self._popen)

    @contextlib.contextmanager
    def asked(self, request: bytes) -> Iterator[Future[bytes | None]]:
        """The reply, or None if the process ends first. The request is withdrawn if the caller stops waiting."""
        number = next(self._numbers)
        reply: Future[bytes | None] = Future()
        with self._lock:
            self._waiting[number] = reply
            if self._reader is None:
                self._reader = threading.Thread(target=self._read_replies, name="kgen", daemon=True)
                self._reader.start()
        try:
            self._write(b"%d %s\n" % (number, request))
            yield reply
        finally:
            if reply.cancel():
                self._write(b"%d\n" % number)

    def finish(self) -> None:
        """Lets the calls of other threads end first."""
        try:
            with self._lock:
                reader = self._reader if not all(reply.done() for reply in self._waiting.values()) else None
            if reader:
                reader.join()
        finally:
            self.stop()

    def status(self) -> int:
        self.stop()
        return self._popen.wait()

    def disown(self) -> None:
        """For a forked child, whose copy of a pipe would keep the parent's process alive."""
        self.stop.detach()
        self._popen.returncode = 0
        with open(os.devnull, "r+b") as nothing:
            for descriptor in self._descriptors:
                os.dup2(nothing.fileno(), descriptor, inheritable=False)

    def _write(self, line: bytes) -> None:
        with self._writing:
            try:
                self._input.write(line)
                self._input.flush()
            except (BrokenPipeError, ValueError):  # It has ended, which the reader finds too.
                pass
            except BaseException:  # After Ctrl-C, half a line would spoil the next.
                self._popen.kill()
                raise

    def _read_replies(self) -> None:
        while True:
            line = b""
            with contextlib.suppress(ValueError):
                line = self._output.readline()
            number, _, text = line.partition(b" ")
            is_whole = line.endswith(b"\n") and number.isdigit()  # Another version's program gives no number.
            with self._lock:
                replies = [self._waiting.pop(it) for it in ([int(number)] if is_whole else list(self._waiting))]
                is_last = not self._waiting
                if is_last:
                    self._reader = None
            for reply in replies:
                if reply.set_running_or_notify_cancel():
                    reply.set_result(text if is_whole else None)
            if is_last:
                return


def _stop(popen: subprocess.Popen[bytes]) -> None:
    with contextlib.suppress(BrokenPipeError), popen:
        popen.kill()


class Server:
    """Starts its process when first asked, and again if that has died. A copy or a fork gets a process of its own."""

    def __init__(self, jobs: int | None = None) -> None:
        self._jobs = None if jobs is None else whole_number("jobs", jobs, 1, 4096)
        self._lock = threading.Lock()
        self._process: Process | None = None
        _servers.add(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return Server, (self._jobs,)

    def ask(self, request: str, **fields: Any) -> Any:
        line, attempts = _encoded(request, fields), self._attempts()
        while True:
            with next(attempts).asked(line) as reply:
                if text := reply.result():
                    return _decoded(text)

    async def ask_async(self, request: str, **fields: Any) -> Any:
        line, attempts = _encoded(request, fields), self._attempts()
        while True:
            with next(attempts).asked(line) as reply:
                if text := await asyncio.wrap_future(reply):
                    return _decoded(text)

    def close(self) -> None:
        with self._lock:
            process, self._process = self._process, None
        if process:
            process.finish()

    def _attempts(self) -> Iterator[Process]:
        """The process, and each time that it is found dead a new one."""
        for _ in range(ATTEMPTS):
            with self._lock:
                process = self._process = self._process or Process(self._jobs)
            yield process
            with self._lock:
                if self._process is process:
                    self._process = None
            status = process.status()
        raise Error(f"{program()} ended, or answered as another version would, {ATTEMPTS} times: status {status}")

    def _forget_parent(self) -> None:
        self._lock = threading.Lock()
        if self._process:
            self._process.disown()
        self._process = None


def _encoded(request: str, fields: dict[str, Any]) -> bytes:
    # Half a surrogate pair, which a tokenizer can produce, becomes a question mark.
    return json.dumps(plain({"request": request, **fields}), ensure_ascii=False).encode(errors="replace")


def _decoded(reply: bytes) -> Any:
    kind, _, text = reply.partition(b" ")
    value = json.loads(text)
    if kind == b"result":
        return value
    if value["kind"] == "refused":
        raise Refused(value["message"], value["reason"], value["line"])
    raise (UsageError if value["kind"] == "usage" else Error)(value["message"])


def _after_fork() -> None:
    for server in _servers:
        server._forget_parent()


os.register_at_fork(after_in_child=_after_fork)
