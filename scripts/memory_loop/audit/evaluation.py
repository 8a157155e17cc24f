"""A monitor with its rule, applied to one session."""

from __future__ import annotations

import os
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from memory_loop.audit.events import Event, Presence
from memory_loop.audit.presence import FileHistory, RuleSearch, Sighting
from memory_loop.audit.recording import Application
from memory_loop.claude_code.sessions.reader import Session
from memory_loop.core.language import Words
from memory_loop.core.text import printable
from memory_loop.monitors.bounds import Bounds, bounds_of, repositories_made
from memory_loop.monitors.guarding import tag
from memory_loop.monitors.monitor import Monitor
from memory_loop.monitors.observing import Observer
from memory_loop.monitors.rulebook import Rulebook
from memory_loop.monitors.signs import without_own_input
from memory_loop.monitors.store import MonitorStore, StoredMonitor
from memory_loop.monitors.watch import Observation
from memory_loop.rules.identity.links import Match
from memory_loop.rules.rule import parse_ref, words_digest
from memory_loop.shell.gists import gists_in
from memory_loop.transcripts.steps import Deed, Ending, Kind, Step

_NO_EXCERPT = Words()
_LINES_SEARCHED_FOR_A_SUBSTITUTE = 50


class AppliedMonitor(NamedTuple):
    stored: StoredMonitor
    monitor: Monitor
    rule: RuleSearch | None
    """Tells whether the agent had the rule. None where every session and every folder counts."""
    asked_about: frozenset[str] = frozenset()
    """The calls that its guard put to the person."""

    def prevented(self, step: Step) -> bool:
        """Whether its guard denied this call, or asked the person, who did not let it run."""
        if step.ending not in (Ending.DENIED, Ending.REFUSED):
            return False
        return step.id in self.asked_about or tag(self.stored.id) in step.result

    @property
    def application(self) -> Application:
        return Application(self.stored.version, self.rule.digest if self.rule else "")


def with_their_rules(
    monitors: Sequence[StoredMonitor], matches: dict[str, Match], rulebook: Rulebook, store: MonitorStore
) -> Iterator[AppliedMonitor]:
    history_of = cache(lambda file: FileHistory(Path(os.path.expanduser(file))))
    for stored in monitors:
        wordings = {link.text: words_digest(link.text) for link in stored.links}
        ref = stored.link and parse_ref(stored.link.ref)
        file = ref.file if ref else ""
        if rule := matches[stored.id].rule:
            file = rule.file
            wordings |= dict.fromkeys([rule.text, rulebook.as_written(rule)], words_digest(rule.text))
        search = RuleSearch(wordings, history_of(file), is_in_checkout=bool(rule)) if file else None
        yield AppliedMonitor(stored, Monitor.from_json(stored.spec), search, store.calls_asked_about(stored))


def results_wanted_by(monitors: Iterable[AppliedMonitor]) -> Callable[[Step], bool]:
    """A test for the calls whose result one of the monitors may need. Most results are never parsed."""
    conditions = [condition for applied in monitors for _, condition in applied.monitor.conditions]
    if any(clause.kind.needs_result for condition in conditions for clause in condition.all_clauses):
        return lambda call: True
    awaited = [condition.clauses[0] for condition in conditions if condition.must_pass]
    return lambda call: any(any(clause.kind.candidates(clause.patterns, [(0, call)])) for clause in awaited)


class SessionEvaluator:
    """Applies monitors to one session. What they all need of it is worked out once."""

    def __init__(self, session: Session, name: str) -> None:
        self.steps = steps = tuple(map(without_own_input, session.transcript.steps))
        self._session, self._name = session, printable(name)
        self._observer = Observer(session.transcript._replace(steps=steps))
        self._calls_before = [0, *accumulate(int(step.kind is Kind.CALL) for step in steps)]
        self._turn_starts = [index for index, step in enumerate(steps) if step.ends_a_turn]
        compactions = (index for index, step in enumerate(steps) if step.kind is Kind.COMPACTION)
        self._first_compaction = next(compactions, len(steps))

    def observations(self, monitor: Monitor, bounds: Bounds | None = None) -> list[Observation]:
        """The session's opportunities for this monitor. Raises CheckError for a regex that takes too long."""
        return self._observer.observe(monitor, bounds=bounds)

    def events(self, applied: AppliedMonitor) -> list[Event]:
        """The same opportunities, as they are stored."""
        is_projects_own = applied.rule is not None and not applied.stored.is_user_level
        observations = self.observations(applied.monitor, self._bounds if is_projects_own else None)
        rule = applied.rule if observations else None
        sighting_at = rule.by_record(self._session) if rule else lambda _: Sighting(Presence.THERE)
        # One obeyed step in a session is enough to show what the monitor catches.
        example = next((observation for observation in observations if observation.obeyed), None)
        events = []
        for observation in observations:
            index, step = observation.step, self.steps[observation.step]
            is_quoted = observation.obeyed is False or observation is example
            presence, wording = sighting_at(index) or (None, "")
            events.append(
                Event(
                    call=self.call_at(index),
                    step=index + 1,
                    turn=bisect_right(self._turn_starts, index) + 1,
                    at=step.at,
                    model=step.model,
                    calls_before=self._calls_before[index],
                    is_after_compaction=index > self._first_compaction,
                    is_delegated=index in self._session.delegated,
                    presence=presence,
                    wording=wording,
                    obeyed=observation.obeyed,
                    excerpt=_storable(observation.why(step)) if is_quoted else _NO_EXCERPT,
                    instead=self._instead(applied.monitor, observation),
                    was_prevented=observation.obeyed is False and applied.prevented(step),
                )
            )
        return events

    def call_at(self, index: int) -> str:
        return self.steps[index].id or f"{self._name}:{index + 1}"

    def _instead(self, monitor: Monitor, observation: Observation) -> tuple[str, ...]:
        """The commands that ran where a wanted command was missing, of the lines nearest the opportunity."""
        if not observation.gap:
            return ()
        start, end = observation.gap
        own = (observation.step, observation.hit.place)
        wanted = monitor.after if end == own else monitor.then
        if not any(kind.deed is Deed.RUNNING for condition in wanted for kind in condition.kinds):
            return ()
        lines = self._lines_run[
            bisect_left(self._lines_run, start[0]) : bisect_right(self._lines_run, end[0])
        ]
        nearest = (lines[::-1] if end == own else lines)[:_LINES_SEARCHED_FOR_A_SUBSTITUTE]
        gists = {
            (index, place): gist for index in nearest for place, gist in gists_in(self.steps[index].line)
        }
        return tuple(
            sorted({gist for point, gist in gists.items() if start < point < end} - {gists.get(own)})
        )

    @cached_property
    def _lines_run(self) -> list[int]:
        return [index for index, step in enumerate(self.steps) if step.command and step.took_place]

    @cached_property
    def _bounds(self) -> Bounds:
        root = self._session.transcript.folder
        return bounds_of(root, repositories_made(self.steps, root))


def _storable(words: Words) -> Words:
    return Words(printable(words.english), printable(words.korean))
