#!/usr/bin/env python3
"""Show how this Python's Warp, of any version, differs from kgen's nearest dialect.

It puts generated kernels, the kernels of tests/cases/accepted and a call of every builtin overload through both, and
groups the differences, commonest first. Each group is shown with its smallest kernel.
"""

import argparse
import difflib
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import builtin_probes
import real_warp
import warp_oracle
from dataset import Record, read_records
from differential import extract_sources

ROOT = Path(__file__).resolve().parents[2]
TYPE = re.compile(r"wp::(\w+_t|u?int\d+|float\d+)\b(<[\w:, ]*(<[\w:, ]*>)?[\w:, ]*>)?\*?|\bbool\b\*?")


@dataclass(frozen=True)
class Difference:
    kind: str  # the same for all kernels that differ in this way
    source: str
    detail: str = ""


def nearest(version: str, supported: list[str]) -> str:
    def distance(other: str) -> list[int]:
        pairs = zip(re.findall(r"\d+", version), re.findall(r"\d+", other), strict=False)
        return [abs(int(ours) - int(theirs)) for ours, theirs in pairs]

    return min(supported, key=distance)


def outline(line: str) -> str:
    """A line without what is particular to its kernel: its variables, types and numbers."""
    if re.search(r"<L \d+>$", line):
        return "// SOURCE"
    line = TYPE.sub("T", re.sub(r"\b(var|adj)_\w+", "V", line))
    return re.sub(r"-?\d[\d.e-]*", "N", line)


def text_differences(source: str, ours: str, theirs: str) -> Iterator[Difference]:
    old, new = ours.split("\n"), theirs.split("\n")
    before, after = list(map(outline, old)), list(map(outline, new))
    if before == after and old != new:
        first = next(index for index, line in enumerate(old) if line != new[index])
        yield Difference("types, numbers or the order of variables", source, f"-{old[first]}\n+{new[first]}")
    own_names = set(re.findall(r"(?<![.\w])\w+", source))
    for tag, *ends in difflib.SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        if tag == "equal":
            continue
        gone, come = slice(*ends[:2]), slice(*ends[2:])
        left, right = (Counter(re.findall(r"[A-Za-z_]{2,}", " ".join(lines))) for lines in (before[gone], after[come]))
        words = [f"-{word}" for word in sorted(left - right) if word not in own_names]
        words += [f"+{word}" for word in sorted(right - left) if word not in own_names]
        detail = [f"-{line}" for line in old[gone][:6]] + [f"+{line}" for line in new[come][:6]]
        yield Difference(" ".join(words[:8]) or "declarations, arguments or layout", source, "\n".join(detail))


def record_differences(record: Record) -> Iterator[Difference]:
    source = record["python_source"]
    for prefix, device in warp_oracle.DEVICES.items():
        try:
            theirs = real_warp.forward_text(source, record["metadata"]["kernel_name"], device)
        except Exception as error:  # Warp refuses with whatever Python raises
            cause = re.sub(r"`[^`]*`|'[^']*'|\d+", "_", str(error).strip().split("\n")[-1])
            yield Difference(f"Warp refuses: {cause[:80]}", source, str(error))
            return
        ours = record[f"{prefix}_support"], record[f"{prefix}_forward"]
        yield from text_differences(source, "\n".join(ours), "\n".join(theirs))


def value_differences(record: Record) -> Iterator[Difference]:
    try:
        for fault in warp_oracle.run_faults(record):
            yield Difference(f"values, in {record['metadata']['category']}", record["python_source"], fault)
    except Exception as error:
        yield Difference("Warp cannot launch it", record["python_source"], str(error))


def first_accepted(sources: Iterator[str]) -> str | None:
    for source in dict.fromkeys(sources):
        try:
            real_warp.forward_text(source, "probe", "cpu")
        except Exception:
            continue
        return source
    return None


def make_probes() -> tuple[dict[str, str], Counter[str]]:
    """The builtin that each probe calls, by its source; and for each builtin, the overloads that got no probe."""
    probes: dict[str, str] = {}
    missed: Counter[str] = Counter()
    for name, overloads in builtin_probes.builtins().items():
        for overload in overloads:
            if source := first_accepted(builtin_probes.candidate_calls(name, overload)):
                probes[source] = name
            else:
                missed[name] += 1
    return probes, missed


def report(differences: list[Difference]) -> None:
    groups: dict[str, list[Difference]] = defaultdict(list)
    for difference in differences:
        groups[difference.kind].append(difference)
    counts = Counter({kind: len({it.source for it in group}) for kind, group in groups.items()})
    for kind, count in counts.most_common():
        smallest = min(groups[kind], key=lambda it: len(it.source))
        print(f"=== {count} kernels: {kind}\n{smallest.source}\n{smallest.detail}\n")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--dialect", metavar="VERSION", help="compare with this one, rather than the nearest")
    parser.add_argument("-n", type=int, default=1000, help="kernels to generate")
    parser.add_argument("--run", type=int, default=0, metavar="N", help="how many of them to launch as well")
    parser.add_argument("--no-probes", action="store_true", help="leave out the calls of builtins")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--kgen", type=Path, default=ROOT / "build" / "kgen")
    args = parser.parse_args()
    supported = re.findall(r"[\d.]+", subprocess.check_output([args.kgen, "--version"], text=True).split("Warp")[1])
    dialect = args.dialect or nearest(real_warp.VERSION, supported)

    def made(command: str, output_flag: str, *flags: object) -> list[Record]:
        with tempfile.TemporaryDirectory() as scratch:
            words = [args.kgen, command, *flags, "--warp-version", dialect, output_flag, f"{scratch}/out"]
            subprocess.run(list(map(str, words)), check=True, capture_output=True)
            return list(read_records(Path(scratch, "out")))

    text_only = ("--emit", "cpp,cuda", "--verify", "none")
    records = made("batch", "--checkpoint", "-n", args.n, "--seed", args.seed, *text_only)
    records += made("extract", "-o", ROOT / "tests/cases/accepted", *text_only)
    probes, missed = ({}, Counter()) if args.no_probes else make_probes()
    accepted, refusals = extract_sources(args.kgen, list(probes), dialect) if probes else ([], {})
    records += accepted

    differences = [difference for record in records for difference in record_differences(record)]
    if args.run:
        examples = made("batch", "--checkpoint", "-n", args.run, "--seed", args.seed, "--emit", "cpp")
        differences += [difference for record in examples for difference in value_differences(record)]
    lacking = set()
    for source, refusal in refusals.items():
        if refusal["reason"] == "unsupported_feature":
            lacking.add(refusal["message"].removeprefix("kgen does not support "))
        else:
            differences.append(Difference(f"kgen refuses wp.{probes[source]}", source, refusal["message"]))

    report(differences)
    if probes:
        print("kgen is known to lack:", ", ".join(sorted(lacking)))
        print(f"No call was found for {missed.total()} overloads, of:", *missed)
    kernels, differing = len(records) + len(refusals), len({it.source for it in differences})
    kinds = len({it.kind for it in differences})
    print(
        f"Warp {real_warp.VERSION} and the dialect {dialect} differ on {differing} of {kernels} kernels, {kinds} ways"
    )
    return int(bool(differences))


if __name__ == "__main__":
    sys.exit(main())
