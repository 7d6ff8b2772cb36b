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

# It keeps the compiler busy for hours, where a loop in the kernel would soon run out of steps.
STALLS = "#define A0 +0\\n" + "".join(f"#define A{n + 1} A{n} A{n}\\n" for n in range(50)) + "#if A50\\n#endif\\n"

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
            "sise": lambda: kgen.generate(1, sise="small"),
            "rust": lambda: kgen.Judge("rust"),
            "time_out": lambda: kgen.Judge(time_out=3),
            "brutal": lambda: kgen.problems(difficulty="brutal"),
            "tokenizer": lambda: kgen.problems(max_tokens=100),
            "shard": lambda: kgen.problems(shard=(2, 2)),
            "a list": lambda: kgen.Judge().score(record, "void f() {}"),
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


def test_a_setting_that_cannot_be_honoured_is_an_error(python):
    python("""
        from functools import partial

        lower, generate = partial(kgen.lower, SCALE), partial(kgen.generate, 1)
        problems = lambda target: partial(kgen.problems, target)
        files = dict(format="json", file_bytes=9, folder_records=9)
        for call, settings in [
            (lower, dict(files, seed=1, categories=["math"], features={"if": 2}, size="small", split=[1, 1, 1])),
            (generate, dict(files, split=[1, 1, 1], settings={}, jobs=1.5)),
            (problems("cpp"), dict(files, emit=["llvm"], split="val", task="sing", chat="no", tokenizer="", shard=3)),
            (partial(kgen.problems, tokenizer="words"), dict(max_tokens=-1)),
            (partial(kgen.problems, shares=[9, 1, 0]), dict(split="test")),
            (partial(kgen.problems, shares=[9, 1, 0]), dict(split=[1, 1, 1])),
            (problems("llvm"), dict(quoted_python=True)),
            (problems("backward"), dict(backward=False, verify="compile")),
            (kgen.Judge, dict(seed=-1, timeout=1.5, fresh_inputs=True, memory_mb=2**32 + 300, self_contained="no")),
        ]:
            for name, value in settings.items():
                with pytest.raises(kgen.UsageError, match=name):
                    call(**{name: value})
        with pytest.raises(kgen.UsageError, match="never self-contained"):
            kgen.Judge("backward", self_contained=True)
    """)


def test_numpy_values_are_settings(python):
    python("""
        import numpy as np

        def results(whole, real, flag, listed):
            text = dict(emit=listed(["cpp"]), verify="none", jobs=whole(1))
            records = list(kgen.generate(whole(2), seed=whole(5), categories={"math": real(0.5)}, **text))
            options = dict(chat=flag(True), shard=listed([1, 2]), split=listed([2.0, 1.0, 1.0]), seed=whole(3))
            record = kgen.lower(SCALE, backward=flag(True), opt=whole(1))
            judge = kgen.Judge(seed=whole(7), fresh_inputs=whole(40), timeout=real(20), self_contained=flag(False))
            verdicts = judge.score(record, listed([record["cpp_forward"]]))
            assert verdicts[0].correct
            return records, take(kgen.problems(**options, **text), 1), record, verdicts

        assert results(np.int64, np.float32, np.bool_, np.array) == results(int, float, bool, list)
    """)


def test_problems_keep_to_one_split_of_a_dataset(python, kgen, tmp_path):
    splits = {}
    for shares in ("98,1,1", "2,1,1"):
        settings = ["--emit", "cpp", "--verify", "none", "--size", "small", "--split", shares]
        kgen("batch", "-n", 400, *settings, "--checkpoint", tmp_path / shares)
        splits[shares] = {
            name: [record["id"] for record in records_of(tmp_path / shares / "data" / f"{name}-00000.jsonl")]
            for name in ("train", "validation", "test")
        }
    (tmp_path / "splits.json").write_text(json.dumps(splits))
    python("""
        usual, even = json.loads(Path("splits.json").read_text()).values()
        for ids, options in [
            (usual["train"], {}),
            (usual["validation"], dict(split="validation")),
            (usual["test"], dict(split="test")),
            (even["train"], dict(split=[2, 1, 1])),
            (even["train"], dict(split="2,1,1")),
            (even["test"], dict(split="test", shares=(2, 1, 1))),
        ]:
            rows = kgen.problems(size="small", verify="none", **options)
            assert [row["id"] for row in take(rows, len(ids))] == ids, options
    """)


