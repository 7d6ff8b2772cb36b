"""The CUDA programs in tests/cases/cuda, and what each must do. Lines that start with `//:` are Python:

    //: a, b, c = floats(1000), floats(1000), junk(1000)
    //: solve(a, b, c, 1000)
    //: expect(c, a + b)

An array that `expect` does not name must stay as it was. In a faulty program, `// fault: REASON` marks each line that
a verdict may name, and `// other` the second access of a race, unless that is on the same line.
"""

import re
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

CASES = Path(__file__).resolve().parents[2] / "tests/cases/cuda"


@dataclass
class Program:
    name: str
    source: str
    entry: str = "solve"
    arguments: list[Any] = field(default_factory=list)
    expected: dict[int, tuple[Any, float]] = field(default_factory=dict)  # By argument: the array, and a tolerance.
    output: str | None = None

    def marked(self, pattern: str) -> dict[int, str]:
        lines = enumerate(self.source.split("\n"), 1)
        return {number: found[1] for number, line in lines if (found := re.search(pattern, line))}

    @property
    def faults(self) -> dict[int, str]:
        return self.marked(r"// fault: (\w+)")

    def fresh_arguments(self) -> list[Any]:
        return [it.copy() if isinstance(it, np.ndarray) else it for it in self.arguments]


def read_program(path: Path) -> Program:
    program = Program(path.stem, path.read_bytes().decode())
    random = np.random.default_rng(zlib.crc32(path.stem.encode()))

    def solve(*arguments: Any, entry: str = "solve") -> None:
        program.entry, program.arguments = entry, list(arguments)
        program.expected = {at: (it, 0) for at, it in enumerate(arguments) if isinstance(it, np.ndarray)}

    def expect(array: Any, values: Any, tolerance: float = 1e-5) -> None:
        """The tolerance is both absolute and relative. Integers must be equal."""
        (at,) = (at for at, it in enumerate(program.arguments) if it is array)
        wanted = np.asarray(values).astype(array.dtype).reshape(array.shape)
        program.expected[at] = wanted, tolerance if array.dtype.kind == "f" else 0

    names = {
        "np": np,
        "floats": lambda *shape, dtype="f4": np.asarray(random.uniform(-1, 1, shape), dtype),
        "ints": lambda below, *shape, dtype="i4": random.integers(0, below, shape, dtype),
        "junk": lambda *shape, dtype="f4": np.full(shape, 77, dtype),
        "zeros": lambda *shape, dtype="f4": np.zeros(shape, dtype),
        "windows": np.lib.stride_tricks.sliding_window_view,
        "softmax": lambda x: np.exp(x) / np.exp(x).sum(-1, keepdims=True),
        "solve": solve,
        "expect": expect,
        "prints": lambda text: setattr(program, "output", text),
    }
    exec("\n".join(program.marked(r"^//: (.*)").values()), names)
    return program


def read_programs(folder: Path) -> list[Program]:
    return [read_program(path) for path in sorted(folder.glob("*.cu"))]


def wrong_results(program: Program, arguments: list[Any], output: str) -> str | None:
    for at, (wanted, tolerance) in program.expected.items():
        got = arguments[at]
        close = np.isclose(got, wanted, tolerance, tolerance) if tolerance else got == wanted
        if not close.all():
            index = int(np.argmin(close))
            return f"argument {at + 1} has {got.flat[index]} at {index}, not {wanted.flat[index]}"
    return None if program.output in (None, output) else f"it printed {output!r}, not {program.output!r}"


def wrong_verdict(program: Program, run: Any) -> str | None:
    named = [int(number) for number in re.findall(r"\bline (\d+)", run.detail)]
    lines = {line for line, reason in program.faults.items() if reason == run.reason}
    others = set(program.marked(r"// (other)"))
    if run.ok or not lines or not run.detail.startswith("line "):
        right = False
    elif run.reason == "race":  # Either access may come first.
        right = len(named) > 1 and any(set(named[:2]) == {a, b} for a in lines for b in others or lines)
    else:
        right = named[0] in lines
    return None if right else f"{run.reason}: {run.detail}; expected {program.faults}"


def problem(program: Program, run: Any, arguments: list[Any]) -> str | None:
    """What is wrong with the result of kgen.run_cuda, which left `arguments` behind."""
    if program.faults:
        return wrong_verdict(program, run)
    if not run.ok or run.reason != "ok":
        return f"{run.reason}: {run.detail}"
    return wrong_results(program, arguments, run.output)
