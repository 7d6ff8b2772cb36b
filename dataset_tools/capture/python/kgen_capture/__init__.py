"""The part of `kgen capture` that runs inside the user's Python. spool.h describes the files that it leaves."""

import os

SPOOL = os.environ["KGEN_CAPTURE_SPOOL"]
EXAMPLE_VALUES = int(os.environ["KGEN_CAPTURE_EXAMPLE_VALUES"])


def write_whole(path: str, content: bytes) -> None:
    """The file appears complete or not at all, whenever the program dies and however many processes write it."""
    partial = f"{path}.{os.urandom(8).hex()}.partial"
    with open(partial, "wb") as file:
        file.write(content)
    os.replace(partial, path)
