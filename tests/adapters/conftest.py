"""Each adapter against its real library. scripts/test-adapters installs one and runs these."""

import os
from pathlib import Path

import pytest

os.environ.setdefault("KGEN", str(Path(__file__).resolve().parents[2] / "build" / "kgen"))
os.environ |= {"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "GRADIO_ANALYTICS_ENABLED": "False"}

KINDS = [{"target": "python"}, {"task": "predict"}, {"task": {"repair": 1}}, {"source": "tensor"}]


@pytest.fixture(scope="session")
def rows():
    """Rows of several tasks and sources, each with its right answer in `completion`."""
    import kgen

    return [next(iter(kgen.problems(difficulty="easy", seed=seed, **kind))) for seed, kind in enumerate(KINDS)]


@pytest.fixture(scope="session")
def unjudged_row(rows):
    import json

    record = json.loads(rows[0]["record"])
    return rows[0] | {"record": json.dumps(record | {"python_source": "@wp.kernel\ndef k(x: Unknown):\n    pass\n"})}
