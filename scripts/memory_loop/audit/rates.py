"""How often a rule was obeyed, and how sure that is. Pure."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from memory_loop.language import tr
from memory_loop.statistics import Interval, wilson


class Tally(NamedTuple):
    opportunities: int = 0
    violations: int = 0
    sessions: int = 0
    """Those with an opportunity."""
    interval: Interval | None = None
    """95%, of the share obeyed."""

    @staticmethod
    def of(sessions: Iterable[tuple[int, int]]) -> Tally:
        """Add up the opportunities and violations of each session.

        The steps of one session may all go the same way, so Wilson's interval is taken over the number
        of sessions. That number is Kish's effective one, which is lower when a few long sessions dominate.
        """
        counts = [each for each in sessions if each[0]]
        if not counts:
            return Tally()
        opportunities, violations = map(sum, zip(*counts))
        effective = opportunities**2 / sum(size**2 for size, _ in counts)
        rate = 1 - violations / opportunities
        return Tally(opportunities, violations, len(counts), wilson(rate * effective, effective))

    @property
    def rate(self) -> float | None:
        """The share obeyed. None if the rule never came up."""
        return 1 - self.violations / self.opportunities if self.opportunities else None

    def in_words(self) -> str:
        if self.rate is None or self.interval is None:
            return tr("never came up", "기회 없음")
        low, high = map(_percent, self.interval)
        return f"{_percent(self.rate)}% ({low}–{high}%)"

    def to_json(self) -> dict[str, object]:
        return {
            "opportunities": self.opportunities,
            "violations": self.violations,
            "sessions": self.sessions,
            "rate": None if self.rate is None else round(self.rate, 4),
            "interval": self.interval and [round(end, 4) for end in self.interval],
        }


def _percent(share: float) -> int:
    """Rounded, but never up to 100 or down to 0."""
    exact = round(share * 100, 6)
    return min(99, max(1, round(exact))) if 0 < exact < 100 else round(exact)
