"""Weighted mixes of problems, and a curriculum that shifts them."""

import itertools
import json
import multiprocessing
from collections import Counter

import pytest
from word_tokenizer import write_tokenizer

QUICK = {"verify": "none", "size": "small", "jobs": 1}
TARGETS = {"cpp": 1, "python": 1}
ATTENTION = {
    "source": "tensor",
    "categories": ["attention"],
    "verify": "none",
}  # Two products and a softmax are not easy.


def take(rows, count):
    return list(itertools.islice(rows, count))


def test_a_mix_has_its_weights_in_every_stretch(package):
    rows = take(package.problems({"cpp": 3, "python": 1, "ptx": 0}, **QUICK), 60)
    assert all(json.loads(row["record"])["target"] == row["part"] for row in rows)
    assert all(4 <= [row["part"] for row in rows[at : at + 20]].count("python") <= 6 for at in range(40))


def test_parts_and_shards_share_no_kernel(package):
    shards = [take(package.problems(TARGETS, shard=(index, 2), **QUICK), 20) for index in (0, 1)]
    assert len({json.loads(row["record"])["metadata"]["index"] for rows in shards for row in rows}) == 40


def test_tasks_mix_with_the_same_columns_and_one_reward(package):
    rows = take(package.problems(task={"translate": 1, "repair": 1}, size="small", jobs=2), 4)
    assert len({tuple(row) for row in rows}) == 1
    assert Counter((row["part"], bool(row["fault"])) for row in rows) == {("translate", False): 2, ("repair", True): 2}
    with package.Reward(fresh_inputs=4) as reward:
        assert (
            reward(completions=[row["completion"] for row in rows], record=[row["record"] for row in rows]) == [1] * 4
        )


def test_a_task_keeps_its_share_where_one_source_lacks_it(package):
    mix = {"task": {"translate": 1, "optimize": 1}, "source": {"warp": 1, "tensor": 1}, "difficulty": "easy"}
    parts = Counter(row["part"] for row in take(package.problems(**mix, jobs=2), 5))
    assert parts.keys() == {"translate/warp", "translate/tensor", "optimize/tensor"} and parts["optimize/tensor"] == 2


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"task": {"translate": 1, "mend": 1}}, "unknown task 'mend'"),
        ({"target": "cuda", "task": {"translate": 1, "repair": 1}}, "only answers in python"),
        ({"task": {"translate": -1}}, "weights of task"),
        ({"task": {"translate": float("nan")}}, "weights of task"),
        ({"task": {}}, "weights of task"),
        ({"task": ["translate"]}, "dict of weights"),
        ({"task": {"translate": 1, "predict": 1}, "verify": "none"}, "needs examples"),
        ({"curriculum": "file"}, "must be a kgen.Curriculum"),
    ],
)
def test_a_mix_that_cannot_be_honoured_is_an_error(package, options, words):
    with pytest.raises(package.UsageError, match=words):
        package.problems(**options)


def test_a_curriculum_moves_to_the_groups_that_teach(package, tmp_path):
    curriculum = package.Curriculum(tmp_path / "curriculum")
    groups = {"cpp": [1, 1, 1], "python": [0.4, 1, None], "cuda": [0, 0.4, 0]}
    parts = []
    for row in itertools.islice(
        package.problems(dict.fromkeys(groups, 1), difficulty="easy", curriculum=curriculum, **QUICK), 120
    ):
        parts.append(row["part"])
        curriculum.report([row] * 3, groups[row["part"]])
    late = Counter(parts[60:])
    assert late["python"] > 45 and late["cpp"] > 0 and late["cuda"] > 0
    assert curriculum.pass_rates() == {"cpp": 1, "python": 0.5, "cuda": 0}


def test_a_difficulty_that_does_not_exist_is_soon_an_error(package):
    with pytest.raises(package.UsageError, match=r"no easy problems: of 10\d\d draws, .* for lacking that difficulty$"):
        take(package.problems(difficulty="easy", **ATTENTION), 1)


