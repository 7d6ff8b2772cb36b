"""The part of `kgen capture` that runs inside the user's Python. spool.h describes the files that it leaves."""

import contextlib
import os

SPOOL = os.environ["KGEN_CAPTURE_SPOOL"]
EXAMPLE_VALUES = int(os.environ["KGEN_CAPTURE_EXAMPLE_VALUES"])
_SEAL = os.environ["KGEN_CAPTURE_SEAL"]


class NoExample(Exception):
    """An example cannot hold this launch. The argument is the cause, as the summary names it."""


def report_loss(cause: str) -> None:
    """Removing a file works on a full disk too. The link that then gives the cause may not."""
    with contextlib.suppress(OSError):
        os.unlink(_SEAL)
        os.symlink(cause, _SEAL)


def write_whole(path: str, content: bytes) -> None:
    """The file appears complete or not at all, whenever the program dies and however many processes write it."""
    partial = f"{path}.{os.urandom(8).hex()}.partial"
    try:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(partial, "wb") as file:
            file.write(content)
        os.replace(partial, path)
    except OSError as error:
        report_loss(str(error.strerror))
        with contextlib.suppress(OSError):
            os.unlink(partial)
