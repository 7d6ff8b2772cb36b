#!/usr/bin/env python3
"""Plant the mistakes that small, tame tests let through in each record's reference, and check that they fail.

Most are made in the Python, and reach C++ and CUDA by being lowered, so set PYTHONPATH=python and KGEN=build/kgen.
A few change nothing, such as narrowing an integer of which only the lowest bit is read.
"""

import argparse
import ast
import json
import os
import random
import re
import sys
from collections.abc import Callable, Iterator
from functools import wraps
from pathlib import Path

import kgen
from dataset import Record, sample_records
from eval_answers import FIELDS, Rewrite, kernel_of, plain_for_atomic
from eval_verdicts import answers, judge, report

PythonMistake = Callable[[ast.FunctionDef, random.Random], bool]


def in_python(plant: PythonMistake) -> Rewrite:
    @wraps(plant)
    def rewrite(record: Record, target: str) -> str | None:
        tree = ast.parse(record["python_source"])
        if not plant(kernel_of(tree), random.Random(record["id"])):
            return None
        source = ast.unparse(tree)
        try:
            version = record["metadata"]["warp_version"]
            lowered = kgen.lower(source, emit=["cpp", "cuda"], verify="none", warp_version=version)
        except kgen.Refused:
            return None
        return source if target == "python" else str(lowered[FIELDS[target]])

    return rewrite


def expression(text: str) -> ast.expr:
    return ast.parse(text, mode="eval").body


def replace(kernel: ast.FunctionDef, changes: dict[ast.AST, str]) -> bool:
    class Replacer(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> ast.AST:
            return expression(changes[node]) if node in changes else self.generic_visit(node)

    Replacer().visit(kernel)
    return bool(changes)


def thread_indices(kernel: ast.FunctionDef) -> ast.Assign | None:
    statements = (it for it in kernel.body if isinstance(it, ast.Assign))
    return next((it for it in statements if ast.unparse(it.value) == "wp.tid()"), None)


def calls(kernel: ast.FunctionDef, name: str) -> list[ast.Call]:
    return [it for it in ast.walk(kernel) if isinstance(it, ast.Call) and ast.unparse(it.func) == name]


def loads(kernel: ast.FunctionDef, element: str) -> Iterator[ast.Subscript]:
    """Of one element, from the parameters that are arrays of a type that the pattern matches."""
    ranks = {}
    for parameter in kernel.args.args:
        annotation = ast.unparse(parameter.annotation or ast.Constant(""))
        if re.search(rf"array.*[\[=]({element})[\]),]", annotation):
            rank = re.search(r"array(\d)d|ndim=(\d)", annotation)
            ranks[parameter.arg] = int(rank[1] or rank[2]) if rank else 1
    for node in ast.walk(kernel):
        if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Load):
            count = len(node.slice.elts) if isinstance(node.slice, ast.Tuple) else 1
            if ranks.get(ast.unparse(node.value)) == count:
                yield node


def stopped_after(threads: int, record: Record, target: str) -> str | None:
    """Where a block runs each index, the first warp is part of one, and the first block is one index."""
    tree = ast.parse(record["python_source"])
    kernel = kernel_of(tree)
    if not (indices := thread_indices(kernel)):
        return None
    if target == "python":
        names = indices.targets[0]
        first = ast.unparse(names.elts[0] if isinstance(names, ast.Tuple) else names)
        limit = 1 if "tile" in record["metadata"]["features"] and threads > 32 else threads
        kernel.body.insert(kernel.body.index(indices) + 1, ast.parse(f"if {first} >= {limit}:\n    return").body[0])
        return ast.unparse(tree)
    thread = "task_index" if target == "cpp" else "blockIdx.x * blockDim.x + threadIdx.x"
    return str(record[FIELDS[target]]).replace(")\n{", f")\n{{ if ({thread} >= {threads}) return;", 1)


def first_warp_only(record: Record, target: str) -> str | None:
    return stopped_after(32, record, target)


def first_block_only(record: Record, target: str) -> str | None:
    return stopped_after(256, record, target)


def block_index_ignored(record: Record, target: str) -> str | None:
    has_index = target == "cuda" and "wp.tid()" in record["python_source"]
    return str(record["cuda_forward"]).replace("blockIdx.x", "0") if has_index else None


