"""Reads the JSON lines that a command agent appends to MEMORY_LOOP_TRACE. Pure."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from memory_loop.system import paths
from memory_loop.transcripts.steps import Kind, Step, Transcript, Usage
from memory_loop.transcripts.tools import call_step, normalized, text_of

_Event = dict[str, Any]


class Trace(NamedTuple):
    transcript: Transcript
    damaged_line: int | None


def read_trace(data: bytes, folder: str, knowledge: str = "") -> Trace:
    """`knowledge` is the folder that the agent was given: a Read of it counts as a retrieval."""
    events, damaged = [], None
    for number, line in enumerate(data.splitlines(), 1):
        try:
            event = json.loads(line) if line.strip() else {}
        except (ValueError, RecursionError):
            event = None
        if isinstance(event, dict):
            events.append(event)
        else:
            damaged = damaged or number

    steps = tuple(_steps(events, folder))
    hits = [event.get("hit") is True for event in events if event.get("type") == "retrieval"]
    hits += [True for step in steps for path in step.reads if knowledge and paths.one_form(knowledge) in path]
    transcript = Transcript(
        steps,
        folder=paths.one_form(folder),
        model=", ".join(sorted({str(event["model"]) for event in events if event.get("model")})),
        usage=Usage(*(_total(events, name) for name in Usage._fields)),
        retrieved=any(hits) if hits else None,
    )
    return Trace(transcript, damaged)


def _steps(events: Sequence[_Event], folder: str) -> Iterator[Step]:
    for event in events:
        if event.get("type") == "tool":
            step = call_step(str(event.get("name")), event.get("input"), folder, str(event.get("id", "")))
            yield step._replace(result=text_of(event.get("result")))
        elif event.get("type") in ("message", "text"):
            yield Step(Kind.MESSAGE, normalized(text_of(event.get("text"))))


def _total(events: Sequence[_Event], name: str) -> Any:
    given = [event.get(name) for event in events if event.get("type") == "usage"]
    numbers = [each for each in given if isinstance(each, (int, float)) and 0 <= each < math.inf]
    return sum(numbers) if numbers else None
