"""The ledger in 80 columns. A command is never broken, so that it can be copied."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from rich.cells import cell_len

from memory_loop.core.language import tr
from memory_loop.ledger.advice import Need
from memory_loop.ledger.report import AdvisedRow, Ledger, Todo, by_file
from memory_loop.ledger.views import phrases
from memory_loop.pruning.grounds import UNTESTED
from memory_loop.pruning.wording import MARGIN, WIDTH, joined, rule_lines, wrapped

_ROWS_OF_A_TASK = 5


def overview(ledger: Ledger) -> str:
    """The summary, then what needs a person."""
    blocks = [_opening(ledger), *(list(_task(task)) for task in ledger.tasks)]
    closing = wrapped(phrases.on_monitors(ledger)) if ledger.standings[UNTESTED] else []
    if ledger.entries:
        closing.append(tr("Every row: memory-loop status --all", "모든 행 보기: memory-loop status --all"))
    return joined([*blocks, closing])


def listing(ledger: Ledger, shown: Sequence[AdvisedRow]) -> str:
    """The summary, then these rows in the order of their files."""
    blocks = [_opening(ledger)]
    for file, entries in by_file(shown).items():
        blocks.append([*wrapped(file), *(line for entry in entries for line in _row(entry, in_full=True))])
    if ledger.entries and not shown:
        blocks.append([tr("No rule fits the filters.", "조건에 맞는 규칙이 없습니다.")])
    for task in ledger.tasks:
        if task.orphans:
            blocks.append(list(_task(task._replace(entries=[]))))
    return joined(blocks)


def _opening(ledger: Ledger) -> list[str]:
    lines = [phrases.summary(ledger), *filter(None, wrapped(phrases.cost(ledger.tokens)))]
    if not ledger.entries:
        lines += wrapped(
            tr(
                "Write a rule in CLAUDE.md or HABITS.md, and it will show here.",
                "CLAUDE.md나 HABITS.md에 규칙을 적으면 여기에 나타납니다.",
            )
        )
    return lines


def _task(task: Todo) -> Iterator[str]:
    yield from wrapped(phrases.heading(task))
    shared = task.shared_commands
    if not task.need.is_routine:
        limit = None if task.need is Need.REGRESSION else _ROWS_OF_A_TASK
        entries, orphans = task.entries[:limit], task.orphans[:limit]
        for file, group in groupby(entries, lambda entry: entry.file):
            yield from wrapped(file, "  ")
            for entry in group:
                yield from _row(entry)
                yield from _commands(() if shared else entry.commands, MARGIN)
        if orphans:
            yield f"  {phrases.WITHOUT_A_RULE}"
        for orphan in orphans:
            yield from wrapped(phrases.orphan(orphan), MARGIN)
            yield from _commands(() if shared else orphan.commands, MARGIN)
        if more := task.size - len(entries) - len(orphans):
            yield MARGIN + tr(f"… and {more} more", f"… 외 {more}개")
    yield from _commands(shared, "  ")


def _row(entry: AdvisedRow, *, in_full: bool = False) -> Iterator[str]:
    facts = list(phrases.facts(entry.row))
    if in_full:
        facts = [phrases.label(entry.row.standing), *facts, f"{tr('next', '다음')}: {entry.need.step.value}"]
    yield from rule_lines(entry.row.rule)
    line = MARGIN + facts[0]
    for fact in facts[1:]:
        if cell_len(longer := f"{line} · {fact}") > WIDTH:
            yield from wrapped(line.lstrip(), MARGIN)
            longer = MARGIN + fact
        line = longer
    yield from wrapped(line.lstrip(), MARGIN)
    for remark in phrases.remarks(entry, in_full=in_full):
        yield from wrapped(remark, MARGIN)
    if in_full and not entry.need.is_routine:
        yield from _commands(entry.commands, MARGIN)


def _commands(commands: Iterable[str], margin: str) -> Iterator[str]:
    return (f"{margin}→ {command}" for command in commands)
