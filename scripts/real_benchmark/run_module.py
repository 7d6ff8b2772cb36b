"""Run one test module of a project on the CPU, without the network. Only its launches matter, not its verdicts."""

import resource
import sys
import unittest
from typing import Any


def forbid_network(event: str, arguments: tuple[Any, ...]) -> None:
    """Tests that download assets would make the benchmark depend on more than the pinned releases."""
    if event in ("socket.connect", "socket.getaddrinfo", "socket.bind"):
        raise OSError("the benchmark is built without the network")


def main(module: str, cpu_seconds: int) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_CPU, (cpu_seconds, cpu_seconds))
    sys.addaudithook(forbid_network)

    import warp as wp
    from absl import flags

    flags.FLAGS.mark_as_parsed()  # MuJoCo Warp's tests read them.
    wp.config.optimization_level = 0  # The launches are small, so nearly all the time goes into compiling.
    wp.config.enable_backward = False
    unittest.main(module=None, argv=["unittest", "-v", module], exit=False)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
