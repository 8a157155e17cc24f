"""Corrections, runs and blame, as a person reads them. Pure."""

from __future__ import annotations

import shlex
from collections import Counter
from collections.abc import Sequence
from textwrap import indent
from typing import Any

from memory_loop.lessons.changes import describe
from memory_loop.replay.correction import Correction
from memory_loop.storage.journal import Record
from memory_loop.text import counted
from memory_loop.trials.case import COMMAND
from memory_loop.trials.trial import ERROR, FAIL, PASS

_MOST_CHANGES = 10


def what_will_run(correction: Correction) -> str:
    case = correction.case
    if case.agent.type == COMMAND:
        agent = shlex.join(case.resolved(case.agent.argv))
        place = f"a copy of {case.workspace}" if case.workspace else "an empty folder"
    else:
        agent = f"claude -p ({case.agent.model or 'your default model'}), as a dry run"
        place = str(correction.project)
    checks = [
        each._replace(value=case.resolved(each.value)) if each.kind == "script" else each
        for each in case.checks
    ]
    rows = [
        ("prompt", case.prompt.strip()),
        ("agent", agent),
        ("runs in", place),
        *(("check", str(check)) for check in checks),
        ("wrong", correction.added["spec"].get("wrong", "")),
        ("lesson", correction.added["lesson_text"] or "none is linked, so `status` will not show this"),
        ("limits", f"{counted(correction.attempts, 'attempt')} of {case.timeout:g} s"),
    ]
    lines = [f"  {name:<8} {value}".replace("\n", "\n" + " " * 11) for name, value in rows if value]
    return "\n".join([f"{correction.id} ({correction.status})", *lines])


def history(correction: Correction) -> str:
    return "\n".join(
        f"  {record['ts']}  {record['type']} {record.get('status') or record.get('note', '')}".rstrip()
        for record in correction.history
    )


def run(record: Record) -> str:
    title = f"{record['status'].upper():<5} {record['correction_id']}"
    if record["attempts"] > 1:
        title += f" ({record['failed_attempts']} of {record['attempts']} attempts failed)"
    lines = list(filter(None, [record["difference"], record["message"]]))
    changes = record.get("lesson_changes")
    if record["status"] == FAIL and changes is not None:
        lines.append(f"Lessons changed since the last pass: {len(changes) or 'none'}")
        lines += [indent(describe(change), "  ") for change in changes[:_MOST_CHANGES]]
    return "\n".join([title, *(indent(line, "  ") for line in lines)])


def runs(records: Sequence[Record], cost: str) -> str:
    statuses = Counter(record["status"] for record in records)
    total = f"{statuses[PASS]} passed, {statuses[FAIL]} failed, {statuses[ERROR]} errored; {cost}"
    return "\n".join([*map(run, records), total])


def blame(found: dict[str, Any], cost: str) -> str:
    if found["finding"] == "passes":
        lines = ["It passes with today's lessons, so there is nothing to blame."]
    elif found["finding"] == "not_reproduced":
        lines = [
            "It fails with the real lesson files and passes with a copy. Check that Claude Code loads them."
        ]
    elif found["finding"] == "elsewhere":
        when = "its last pass" if found["has_passed"] else "its acceptance, and it has never passed"
        lines = [
            f"It fails with the lessons of {when}, so the cause lies elsewhere:",
            "in the model, the agent, the project, or a memory file that is not tracked.",
        ]
    else:
        culprits = found["culprits"]
        together = "this one breaks it" if len(culprits) == 1 else f"these {len(culprits)} break it together"
        lines = [f"Of {counted(found['changes'], 'change')}, {together}:"]
        lines += [indent(describe(change), "  ") for change in culprits]
    for each in found["agent_changes"]:
        was, now = (each[when] or "unknown" for when in ("was", "now"))
        lines.append(f"The {each['key'].replace('_', ' ')} changed from {was} to {now}.")
    return "\n".join([*lines, f"{counted(found['runs'], 'run')}; {cost}"])
