"""The Python package, used from outside the checkout. With KGEN_WHEEL set, it is that wheel's."""

import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
import warp_oracle
from batch_tools import records_of, wait_until
from conftest import KGEN, ROOT
from word_tokenizer import write_tokenizer

PRELUDE = '''
import itertools, json, os, pickle, signal, threading, time
from pathlib import Path
import kgen, pytest

SCALE = """import warp as wp

@wp.func
def twice(x: float):
    return x + x

@wp.kernel
def scale(x: wp.array[float], k: float):
    i = wp.tid()
    if k > 0.0:
        x[i] = twice(x[i]) * k

wp.init()
"""

def take(rows, count):
    return list(itertools.islice(rows, count))

def descendants(process=os.getpid()):
    files = Path(f"/proc/{process}/task").glob("*/children")
    children = [int(word) for file in files for word in file.read_text().split()]
    return children + [deeper for child in children for deeper in descendants(child)]
'''


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    variables = {name: value for name, value in os.environ.items() if not name.startswith(("KGEN", "VIRTUAL_ENV"))}
    if "KGEN_WHEEL" not in os.environ:
        return variables | {"KGEN": str(KGEN), "PYTHONPATH": str(ROOT / "python")}
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", "-t", folder, os.environ["KGEN_WHEEL"]], check=True)
    return variables | {"PYTHONPATH": str(folder)}


@pytest.fixture
def python(environment, tmp_path):
    def run(script, status=0):
        (tmp_path / "script.py").write_text(PRELUDE + textwrap.dedent(script))
        command = [sys.executable, "script.py"]
        result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=300)
        assert result.returncode == status, result.stdout + result.stderr
        return result.stdout

    return run


def test_the_command_runs_the_main_job(environment, tmp_path):
    for words in (["batch", "-n", "5", "--checkpoint", "dataset"], ["validate", "--deep", "dataset"]):
        subprocess.run([sys.executable, "-m", "kgen", *words], cwd=tmp_path, env=environment, check=True)
    assert len(records_of(tmp_path / "dataset")) == 5


@pytest.mark.parametrize(("count", "verify"), [(6, "run"), (1500, "none")])
def test_generate_gives_the_records_of_a_batch(python, kgen, tmp_path, count, verify):
    settings = ["--emit", "cpp", "--verify", verify, "--size", "small", "-c", "arithmetic", "--warp-version", "1.19.0"]
    result = kgen("batch", "-n", count, "-s", 5, *settings, "--checkpoint", tmp_path / "dataset", "--json")
    assert count < 100 or json.loads(result.stdout)["duplicates"] > 0
    output = python(f"""
        settings = dict(emit=["cpp"], verify={verify!r}, size="small", categories=["arithmetic"], warp_version="1.19.0")
        print(json.dumps(list(kgen.generate({count}, seed=5, **settings))))
        assert descendants() == []
    """)
    assert json.loads(output) == sorted(records_of(tmp_path / "dataset"), key=lambda it: it["metadata"]["index"])


def test_lower_gives_warps_text(python, warp):
    record = json.loads(python(f"print(json.dumps(kgen.lower(SCALE, warp_version={warp.version!r})))"))
    assert "wp.init" not in record["python_source"]
    assert warp.call(warp_oracle.text_faults, record) == []


def test_faults_are_exceptions_that_name_the_cause(python):
    python("""
        with pytest.raises(kgen.Refused, match="line 11: `j`") as refusal:
            kgen.lower(SCALE.replace("* k", "* j"))
        assert pickle.loads(pickle.dumps(refusal.value)).reason == "undefined_name"
        two = SCALE + SCALE[SCALE.index("@wp.kernel"):].replace("scale", "other")
        with pytest.raises(kgen.Refused, match="several kernels"):
            kgen.lower(two)
        record = kgen.lower("\\ufeff" + two.replace("\\n", "\\r\\n"), kernel="scale")
        assert record == kgen.lower(SCALE) == kgen.lower(record["python_source"])
        for cause, call in {
            "sise": lambda: next(kgen.generate(1, sise="small")),
            "rust": lambda: kgen.Judge("rust"),
            "time_out": lambda: kgen.Judge(time_out=3),
            "brutal": lambda: kgen.problems(difficulty="brutal"),
            "tokenizer": lambda: kgen.problems(max_tokens=100),
            "shard": lambda: kgen.problems(shard=(2, 2)),
            "a list": lambda: kgen.Judge().score(record, "void f() {}"),
            "completion 1": lambda: kgen.Judge().score(record, ["", 5]),
            "`record`": lambda: kgen.Reward()(prompts=["a"], completions=["b"]),
        }.items():
            with pytest.raises(kgen.UsageError, match=cause):
                call()
    """)


