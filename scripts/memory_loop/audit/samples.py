"""Picks some of a monitor's opportunities to read, and finds what led to each and what followed."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from difflib import get_close_matches
from functools import cache
from itertools import islice
from typing import NamedTuple

from memory_loop.audit.evaluation import SessionEvaluator
from memory_loop.audit.events import Opportunity
from memory_loop.audit.report import Audited, AuditReport
from memory_loop.core.text import clip, clip_middle, one_line
from memory_loop.monitors.monitor import Monitor
from memory_loop.monitors.watch import Observation
from memory_loop.shell.gists import gists_in
from memory_loop.storage.journal import Warn
from memory_loop.transcripts.masking import masked, masked_part
from memory_loop.transcripts.steps import Deed, Ending, Kind, Step, added_lines

_REQUEST_BYTES, _STEP_BYTES, _OWN_STEP_BYTES = 200, 110, 160
_LINES_AROUND, _CHARS_COMPARED = 2, 500
# "yes" or "commit it" means little without the message before it.
_TERSE_REQUEST = 40


class Line(NamedTuple):
    """A step in brief, or several edits in a row."""

    step: int
    text: str


class Sample(NamedTuple):
    hit: Opportunity
    request: str = ""
    steps: tuple[Line, ...] = ()
    """Its own step and those around it. None are left once the transcript is gone."""
    added: tuple[str, ...] = ()
    """The line that decided it, with the added lines around it."""
    replaced: str = ""
    """The old line that the deciding one was made from, if any is much like it."""

    def to_json(self) -> dict[str, object]:
        steps = [line._asdict() for line in self.steps]
        lines = {"added": self.added, "replaced": self.replaced}
        return {**self.hit.to_json(), "request": self.request, "steps": steps, **lines}


class Spread(NamedTuple):
    audited: Audited
    samples: list[Sample]

    def to_json(self) -> dict[str, object]:
        samples = [sample.to_json() for sample in self.samples]
        return {**self.audited._replace(hits=None).to_json(), "samples": samples}


def spreads(report: AuditReport, limit: int, warn: Warn, *, obeyed: bool) -> list[Spread]:
    """Up to `limit` samples of each monitor, worst monitor first."""
    result = [
        Spread(audited, [Sample(hit) for hit in spread(audited.hits or (), limit, obeyed=obeyed)])
        for audited in report.worst_first
    ]
    wanted = defaultdict(list)
    for audited, samples in result:
        for position, sample in enumerate(samples):
            wanted[sample.hit.file].append((audited.monitor, samples, position))
    for files, session in report.scope.sessions(
        warn, lambda all_: (f for f in all_ if str(f.main) in wanted)
    ):
        evaluator = SessionEvaluator(session, files.main.stem)
        observe = cache(evaluator.observations)
        for stored, samples, position in wanted[str(files.main)]:
            samples[position] = _in_context(
                samples[position].hit, Monitor.from_json(stored.spec), evaluator, observe
            )
    return result


def spread(hits: Sequence[Opportunity], limit: int, *, obeyed: bool) -> list[Opportunity]:
    """The unread ones that count come first, from as many sessions as can be, evenly over time."""
    earlier_in_session: Counter[str] = Counter()
    ranks = defaultdict(list)
    for hit in hits:
        if hit.obeyed is obeyed and not (hit.mark and hit.mark.sets_aside):
            ranks[not hit.counts, hit.mark is not None, earlier_in_session[hit.session]].append(hit)
            earlier_in_session[hit.session] += hit.counts and hit.mark is None
    chosen: list[Opportunity] = []
    for rank in sorted(ranks):
        group = ranks[rank]
        count = min(len(group), limit - len(chosen))
        chosen += (group[(2 * part + 1) * len(group) // (2 * count)] for part in range(count))
    return chosen


def _in_context(
    hit: Opportunity,
    monitor: Monitor,
    evaluator: SessionEvaluator,
    observe: Callable[[Monitor], list[Observation]],
) -> Sample:
    steps = evaluator.steps
    index = next((index for index in range(len(steps)) if evaluator.call_at(index) == hit.call), None)
    if index is None:
        return Sample(hit)
    turn_end = next((later for later in range(index + 1, len(steps)) if steps[later].ends_a_turn), len(steps))
    count_before, count_after = (6, 1) if monitor.after else (3, 5) if monitor.then else (1, 1)
    before = islice(_lines(steps, range(index - 1, -1, -1), monitor), count_before)
    after = islice(_lines(steps, range(index + 1, min(turn_end + 1, len(steps))), monitor), count_after)
    own = Line(index + 1, _in_brief(steps[index], _OWN_STEP_BYTES))
    observation = next((each for each in observe(monitor) if each.step == index), None)
    return Sample(
        hit._replace(
            step=index + 1, excerpt=hit.excerpt or (str(observation.why(steps[index])) if observation else "")
        ),
        _request_before(steps, index),
        (*list(before)[::-1], own, *after),
        _added_around(observation, steps[index]) if observation else (),
        _replaced_by(observation.hit.line or "", steps[index]) if observation else "",
    )


def _lines(steps: Sequence[Step], indexes: range, monitor: Monitor) -> Iterator[Line]:
    """The steps that bear on the monitor, in brief, in the order of `indexes`."""
    deeds = {clause.kind.deed for clause in monitor.clauses}
    edited: dict[str, int] = {}
    for index in indexes:
        step = steps[index]
        if step.edits and step.took_place:
            edited.setdefault(step.edits[0], index + 1)
        elif _is_telling(step, steps[index + 1 : index + 2], deeds):
            yield from _edits(edited)
            yield Line(index + 1, _in_brief(step, _STEP_BYTES))
            edited = {}
    yield from _edits(edited)


def _edits(edited: dict[str, int]) -> Iterator[Line]:
    if edited:
        yield Line(min(edited.values()), clip(masked(f"edit {' '.join(edited)}"), 2 * _STEP_BYTES))


def _is_telling(step: Step, following: Sequence[Step], deeds: set[Deed | None]) -> bool:
    """Whether a step is more than a look around, or a word in passing."""
    if step.kind is Kind.MESSAGE:
        return all(later.ends_a_turn for later in following)
    if step.kind is not Kind.CALL or step.edits or step.helper:
        return step.kind is not Kind.COMPACTION
    if step.command:
        return bool(gists_in(step.line))
    return (Deed.READING if step.reads else Deed.USING) in deeds


def _in_brief(step: Step, size: int) -> str:
    if step.kind is not Kind.CALL:
        speaker = "agent" if step.kind is Kind.MESSAGE else "person"
        text = f"{speaker}: {step.text or '(interrupted)'}"
    elif step.command:
        text = f"$ {step.command}"
    elif paths := step.edits or step.reads:
        text = f"{'edit' if step.edits else 'read'} {paths[0]}"
    else:
        text = f"{step.tool} {step.helper or step.text}"
    is_odd = step.kind is Kind.CALL and step.ending not in (Ending.RAN, Ending.UNKNOWN)
    shortened = clip_middle if step.command else clip
    return shortened(one_line(masked(text)), size) + (f" [{step.ending.value}]" if is_odd else "")


def _request_before(steps: Sequence[Step], index: int) -> str:
    prompts = [step.text for step in steps[:index] if step.kind is Kind.PROMPT]
    last = prompts[-2:] if prompts and len(prompts[-1]) < _TERSE_REQUEST else prompts[-1:]
    return " … ".join(clip(one_line(masked(text)), _REQUEST_BYTES) for text in last)


def _added_around(observation: Observation, step: Step) -> tuple[str, ...]:
    if observation.hit.line not in step.added:
        return ()
    position = step.added.index(observation.hit.line or "")
    lines = step.added[max(0, position - _LINES_AROUND) : position + _LINES_AROUND + 1]
    return tuple(
        clip(masked_part(line.expandtabs(2).rstrip(), step), _STEP_BYTES) for line in lines if line.strip()
    )


def _replaced_by(line: str, step: Step) -> str:
    old_lines = [old.strip()[:_CHARS_COMPARED] for old in added_lines("\n".join(step.added), step.replaced)]
    closest = get_close_matches(line.strip()[:_CHARS_COMPARED], old_lines, n=1) if line else []
    return clip(masked_part(closest[0], step._replace(text=step.replaced)), _STEP_BYTES) if closest else ""
