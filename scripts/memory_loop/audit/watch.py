"""A monitor with its rule, applied to one session."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from memory_loop.audit.history import History
from memory_loop.audit.presence import Rule
from memory_loop.audit.records import Event, Presence
from memory_loop.checks.monitor import Monitor, observe
from memory_loop.checks.timeline import Found
from memory_loop.language import Words
from memory_loop.lessons.lesson import parse_ref
from memory_loop.lessons.links import Match
from memory_loop.monitors.rulebook import Rulebook
from memory_loop.monitors.stored import StoredMonitor
from memory_loop.text import printable
from memory_loop.transcripts.sessions.reader import Session
from memory_loop.transcripts.steps import Kind

# The skills hand their drafts to us like this, and a draft spells out the very thing that it forbids.
_OWN_INPUT = re.compile(r"(?ms)^(memory-loop [^\n;&|]*<< ?'(\w+)'[^\n]*\n).*?^(?=\2$)")
_NO_EXCERPT = Words()


class Watch(NamedTuple):
    stored: StoredMonitor
    monitor: Monitor
    rule: Rule | None
    """None where every session counts."""


def watches_for(
    monitors: Sequence[StoredMonitor], matches: dict[str, Match], rulebook: Rulebook
) -> Iterator[Watch]:
    history_of = cache(lambda file: History(Path(os.path.expanduser(file))))
    for stored in monitors:
        wordings = [link.text for link in stored.links]
        ref = stored.link and parse_ref(stored.link.ref)
        file = ref.file if ref else ""
        if today := matches[stored.id].lesson:
            file, wordings = today.file, [*wordings, today.text, rulebook.as_written(today)]
        yield Watch(
            stored, Monitor.from_json(stored.spec), Rule(wordings, history_of(file)) if file else None
        )


class Watched:
    """One session, with what all the monitors need of it worked out once."""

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

    def events(self, watch: Watch) -> list[Event]:
        """Raises CheckError for a regex that takes too long."""
        presence_at = watch.rule.presence_in(self._session) if watch.rule else lambda _: Presence.THERE
        events: list[Event] = []
        for observation in observe(watch.monitor, self._transcript, found=self._found):
            index, step = observation.step, self._transcript.steps[observation.step]
            # One obeyed step in a session is enough to show what the monitor catches.
            why = _NO_EXCERPT if observation.obeyed and events else _storable(observation.why)
            events.append(
                Event(
                    step.id or f"{self._name}:{index + 1}",
                    index + 1,
                    step.at,
                    step.model,
                    self._calls_before[index],
                    index > self._first_compaction,
                    index in self._session.delegated,
                    presence_at(index),
                    observation.obeyed,
                    why,
                )
            )
        return events


def _storable(words: Words) -> Words:
    return Words(printable(words.english), printable(words.korean))