def test_every_process_of_a_trainer_reads_the_same_stream(python):
    """scripts/checks/grpo_groups.py runs TRL itself."""
    python("""
        from datasets.distributed import split_dataset_by_node

        ids = lambda rows, count: [row["id"] for row in take(rows, count)]
        stream = kgen.problems(size="small", verify="none")
        # Accelerate gives each process shards of its own, if there are enough, and otherwise a slice of each batch.
        assert stream.n_shards == 1
        first = ids(stream, 6)
        other = pickle.loads(pickle.dumps(stream))
        other.set_epoch(1)
        assert ids(other, 6) == first
        assert [ids(split_dataset_by_node(stream, rank, 2), 3) for rank in (0, 1)] == [first[::2], first[1::2]]
    """)


def test_one_reward_scores_a_batch_of_every_target_in_both_forms(python):
    python("""
        targets = ["cpp", "cuda", "llvm", "python", "backward"]
        reward = pickle.loads(pickle.dumps(kgen.Reward(fresh_inputs=8)))
        for chat, nothing in ((False, ""), (True, [dict(role="assistant", content="")])):
            rows = [take(kgen.problems(it, seed=chat + 1, chat=chat, difficulty="easy"), 1)[0] for it in targets]
            assert [json.loads(row["record"])["target"] for row in rows] == targets
            batch = [row for row in rows for _ in range(2)]
            columns = {key: [row[key] for row in batch] for key in ("id", "record", "difficulty")}
            answers = [answer for row in rows for answer in (row["completion"], nothing)]
            prompts = [row["prompt"] for row in batch]
            assert reward(prompts=prompts, completions=answers, trainer_state=None, **columns) == [1, 0] * len(targets)
        with pytest.raises(kgen.UsageError, match="asks for cuda, not cpp"):
            kgen.Reward("cpp")(completions=answers, **columns)
    """)


def test_one_reward_scores_a_batch_of_mixed_tasks_and_targets(python):
    python("""
        kinds = [("cpp", "translate"), (None, "predict"), ("python", "translate"), ("cuda", "predict")]
        rows = [take(kgen.problems(it, task=task, seed=7, difficulty="easy"), 2) for it, task in kinds]
        assert "```python" in rows[1][0]["prompt"] and "__global__" in rows[3][0]["prompt"]
        records = [first["record"] for first, _ in rows for _ in range(2)]
        answers = [row["completion"] for pair in rows for row in pair]
        rewards = kgen.Reward(fresh_inputs=4)(completions=answers, record=records)
        assert rewards[::2] == [1] * 4 and max(rewards[1::2]) < 1

        record = json.loads(records[2])
        del record["task"]
        assert kgen.Judge(task="predict").score(record, answers[2:3])[0].correct
        with pytest.raises(kgen.UsageError, match="asks for predict, not translate"):
            kgen.Judge(task="translate").score(records[2], [""])
        with pytest.raises(kgen.UsageError, match="needs examples"):
            kgen.problems(task="predict", verify="compile")
    """)


def test_a_judge_lends_no_helper_that_a_row_asks_for(python):
    python("""
        rows = kgen.problems(difficulty="easy", features={"helper_call": 100})
        row = next(row for row in rows if "_0(" in row["completion"])
        record = json.loads(row["record"])
        answers = [row["completion"], record["cpp_forward"]]
        judge = kgen.Judge(fresh_inputs=4)
        for given in (row, row["record"], record, json.dumps(row)):
            assert [it.reason for it in judge.score(given, answers)] == ["correct", "compile_error"]
        with pytest.raises(kgen.UsageError, match="asks for a self-contained answer"):
            kgen.Judge(self_contained=False).score(row, answers)
        with pytest.raises(kgen.UsageError, match="unknown task 'sing'"):
            judge.score(record | {"task": "sing"}, answers)

        del record["task"], record["target"], record["self_contained"]
        assert [it.correct for it in judge.score(record, answers)] == [True, True]
        assert kgen.Reward(fresh_inputs=4)(completions=answers, record=[record] * 2) == [1, 0]
    """)


