#!/usr/bin/env python3
"""Give the share of KernelBench's level 1 and 2 problems whose operators all occur in a tensor dataset.

PROBLEMS is a checkout of KernelBench, or a text file with a line for each problem: its name, then its operators.
Operators are read from the syntax, and named as in torch.nn.functional. Their arguments are not compared.
"""

import argparse
import ast
import re
import sys
from collections import Counter
from pathlib import Path

from dataset import read_records

SYMBOLS = {"Add": "add", "Sub": "sub", "Mult": "mul", "Div": "div", "Pow": "pow", "MatMult": "matmul", "USub": "neg"}
# Other spellings of one operator, without case and underscores.
SAME = {"t": "transpose", "mt": "transpose", "view": "reshape", "multiply": "mul", "divide": "div", "mm": "matmul"}
SAME |= {"subtract": "sub", "clip": "clamp", "amax": "max", "amin": "min", "concat": "cat", "vectornorm": "norm"}
SAME |= {"crossentropyloss": "crossentropy", "kldivloss": "kldiv"}
# These compute nothing on tensors.
PLAIN = {"size", "dim", "numel", "clone", "detach", "contiguous", "to", "tensor", "parameter", "len", "range", "list"}


def canonical(name: str) -> str:
    name = re.sub(r"(norm|dropout)\dd$", r"\1", name.lower().replace("_", ""))
    return SAME.get(name, name)


def called(node: ast.expr) -> str:
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")


def operators_in(source: str) -> set[str]:
    """Those of `forward`, where a layer of the model counts as its class."""
    nodes = list(ast.walk(ast.parse(source)))
    layers = {
        node.targets[0].attr: called(node.value.func)
        for node in nodes
        if isinstance(node, ast.Assign)
        and isinstance(node.targets[0], ast.Attribute)
        and isinstance(node.value, ast.Call)
    }
    names = set()
    for forward in (it for it in nodes if isinstance(it, ast.FunctionDef) and it.name == "forward"):
        for node in (inner for statement in forward.body for inner in ast.walk(statement)):
            if isinstance(node, ast.Call) and not ast.unparse(node.func).startswith("math."):
                is_layer = ast.unparse(node.func).startswith("self.")
                names.add(layers.get(called(node.func), called(node.func)) if is_layer else called(node.func))
            elif isinstance(node, (ast.BinOp, ast.UnaryOp, ast.AugAssign)):
                names.add(SYMBOLS.get(type(node.op).__name__, type(node.op).__name__))
            elif isinstance(node, ast.Attribute) and node.attr in ("T", "mT"):
                names.add("transpose")
            elif isinstance(node, ast.Slice):
                names.add("slice")
    return set(map(canonical, names)) - PLAIN


def read_problems(path: Path) -> dict[str, set[str]]:
    if path.is_dir():
        files = sorted(path.rglob("level[12]/[0-9]*.py"))
        return {f"{file.parent.name}/{file.stem}": operators_in(file.read_text("utf-8-sig")) for file in files}
    lines = filter(None, map(str.split, path.read_text("utf-8-sig").splitlines()))
    return {name: set(map(canonical, operators)) - PLAIN for name, *operators in lines}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("problems", type=Path)
    parser.add_argument("--at-least", type=float, default=0.95)
    args = parser.parse_args()
    problems = read_problems(args.problems)
    if not problems:
        parser.error(f"{args.problems} has no problems of level 1 or 2")
    known = {name for record in read_records(args.dataset) for name in operators_in(record["torch_source"])}
    for name, count in Counter(name for used in problems.values() for name in used - known).most_common():
        print(f"missing: {name}, in {count}")
    covered = sum(used <= known for used in problems.values())
    print(f"{covered} of {len(problems)} problems ({covered / len(problems):.1%}) use only the dataset's operators")
    return int(covered < args.at_least * len(problems))


if __name__ == "__main__":
    sys.exit(main())
