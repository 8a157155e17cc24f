import itertools
import random
from fractions import Fraction

import pytest

from memory_loop.core.statistics import Score, can_reach_verdict, compare, sign_flip, t_critical


def from_cells(both, first_only, second_only, neither):
    cells = {(1, 1): both, (1, 0): first_only, (0, 1): second_only, (0, 0): neither}
    return compare([Score(1, *passes) for passes, count in cells.items() for _ in range(count)])


# Newcombe 1998 (paired data), Table III; the last row is from the tests of R's contingencytables.
@pytest.mark.parametrize(
    ("cells", "interval"),
    [
        ((36, 12, 2, 0), (0.0569, 0.3404)),
        ((20, 12, 2, 16), (0.0562, 0.3292)),
        ((54, 0, 0, 0), (-0.0664, 0.0664)),
        ((59, 6, 16, 80), (-0.1186, -0.0046)),
    ],
)
def test_published_intervals(cells, interval):
    assert from_cells(*cells).interval == pytest.approx(interval, abs=5e-5)


def test_the_p_value_decides_even_where_the_interval_excludes_zero():
    comparison = from_cells(59, 6, 16, 80)
    assert (comparison.p_value, comparison.verdict) == (pytest.approx(0.052479, abs=1e-6), "inconclusive")


@pytest.mark.parametrize(
    ("score", "p_value", "verdict"),
    [
        (Score(4, 4, 0), 2 / 70, "helps"),
        (Score(4, 0, 4), 2 / 70, "hurts"),
        (Score(4, 3, 1), 34 / 70, "inconclusive"),
        (Score(4, 2, 2), 1, "inconclusive"),
    ],
)
def test_one_task_gets_fishers_test(score, p_value, verdict):
    comparison = compare([score])
    assert (comparison.p_value, comparison.verdict) == (pytest.approx(p_value), verdict)
    assert "one task" in comparison.method


def test_the_unpaired_interval_squares_and_adds_wilson_limits():
    # Wilson's lower limit for 10 of 10 is 10 / (10 + 1.96 ** 2).
    assert compare([Score(10, 10, 0)]).interval == pytest.approx(
        (1 - 2**0.5 * (1 - 10 / 13.8416), 1), abs=1e-4
    )


def test_sign_flip_agrees_with_trying_every_flip():
    chance = random.Random(1)
    for _ in range(30):
        values = [Fraction(chance.randint(-3, 3), chance.choice([3, 4, 5])) for _ in range(7)]
        sums = [sum(flip) for flip in itertools.product(*((value, -value) for value in values))]
        assert sign_flip(values) == sum(abs(each) >= abs(sum(values)) for each in sums) / 2**7


@pytest.mark.parametrize(
    ("degrees", "value"), [(1, 12.706), (2, 4.303), (5, 2.571), (10, 2.228), (29, 2.045)]
)
def test_t_table(degrees, value):
    assert t_critical(degrees) == pytest.approx(value, abs=1e-3)


def test_repeats_are_no_substitute_for_tasks():
    designs = [(5, 100), (6, 1), (1, 3), (1, 4)]
    assert [can_reach_verdict(*design) for design in designs] == [False, True, False, True]


# How a task's pass rates (with, without) are drawn, and the true mean difference.
WORLDS = {
    "no effect": (lambda chance: (chance.random(),) * 2, 0),
    "no effect, coin flips": (lambda chance: (0.5, 0.5), 0),
    "no effect on average": (lambda chance: chance.choice([(0.9, 0.1), (0.1, 0.9)]), 0),
    "an even effect": (lambda chance: (0.7, 0.4), 0.3),
    "a few tasks gain all": (lambda chance: (1, 0) if chance.random() < 0.2 else (1, 1), 0.2),
    "nearly all gain": (lambda chance: (0.95, 0.05), 0.9),
}


def simulate(world, tasks, repeats, experiments=2000):
    """The share of experiments with a verdict, and the share whose interval holds the truth."""
    draw, truth = WORLDS[world]
    chance = random.Random(f"{world} {tasks} {repeats}")
    verdicts = covered = 0
    for _ in range(experiments):
        rates = [draw(chance) for _ in range(tasks)]
        passes = [[sum(chance.random() < rate for _ in range(repeats)) for rate in pair] for pair in rates]
        comparison = compare([Score(repeats, *pair) for pair in passes])
        verdicts += comparison.verdict != "inconclusive"
        covered += comparison.interval[0] <= truth <= comparison.interval[1]
    return verdicts / experiments, covered / experiments


@pytest.mark.parametrize("repeats", [3, 5])
@pytest.mark.parametrize("tasks", [5, 10, 20, 30])
@pytest.mark.parametrize("world", WORLDS)
def test_false_verdicts_and_coverage(world, tasks, repeats):
    verdicts, coverage = simulate(world, tasks, repeats)
    assert coverage >= 0.93
    assert verdicts <= 0.05 or WORLDS[world][1] != 0