def test_rewards_come_from_tests_that_doing_nothing_fails(python):
    python("""
        record = kgen.lower(SCALE)
        right = record["cpp_forward"]
        idle = right[: right.index("{")] + "{}"
        sometimes = kgen.lower(SCALE.replace("k > 0.0", "k > 0.0 and x.shape[0] % 2 == 0"))["cpp_forward"]
        before = descendants()
        with kgen.Judge(target="cpp") as judge:
            verdicts = judge.score(record, [right, sometimes, idle, "", "void f( {\\ud800", right])
        reasons = [it.reason for it in verdicts[:5]]
        assert reasons == ["correct", "wrong_output", "wrong_output", "empty", "compile_error"]
        assert verdicts[2].tests_passed > 0  # Where k is negative.
        rewards = [it.reward for it in verdicts]
        assert 0 < rewards.pop(1) < 0.5
        assert rewards == [1, 0, 0, 0, 1]
        assert descendants() == before
    """)


@pytest.mark.parametrize("target", ["cpp", "cuda", "llvm", "python", "backward"])
def test_reward_takes_the_columns_of_problems_in_both_forms(python, target):
    python(f"""
        reward = pickle.loads(pickle.dumps(kgen.Reward({target!r})))
        for chat, nothing in ((False, ""), (True, [dict(role="assistant", content="")])):
            rows = take(kgen.problems({target!r}, seed=chat + 1, chat=chat, difficulty="easy"), 2)
            batch = [row for row in rows for _ in range(2)]
            columns = dict((key, [row[key] for row in batch]) for key in ("id", "record", "difficulty"))
            answers = [answer for row in rows for answer in (row["completion"], nothing)]
            prompts = [row["prompt"] for row in batch]
            assert reward(prompts=prompts, completions=answers, trainer_state=None, **columns) == [1, 0, 1, 0]
    """)


def test_problems_are_seeded_sharded_and_filtered(python, tmp_path):
    write_tokenizer(tmp_path / "words")
    python("""
        ids = lambda **options: [row["id"] for row in take(kgen.problems(size="small", **options), 6)]
        assert ids(seed=1) == ids(seed=1, jobs=1)
        assert len({*ids(seed=1, shard=(0, 2)), *ids(seed=1, shard=(1, 2)), *ids(seed=2)}) == 18
        stream = kgen.problems(size="small")
        assert len({row["id"] for part in range(3) for row in take(stream.shard(3, part), 3)}) == 9

        sizes = lambda level: sorted(row["chars"] for row in take(kgen.problems(difficulty=level), 5))
        assert sizes("easy")[2] < sizes("medium")[2] < sizes("hard")[2]
        for row in take(kgen.problems(tokenizer="words", max_tokens=300), 4):
            assert row["tokens"] == len(row["prompt"].split()) + len(row["completion"].split()) <= 300
    """)


def test_a_judge_serves_threads_and_forks_and_outlives_its_processes(python):
    python("""
        from concurrent.futures import ThreadPoolExecutor
        import multiprocessing

        records = list(kgen.generate(3, emit=["cpp"], size="small"))
        judge = kgen.Judge()

        def is_right(number):
            record = records[number % 3]
            return [it.correct for it in judge.score(record, [record["cpp_forward"], ""])] == [True, False]

        assert is_right(0)
        with multiprocessing.get_context("fork").Pool(2) as pool:
            assert all(pool.map(is_right, range(4)))
        with ThreadPoolExecutor(4) as pool:
            assert all(pool.map(is_right, range(8)))
        for victims in (slice(1, None), slice(0, 1)):  # Its workers, then the server.
            for process in descendants()[victims]:
                os.kill(process, signal.SIGKILL)
            assert is_right(1)
    """)


def test_no_process_outlives_a_killed_program(python):
    output = python(
        """
        record = next(kgen.generate(1, emit=["cpp"]))
        judge = kgen.Judge()
        judge.score(record, [record["cpp_forward"]])
        print(descendants(), flush=True)
        os.kill(os.getpid(), signal.SIGKILL)
        """,
        status=-9,
    )
    processes = json.loads(output)
    assert len(processes) >= 2
    wait_until(lambda: not any(map(is_running, processes)))


def is_running(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False
