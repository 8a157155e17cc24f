"""What obeying one rule looks like. Pure."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from memory_loop.core.language import Words
from memory_loop.monitors import regexes
from memory_loop.monitors.conditions import Clause, Condition, conditions_in, one_or_all
from memory_loop.monitors.conditions.kind import alternatives

_AWAITED = ("after", "then")
_ROLES = ("when", "must", "never", "after", "since", "then")
_NEVER = "never"


class Awaited(tuple[Condition, ...]):
    """The conditions of `after` or `then`. Any one of them will do."""

    def to_json(self) -> object:
        return one_or_all([condition.to_json() for condition in self])

    def __str__(self) -> str:
        return " | ".join(map(str, self))


class Monitor(NamedTuple):
    id: str
    lesson: str
    when: Condition
    must: Condition | None = None
    never: Condition | None = None
    after: Awaited = Awaited()
    since: Condition | None = None
    then: Awaited = Awaited()
    is_never_stale: bool = False
    """Whether `after` holds for good once it is met."""
    unless_asked: tuple[str, ...] = ()

    @classmethod
    def from_json(cls, spec: Mapping[str, Any]) -> Monitor:
        """The monitor of a `spec` that has passed schemas/monitor.json."""
        given = {role: spec[role] for role in _ROLES if spec.get(role, _NEVER) != _NEVER}
        roles: dict[str, Any] = {
            role: Awaited(conditions_in(value)) if role in _AWAITED else Condition.from_json(value)
            for role, value in given.items()
        }
        return cls(
            spec.get("id", ""),
            spec.get("lesson", ""),
            **roles,
            is_never_stale=spec.get("since") == _NEVER,
            unless_asked=alternatives(spec.get("unless", {}).get("asked", ())),
        )

    @property
    def roles(self) -> dict[str, Condition | Awaited]:
        return {role: value for role in _ROLES if (value := getattr(self, role))}

    @property
    def conditions(self) -> list[tuple[str, Condition]]:
        """Each condition, after the key that it stands under."""
        return [
            (role, condition)
            for role, value in self.roles.items()
            for condition in (value if isinstance(value, Awaited) else [value])
        ]

    @property
    def clauses(self) -> list[Clause]:
        return [clause for _, condition in self.conditions for clause in condition.all_clauses]

    @property
    def judges_a_call(self) -> bool:
        """Whether a step can violate it in itself, and not only by what fails to follow."""
        return bool(self.must or self.never or self.after)

    @property
    def is_stale_after_any_edit(self) -> bool:
        return bool(self.after) and self.since is None and not self.is_never_stale

    @property
    def looks_at_edits(self) -> bool:
        return self.is_stale_after_any_edit or any(clause.kind.looks_at_edits for clause in self.clauses)

    @property
    def in_words(self) -> dict[str, str]:
        """Each of its keys, with the value as a person is shown it."""
        fields = {role: str(value) for role, value in self.roles.items()}
        if self.is_never_stale:
            fields["since"] = _NEVER
        if self.unless_asked:
            fields["unless"] = f"{{asked: {' | '.join(self.unless_asked)}}}"
        return fields

    def to_json(self) -> dict[str, object]:
        others = {
            "since": self.is_never_stale and _NEVER,
            "unless": self.unless_asked and {"asked": list(self.unless_asked)},
        }
        conditions = {role: value.to_json() for role, value in self.roles.items()}
        fields = [("id", self.id), ("lesson", self.lesson), *conditions.items(), *others.items()]
        return {key: value for key, value in fields if value}

    def problem(self) -> Words | None:
        """A fault in the monitor that its schema cannot see, if there is one."""
        for role, condition in self.conditions:
            if problem := condition.problem():
                return Words(role) + problem
        problem = next(filter(None, map(regexes.problem, self.unless_asked)), None)
        return problem and Words("unless.asked: ") + problem

    def why_not_live(self) -> Words | None:
        """Why a guard cannot apply it while the agent works, if it cannot."""
        if len(self.conditions) == 1:
            return Words("nothing can violate it", "위반이 나올 수 없습니다")
        for role, condition in self.conditions:
            for name, kind in ((clause.name, clause.kind) for clause in condition.all_clauses):
                if kind.subject == "speech":
                    return Words(
                        f"it has `{name}`, and no hook sees what the agent says",
                        f"`{name}` 조건이 있는데, 훅은 에이전트가 한 말을 볼 수 없습니다",
                    )
                if kind.needs_result and self.judges_a_call and role in ("when", "must", "never"):
                    return Words(
                        f"its `{role}` has `{name}`, which is known only once the call has run",
                        f"`{role}`의 `{name}` 조건은 호출이 끝나야 알 수 있습니다",
                    )
        return None

    def warnings(self) -> Iterator[Words]:
        if len(self.conditions) == 1:
            yield Words(
                "it has only `when`, so nothing can violate it. Add `must`, `never`, `after` or `then`.",
                "`when`만으로는 위반이 나올 수 없습니다. `must`, `never`, `after`, `then`을 추가하세요.",
            )
        for name, patterns in self.clauses:
            for pattern in (pattern for pattern in patterns if pattern.startswith("!")):
                way_out = f"`except: {{{name}: '{pattern[1:]}'}}`"
                yield Words(
                    f"the `!` in `{pattern}` is an ordinary character. To leave that out, write {way_out}.",
                    f"`{pattern}`의 `!`는 일반 문자입니다. 제외하려면 {way_out} 형태로 쓰세요.",
                )

    def __str__(self) -> str:
        return ", ".join(f"{key} {value}" for key, value in self.in_words.items())
