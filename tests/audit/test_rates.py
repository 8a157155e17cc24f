import random

import pytest

from memory_loop.audit.evidence import Tally


def test_one_long_session_is_one_piece_of_evidence():
    assert Tally.of([(500, 0)]).interval == pytest.approx(Tally.of([(1, 0)]).interval)
    assert Tally.of([(1, 0)] * 8 + [(1, 1)] * 2).in_words() == "80% (49–94%)"


def test_a_rare_violation_is_not_rounded_away():
    assert Tally.of([(1, 0)] * 999 + [(1, 1)]).in_words() == "99% (99–99%)"


@pytest.mark.parametrize("sessions", [3, 10, 40])
@pytest.mark.parametrize("broken", [0.05, 0.4])
@pytest.mark.parametrize("correlation", [0.3, 0.99])
def test_the_interval_covers_the_rate_however_alike_a_sessions_steps_are(sessions, broken, correlation):
    chance, rounds, weight = random.Random(12), 600, 1 / correlation - 1

    def session():
        size = 1 + int(chance.lognormvariate(1, 1))
        own = chance.betavariate(broken * weight, (1 - broken) * weight)
        return size, sum(chance.random() < own for _ in range(size))

    intervals = [Tally.of(session() for _ in range(sessions)).interval for _ in range(rounds)]
    # Wilson's interval itself dips below 95% for a few trials of a rare event.
    assert sum(low <= 1 - broken <= high for low, high in intervals) / rounds >= 0.91
