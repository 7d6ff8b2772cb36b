"""A row made of the user's own prompt, reference and inputs."""

from __future__ import annotations

import inspect
import json
import math
import numbers
import re
from collections.abc import Callable, Mapping
from typing import Any

from kgen._errors import UsageError
from kgen._server import Server
from kgen._values import whole_number

WARP_KERNEL = re.compile(r"^[ \t]*@(\w+\.)?kernel\b", re.MULTILINE)

_posing = Server(jobs=1)


class Problem(dict[str, Any]):
    """A row like those of `problems`, which Reward, Judge, Environment and `kgen eval` score in any process.

    `reference` is a Warp kernel or its text, the text of a CUDA program that defines `solve`, or a function of NumPy
    arrays. `inputs(rng)` takes a NumPy Generator and gives the arguments by name, and for a Warp kernel the launch's
    `dim`. Both are run now, on `cases` draws, and the row holds the results.

    A Warp kernel is answered in the `target`, "python" by default. The others are answered by a whole CUDA program,
    whose floats may differ by the share `tolerance`.
    """

    def __init__(
        self,
        prompt: str,
        reference: Any,
        inputs: Callable[[Any], Mapping[str, Any]],
        *,
        target: str | None = None,
        cases: int = 24,
        seed: int = 0,
        tolerance: float | None = None,
        chat: bool = False,
    ) -> None:
        from kgen import _cases, _solve  # They need NumPy, which the rest of the package does not.

        if not isinstance(prompt, str) or not prompt.strip():
            raise UsageError(f"prompt must be the problem's text, not {prompt!r:.60}")
        source = _source_of(reference)
        is_kernel = "kernel" in source
        _check_options(is_kernel, target, tolerance)
        drawn = _cases.draw(inputs, whole_number("cases", cases, 6, 3000), whole_number("seed", seed, 0))
        if is_kernel:
            contract = _cases.take_launches(drawn)
        elif source["reference"]:
            contract = _solve.fit_program(source["reference"], drawn)
        else:
            contract = _solve.run_function(reference, drawn)
        stored = {"cases": _cases.stored(drawn)} | ({} if tolerance is None else {"tolerance": float(tolerance)})
        target = target or ("python" if is_kernel else "cuda")
        parts = _posing.ask("problem", prompt=prompt, target=target, cases=json.dumps(stored), **source)

        if is_kernel:
            contract = f"\nAnswer in {_LANGUAGES[target]}. {contract}\n{parts['interface']}"
        text, completion = f"{prompt.rstrip()}\n{contract}", parts["completion"]
        super().__init__(
            id=parts["id"],
            category=parts["category"],
            prompt=[{"role": "user", "content": text}] if chat else text,
            completion=[{"role": "assistant", "content": completion}] if chat else completion,
            chars=len(text) + len(completion),
            features=parts["features"],
            difficulty=parts["difficulty"],
            record=parts["record"],
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


_LANGUAGES = {
    "python": "NVIDIA Warp's Python",
    "cpp": "the C++ that NVIDIA Warp generates for the CPU",
    "cuda": "the CUDA C++ that NVIDIA Warp generates",
}


def _source_of(reference: Any) -> dict[str, str]:
    """The text that kgen runs, which is none for a function. Only a Warp kernel has the key `kernel`."""
    if isinstance(reference, str) and reference.strip():
        text = reference.removeprefix("\ufeff")
        return {"reference": text, "kernel": ""} if WARP_KERNEL.search(text) else {"reference": text}
    if type(reference).__name__ == "Kernel" and type(reference).__module__.startswith("warp"):
        try:
            lines, _ = inspect.findsource(reference.func)
        except OSError:
            raise UsageError("the kernel's file cannot be read: pass its text as the reference") from None
        return {"reference": "".join(lines), "kernel": reference.func.__name__}
    if not callable(reference):
        raise UsageError(f"reference must be a Warp kernel, a CUDA program's text or a function, not {reference!r:.60}")
    return {"reference": ""}


def _check_options(is_kernel: bool, target: str | None, tolerance: Any) -> None:
    choices = list(_LANGUAGES) if is_kernel else ["cuda"]
    if target is not None and target not in choices:
        raise UsageError(f"for this kind of reference, target must be {' or '.join(choices)}, not {target!r}")
    if tolerance is None:
        return
    if is_kernel:
        raise UsageError("tolerance cannot be honoured: that of a Warp kernel is measured by running it")
    if not isinstance(tolerance, numbers.Real) or not 0 <= float(tolerance) < 0.5 or math.isnan(tolerance):
        raise UsageError(f"tolerance must be a share from 0 to below 0.5, not {tolerance!r}")
