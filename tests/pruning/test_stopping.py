"""The stratified test, and the rule that stops an ablation, against simulated agents."""

import random

import pytest

from memory_loop.core.statistics import Score, compare_stratified, failure_bound, wilson
from memory_loop.pruning.ablation.stopping import CLEAN_RUNS, has_verdict, next_pair


@pytest.mark.parametrize(
    ("passes", "p_value", "verdict"),
    [
        ([(5, 0)], 0.00794, "helps"),
        ([(5, 0), (5, 0)], 0.0000315, "helps"),
        ([(5, 0), (5, 5)], 0.00794, "helps"),
        ([(0, 5), (5, 5)], 0.00794, "hurts"),
        ([(4, 2), (5, 3), (3, 1)], 0.0540, "inconclusive"),
        ([(5, 0), (0, 5)], 1, "inconclusive"),
    ],
)
def test_the_stratified_test(passes, p_value, verdict):
    comparison = compare_stratified([Score(5, *each) for each in passes])
    assert (comparison.p_value, comparison.verdict) == (pytest.approx(p_value, rel=1e-3), verdict)
    assert comparison.interval[0] <= comparison.difference <= comparison.interval[1]


def test_a_p_value_of_exactly_one_in_twenty_is_no_verdict():
    assert compare_stratified([Score(3, 3, 0), Score(1, 1, 0)]).verdict == "inconclusive"


def test_what_clean_runs_allow():
    assert [round(100 * failure_bound(runs)) for runs in (4, 14, 29)] == [53, 19, 10]
    assert 0.8**CLEAN_RUNS < 0.05 < 0.8 ** (CLEAN_RUNS - 1)


def test_the_wilson_interval():
    # Newcombe 1998 (single proportion), Table II.
    assert wilson(81, 263) == pytest.approx((0.2553, 0.3662), abs=5e-5)


def ablate(rates, seed=0):
    """Each correction has its pass rates with and without the rule. Gives the verdict and the scores."""
    chance, scores = random.Random(seed), [Score(0, 0, 0)] * len(rates)
    while (index := next_pair(scores)) is not None:
        passes = (chance.random() < rate for rate in rates[index])
        scores[index] = Score(*map(sum, zip(scores[index], (1, *passes))))
    return compare_stratified(scores).verdict if has_verdict(scores) else "inconclusive", scores


def runs(scores):
    return 2 * sum(score.pairs for score in scores)


@pytest.mark.parametrize("rates", [[(1, 0)], [(1, 0)] * 2, [(1, 0)] * 7, [(1, 1), (1, 0)], [(1, 0), (1, 1)]])
def test_a_plainly_needed_rule_takes_at_most_ten_runs(rates):
    verdict, scores = ablate(rates)
    assert verdict == "helps"
    assert runs(scores) <= 10


def test_a_rule_that_seems_needless_gets_enough_runs_to_be_dropped():
    assert ablate([(1, 1)] * 2) == ("inconclusive", [Score(14, 14, 14)] * 2)


def test_it_gives_up_on_a_correction_that_never_passes():
    assert runs(ablate([(0, 0)])[1]) == 16


def test_hurts_waits_for_every_correction():
    assert ablate([(0, 1), (1, 1)]) == ("hurts", [Score(5, 0, 5), Score(5, 5, 5)])
    assert ablate([(0, 1), (1, 0)])[0] == "inconclusive"
    assert not has_verdict([Score(6, 0, 6), Score(0, 0, 0)])


@pytest.mark.parametrize(
    ("rates", "trials"),
    [([0.5], 2000), ([0.8], 1000), ([0.2], 1000), ([0.5, 0.5], 600), ([0.5, 0.9, 1], 400), ([0.5] * 4, 200)],
)
def test_false_verdicts(rates, trials):
    verdicts = [ablate([(rate, rate) for rate in rates], seed)[0] for seed in range(trials)]
    assert 1 - verdicts.count("inconclusive") / trials <= 0.05


def test_it_finds_the_rule_of_an_agent_that_is_sometimes_wrong():
    assert [ablate([(0.9, 0.1)], seed)[0] for seed in range(300)].count("helps") >= 0.95 * 300
