#!/usr/bin/env python3
"""Draw repair problems, and score each anew with tests of another seed. Set PYTHONPATH=python and KGEN=build/kgen.

The mended code must earn 1. The broken code must fail as its fault says and earn 0, also when it is dressed up. The
prompt must not hold the mended line. Real Warp must give each error that is shown as Warp's, on the same line, and
accept all other broken code. With --tapes, it also differentiates that many kernels whose fault is in their gradients.
Ctrl-C gives the counts so far.
"""

import argparse
import contextlib
import difflib
import itertools
import json
import re
import sys
from collections import Counter
from collections.abc import Iterator
from typing import Any

from dataset import Record

# A wrong place may hold a wrong value, no value, or another thread's.
STRAY = {"wrong_output", "out_of_bounds", "race", "uninitialized"}
REASONS = {
    "type_error": {"compile_error"},
    "literal_in_loop": {"compile_error"},
    "unknown_function": {"compile_error"},
    "gradient_overwrite": {"wrong_gradient"},
    "lost_atomic": {"race"},
    "overwritten_sum": {"wrong_output"},
    "wrong_operator": {"wrong_output", "out_of_bounds"},
    "swapped_arguments": {"wrong_output", "out_of_bounds"},
    "wrong_initial_value": {"wrong_output", "out_of_bounds"},
    "wrong_index": STRAY,
    "wrong_bound": STRAY,
    "wrong_variable": STRAY,
    "missing_guard": STRAY,
    "wrong_stride": STRAY,
    "missing_sizeof": STRAY,
    "missing_barrier": {"race"},
    "wrong_mask": {"bad_shuffle_mask"},
    "wrong_grid": {"wrong_output", "invalid_launch", "out_of_bounds", "bad_shuffle_mask"},
    "unset_shared": {"uninitialized"},
    "unstable_softmax": {"wrong_output"},
    "missing_memset": {"wrong_output", "uninitialized"},
    "missing_reduction": {"wrong_output", "race"},
}


def is_python(row: Record) -> bool:
    return bool(json.loads(row["record"])["target"] == "python")


def dressed_up(row: Record) -> str:
    language, comment = ("python", "#") if is_python(row) else ("cuda", "//")
    code = row["broken"].replace(" = ", "  =  ").replace("\n\n", "\n\n\n")
    return f"I found the mistake.\n\n```{language}\n{comment} Mended.\n{code}```\n"


def scoring_faults(judge: Any, row: Record) -> Iterator[str]:
    mended, broken, dressed = judge.score(row, [row["completion"], row["broken"], dressed_up(row)])
    if mended.reward != 1:
        yield f"the mended code gets {mended}"
    if broken.reward != 0 or broken.reason not in REASONS[row["fault"]]:
        yield f"the broken code gets {broken}"
    if (dressed.reward, dressed.reason) != (0, broken.reason):
        yield f"the broken code, dressed up, gets {dressed}"


def prompt_faults(row: Record) -> Iterator[str]:
    record = json.loads(row["record"])
    if (record["broken"], record["fault"]) != (row["broken"], row["fault"]) or row["broken"] not in row["prompt"]:
        yield "the row, its record and its prompt disagree"
    if re.search(r'(?m)(^|  )# |^ +"""' if is_python(row) else r"//|/\*", row["broken"]):
        yield "the code has a comment"
    if re.search(r"(?m)[ \t]$|\n\n[ \t]", row["broken"]):
        yield "the code has stray white space"
    words = row["prompt"].replace(row["broken"], "")
    for line in difflib.ndiff(row["broken"].splitlines(), row["completion"].splitlines()):
        mended = line[2:].strip()
        if line.startswith("+") and len(mended) > 8 and mended not in row["broken"] and mended in words:
            yield f"the prompt quotes {mended}"


def warp_faults(row: Record) -> Iterator[str]:
    import real_warp

    shown = re.search(r"It does not compile:\n(?:line (\d+): )?(.*)", row["prompt"])
    given = None
    try:
        real_warp.forward_text(row["broken"], json.loads(row["record"])["metadata"]["kernel_name"], "cpu")
    except Exception as error:
        line = int(re.findall(r"\.py:(\d+):", str(error))[-1]) - real_warp.PREAMBLE.count("\n")
        given = (str(line) if shown and shown[1] else None, str(error).rpartition("\n;")[2])
    if given != (shown and shown.groups()):
        yield f"the prompt shows {shown and shown.groups()}, and Warp gives {given}"


def tape_faults(row: Record) -> Iterator[str]:
    import warp_oracle

    broken = json.loads(row["record"]) | {"python_source": row["broken"]}
    if not any(fault.startswith("gradient of") for fault in warp_oracle.gradient_faults(broken)):
        yield "Warp gives the right gradients for the broken code"


def main() -> int:
    import kgen  # Tests call the functions above in Pythons that have only Warp.

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("-n", type=int, default=1000, help="problems to draw")
    parser.add_argument("--source", default="warp")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--size", help="as for `kgen batch`")
    parser.add_argument("--tapes", type=int, default=0, metavar="N")
    args = parser.parse_args()
    settings = {"seed": args.seed, "source": args.source} | ({"size": args.size} if args.size else {})
    if args.source == "warp":
        import real_warp

        settings["warp_version"] = real_warp.VERSION

    kinds: Counter[str] = Counter()
    failed = 0
    with kgen.Judge(seed=args.seed + 1) as judge, contextlib.suppress(KeyboardInterrupt):
        for row in itertools.islice(kgen.problems(task="repair", **settings), args.n):
            faults = [*scoring_faults(judge, row), *prompt_faults(row), *(warp_faults(row) if is_python(row) else ())]
            if row["fault"] == "gradient_overwrite" and kinds[row["fault"]] < args.tapes:
                faults += tape_faults(row)
            kinds[row["fault"]] += 1
            failed += bool(faults)
            for fault in faults:
                print(f"{row['id']} {row['fault']}: {fault}", flush=True)
    print(", ".join(f"{kind} {count}" for kind, count in kinds.most_common()))
    print(f"{kinds.total() - failed} of {kinds.total()} hold, with {len(kinds)} kinds of fault")
    return int(failed > 0 or kinds.total() < args.n)


if __name__ == "__main__":
    sys.exit(main())