def test_only_what_cannot_be_judged_has_no_reward(python):
    python("""
        (row,) = take(kgen.problems(difficulty="easy"), 1)
        malformed = [None, float("nan"), 5, b"void", object(), [], [None], {}, [{"content": 5}]]
        verdicts = kgen.Judge(fresh_inputs=4).score(row, malformed)
        assert [(it.correct, it.reason, it.reward) for it in verdicts] == [(False, "empty", 0)] * len(malformed)

        broken = json.loads(row["record"])
        for output in broken["examples"][0]["outputs"]:
            output["values"] = [1 if value == 0 else 0 for value in output["values"]]
        reward = kgen.Reward(fresh_inputs=4)
        answers, records = [row["completion"], None] * 2, [row["record"]] * 2 + [broken] * 2
        assert reward(completions=answers, record=records) == [1, 0, None, None]
        for records in ([None], [float("nan")], None):
            with pytest.raises(kgen.UsageError, match="`record`"):
                reward(completions=[""], record=records)
    """)


def test_a_reward_that_can_judge_nothing_fails_at_once(python):
    python("""
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
        with pytest.raises(kgen.UsageError, match="only on a GPU"):
            kgen.Reward("ptx")
        (cpp,) = take(kgen.problems(difficulty="easy"), 1)
        ptx = json.loads(cpp["record"]) | {"target": "ptx", "ptx": ".version 7.8"}
        reward = kgen.Reward(fresh_inputs=4)
        with pytest.raises(kgen.UsageError, match="only on a GPU"):
            reward(completions=[""], record=[ptx])
        assert reward(completions=["", cpp["completion"]], record=[ptx, cpp["record"]]) == [None, 1]
        assert reward(completions=[""], record=[ptx]) == [None]
    """)


def test_problems_are_seeded_sharded_and_filtered(python, tmp_path):
    write_tokenizer(tmp_path / "words")
    python("""
        ids = lambda **options: [row["id"] for row in take(kgen.problems(size="small", **options), 6)]
        assert ids(seed=1) == ids(seed=1, jobs=1)
        assert len({*ids(seed=1, shard=(0, 2)), *ids(seed=1, shard=(1, 2)), *ids(seed=2)}) == 18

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


def test_a_batch_keeps_its_order_however_it_is_asked(python):
    python("""
        import asyncio

        rows = [row for it in ("cpp", "python") for row in take(kgen.problems(it, difficulty="easy"), 2)]
        pairs = [(row, other["completion"]) for other in rows for row in rows]
        batch, answers = zip(*pairs)
        right = [row["completion"] == answer for row, answer in pairs]
        reward = kgen.Reward(fresh_inputs=4)
        verdicts = reward.score_batch(batch, answers)
        assert [it.correct for it in verdicts] == right

        async def main():
            singly = await asyncio.gather(*(reward.score_async(row, [answer]) for row, answer in pairs))
            assert [it for (it,) in singly] == verdicts == await reward.score_batch_async(batch, answers)
            rewards = await reward.call_async(completions=answers, record=[row["record"] for row in batch])
            assert rewards == [it.reward for it in verdicts]

        asyncio.run(main())
        with pytest.raises(kgen.UsageError, match="there are 1 and 16"):
            reward.score_batch(batch, [""])
        with pytest.raises(kgen.Error, match="python_source"):
            reward.score_batch([rows[0], {"id": "0"}], ["", ""])

        record, wrong = kgen.lower(SCALE, emit=["cpp"]), [SCALE.replace("x + x", "x")]
        judge = kgen.Judge("python")
        assert judge.score(record, wrong, seed=5) == kgen.Judge("python", seed=5).score(record, wrong)
        assert judge.score(record, wrong, seed=5) != judge.score(record, wrong)
    """)


def test_a_call_that_stalls_holds_up_no_other_and_can_be_withdrawn(python):
    python("""
        import asyncio

        record = kgen.lower(SCALE, emit=["cpp"])
        judge = kgen.Judge(jobs=2, timeout=3600, fresh_inputs=8)

        async def main():
            slow = asyncio.create_task(judge.score_async(record, [STALLS + record["cpp_forward"]]))
            await asyncio.sleep(0)
            (quick,) = await asyncio.to_thread(judge.score, record, [record["cpp_forward"]])
            assert quick.correct and not slow.done()
            slow.cancel()
            assert (await judge.score_async(record, [""]))[0].reason == "empty"

        asyncio.run(main())
        judge.close()  # It does not wait for what was withdrawn.
    """)


def test_no_process_outlives_a_killed_program_even_while_it_is_busy(python):
    output = python(
        """
        record = next(kgen.generate(1, emit=["cpp"], size="small"))
        judge = kgen.Judge(jobs=1, timeout=3600)
        judge.score(record, [])
        idle = len(descendants())
        threading.Thread(target=judge.score, args=(record, [STALLS + record["cpp_forward"]])).start()
        while len(descendants()) == idle:
            time.sleep(0.01)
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
