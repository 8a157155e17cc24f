"""Reads a past session of Claude Code, with its subagents, into one transcript."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from memory_loop.claude_code.sessions import hindsight
from memory_loop.claude_code.sessions.files import SessionFiles
from memory_loop.claude_code.sessions.places import Places
from memory_loop.claude_code.sessions.rows import rows
from memory_loop.claude_code.sessions.thread import CallResults, Load, Thread
from memory_loop.core.loose_json import object_in, read_object, text_in
from memory_loop.transcripts.steps import Kind, Step, Transcript

# What a subagent is told, and what befalls it, neither ends its parent's turn nor compacts its parent.
_OF_A_SUBAGENT = (Kind.CALL, Kind.MESSAGE)


class Session(NamedTuple):
    transcript: Transcript
    """Unless it was refused or denied, a call has its `result` and a sure `is_status_hidden` only on request.

    An interruption that ended in FAILED was an error of the API.
    """
    loads: tuple[tuple[int, Load], ...]
    """Each load of instruction files, with the index of the first step that followed it."""
    delegated: frozenset[int]
    """The indexes of the steps that subagents took."""
    skipped: Counter[str]
    """How many lines were damaged, and how many were of kinds that hold no step."""

    @property
    def started(self) -> str:
        return next((step.at for step in self.transcript.steps if step.at), "")


def read_session(
    files: SessionFiles, places: Places, wants_result: Callable[[Step], bool] = lambda call: False
) -> Session:
    """Read a session's files. Raises OSError for one that cannot be read, and nothing for what one holds."""
    results = CallResults(wants_result)
    skipped: Counter[str] = Counter()
    main = Thread(places, results)
    subagents: dict[str, Thread] = {}

    def subagent(name: str, call: str = "") -> Thread:
        if name not in subagents:
            subagents[name] = Thread(places, results)
        subagents[name].spawned_by = subagents[name].spawned_by or call
        return subagents[name]

    for path in files.present:
        thread = (
            main if path == files.main else subagent(path.stem.removeprefix("agent-"), _spawning_call(path))
        )
        for row in rows(path, skipped, results.whole_files, results.wanted):
            if isinstance(row, str):
                results.add_success(row)
            elif row.get("type") == "progress":
                data, call = object_in(row, "data"), text_in(row, "parentToolUseID")
                nested = {"cwd": row.get("cwd"), "timestamp": row.get("timestamp")}
                subagent(text_in(data, "agentId") or call, call).add(nested | object_in(data, "message"))
            elif thread is main and row.get("isSidechain") is True:
                subagent(text_in(row, "agentId")).add(row)
            else:
                thread.add(row)
    others = [thread for thread in subagents.values() if not _is_warm_up(thread)]
    return _assembled(main, others, results, places, skipped)


def _is_warm_up(thread: Thread) -> bool:
    """Whether the host started this subagent by itself, to fill its cache."""
    return any(isinstance(first, Step) and first.text == "Warmup" for first in thread.entries[:1])


def _spawning_call(subagent: Path) -> str:
    return text_in(read_object(subagent.with_suffix(".meta.json")), "toolUseId")


def _in_order(main: Thread, subagents: Sequence[Thread]) -> Iterator[tuple[Step | Load, bool]]:
    """The entries of all the threads in order, each with whether it is a subagent's.

    A subagent may run beside its parent, so its steps go by their time, though never before its call.
    """
    timed, now = [], ""
    calls: dict[str, tuple[str, int]] = {}
    for index, entry in enumerate(main.entries):
        now = max(now, entry.at)
        timed.append(((now, index, False), entry))
        if isinstance(entry, Step) and entry.kind is Kind.CALL:
            calls.setdefault(entry.id, (now, index))
    for thread in subagents:
        began, index = calls.get(thread.spawned_by, ("", len(main.entries)))
        timed += [
            ((max(began, entry.at), index, True), entry)
            for entry in thread.entries
            if isinstance(entry, Load) or entry.kind in _OF_A_SUBAGENT
        ]
    return ((entry, key[2]) for key, entry in sorted(timed, key=lambda pair: pair[0]))


def _assembled(
    main: Thread, subagents: Sequence[Thread], results: CallResults, places: Places, skipped: Counter[str]
) -> Session:
    steps: list[Step] = []
    loads, delegated, seen = [], set(), set()
    last = Step(Kind.PROMPT)
    for entry, is_delegated in _in_order(main, subagents):
        if isinstance(entry, Load):
            loads.append((len(steps), entry))
        elif not entry.id or entry.id not in seen:
            seen.add(entry.id)
            if is_delegated:
                delegated.add(len(steps))
            elif entry.kind is not Kind.COMPACTION:
                last = entry
            steps.append(results.completed(entry) if entry.kind is Kind.CALL else entry)
    hindsight.undo_rewound_edits(steps, main.rewinds)
    hindsight.approve_plans(steps)
    hindsight.doubt_missing_subagents(steps, subagents)
    # A subagent in the background may still be at work after its parent's last word.
    has_ended = last.kind is Kind.MESSAGE and not any(
        step.kind is Kind.CALL or step.is_mid_turn for step in (last, steps[-1])
    )
    transcript = Transcript(
        tuple(steps), last.text if has_ended else "", places.root, is_cut_short=not has_ended
    )
    return Session(transcript, tuple(loads), frozenset(delegated), skipped)
