"""The commands that show, export and revise the review history."""

from __future__ import annotations

from pathlib import Path

import click

from memory_loop.core import console
from memory_loop.core.language import tr
from memory_loop.tutor.commands.group import group, open_tutor


@group.command()
@console.json_option
def undo(as_json: bool) -> None:
    """Take back the last review. Repeat it to go further back."""
    review, item = open_tutor().undo()
    console.report(
        as_json,
        {"item": item.to_json(), "rating": review.rating, "day": review.entry.day},
        tr(
            f"{item.id}: took back the {review.rating} of {review.entry.day}; box {item.box}, due {item.due}",
            f"{item.id}: {review.entry.day}의 {review.rating}점을 취소했습니다. "
            f"상자 {item.box}, 다음 복습 {item.due}",
        ),
    )


@group.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@console.json_option
def merge(folder: Path, as_json: bool) -> None:
    """Merge another machine's tutor/ folder into this one."""
    added = open_tutor().merge(folder)
    said = tr(f"Merged {folder}. New log entries: {added}", f"{folder} 폴더를 합쳤습니다. 새 기록: {added}개")
    console.report(as_json, {"added": added}, said)


@group.command()
@console.json_option
def redate(as_json: bool) -> None:
    """Date back the entries that are dated after today. Check this machine's clock first."""
    from memory_loop.tutor.redating import notice

    ahead = open_tutor().redate()
    said = notice(ahead) if ahead else tr("Nothing is dated after today.", "미래 날짜로 된 기록이 없습니다.")
    console.report(
        as_json, {"redated": len(ahead), "items": sorted({entry.item_id for entry in ahead})}, said
    )


@group.command()
@console.json_option
def stats(as_json: bool) -> None:
    """Show boxes, recall, struggling items and a 30-day forecast."""
    from memory_loop.tutor import progress

    tutor = open_tutor()
    history = tutor.store.history()
    figures = progress.stats(history.state.listed(), history.reviews, tutor.today)
    console.report(as_json, figures, progress.chart(figures))


@group.command()
@console.json_option
def export(as_json: bool) -> None:
    """Print the reviews as FSRS CSV, without practice or undone ones."""
    from memory_loop.tutor import progress

    reviews = open_tutor().store.history().reviews
    console.report(as_json, {"reviews": progress.fsrs_rows(reviews)}, progress.fsrs_csv(reviews).rstrip("\n"))
