"""prune's search, against simulated agents."""

import random

import pytest

from memory_loop.pruning.prune.search import Outcome, Search, Setback


def needs(*rules, otherwise=1.0, noise=0.0):
    """A correction that fails at the rate `otherwise` once all these rules are gone."""
    return lambda out: otherwise if rules and set(rules) <= out else noise


class Agent:
    """Remembers each run, as the log of trials does."""

    def __init__(self, failure_rates, seed=0):
        self.failure_rates, self.chance, self.runs = failure_rates, random.Random(seed), {}

    def __call__(self, out, probes):
        out = frozenset(out)
        for probe in probes:
            if (out, probe) not in self.runs:
                rate = self.failure_rates[probe.correction](out)
                failed = rate is not None and self.chance.random() < rate
                self.runs[out, probe] = (
                    Outcome.ERROR if rate is None else Outcome("fail" if failed else "pass")
                )
            yield self.runs[out, probe]

    def outcomes(self, out, correction):
        return [
            outcome
            for (variant, probe), outcome in self.runs.items()
            if variant == set(out) and probe.correction == correction
        ]


def search(world, seed=0, owners=None):
    """Unless `owners` says otherwise, the rule "A" owns the correction "a". One named "loose" has no rule."""
    agent = Agent(world, seed)
    owners = owners or {name.upper(): [name] for name in world if name != "loose"}
    return Search(owners, {name: 14 if name == "loose" else 1 for name in world}, agent).run(), agent


@pytest.mark.parametrize(
    ("world", "dropped"),
    [
        ({"a": needs("A"), "b": needs()}, "B"),
        ({"a": needs("A", "B"), "b": needs("A", "B")}, "B"),
        ({name: needs("A", "B", "C") for name in "abc"}, "BC"),
        ({"a": needs("A", "C"), "b": needs("B", "D"), "c": needs("A", "C"), "d": needs("B", "D")}, "CD"),
        ({"a": needs("A", "B"), "b": needs("B")}, "A"),
        ({"a": needs(), "b": needs("A", "B")}, "A"),
        ({"a": needs("B"), "b": needs(), "c": needs()}, "C"),
        ({"a": needs(), "b": needs(), "c": needs(), "loose": needs("B")}, "AC"),
        ({"a": needs(), "b": needs(), "c": needs(), "loose": needs("B", "C")}, "AC"),
    ],
    ids=[
        "needed and useless",
        "a pair",
        "a triple",
        "two pairs",
        "covered by a needed rule",
        "covered one way",
        "linked to the wrong rule",
        "an unlinked correction",
        "an unlinked correction with two rules",
    ],
)
def test_what_is_dropped_is_safe_as_a_whole(world, dropped):
    found, agent = search(world)
    assert "".join(found.dropped) == dropped
    assert not any(rate(set(found.dropped)) for rate in world.values())
    for name in world if found.dropped else ():
        outcomes = agent.outcomes(found.dropped, name)
        assert set(outcomes) == {Outcome.PASS}
        assert len(outcomes) == 14 or name.upper() not in found.dropped


def test_of_exact_copies_with_one_correction_the_first_stays():
    found, _ = search({"c": needs("A", "B", "C")}, owners={name: ["c"] for name in "ABC"})
    assert (found.dropped, found.kept) == (["B", "C"], {"A": Setback("c", Outcome.FAIL)})


def test_every_correction_of_a_rule_must_hold():
    found, _ = search({"one": needs(), "two": needs("A")}, owners={"A": ["one", "two"]})
    assert found.kept == {"A": Setback("two", Outcome.FAIL, is_alone=True)}


def test_a_needed_rule_costs_two_runs_and_a_lone_useless_one_fourteen():
    assert [len(search({"a": rate})[1].runs) for rate in (needs("A"), needs())] == [2, 14]


def test_an_error_is_no_pass():
    found, _ = search({"a": needs("A", otherwise=None), "b": needs()})
    assert (found.dropped, found.kept["A"].outcome) == (["B"], Outcome.ERROR)


@pytest.mark.parametrize(("rate", "outcome"), [(1.0, Outcome.FAIL), (None, Outcome.ERROR)])
def test_nothing_is_proposed_while_a_correction_cannot_pass(rate, outcome):
    found, _ = search({"a": needs(), "loose": needs(noise=rate)})
    assert (found.dropped, found.obstacle) == ([], Setback("loose", outcome))


ONE_IN_FIVE = {
    "alone": ({"a": needs("A", otherwise=0.2)}, "A"),
    "among useless rules": ({"a": needs("A", otherwise=0.2), **{name: needs() for name in "bc"}}, "A"),
    "a pair": ({"a": needs("A", "B", otherwise=0.2), **{name: needs() for name in "bc"}}, "AB"),
    "a triple": ({name: needs("A", "B", "C", otherwise=0.2) for name in "abc"}, "ABC"),
    "unlinked": ({"loose": needs("B", otherwise=0.2), **{name: needs() for name in "abc"}}, "B"),
}


@pytest.mark.parametrize("name", ONE_IN_FIVE)
def test_at_most_one_in_twenty_is_dropped_of_the_rules_that_prevent_one_failure_in_five(name):
    world, needed = ONE_IN_FIVE[name]
    trials = 6000
    wrong = sum(set(needed) <= set(search(world, seed)[0].dropped) for seed in range(trials))
    assert wrong / trials <= 0.05


def test_a_flaky_correction_seldom_costs_another_rule_its_drop():
    world = {"a": needs(), "b": needs(), "loose": needs(noise=0.2)}
    found = [search(world, seed)[0] for seed in range(300)]
    assert sum(each.dropped == ["A", "B"] for each in found) >= 0.75 * 300
    assert sum(each.flaky == ["loose"] for each in found) >= 0.8 * 300


def test_a_flaky_correction_still_guards_the_rule_that_it_needs():
    world = {"a": needs(), "b": needs(), "loose": needs("A", otherwise=0.9, noise=0.2)}
    assert not any("A" in search(world, seed)[0].dropped for seed in range(300))
