"""Each supported version of Warp, in a Python of its own, since one process can hold only one."""

import inspect
import os
import pickle
import subprocess
import sys
import traceback
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
VERSIONS = (ROOT / "language/warp_versions.txt").read_text().split()


class WarpPython:
    def __init__(self, version):
        self.version = version
        self.flags = ("--warp-version", version)
        self.python = Path(sys.prefix, "warps", version, "bin/python")
        self._server = None

    def call(self, function, *arguments):
        """Call a module-level function in this Python. A generator comes back as a list, a failure as RuntimeError."""
        if self._server is None or self._server.poll() is not None:
            assert self.python.exists(), f"there is no {self.python}: run scripts/setup"
            folders = [ROOT / "tests/e2e", ROOT / "scripts/checks", ROOT / "tests/cases"]
            environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, folders))}
            command = [self.python, __file__]
            self._server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)
        pickle.dump(pickle.dumps((function, arguments)), self._server.stdin)
        self._server.stdin.flush()
        failure, result = pickle.load(self._server.stdout)
        if failure:
            raise RuntimeError(f"with Warp {self.version}:\n{failure}")
        return result

    def close(self):
        if self._server is not None:
            self._server.communicate()


def serve():
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what Warp and kernels print must not mix with the answers
    while sys.stdin.buffer.peek(1):
        request = pickle.load(sys.stdin.buffer)
        try:
            function, arguments = pickle.loads(request)
            result = function(*arguments)
            answer = pickle.dumps((None, list(result) if inspect.isgenerator(result) else result))
        except Exception:
            answer = pickle.dumps((traceback.format_exc(), None))
        answers.write(answer)
        answers.flush()


if __name__ == "__main__":
    serve()
