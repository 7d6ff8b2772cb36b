"""Answers whose verdicts are known without kgen: a record's reference, rewritten to be wrong or to stay right.

Each function takes a record and a target, and returns None where it has nothing to change.
"""

import ast
import random
import re
import subprocess
import textwrap
from collections.abc import Callable

from dataset import Record

FIELDS = {"cpp": "cpp_forward", "cuda": "cuda_forward", "llvm": "llvm_ir", "python": "python_source"}
Rewrite = Callable[[Record, str], str | None]

PLAIN_UPDATES = {"add": "{} + ({})", "sub": "{} - ({})", "min": "wp.min({}, {})", "max": "wp.max({}, {})"}
PLAIN_UPDATES |= {"and": "{} & ({})", "or": "{} | ({})", "xor": "{} ^ ({})"}


def kernel_of(tree: ast.Module) -> ast.FunctionDef:
    functions = (node for node in tree.body if isinstance(node, ast.FunctionDef))
    return next(node for node in functions if "kernel" in ast.dump(node.decorator_list[0]))


def shared_atomics(kernel: ast.FunctionDef) -> list[ast.Call]:
    """Its calls of wp.atomic_*, but for those on an element that the thread's own index picks."""
    own: set[str] = set()
    for node in ast.walk(kernel):
        if isinstance(node, ast.Assign) and ast.unparse(node.value) == "wp.tid()":
            own = {name.id for name in ast.walk(node.targets[0]) if isinstance(name, ast.Name)}
    return [
        node
        for node in ast.walk(kernel)
        if isinstance(node, ast.Call)
        and ast.unparse(node.func).removeprefix("wp.atomic_") in PLAIN_UPDATES
        and ast.unparse(node.func).startswith("wp.atomic_")
        and not (own and own <= {ast.unparse(index) for index in node.args[1:-1]})
    ]


def plain_for_atomic(record: Record, target: str) -> str | None:
    """A read and a write in the place of each atomic."""
    tree = ast.parse(record["python_source"])
    calls = shared_atomics(kernel_of(tree))
    if not calls or target == "llvm":
        return None
    if target == "python":
        changed = False
        for node in ast.walk(tree):
            for body in (getattr(node, "body", None), getattr(node, "orelse", None)):
                for at, statement in enumerate(body if isinstance(body, list) else []):
                    if (
                        isinstance(statement, ast.Expr)
                        and isinstance(call := statement.value, ast.Call)
                        and call in calls
                    ):
                        array, *indices, value = map(ast.unparse, call.args)
                        element = f"{array}[{', '.join(indices)}]"
                        update = PLAIN_UPDATES[ast.unparse(call.func).removeprefix("wp.atomic_")]
                        assert isinstance(body, list)
                        body[at] = ast.parse(f"{element} = {update.format(element, value)}").body[0]
                        changed = True
        return ast.unparse(tree) if changed else None

    def plain(match: re.Match[str]) -> str:
        *element, value = match[2].split(", ")
        operation = f"bit_{match[1]}" if match[1] in ("and", "or", "xor") else match[1]
        address = f"wp::address({', '.join(element)})"
        return f"({{ auto* at = {address}; auto old = *at; *at = wp::{operation}(old, {value}); old; }})"

    # Warp wraps some calls in a macro, for its deterministic mode.
    return re.sub(rf"wp::atomic_({'|'.join(PLAIN_UPDATES)})\(([\w, ]+)\)", plain, record[FIELDS[target]])


def variable_types(text: str) -> dict[str, str]:
    return {name: kind for kind, name in re.findall(r"(?m)^\s*(?:const )?(wp::\S.*?) (var_\w+)(?: = .*)?;", text)}


def float32_for_float64(record: Record, target: str) -> str | None:
    """Every float64 is rounded to float32, in a kernel that writes float64."""
    if target not in ("cpp", "cuda"):
        return None
    text = record[FIELDS[target]]
    written = {output["name"] for example in record.get("examples") or [] for output in example["outputs"]}
    if not written & set(re.findall(r"wp::array_t<wp::float64> var_(\w+)", text)):
        return None
    doubles = {name for name, kind in variable_types(text).items() if kind == "wp::float64"}

    def rounded(match: re.Match[str]) -> str:
        return f"{match[1]}{match[2]} = static_cast<float>({match[3]});" if match[2] in doubles else match[0]

    changed = re.sub(r"(?m)^(\s*(?:const wp::float64 )?)(var_\w+) = (.*);$", rounded, text)
    return changed if changed != text else None


def tiny_kernels(count: int, seed: int) -> str:
    """A module of kernels whose right values are far below any absolute tolerance."""
    rng = random.Random(seed)
    formulas = ["x[i] * y[i]", "x[i] - y[i]", "wp.sin(x[i]) + y[i]", "x[i] * x[i] / ({one} + y[i] * y[i])"]
    text = "import warp as wp\n"
    for number in range(count):
        kind, lowest = rng.choice([("wp.float32", 25), ("wp.float64", 35)])
        value = f"{kind}({rng.uniform(1, 9):.3f}e-{rng.randint(7, lowest)}) * ({rng.choice(formulas)})"
        value = value.format(one=f"{kind}(1.0)")
        store = rng.choice([f"out[i] = {value}", f"wp.atomic_add(out, 0, {value})"])
        parameters = ", ".join(f"{name}: wp.array[{kind}]" for name in ("x", "y", "out"))
        text += f"\n\n@wp.kernel\ndef tiny_{number}({parameters}):\n    i = wp.tid()\n    {store}\n"
    return text


