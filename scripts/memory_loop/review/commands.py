"""What `memory-loop correction` and `memory-loop monitor` have in common."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from pathlib import Path

import click

from memory_loop.core import console
from memory_loop.core.language import tr
from memory_loop.review.decisions import AnyDraft, DraftStore, Status

all_pending_option = click.option(
    "--all", "every", is_flag=True, help="All that are pending in this project."
)


def add_reject_and_retire(
    group: click.Group,
    open_store: Callable[[], DraftStore[AnyDraft]],
    to_json: Callable[[Sequence[AnyDraft]], object],
) -> None:
    def add(name: str, status: Status, summary: str) -> None:
        @group.command(name, help=summary)
        @click.argument("names", metavar="ID...", nargs=-1, required=True)
        @console.json_option
        def set_status(names: Sequence[str], as_json: bool) -> None:
            drafts = open_store().set_status(names, Path.cwd(), status)
            lines = (f"{draft.name}: {status.label}" for draft in drafts)
            console.report(as_json, to_json(drafts), "\n".join(lines))

    add("reject", Status.REJECTED, f"Turn {group.name}s down. They are kept, and never used.")
    add("retire", Status.RETIRED, f"Stop using {group.name}s that no longer apply.")


def show_list(own: Sequence[AnyDraft], others: Sequence[AnyDraft], rules: Mapping[Hashable, str]) -> None:
    """Print a table of this project's drafts, then one for each other project. `rules` is by draft key."""
    tables = {tr("This project", "이 프로젝트"): list(own)} if own else {}
    for draft in others:
        tables.setdefault(str(draft.project), []).append(draft)
    headers = ("id", tr("status", "상태"), tr("rule", "규칙"))
    for number, (title, drafts) in enumerate(tables.items()):
        console.say(f"\n{title}" if number else title)
        console.table(
            headers, ((draft.name, draft.status.label, rules.get(draft.key, "")) for draft in drafts)
        )
