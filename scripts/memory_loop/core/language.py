"""English or Korean, chosen once for a command. On the hook's path, so it imports nothing.

A message is written with its translation beside it, so neither can go missing or stale.
"""

from __future__ import annotations

_korean = False
_settled = False


def choose(*, korean: bool) -> None:
    global _korean  # noqa: PLW0603 (one screen, which worker threads write to as well)
    if not _settled:
        _korean = korean


def keep_english() -> None:
    """Stay in English whatever is chosen later: for JSON, and for text that a model reads."""
    global _korean, _settled
    _korean, _settled = False, True


def reset() -> None:
    global _korean, _settled  # noqa: PLW0603
    _korean = _settled = False


def in_korean() -> bool:
    return _korean


def tr(english: str, korean: str) -> str:
    """The message in the chosen language. Call it when the message is shown, never at import."""
    return korean if _korean else english


class Words:
    """A message that is stored, or defined at import, and so keeps both languages until it is shown."""

    __slots__ = ("english", "korean")

    def __init__(self, english: str = "", korean: str = "") -> None:
        self.english = english
        self.korean = korean or english

    def __str__(self) -> str:
        return tr(self.english, self.korean)

    def __repr__(self) -> str:
        return f"Words({self.english!r}, {self.korean!r})"

    def __bool__(self) -> bool:
        return bool(self.english)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Words) and self.english == other.english

    def __hash__(self) -> int:
        return hash(self.english)

    def __add__(self, other: Words) -> Words:
        return Words(self.english + other.english, self.korean + other.korean)