def test_a_mix_names_the_part_that_has_nothing_and_the_cause(package, tmp_path):
    write_tokenizer(tmp_path / "words")
    rows = package.problems(TARGETS, tokenizer=tmp_path / "words", max_tokens=1, **QUICK)
    with pytest.raises(package.UsageError, match=r"in the part cpp, .* \d+ for having more than max_tokens"):
        take(rows, 1)


def test_a_curriculum_leaves_out_a_difficulty_that_does_not_exist(package, tmp_path):
    curriculum = package.Curriculum(tmp_path / "curriculum")
    with pytest.warns(UserWarning, match="leaves out the part easy"):
        rows = take(package.problems(curriculum=curriculum, **ATTENTION), 12)
    assert len(rows) == 12 and all(row["part"] == row["difficulty"] != "easy" for row in rows)


class FewStructures:
    """A server with three easy problems and ten hard ones. Of its first 5,000 draws, all are in another split."""

    def ask(self, request, indices, options):
        first, count = {"easy": (100, 3), "hard": (200, 10)}[options["difficulty"]]
        numbers = [first + index // 2 % count if index >= 5000 else None for index in indices]
        return [
            {"structure": f"{it:x}", "value": {"record": f"{{{it}}}"}, "left_out_for": ""}
            if it
            else {"structure": "1", "value": None, "left_out_for": "being in another split"}
            for it in numbers
        ]


def test_a_curriculum_goes_on_when_a_part_runs_out_and_resumes_alike(package, tmp_path):
    curriculum = package.Curriculum(tmp_path / "curriculum")
    parts = tuple(package._mix.Part(name, 1, {"options": {"difficulty": name}}) for name in ("easy", "hard"))
    runs = []
    for _ in range(2):
        rows = package._mix.mixed_rows((0, 1), FewStructures(), parts, curriculum)
        with pytest.warns(UserWarning, match="leaves out the part easy, .* repeating an earlier one"):
            runs.append(take(rows, 13))
        with pytest.raises(package.UsageError, match="in the part hard, these settings give no more new hard"):
            next(rows)
    assert runs[0] == runs[1] and Counter(row["part"] for row in runs[0]) == {"easy": 3, "hard": 10}


def train(rows, curriculum, rank, together, results):
    """Each process has one answer of each group, as under GRPO. Only the groups of `python` are mixed."""
    seen = []
    for row in itertools.islice(rows, 60):
        curriculum.report([row], [rank if row["part"] == "python" else 0])
        seen.append((row["part"], row["id"]))
        if len(seen) % 5 == 0:
            together.wait(120)
    results.put(seen)


def test_processes_that_see_different_rewards_get_one_stream(package, tmp_path):
    curriculum = package.Curriculum(tmp_path / "curriculum")
    rows = package.problems(TARGETS, difficulty="easy", curriculum=curriculum, **QUICK)
    context = multiprocessing.get_context("fork")
    together, results = context.Barrier(2), context.Queue()
    workers = [context.Process(target=train, args=(rows, curriculum, rank, together, results)) for rank in (0, 1)]
    for worker in workers:
        worker.start()
    first, second = (results.get(timeout=300) for _ in workers)
    for worker in workers:
        worker.join()
    assert first == second == [(row["part"], row["id"]) for row in take(rows, 60)]
    assert [part for part, _ in first[30:]].count("python") > 22


def test_rewards_and_episodes_reach_the_curriculum(package, tmp_path):
    curriculum = package.Curriculum(tmp_path / "curriculum")
    first, second = take(package.problems("python", curriculum=curriculum, categories=["arithmetic"], jobs=1), 2)
    with package.Reward(curriculum=curriculum, fresh_inputs=4) as reward:
        reward(completions=[first["completion"], "", "", ""], record=[first["record"]] * 4)
    with package.Environment(curriculum=curriculum, fresh_inputs=4) as env:
        env.start(second).step(second["completion"])
    assert curriculum.pass_rates() == {first["difficulty"]: 0.25, second["difficulty"]: 1}

    (tmp_path / "notes").write_text("no database " * 100)
    with pytest.raises(package.Error, match="cannot keep a curriculum in .*notes"):
        package.Curriculum(tmp_path / "notes")