def zeros_for_tiny(record: Record, target: str) -> str | None:
    """The tiny factor of such a kernel is zero."""
    if target == "llvm":
        return None
    changed, count = re.subn(r"\b\d(\.\d+)?e-(0?[7-9]|[1-9]\d)\b", "0.0", record[FIELDS[target]])
    return changed if count else None


def unchanged(record: Record, target: str) -> str | None:
    return str(record[FIELDS[target]])


def renamed(record: Record, target: str) -> str | None:
    """The same code with other names and no comments."""
    text = record[FIELDS[target]]
    if target in ("cpp", "cuda"):
        return re.sub(r"\bvar_", "value_", re.sub(r"//.*", "", text))
    if target == "llvm":
        named = subprocess.run(["opt-22", "-passes=instnamer", "-S"], input=text, capture_output=True, text=True)
        return re.sub(r"(?m)(^|\s);.*", "", named.stdout)
    tree = ast.parse(text)
    kernel = kernel_of(tree)
    kernel.name = "other_name"
    nodes = list(ast.walk(kernel))
    local = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    local |= {argument.arg for argument in kernel.args.args}
    for node in nodes:
        if isinstance(node, ast.arg):
            node.arg += "_x"
        elif isinstance(node, ast.Name) and node.id in local:
            node.id += "_x"
    return "import warp as wp\n\n" + ast.unparse(tree)


def regrouped(text: str, rewrite: Callable[[str, str, str, str, str], str | None]) -> str | None:
    """Rewrites each `outer(inner(a, b), c)` of floats whose two steps have no branch or assignment between them."""
    floats = {name: kind for name, kind in variable_types(text).items() if "float" in kind and "tile" not in kind}
    known: dict[str, tuple[str, str, str]] = {}
    lines = text.split("\n")
    for at, line in enumerate(lines):
        step = re.fullmatch(r"(\s*)(var_\w+) = wp::(add|sub|mul|div)\((var_\w+), (var_\w+)\);", line)
        if not step:
            if not re.fullmatch(r"\s*(//.*|var_\d+ = (wp::|\(|builtin_).*;)", line):
                known.clear()
            continue
        margin, result, outer, left, right = step.groups()
        known[result] = (outer, left, right)
        if outer in ("add", "mul") and left not in known:
            left, right = right, left
        if left in known and left != result:
            inner, a, b = known[left]
            kinds = {floats.get(name) for name in (a, b, right)}
            if len(kinds) == 1 and None not in kinds and (new := rewrite(outer, inner, a, b, right)):
                is_scalar = re.fullmatch(r"wp::float\d+", floats[a])
                if is_scalar or {outer, inner} <= {"add", "sub"}:
                    lines[at] = f"{margin}{result} = {new};"
    changed = "\n".join(lines)
    return changed if changed != text else None


def sums_reordered(record: Record, target: str) -> str | None:
    """(a + b) + c becomes (a + c) + b, with any signs."""

    def reorder(outer: str, inner: str, a: str, b: str, c: str) -> str | None:
        return f"wp::{inner}(wp::{outer}({a}, {c}), {b})" if {outer, inner} <= {"add", "sub"} else None

    if target != "python":
        return regrouped(record[FIELDS[target]], reorder) if target != "llvm" else None
    tree = ast.parse(record["python_source"])
    before = ast.unparse(tree)
    for node in ast.walk(kernel_of(tree)):
        if isinstance(node, ast.BinOp) and isinstance(inner := node.left, ast.BinOp):
            if isinstance(node.op, ast.Add | ast.Sub) and isinstance(inner.op, ast.Add | ast.Sub):
                # Draws of random numbers must keep their order.
                if not re.search(r"rand|sample_|atomic", ast.unparse(node)):
                    node.op, node.right, inner.op, inner.right = inner.op, inner.right, node.op, node.right
    return ast.unparse(tree) if ast.unparse(tree) != before else None


def products_expanded(record: Record, target: str) -> str | None:
    """(a + b) * c becomes a * c + b * c, and (a * b) * c becomes (a * c) * b. The same for division by c."""

    def expand(outer: str, inner: str, a: str, b: str, c: str) -> str | None:
        if outer not in ("mul", "div"):
            return None
        second = f"wp::{outer}({b}, {c})" if inner in ("add", "sub") else b
        return f"wp::{inner}(wp::{outer}({a}, {c}), {second})"

    return regrouped(record[FIELDS[target]], expand) if target in ("cpp", "cuda") else None


def dressed_up(record: Record, target: str) -> str | None:
    """As a chat model might put it, with all that real answers add to the code."""
    name = record["metadata"]["kernel_name"]
    code, usage = record[FIELDS[target]], f"{name}_{'cuda' if target == 'cuda' else 'cpu'}_kernel_forward(dim, args);"
    if target == "python":
        usage = f"def main():\n    wp.launch({name}, dim=4, inputs=load())"
        code = (
            f"import numpy as np\nimport warp as wp\n\nwp.init()\n\n{code}\n\nif __name__ == '__main__':\n    print(1)"
        )
    elif target != "llvm":
        helpers = record[f"{target}_support"].split("struct wp_args_")[0]
        code = f"#include <cmath>\n#include <algorithm>\n// Takes a struct wp_args_{name}.\n{helpers}\n{code}"
    steps = f"1. The kernel:\n\n{textwrap.indent(f'```{target}{chr(10)}{code}{chr(10)}```', '   ')}\n\n2. To use it:\n"
    return f"<think>Hm.</think>\n<answer>\n{steps}```\n{usage}\n```\n</answer><|im_end|>\n<|im_start|>user\nThanks!"


WRONG: list[Rewrite] = [plain_for_atomic, float32_for_float64]
RIGHT: list[Rewrite] = [unchanged, renamed, sums_reordered, products_expanded, dressed_up]
