#!/usr/bin/env python3
"""Draw the share of correct answers against training tokens, for runs of train.py."""

import argparse
import json
from pathlib import Path

from matplotlib import pyplot, ticker


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", type=Path, help="such as curve.svg")
    parser.add_argument("runs", nargs="+", metavar="LABEL=DIRECTORY")
    args = parser.parse_args()
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "kgen"})
    figure, axes = pyplot.subplots(figsize=(7, 4), layout="constrained")
    for number, run in enumerate(args.runs):
        label, _, directory = run.rpartition("=")
        points = [json.loads(line) for line in Path(directory, "curve.jsonl").read_text().splitlines()]
        millions = [point["tokens"] / 1e6 for point in points]
        for kernels, line in (("real", "o-"), ("generated", "o:")):
            shares = [point[kernels]["correct"] for point in points]
            axes.plot(millions, shares, line, color=f"C{number}", label=f"{label or directory}: on {kernels} kernels")
    axes.set(xlabel="training tokens, in millions", ylabel="correct", xlim=(0, None), ylim=(0, 1))
    axes.yaxis.set_major_formatter(ticker.PercentFormatter(1))
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(args.picture, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
