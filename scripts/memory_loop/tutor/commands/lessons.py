"""The commands that connect lesson files to the tutor."""

from __future__ import annotations

import click

from memory_loop import console
from memory_loop.config import LESSON_STYLES, resolve_path
from memory_loop.errors import Refused
from memory_loop.lessons.lesson import parse_ref
from memory_loop.text import one_line
from memory_loop.tutor.commands.group import group, open_tutor

_section_option = click.option(
    "--section",
    "sections",
    multiple=True,
    metavar="TITLE",
    help="Read only under headings that contain this.",
)
_style_option = click.option("--style", type=click.Choice(LESSON_STYLES), help="What makes one lesson.")


def _choice(sections: tuple[str, ...], style: str | None) -> dict[str, object] | None:
    return {"style": style or "auto", "sections": list(sections)} if sections or style else None


@group.command("sync-check")
@click.option("--habits", "paths", multiple=True, metavar="FILE", help="Read this, not the tracked files.")
@_section_option
@_style_option
@console.json_option
def sync_check(paths: tuple[str, ...], sections: tuple[str, ...], style: str | None, as_json: bool) -> None:
    """Compare the lesson files with the items. Changes nothing."""
    from memory_loop.lessons import files
    from memory_loop.tutor import sync

    tutor = open_tutor()
    named = [resolve_path(path, ".") for path in paths]
    readings = files.read_lessons(tutor.config, named, _choice(sections, style))
    for trouble in files.troubles(readings):
        console.warn(trouble)
    state = tutor.store.state()
    found = sync.compare(state, readings).to_json()
    found["vetoed"] = [{"ref": ref, "text": text} for ref, text in sorted(state.vetoes.items())]
    found["files"] = [
        {
            "file": each.path,
            "lessons": len(each.lessons),
            "read_as": each.how,
            "warnings": files.troubles([each]),
        }
        for each in readings
    ]

    lines = [f"{each.path}: {each.how}" for each in readings if not each.error]
    for kind in ("new", "changed", "orphaned", "unlinked", "vetoed"):
        for row in found[kind]:
            lines.append(" ".join([f"{kind}:", *(row[key] for key in ("item_id", "ref") if key in row)]))
            lines += [f"    was: {one_line(row['old_text'])}"] if row.get("old_text") else []
            lines += [f"    {one_line(row['text'])}"] if "text" in row else []
    console.report(as_json, found, "\n".join([*lines, f"covered: {found['covered']}"]))


@group.command()
@click.argument("file")
@_section_option
@_style_option
@console.json_option
def track(file: str, sections: tuple[str, ...], style: str | None, as_json: bool) -> None:
    """Opt a lesson file in, and remember how to read it."""
    from memory_loop.lessons import files, setup

    path, choice = resolve_path(file, "."), _choice(sections, style)
    [reading] = files.read_lessons(console.settings(), [path], choice)
    if reading.error:
        raise Refused(reading.error)
    setup.track(path, choice)
    for trouble in files.troubles([reading]):
        console.warn(trouble)
    if not setup.is_tracked(console.settings(), path):
        console.warn("this repository's config sets extraLessonFiles, so the file is read only elsewhere.")
    console.report(
        as_json,
        {"file": path, "lessons": len(reading.lessons), "read_as": reading.how},
        f"Tracking {path}: {reading.how}",
    )


@group.command()
@click.argument("names", nargs=-1, required=True, metavar="LESSON...")
@console.json_option
def veto(names: tuple[str, ...], as_json: bool) -> None:
    """Stop proposing these lessons. LESSON is a ref, or a phrase from the lesson."""
    from memory_loop.lessons.files import find_lesson

    tutor = open_tutor()
    lessons = [find_lesson(tutor.config, name) for name in names]
    tutor.veto(lessons)
    refs = [lesson.ref for lesson in lessons]
    console.report(as_json, {"vetoed": refs}, "\n".join(f"vetoed: {ref}" for ref in refs))


@group.command()
@click.argument("lesson")
@console.json_option
def unveto(lesson: str, as_json: bool) -> None:
    """Take back a veto. `sync-check` lists them."""
    from memory_loop.lessons.files import find_lesson

    tutor = open_tutor()
    ref = lesson if parse_ref(lesson) else find_lesson(tutor.config, lesson).ref
    tutor.unveto(ref)
    console.report(as_json, {"unvetoed": ref}, f"will be proposed again: {ref}")
