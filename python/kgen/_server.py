"""A long-lived `kgen serve`, which does all the work."""

from __future__ import annotations

import contextlib
import json
import os
import subprocess
import sys
import threading
import weakref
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
        self.stop = weakref.finalize(self, _stop, self._popen)

    def exchange(self, request: bytes) -> bytes | None:
        with contextlib.suppress(BrokenPipeError):
            self._input.write(request)
            self._input.flush()
        reply = self._output.readline()
        return reply if reply.endswith(b"\n") else None

    def disown(self) -> None:
        """For a forked child, whose copy of a pipe would keep the parent's process alive."""
        self.stop.detach()
        self._popen.returncode = 0
        with open(os.devnull, "r+b") as nothing:
            for descriptor in self._descriptors:
                os.dup2(nothing.fileno(), descriptor, inheritable=False)


def _stop(popen: subprocess.Popen[bytes]) -> int:
    with contextlib.suppress(BrokenPipeError), popen:
        popen.kill()
    return popen.wait()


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
        # Half a surrogate pair, which a tokenizer can produce, becomes a question mark.
        line = json.dumps(plain({"request": request, **fields}), ensure_ascii=False).encode(errors="replace") + b"\n"
        with self._lock:
            reply = json.loads(self._exchange(line))
        if "result" in reply:
            return reply["result"]
        error = reply["error"]
        if error["kind"] == "refused":
            raise Refused(error["message"], error["reason"], error["line"])
        raise (UsageError if error["kind"] == "usage" else Error)(error["message"])

    def close(self) -> None:
        with self._lock:
            self._stop()

    def _exchange(self, line: bytes) -> bytes:
        for _ in range(ATTEMPTS):
            self._process = self._process or Process(self._jobs)
            reply = None
            try:
                reply = self._process.exchange(line)
            finally:
                # After Ctrl-C too, or this reply would be taken for the next one.
                status = self._stop() if reply is None else None
            if reply is not None:
                return reply
        raise Error(f"kgen ended {ATTEMPTS} times in a row, last with status {status}")

    def _stop(self) -> int | None:
        process, self._process = self._process, None
        return process.stop() if process else None

    def _forget_parent(self) -> None:
        self._lock = threading.Lock()
        if self._process:
            self._process.disown()
        self._process = None


def _after_fork() -> None:
    for server in _servers:
        server._forget_parent()


os.register_at_fork(after_in_child=_after_fork)
