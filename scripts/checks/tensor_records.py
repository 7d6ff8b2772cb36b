"""What a tensor record declares, read from its texts without kgen."""

import ast
import json
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from dataset import Record, read_records

C_TYPES = {"float": "float32", "half": "float16", "__half": "float16", "int": "int32", "long long": "int64"}
TENSOR = re.compile(r"^(?:// |\s*)(\w+): (float32|float16|int32|int64|bool)\[(.*?)\](.*)$", re.MULTILINE)


@dataclass
class Declared:
    """A line such as `x: float32[rows, cols], positive`."""

    type: str
    extents: str
    promise: str

    def shape(self, sizes: dict[str, Any]) -> tuple[int, ...]:
        return tuple(eval(f"[{self.extents}]", {}, sizes))

    def bound(self, sizes: dict[str, Any]) -> int | None:
        found = re.match(r", from 0 to (.*)", self.promise)
        return int(eval(found[1], {}, sizes)) + 1 if found else None

    def keeps_promise(self, values: Any, sizes: dict[str, Any]) -> bool:
        if (bound := self.bound(sizes)) is not None:
            return bool(((values >= 0) & (values < bound)).all())
        kept = {
            "": True,
            ", positive": values > 0,
            ", strictly between 0 and 1": (values > 0) & (values < 1),
            ", -1 or 1": (values == 1) | (values == -1),
        }
        return bool(np.all(kept[self.promise]))


@dataclass
class Parameter:
    """Of `solve`."""

    name: str
    type: str
    is_array: bool
    is_output: bool


def tolerance_of(record: Record, type_name: str) -> float:
    """Absolute and relative. A float32 is no surer than the float16 that it came from."""
    if not type_name.startswith("float"):
        return 0
    return 1e-2 if re.search(r"float16|\.half\(\)", record["torch_source"]) else 1e-4


def declared_in(text: str) -> dict[str, Declared]:
    return {name: Declared(*rest) for name, *rest in TENSOR.findall(text)}


def forward_of(source: str) -> ast.FunctionDef:
    (forward,) = (it for it in ast.parse(source).body if isinstance(it, ast.FunctionDef) and it.name == "forward")
    return forward


def parameters_of(program: str) -> list[Parameter]:
    (listed,) = re.findall(r'extern "C" void solve\((.*?)\)', program, re.DOTALL)
    parameters = []
    for text in listed.replace("__restrict__", "").split(","):
        *words, name = text.replace("*", " ").split()
        type_name = " ".join(word for word in words if word != "const")
        is_array = "*" in text
        parameters.append(
            Parameter(name, C_TYPES.get(type_name, type_name), is_array, is_array and "const" not in words)
        )
    return parameters


def values_of(example: Record, parameters: list[Parameter]) -> dict[str, Any]:
    """Inputs and expected outputs, in the order and the types of `solve`. No value may change on the way."""
    stored = {it["name"]: it for it in example["inputs"] + example["outputs"]}
    if sorted(stored) != sorted(it.name for it in parameters):
        raise ValueError(f"the example has {list(stored)}, which are not the parameters of solve")
    values = {}
    for parameter in parameters:
        argument = stored[parameter.name]
        array = np.array(argument["values"]).astype(parameter.type).reshape(argument["shape"])
        if array.ravel().tolist() != argument["values"]:
            raise ValueError(f"{parameter.name} has a value that {parameter.type} cannot hold")
        values[parameter.name] = array if parameter.is_array else array.item()
    return values


def prompted_outputs(kgen: Path, records: list[Record]) -> dict[str, dict[str, Declared]]:
    """By id, the outputs as the prompt of `kgen export` declares them."""
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "records.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
        command = [str(kgen.resolve()), "export", "records.jsonl", "-o", "rows", "--prompt", "{code}<>{interface}"]
        subprocess.run(command, cwd=scratch, check=True, stdout=subprocess.DEVNULL)
        return {
            row["id"]: declared_in(row["prompt"].rpartition("<>")[2]) for row in read_records(Path(scratch, "rows"))
        }
