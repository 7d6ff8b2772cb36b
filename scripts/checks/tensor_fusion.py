#!/usr/bin/env python3
"""Judge both programs of each tensor record, and give the median ratio of the fused estimate to the unfused one.

Only records whose unfused program has three kernels or more count towards that.
"""

import argparse
import os
import sys
from pathlib import Path
from statistics import median

from dataset import sample_records
from eval_verdicts import judge

ROOT = Path(__file__).resolve().parents[2]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("-n", type=int, default=200, help="records to judge")
    parser.add_argument("--at-most", type=float, default=0.5, help="the highest median that passes")
    parser.add_argument("--kgen", type=Path, default=os.environ.get("KGEN", ROOT / "build/kgen"))
    args = parser.parse_args()

    records = list(sample_records(args.dataset, args.n, 0))
    lines = [{"id": it["id"], "completion": it[field]} for it in records for field in ("cuda_source", "cuda_unfused")]
    verdicts = judge(args.kgen, args.dataset, "cuda", lines)
    failures = [f"{it['id']}: {it['reason']}: {it['detail']}" for it in verdicts if not it["correct"]]
    if failures:
        raise SystemExit("\n".join(failures))
    estimates = [verdict["cost"]["estimate"] for verdict in verdicts]
    ratios = [
        fused / unfused
        for record, fused, unfused in zip(records, estimates[::2], estimates[1::2], strict=True)
        if record["cuda_unfused"].count("__global__") >= 3
    ]
    if not ratios:
        raise SystemExit("no record has three operators")
    print(f"All {len(verdicts)} programs pass.")
    print(f"The median ratio is {median(ratios):.2f}, and {sum(it > 1 for it in ratios)} of {len(ratios)} are above 1.")
    return int(median(ratios) > args.at_most)


if __name__ == "__main__":
    sys.exit(main())