@in_python
def axes_confused(kernel: ast.FunctionDef, rng: random.Random) -> bool:
    """The size of another axis, or an element's first two indices in the other order."""
    flat = {it.arg for it in kernel.args.args if not re.search(r"array\dd|ndim=[234]", ast.unparse(it))}
    changes: dict[ast.AST, str] = {}
    for node in ast.walk(kernel):
        if size := re.fullmatch(
            r"(\w+)\.shape\[([01])\]", ast.unparse(node) if isinstance(node, ast.Subscript) else ""
        ):
            if size[1] not in flat:
                changes[node] = f"{size[1]}.shape[{1 - int(size[2])}]"
    for load in loads(kernel, r"[\w.]+"):
        if isinstance(load.slice, ast.Tuple):
            first, second, *rest = map(ast.unparse, load.slice.elts)
            if first != second:
                changes[load] = f"{ast.unparse(load.value)}[{', '.join([second, first, *rest])}]"
    return bool(changes) and replace(kernel, dict([rng.choice(list(changes.items()))]))


def strides_ignored(record: Record, target: str) -> str | None:
    """One array is read as if it were dense. Python has no way to say that."""
    if target == "python":
        return None
    text = str(record[FIELDS[target]])
    arrays = sorted(set(re.findall(r"wp::address\((var_[a-zA-Z]\w*), ", text)))
    if not arrays:
        return None
    array = random.Random(record["id"]).choice(arrays)

    def dense(match: re.Match[str]) -> str:
        offset = "0"
        for axis, index in enumerate(match[1].split(", ")):
            offset = f"({offset}) * {array}.shape[{axis}] + {index}"
        return f"({array}.data + {offset})"

    return re.sub(rf"wp::address\({array}, ([\w, ]+)\)", dense, text)


@in_python
def overflow_guard_dropped(kernel: ast.FunctionDef, rng: random.Random) -> bool:
    """A softmax without its shift, or a tanh that is made of exponentials."""
    maxima = {
        ast.unparse(it.targets[0])
        for it in ast.walk(kernel)
        if isinstance(it, ast.Assign) and ast.unparse(it.value).startswith(("wp.max(", "max("))
    }
    changes: dict[ast.AST, str] = {}
    for call in calls(kernel, "wp.exp"):
        shifted = call.args[0]
        if isinstance(shifted, ast.BinOp) and isinstance(shifted.op, ast.Sub) and ast.unparse(shifted.right) in maxima:
            changes[shifted] = ast.unparse(shifted.left)
    for call in calls(kernel, "wp.tanh"):
        rising, falling = f"wp.exp({ast.unparse(call.args[0])})", f"wp.exp(-({ast.unparse(call.args[0])}))"
        changes[call] = f"({rising} - {falling}) / ({rising} + {falling})"
    return replace(kernel, changes)


@in_python
def integers_narrowed(kernel: ast.FunctionDef, rng: random.Random) -> bool:
    return replace(kernel, {it: f"int(wp.int16({ast.unparse(it)}))" for it in loads(kernel, r"int|wp\.int32")})


@in_python
def floats_rounded(kernel: ast.FunctionDef, rng: random.Random) -> bool:
    return replace(kernel, {it: f"float(wp.float16({ast.unparse(it)}))" for it in loads(kernel, r"float|wp\.float32")})


MISTAKES: list[Rewrite] = [
    first_warp_only,
    first_block_only,
    block_index_ignored,
    axes_confused,
    strides_ignored,
    overflow_guard_dropped,
    integers_narrowed,
    floats_rounded,
    plain_for_atomic,
]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("-n", type=int, default=200, help="records to plant them in")
    parser.add_argument("--target", choices=["cpp", "cuda", "python"], default="cpp")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--at-least", type=float, default=0.95, help="the share that must be judged wrong")
    parser.add_argument("--survivors", type=Path, help="write the answers that pass here")
    args = parser.parse_args()

    lines = answers(sample_records(args.dataset, args.n, args.seed), args.target, MISTAKES, args.n)
    verdicts = judge(Path(os.environ["KGEN"]), args.dataset, args.target, lines)
    survivors = report(lines, verdicts, right=False)
    if args.survivors:
        args.survivors.write_text("".join(json.dumps(line) + "\n" for line in survivors))
    compiled = sum(verdict["compiles"] is True for verdict in verdicts)
    share = sum(verdict["compiles"] is True and verdict["correct"] is False for verdict in verdicts) / compiled
    print(f"{share:.1%} of {compiled} that compile are judged wrong")
    return int(share < args.at_least)


if __name__ == "__main__":
    sys.exit(main())
