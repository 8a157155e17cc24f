"""An item, which is one thing to be quizzed on, and the checks of its stored fields. Pure."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from memory_loop.core.clock import parse_day
from memory_loop.core.config import is_texts
from memory_loop.core.language import Words, tr

ACTIVE, SUSPENDED, ARCHIVED = STATUSES = ("active", "suspended", "archived")
LAST_BOX = 4


class Item(NamedTuple):
    """One thing to be quizzed on. Days are YYYY-MM-DD, which compares as dates do; "" is never."""

    id: str
    concept: str
    model_answer: str
    source_ref: str
    due: str
    box: int = 0
    streak_ge_21d: int = 0
    retired: bool = False
    cue: str = ""
    status: str = ACTIVE
    lesson_text: str = ""
    """The lesson as it read when the item was linked to it."""
    lesson_under: list[str] | None = None
    """The headings and lead-in that were above it then. None where that was not recorded."""
    standalone: bool = False
    """The person chose to keep it without a lesson."""
    added_on: str = ""
    misses: int = 0
    """Counted ratings of 1 or 2 in a row."""
    last_reviewed: str = ""
    last_rating: int = 0
    """The first rating on the day `last_reviewed`; later ones were retries."""
    last_sessions: str = ""
    """The sessions that reviewed it that day, a line each."""
    was_struggling: bool = False
    """Whether it was struggling before that day's review, which may have ended that."""
    reviewed_ref: str = ""
    """Its `source_ref` at that review, which tells whether the lesson has been reworded since."""
    position: int = 0
    as_of: str = ""
    """The latest time on its log entries. A new entry that is dated earlier shows that a clock was wrong."""
    extra: Mapping[str, Any] = MappingProxyType({})
    """Keys that another program stored."""

    def to_json(self) -> dict[str, Any]:
        fields = self._asdict()
        if self.lesson_under is None:
            del fields["lesson_under"]
        return {**extra, **fields} if (extra := fields.pop("extra")) else fields

    @staticmethod
    def from_json(fields: Mapping[str, Any]) -> Item:
        if fields.keys() <= _RULES.keys():
            return Item(**fields)
        known = {key: value for key, value in fields.items() if key in _RULES}
        extra = {key: value for key, value in fields.items() if key not in _RULES}
        return Item(**known, extra=extra)


def is_day(value: object) -> bool:
    try:
        return isinstance(value, str) and bool(parse_day(value))
    except ValueError:
        return False


# Not a JSON Schema, because the hook reads items too and may import no third-party code.
_Rule = tuple[Words, Callable[[Any], bool]]
_TEXT: _Rule = (Words("text", "문자열"), lambda value: isinstance(value, str))
_FLAG: _Rule = (Words("true or false", "true 또는 false"), lambda value: isinstance(value, bool))
_COUNT: _Rule = (
    Words("a whole number from 0", "0 이상의 정수"),
    lambda value: type(value) is int and value >= 0,
)
_DAY_OR_NEVER: _Rule = (
    Words('YYYY-MM-DD or ""', 'YYYY-MM-DD 또는 ""'),
    lambda value: value == "" or is_day(value),
)
_RULES: dict[str, _Rule] = {
    **{name: _TEXT for name in Item._fields if name != "extra"},
    **dict.fromkeys(("retired", "standalone", "was_struggling"), _FLAG),
    **dict.fromkeys(("streak_ge_21d", "misses", "last_rating", "position"), _COUNT),
    **dict.fromkeys(("added_on", "last_reviewed"), _DAY_OR_NEVER),
    "due": (Words("a day as YYYY-MM-DD", "YYYY-MM-DD 형식의 날짜"), is_day),
    "box": (
        Words(f"a whole number from 0 to {LAST_BOX}", f"0부터 {LAST_BOX}까지의 정수"),
        lambda value: type(value) is int and 0 <= value <= LAST_BOX,
    ),
    "lesson_under": (Words("a list of texts", "문자열 목록"), is_texts),
    "status": (Words(" or ".join(STATUSES), " 또는 ".join(STATUSES)), lambda value: value in STATUSES),
}


def problem_with(fields: object, *, whole: bool = True) -> str:
    """Why these are not the fields of an item (or, unless `whole`, some of them); "" if they are."""
    if not isinstance(fields, dict):
        return tr("is not an object", "값이 객체가 아닙니다")
    if whole:
        fields = {**dict.fromkeys(("id", "concept", "model_answer", "source_ref", "due")), **fields}
    for key, value in fields.items():
        if key in _RULES and not _RULES[key][1](value):
            return tr(
                f"needs {key} to be {_RULES[key][0]}",
                f"{key} 값이 잘못되었습니다(올바른 값: {_RULES[key][0]})",
            )
    return ""
