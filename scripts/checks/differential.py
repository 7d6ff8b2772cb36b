#!/usr/bin/env python3
"""Look for kernels that Warp and kgen print differently, or that one accepts and the other calls invalid.

By default it calls each of Warp's builtins on types drawn from its own signatures, some of them wrong on purpose.
--mutants makes small random edits to the sources of a dataset. This runs those sources, so pass trusted ones only.
"""

import argparse
import ast
import copy
import json
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import real_warp
import warp_oracle
from builtin_probes import random_calls
from dataset import Record, read_records, sample_records
from warp_rejection import rejection

# The refusals that say the fault is the kernel's. The others say only that kgen cannot read it.
INVALID = {"syntax_error", "unsupported_syntax", "undefined_name", "type_error", "no_overload", "constant_mutated"}
INVALID |= {"jump_outside_loop", "recursion"}


class Counts(NamedTuple):
    accepted: int
    printed_alike: int
    called_invalid: int
    rejected_by_warp: int


def mutate(source: str, rng: random.Random) -> str:
    """Put one expression or statement of a function in another's place, or make an assignment augmented."""
    tree = ast.parse(source)
    bodies = [part for node in ast.walk(tree) if isinstance(node, ast.FunctionDef) for part in node.body]
    wanted = ast.expr if rng.random() < 0.6 else ast.stmt
    nodes = [node for part in bodies for node in ast.walk(part) if isinstance(node, wanted)]
    if not nodes:
        return source
    victim = rng.choice(nodes)
    donor: ast.AST = copy.deepcopy(rng.choice(nodes))
    if isinstance(victim, ast.Assign) and rng.random() < 0.3:
        donor = ast.AugAssign(victim.targets[0], rng.choice([ast.Add(), ast.Mult(), ast.BitOr()]), victim.value)  # type: ignore[arg-type]

    class Swap(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> Any:
            return donor if node is victim else self.generic_visit(node)

    return ast.unparse(Swap().visit(tree)) + "\n"


def mutants(dataset: Path, count: int, rng: random.Random) -> Iterator[str]:
    sources = [record["python_source"] for record in sample_records(dataset, count)]
    short = [source for source in sources if len(source) < 4000]
    for _ in range(count):
        yield mutate(rng.choice(short), rng)


def extract_sources(kgen: Path, sources: list[str], version: str) -> tuple[list[Record], dict[str, Record]]:
    """The records that kgen makes of these one-kernel sources, and its refusals by their source."""
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "in").mkdir()
        for index, source in enumerate(sources):
            Path(scratch, "in", f"{index}.py").write_text("import warp as wp\n" + source, encoding="utf-8")
        flags = ["--emit", "cpp,cuda", "--verify", "none", "--warp-version", version, "-q"]
        command = [kgen, "extract", f"{scratch}/in", "-o", f"{scratch}/out", *flags]
        subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)
        refusals = json.loads(Path(scratch, "out/manifest.json").read_text())["refusals"]
        return list(read_records(Path(scratch, "out"))), {sources[int(Path(it["file"]).stem)]: it for it in refusals}


def compare(kgen: Path, sources: Iterator[str]) -> Counts:
    records, refusals = extract_sources(kgen, list(sources), real_warp.VERSION)
    invalid = {source: refusal for source, refusal in refusals.items() if refusal["reason"] in INVALID}
    built = [source for source, refusal in invalid.items() if not rejection(source, refusal["kernel"])]
    for source in sorted(built, key=len)[:20]:
        print(f"--- Warp builds this. At line {invalid[source]['line'] - 1}: {invalid[source]['message']}\n{source}")
    printed_alike = warp_oracle.judge(records, warp_oracle.text_faults)
    return Counts(len(records), printed_alike, len(invalid), len(invalid) - len(built))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--mutants", type=Path, metavar="DATASET", help="mutate these, instead of calling builtins")
    parser.add_argument("-n", type=int, default=3000, help="kernels to try")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--kgen", type=Path, default=Path(__file__).resolve().parents[2] / "build" / "kgen")
    args = parser.parse_args()
    rng = random.Random(args.seed)
    counts = compare(args.kgen, mutants(args.mutants, args.n, rng) if args.mutants else random_calls(args.n, rng))
    print(f"kgen accepts {counts.accepted} of {args.n}; Warp agrees on {counts.printed_alike}")
    print(f"kgen calls {counts.called_invalid} invalid; Warp rejects {counts.rejected_by_warp}")
    return int(counts.printed_alike != counts.accepted or counts.rejected_by_warp != counts.called_invalid)


if __name__ == "__main__":
    sys.exit(main())
