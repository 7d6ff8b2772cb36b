"""The tutorial's statistics. Its training needs PyTorch, which these tests do without."""

import random

import pytest
from pass_rates import gain_interval, interval, p_value, report


@pytest.mark.parametrize(("rate", "count"), [(0.05, 200), (0.5, 500)])
def test_an_interval_holds_the_true_rate_95_times_in_100(rate, count):
    draw = random.Random(0).random
    intervals = [interval(sum(draw() < rate for _ in range(count)), count) for _ in range(2000)]
    assert sum(low <= rate <= high for low, high in intervals) / 2000 == pytest.approx(0.95, abs=0.02)


def test_a_gains_interval_holds_the_true_gain_95_times_in_100():
    choose = random.Random(0).choices
    changes = [choose([1, -1, 0], [0.15, 0.05, 0.8], k=300) for _ in range(2000)]
    intervals = [gain_interval(it.count(1), it.count(-1), 300) for it in changes]
    assert sum(low <= 0.1 <= high for low, high in intervals) / 2000 == pytest.approx(0.95, abs=0.02)


def test_the_p_value_is_that_of_tossing_coins():
    assert (p_value(7, 1), p_value(1, 7), p_value(0, 0), p_value(3, 3)) == (2 * 9 / 256, 2 * 9 / 256, 1, 1)


def test_the_report_pairs_problems_and_leaves_out_the_unjudged():
    outcomes = {"before": [True, False, False, False, True], "after": [False, True, True, False, None]}
    lines = [
        {"id": str(index), "decoding": "greedy", "stage": stage, "correct": correct}
        for stage, results in outcomes.items()
        for index, correct in enumerate(results)
    ]
    count, _, before, after, gain = report(lines).splitlines()
    assert count.startswith("4 problems, and 1 that")
    assert (before.split()[:2], after.split()[:2]) == (["before", "25.0%"], ["after", "50.0%"])
    assert "+25.0%" in gain and "2 gained, 1 lost" in gain
