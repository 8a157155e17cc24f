"""A monitor with its rule, applied to one session."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from memory_loop.audit.presence import FileHistory, RuleSearch
from memory_loop.audit.tallies import Event, Presence
from memory_loop.claude_code.sessions.reader import Session
from memory_loop.core.language import Words
from memory_loop.core.text import printable
from memory_loop.monitors.monitor import Monitor, observe
from memory_loop.monitors.rulebook import Rulebook
from memory_loop.monitors.store import StoredMonitor
from memory_loop.monitors.timeline import Found
from memory_loop.rules.identity.links import Match
from memory_loop.rules.rule import parse_ref
from memory_loop.transcripts.steps import Kind

# The skills hand their drafts to us like this, and a draft spells out the very thing that it forbids.
_OWN_INPUT = re.compile(r"(?ms)^(memory-loop [^\n;&|]*<< ?'(\w+)'[^\n]*\n).*?^(?=\2$)")
_NO_EXCERPT = Words()


class AppliedMonitor(NamedTuple):
    stored: StoredMonitor
    monitor: Monitor
    rule: RuleSearch | None
    """Tells whether the agent had the rule. None where every session counts."""


def with_their_rules(
    monitors: Sequence[StoredMonitor], matches: dict[str, Match], rulebook: Rulebook
) -> Iterator[AppliedMonitor]:
    history_of = cache(lambda file: FileHistory(Path(os.path.expanduser(file))))
    for stored in monitors:
        wordings = [link.text for link in stored.links]
        ref = stored.link and parse_ref(stored.link.ref)
        file = ref.file if ref else ""
        if rule := matches[stored.id].rule:
            file, wordings = rule.file, [*wordings, rule.text, rulebook.as_written(rule)]
        yield AppliedMonitor(
            stored, Monitor.from_json(stored.spec), RuleSearch(wordings, history_of(file)) if file else None
        )


class SessionEvaluator:
    """Applies monitors to one session. What they all need of it is worked out once."""

    def __init__(self, session: Session, name: str) -> None:
        steps = tuple(
            step._replace(command=_OWN_INPUT.sub(r"\1", step.command))
            if "memory-loop" in step.command
            else step
            for step in session.transcript.steps
        )
        self._session, self._name = session, printable(name)
        self._transcript = session.transcript._replace(steps=steps)
        self._found: Found = {}
        self._calls_before = [0, *accumulate(int(step.kind is Kind.CALL) for step in steps)]
        compactions = (index for index, step in enumerate(steps) if step.kind is Kind.COMPACTION)
        self._first_compaction = next(compactions, len(steps))

    def events(self, applied: AppliedMonitor) -> list[Event]:
        """The session's opportunities for this monitor. Raises CheckError for a regex that takes too long."""
        presence_at = applied.rule.presence_in(self._session) if applied.rule else lambda _: Presence.THERE
        events: list[Event] = []
        for observation in observe(applied.monitor, self._transcript, found=self._found):
            index, step = observation.step, self._transcript.steps[observation.step]
            # One obeyed step in a session is enough to show what the monitor catches.
            why = _NO_EXCERPT if observation.obeyed and events else _storable(observation.why)
            events.append(
                Event(
                    call=step.id or f"{self._name}:{index + 1}",
                    step=index + 1,
                    at=step.at,
                    model=step.model,
                    calls_before=self._calls_before[index],
                    is_after_compaction=index > self._first_compaction,
                    is_delegated=index in self._session.delegated,
                    presence=presence_at(index),
                    obeyed=observation.obeyed,
                    excerpt=why,
                )
            )
        return events


def _storable(words: Words) -> Words:
    return Words(printable(words.english), printable(words.korean))
