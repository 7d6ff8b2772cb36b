"""Pass rates with their uncertainty. Each stage answers the same problems, so stages are compared in pairs."""

import itertools
import math
from collections import defaultdict
from statistics import NormalDist
from typing import Any

_Z = NormalDist().inv_cdf(0.975)


def interval(passed: int, count: int) -> tuple[float, float]:
    """Wilson's, at 95%."""
    middle = (passed + _Z**2 / 2) / (count + _Z**2)
    reach = _Z * math.sqrt(passed * (count - passed) / count + _Z**2 / 4) / (count + _Z**2)
    return max(0.0, middle - reach), min(1.0, middle + reach)


def gain_interval(gained: int, lost: int, count: int) -> tuple[float, float]:
    """Bonett and Price's for the difference of paired rates, at 95%."""
    up, down = (gained + 1) / (count + 2), (lost + 1) / (count + 2)
    reach = _Z * math.sqrt((up + down - (up - down) ** 2) / (count + 2))
    return max(-1.0, up - down - reach), min(1.0, up - down + reach)


def p_value(gained: int, lost: int) -> float:
    """McNemar's exact test, two-sided."""
    tail = sum(math.comb(gained + lost, fewer) for fewer in range(min(gained, lost) + 1))
    return min(1.0, 2 * tail / (1 << (gained + lost)))


def report(lines: list[dict[str, Any]]) -> str:
    """Of verdicts with their `id`, `decoding` and `stage`. A problem counts only if all its answers were judged."""
    unjudged = {line["id"] for line in lines if line["correct"] is None}
    count = len({line["id"] for line in lines} - unjudged)
    passed: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for line in lines:
        if line["id"] not in unjudged:
            passed[line["decoding"]][line["stage"]].update([line["id"]] if line["correct"] else [])
    text = [f"{count} problems, and {len(unjudged)} that could not be judged. Intervals are at 95%."]
    for decoding, stages in passed.items():
        text.append(decoding)
        for stage, ids in stages.items():
            low, high = interval(len(ids), count)
            text.append(f"  {stage:<12}{len(ids) / count:6.1%}  ({low:.1%} to {high:.1%})")
        for (earlier, before), (later, after) in itertools.pairwise(stages.items()):
            gained, lost = len(after - before), len(before - after)
            low, high = gain_interval(gained, lost, count)
            text.append(
                f"  {earlier} to {later}: {(gained - lost) / count:+.1%} ({low:+.1%} to {high:+.1%}), "
                f"{gained} gained, {lost} lost, p = {p_value(gained, lost):.2g}"
            )
    return "\n".join(text)
