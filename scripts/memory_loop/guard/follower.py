"""One guard in one session: its watch, kept between hooks, and how it acts without trapping the agent."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from memory_loop.monitors.bounds import bounds_of, repositories_made
from memory_loop.monitors.conditions.kind import Hit, Scene
from memory_loop.monitors.guarding import ASK, BLOCK, REMIND
from memory_loop.monitors.monitor import Monitor
from memory_loop.monitors.regexes import Searcher
from memory_loop.monitors.signs import Role, Sign, SignFinder
from memory_loop.monitors.watch import Observation, Watch
from memory_loop.transcripts.steps import Step

Entry = dict[str, Any]
"""A guard, as `roster.py` gives it."""

DENIALS_BEFORE_ASKING = 2
_REGEX_SECONDS = 1


class Intervention(NamedTuple):
    """What a guard does about a violation."""

    guard: Entry
    monitor: Monitor
    violation: Observation
    mode: str


class Follower:
    def __init__(self, guard: Entry, notes: dict[str, Any], call: Step) -> None:
        root = notes["place"]["root"]
        self.guard, self.key, self.monitor = guard, guard["key"], Monitor.from_json(guard["spec"])
        self._scene = Scene(root, Searcher(_REGEX_SECONDS))
        self._bounds = bounds_of(root, repositories_made([call], root)) if guard["is_bounded"] else None
        self._saw_the_start = self.key in notes.get("whole", ())
        self._noted: dict[str, Any] = notes["watches"].setdefault(self.key, {})

    def watch(self) -> Watch:
        """A new watch that stands where the guard does."""
        watch = Watch(self.monitor, self._scene, self._bounds, is_dry=False)
        if "memory" in self._noted:
            watch.recall(self._noted["memory"])
        elif not self._saw_the_start:
            watch.join_late()
        return watch

    def keep(self, watch: Watch) -> None:
        self._noted["memory"] = watch.memory()

    def signs_in(self, step: Step) -> list[Sign]:
        return SignFinder([step]).signs(self.monitor, self._scene, self._bounds).get(0, [])

    def awaiting_a_result(self, step: Step) -> Iterator[Sign]:
        """A doubtful sign wherever a call that has yet to run may satisfy the monitor by its result."""
        for role, conditions in ((Role.AFTER, self.monitor.after), (Role.THEN, self.monitor.then)):
            for condition in conditions:
                known = tuple(clause for clause in condition.clauses if not clause.kind.needs_result)
                if known != condition.clauses:
                    hits = (
                        condition._replace(clauses=known).hits(step, self._scene) if known else [Hit(0, "")]
                    )
                    yield from (Sign(role, hit, is_sure=False) for hit in hits)

    def take(self, index: int, step: Step) -> None:
        """Take in a step that has ended. If a later one ended first, their order is in doubt."""
        if signs := self.signs_in(step):
            watch, latest = self.watch(), self._noted.get("latest", 0)
            watch.take(
                index, step, [sign._replace(is_sure=sign.is_sure and index > latest) for sign in signs]
            )
            self.keep(watch)
            self._noted["latest"] = max(index, latest)

    def hear(self, index: int, prompt: Step) -> None:
        watch = self.watch()
        if prompt.ends_a_turn:
            watch.end_turn(index, was_stopped=True)
            self._noted.update(denials=0, stops=0)
        watch.hear(prompt.text)
        self.keep(watch)
        self.take(index, prompt)

    def act_on_call(self, violation: Observation) -> Intervention:
        """Act in the guard's mode. What has been denied again and again goes to the person."""
        mode, denials = self.guard["mode"], self._noted.get("denials", 0)
        self._noted["denials"] = denials + 1
        is_a_trap = mode == BLOCK and denials >= DENIALS_BEFORE_ASKING
        return Intervention(self.guard, self.monitor, violation, ASK if is_a_trap else mode)

    def act_on_stop(self, violation: Observation) -> Intervention | None:
        """In one turn, send the agent back once, and then tell the person once."""
        stops = self._noted.get("stops", 0)
        self._noted["stops"] = stops + 1
        ways = ([REMIND] if self.guard["mode"] == REMIND else [BLOCK, REMIND])[stops:]
        return Intervention(self.guard, self.monitor, violation, ways[0]) if ways else None

    def forget_denials(self) -> None:
        self._noted["denials"] = 0
