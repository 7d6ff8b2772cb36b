"""Training rows from generated kernels."""

import itertools
import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import kgen
from pair import Pair
from placeholders import Record
from tqdm import tqdm

PADDING, UNKNOWN, START, END = "padding", "unknown", "start", "end"
_FEWEST_USES = 3


@dataclass
class Rows:
    vocabulary: list[str]
    train: list[list[int]]
    held_out: list[Record]


def read_records(path: Path) -> Iterator[Record]:
    for file in sorted(path.glob("data/*.jsonl")) if path.is_dir() else [path]:
        with file.open("rb") as lines:
            yield from map(json.loads, lines)


def lowered_again(dataset: Path, warp_version: str) -> Iterator[Record]:
    """So that an older kgen's kernels can be compared with today's under one Warp."""
    for record in read_records(dataset):
        try:
            yield kgen.lower(record["python_source"], emit=["cpp"], verify="none", warp_version=warp_version)
        except kgen.Refused:
            continue


def row_of(pair: Pair) -> list[str]:
    return [*pair.prompt, START, *pair.answer, END]


class Exclusions:
    """Two kernels of different structures can still look the same to the model, so prompts count too."""

    def __init__(self) -> None:
        self.structures: set[str] = set()
        self.prompts: set[tuple[str, ...]] = set()

    def add(self, pair: Pair) -> None:
        self.structures.add(pair.record["metadata"]["structure"])
        self.prompts.add(tuple(pair.prompt))

    def covers(self, pair: Pair) -> bool:
        return pair.record["metadata"]["structure"] in self.structures or tuple(pair.prompt) in self.prompts


def fits(pair: Pair, context: int) -> bool:
    return len(pair.prompt) < context and len(row_of(pair)) <= context


def _fitting(records: Iterator[Record], context: int, excluded: Exclusions) -> Iterator[Pair]:
    # Counting statements is a quick way past most kernels that cannot fit.
    pairs = (Pair(it) for it in records if it["cpp_forward"].partition("// forward")[2].count(";") < context // 4)
    return (pair for pair in pairs if not excluded.covers(pair) and fits(pair, context))


def make_rows(records: Iterator[Record], count: int, held_out: int, context: int, real: list[Pair]) -> Rows:
    """No row matches a real kernel, a held-out one or another row. Those held out are ones that `eval` can judge."""
    excluded = Exclusions()
    for pair in real:
        excluded.add(pair)
    fitting = _fitting(records, context, excluded)
    held = []
    with kgen.Judge() as judge:
        judged = (it for it in fitting if judge.score(it.record, [it.record["cpp_forward"]])[0].correct)
        for pair in itertools.islice(judged, held_out):
            excluded.add(pair)
            held.append(pair.record)
    rows = []
    for pair in tqdm(itertools.islice(fitting, count), "rows", count):
        excluded.add(pair)
        rows.append(row_of(pair))
    uses = Counter(token for row in rows for token in set(row))
    vocabulary = [PADDING, UNKNOWN, *sorted(token for token, number in uses.items() if number >= _FEWEST_USES)]
    numbers = {token: number for number, token in enumerate(vocabulary)}
    return Rows(vocabulary, [[numbers.get(token, 1) for token in row] for row in rows], held)
