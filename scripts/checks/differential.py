#!/usr/bin/env python3
"""Look for kernels that kgen accepts but Warp rejects or prints differently.

By default it calls each of Warp's builtins on types drawn from its own signatures, some of them wrong on purpose.
--mutants makes small random edits to the sources of a dataset. This runs those sources, so pass trusted ones only.
"""

import argparse
import ast
import copy
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import warp as wp
import warp_oracle
from dataset import read_records, sample_records
from warp._src import context

SCALARS = ["float", "int", "bool", "wp.float64", "wp.float16", "wp.uint8", "wp.uint32", "wp.int64", "wp.uint64"]
OTHERS = ["wp.vec3", "wp.vec2d", "wp.vec4i", "wp.mat33", "wp.quat", "wp.transform", "wp.array[float]"]


def annotation(kind: Any, scalar: str, size: int) -> str:
    """A concrete type for one parameter of a signature."""
    if hasattr(kind, "_wp_generic_type_str_"):
        *sizes, element = kind._wp_type_params_
        shape = [size if extent is Any else extent for extent in sizes]
        dtype = annotation(element, "wp.float32" if scalar == "float" else scalar, size)
        maker = {"vec_t": "vector", "mat_t": "matrix", "quat_t": "quaternion"}.get(kind._wp_generic_type_str_)
        extents = f"{shape[0]}, " if len(shape) == 1 else f"{tuple(shape)}, " if shape else ""
        return f"wp.types.{maker or 'transformation'}({extents}{dtype})"
    if wp.types.is_array(kind):
        return f"wp.array[{annotation(kind.dtype, scalar, size)}]"
    if kind is wp.Int:
        return "int"
    return f"wp.{kind.__name__}" if isinstance(kind, type) and hasattr(wp, kind.__name__) else scalar


def builtin_calls(count: int, rng: random.Random) -> Iterator[str]:
    names = sorted(name for name, builtin in context.builtin_functions.items() if builtin.is_builtin())
    for index in range(count):
        name = names[index % len(names)]
        overload = rng.choice(context.builtin_functions[name].overloads)
        scalar, size = rng.choice(SCALARS[:1] * 6 + SCALARS), rng.choice([2, 3, 4, 5])
        given = [key for key in overload.input_types if key not in overload.defaults or rng.random() < 0.5]
        types = [annotation(overload.input_types[key], scalar, size) for key in given]
        if types and rng.random() < 0.3:
            types[rng.randrange(len(types))] = rng.choice(SCALARS + OTHERS)
        named = rng.random() < 0.3 and not overload.variadic
        parameters = ", ".join(f"a{position}: {kind}" for position, kind in enumerate(types))
        arguments = ", ".join(f"{key}=" * named + f"a{position}" for position, key in enumerate(given))
        module = "wp." if rng.random() < 0.9 else ""
        yield f"@wp.kernel\ndef call_{index}({parameters}):\n    {module}{name}({arguments})\n"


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


def compare(kgen: Path, sources: Iterator[str]) -> tuple[int, int]:
    """How many of the sources kgen accepts, and on how many of those Warp agrees."""
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "in").mkdir()
        for index, source in enumerate(sources):
            Path(scratch, "in", f"case_{index}.py").write_text("import warp as wp\n" + source, encoding="utf-8")
        command = [
            str(kgen),
            "extract",
            f"{scratch}/in",
            "-o",
            f"{scratch}/out",
            "--emit",
            "cpp",
            "--verify",
            "none",
            "-q",
        ]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        records = list(read_records(Path(scratch, "out")))
    return len(records), warp_oracle.judge(records, warp_oracle.text_faults)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--mutants", type=Path, metavar="DATASET", help="mutate these, instead of calling builtins")
    parser.add_argument("-n", type=int, default=3000, help="kernels to try")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--kgen", type=Path, default=Path(__file__).resolve().parents[2] / "build" / "kgen")
    args = parser.parse_args()
    rng = random.Random(args.seed)
    accepted, agreed = compare(
        args.kgen, mutants(args.mutants, args.n, rng) if args.mutants else builtin_calls(args.n, rng)
    )
    print(f"kgen accepts {accepted} of {args.n}; Warp agrees on {agreed}")
    return int(agreed != accepted)


if __name__ == "__main__":
    sys.exit(main())
