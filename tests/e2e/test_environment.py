"""Episodes of several turns."""

import asyncio
import json
import pickle
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

RIGHT = """@wp.kernel
def scale(x: wp.array[float], k: float, y: wp.array[float]):
    i = wp.tid()
    y[i] = x[i] * k + 1.0
"""
WRONG = RIGHT.replace("+ 1.0", "- 1.0")
MISSPELT = RIGHT.replace("* k", "* gain")


def row_for(package, target, source=RIGHT):
    record = package.lower(source, emit=["cpp"]) | {"task": "translate", "target": target, "self_contained": True}
    return {"prompt": "Write it.", "record": json.dumps(record)}


@pytest.fixture(scope="module")
def row(package):
    return row_for(package, "python")


@pytest.fixture(scope="module")
def env(package):
    with package.Environment(turns=3, jobs=2) as environment:
        yield environment


def test_the_reward_comes_at_the_end(package, env, row):
    assert env.reset(row) == "Write it."
    first = env.step(f"I think so:\n\n```python\n{MISSPELT}```")
    assert (first.reward, first.done, first.reason) == (0, False, "compile_error")
    assert "    4 | y[i] = x[i] * gain + 1.0\n" in first.feedback and "2 tries left" in first.feedback

    second = env.step(WRONG)
    assert (second.reward, second.done) == (0, False)
    got, wanted = map(float, re.search(r"^y\[\d+\] is (\S+), not (\S+),", second.feedback, re.MULTILINE).groups())
    assert wanted - got == pytest.approx(2, abs=1e-3)

    last = env.step(RIGHT)
    assert (last.reward, last.done, last.reason) == (1, True, "correct")
    assert env.finish() == last
    with pytest.raises(package.UsageError, match="is done"):
        env.step(RIGHT)


def test_how_an_episode_ends(env, row):
    assert env.start(row).step(RIGHT).done
    spent = env.start(row)
    assert [spent.step(answer).done for answer in (None, WRONG, WRONG)] == [False, False, True]
    assert spent.reward == 0
    assert [message["role"] for message in spent.messages] == ["user", "assistant"] * 3
    cut_off = env.start(row)
    cut_off.step(WRONG)
    assert (cut_off.finish().reward, cut_off.done, cut_off.turn) == (0, True, 1)
    assert env.start(row).finish().reason == "empty"


def test_a_problem_that_cannot_be_judged_has_no_reward(package, env):
    idle = RIGHT.replace("y[i] =", "unused =")
    step = env.start(row_for(package, "python", idle)).step(idle)
    assert (step.reward, step.done, step.reason) == (None, True, "no_examples")


def test_clangs_errors_come_with_the_answers_own_lines(package, env):
    row = row_for(package, "cpp")
    code = json.loads(row["record"])["cpp_forward"].replace("wp::address(", "wp::address(1, ")
    number, line = next((n, it) for n, it in enumerate(code.splitlines(), 1) if "wp::address(" in it)
    feedback = env.start(row).step(code).feedback
    assert f"line {number}: no matching function for call to 'address'\n{number:5} | {line.strip()}\n" in feedback
    assert "array.h" not in feedback and len(feedback) < 400


def test_the_hidden_tests_are_not_those_of_the_feedback(package, row):
    with package.Environment(seed=7, jobs=1) as env, package.Judge(seed=7, jobs=1) as hidden:
        shown = re.search(r"y\[.*", env.start(row).step(WRONG).feedback).group()
        assert shown not in hidden.score(row, [WRONG])[0].detail
        # It is wrong on the one input that the hidden tests would show, which practice never tries.
        value = re.search(r"; x = \[([^],]*)", hidden.score(row, [WRONG])[0].detail).group(1)
        step = env.start(row).step(RIGHT + f"    if wp.abs(x[i] - {float(value)}) < 1e-6:\n        y[i] = 9e9\n")
    assert (step.reward, step.done, step.reason) == (0, True, "wrong_output")
    assert step.feedback.endswith("It fails a hidden test.") and value not in step.feedback


def test_feedback_on_a_prediction_gives_no_value_away(package, env):
    row = next(iter(package.problems(task="predict", difficulty="easy", categories=["arithmetic"], jobs=1)))
    episode = env.start(row)
    step = episode.step(re.sub(r"(?<=[\[ ])-?\d[\d.e+-]*", "77", row["completion"]))
    assert step.reason == "wrong_output" and not re.search(r"\d", step.feedback.split("\n\n")[0])
    assert episode.step(row["completion"]).reward == 1


def test_a_pickled_episode_goes_on_alone(env, row):
    env.reset(row)
    env.step(WRONG)
    with pickle.loads(pickle.dumps(env)) as twin:
        assert twin.step(MISSPELT) == env.step(MISSPELT)
        assert twin.step(RIGHT).reward == 1
    assert env.step(WRONG).reward == 0


def test_episodes_side_by_side_are_as_they_are_alone(package, env, row):
    answers = [RIGHT, WRONG, MISSPELT, [{"role": "assistant", "content": RIGHT}]]
    alone = [env.start(row).step(answer) for answer in answers]
    assert [step.reward for step in alone] == [1, 0, 0, 1]

    async def together():
        return await asyncio.gather(*(env.start(row).step_async(answer) for answer in answers))

    assert asyncio.run(together()) == alone
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda answer: env.start(row).step(answer), answers)) == alone
    episodes = [env.start(row) for _ in answers]
    assert env.step_batch(episodes, answers) == alone

    with pytest.raises(package.Error):
        env.step_batch([episodes[1], env.start({"prompt": "", "record": "{"})], [RIGHT, RIGHT])
    assert episodes[1].turn == 1


def test_misuse_is_named(package, env, row):
    for call, words in [
        (lambda: package.Environment(turns=0), "turns must be"),
        (lambda: package.Environment(fresh_inputs=0), "fresh_inputs must be"),
        (lambda: env.start(row["record"]), "needs a row"),
        (lambda: env.step_batch([env.start(row)] * 2, [RIGHT] * 2), "each episode once"),
        (lambda: package.Environment().step(RIGHT), "call reset"),
    ]:
        with pytest.raises(package.UsageError, match=words):
            call()
