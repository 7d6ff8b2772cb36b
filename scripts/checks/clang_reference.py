#!/usr/bin/env python3
"""Check that each record's llvm_ir is what the clang command gives for its C++, up to numbering.

The command compiles one kernel at a time, after the fixed header that the installed Warp prints.
"""

import argparse
import difflib
import hashlib
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from dataset import Record, sample_records
from warp_headers import fixed_header, native_folder

# The command that docs/targets.md gives, less the level and the files.
CLANG = (
    "clang++-22 -std=c++17 -DNDEBUG -ffp-contract=off -fno-math-errno -fno-exceptions -fno-vectorize "
    "-fno-slp-vectorize -fno-asynchronous-unwind-tables -fomit-frame-pointer -fPIC -fno-semantic-interposition "
    "-Xclang -mno-constructor-aliases -w"
)

# What LLVM numbers: attribute groups, metadata, struct types and private constants.
NUMBERED = (
    r'#\d+|!\d+|%"(?:struct|class|union)\.[^"]+"|%(?:struct|class|union)\.[\w.]+'
    r'|@(?:\.?str|constinit)\b[.\d]*|@__const\.[\w.]+|@"__const\.[^"]+"'
)
DEFINITION = re.compile(rf"^(?:attributes )?({NUMBERED}) = (.*)$", re.MULTILINE)


def functions(llvm_ir: str) -> dict[str, str]:
    """Each function's text, with every numbered name replaced by a digest of what it stands for."""
    meanings = dict(DEFINITION.findall(llvm_ir))
    digests: dict[str, str] = {}

    def digest(match: re.Match[str]) -> str:
        name = match[0]
        if name not in digests:
            digests[name] = "self"  # loops and alias scopes refer to themselves
            text = re.sub(NUMBERED, digest, meanings.get(name, name))
            digests[name] = name[0] + hashlib.sha256(text.encode()).hexdigest()[:8]
        return digests[name]

    found = re.finditer(r"^define [^@]*@(\S+?)\(.*?^}", re.sub(r" *; preds.*", "", llvm_ir), re.MULTILINE | re.DOTALL)
    return {match[1]: re.sub(NUMBERED, digest, match[0]) for match in found}


def plain_function(forward: str) -> str:
    """A kernel that is a template, with its parameter fixed to false."""
    head = "template <bool wp_linear_contiguous>\nstatic "
    if not forward.startswith(head):
        return forward
    return forward.removeprefix(head).replace("\n{", "\n{ static constexpr bool wp_linear_contiguous = false;", 1)


def differences(records: Iterable[Record], level: str) -> list[str]:
    """A short diff for each record that has a function which the clang command compiles otherwise."""
    native = native_folder()
    command = [*CLANG.split(), f"-{level}", f"-I{native}", f"-fmacro-prefix-map={native}=warp/native"]
    problems = []
    with tempfile.TemporaryDirectory() as scratch:
        header = Path(scratch, "header.h")
        header.write_text(fixed_header("cpu"))
        subprocess.run([*command, "-c", "-x", "c++-header", header, "-o", f"{header}.pch"], check=True)
        for record in records:
            source = f'{record["cpp_support"]}\n\nextern "C" {plain_function(record["cpp_forward"])}\n'
            result = subprocess.run(
                [*command, "-include-pch", f"{header}.pch", "-S", "-emit-llvm", "-x", "c++", "-", "-o", "-"],
                input=source,
                stdout=subprocess.PIPE,
                text=True,
                check=True,
            )
            expected, actual = functions(result.stdout), functions(record["llvm_ir"])
            entry = record["metadata"]["kernel_name"] + "_cpu_kernel_forward"
            for name in sorted({entry, *actual}):
                theirs, ours = expected.get(name, "missing"), actual.get(name, "absent")
                if theirs != ours:
                    diff = list(difflib.unified_diff(theirs.split("\n"), ours.split("\n"), "clang", "kgen", n=0))
                    problems.append(f"{record['id']} {name}\n" + "\n".join(line.rstrip() for line in diff[:12]))
                    break
    return problems


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--count", type=int, default=200, help="records to compare")
    parser.add_argument("--opt", default="O2", choices=["O0", "O1", "O2", "O3"], help="the dataset's level")
    args = parser.parse_args()
    records = sample_records(args.dataset, args.count)
    problems = differences(records, args.opt)
    print(*problems, f"{len(records) - len(problems)} of {len(records)} agree with the clang command", sep="\n\n")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
