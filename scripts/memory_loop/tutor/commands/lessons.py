"""The commands that connect lesson files to the tutor."""

from __future__ import annotations

import click

from memory_loop import console
from memory_loop.config import resolve_path
from memory_loop.language import Words, tr
from memory_loop.lessons.lesson import parse_ref
from memory_loop.tutor.commands.group import group, open_tutor
from memory_loop.tutor.commands.tracking import reading_choice, section_option, style_option

_KINDS = (
    Words("new", "새 교훈"),
    Words("changed", "바뀜"),
    Words("orphaned", "사라짐"),
    Words("unlinked", "연결 없음"),
    Words("vetoed", "제외함"),
)


@group.command("sync-check")
@click.option("--habits", "paths", multiple=True, metavar="FILE", help="Read this, not the tracked files.")
@section_option
@style_option
@console.json_option
def sync_check(paths: tuple[str, ...], sections: tuple[str, ...], style: str | None, as_json: bool) -> None:
    """Compare the lesson files with the items. Changes nothing."""
    from memory_loop.lessons import files, setup
    from memory_loop.tutor import sync

    tutor = open_tutor()
    named = [resolve_path(path, ".") for path in paths]
    readings = files.read_lessons(tutor.config, named, reading_choice(sections, style))
    for trouble in setup.troubles(tutor.config, readings):
        console.warn(trouble)
    state = tutor.store.state()
    found = sync.compare(state, readings).to_json()
    found["vetoed"] = [
        {"ref": ref, "text": text, "under": state.vetoed_under.get(ref, [])}
        for ref, text in sorted(state.vetoes.items())
    ]
    found["files"] = [
        {
            "file": each.path,
            "lessons": len(each.lessons),
            "read_as": each.how,
            "warnings": setup.troubles(tutor.config, [each]),
        }
        for each in readings
    ]

    lines = [f"{each.path}: {each.how}" for each in readings if not each.error]
    for kind in _KINDS:
        for row in found[kind.english]:
            lines.append(" ".join([f"{kind}:", *(row[key] for key in ("item_id", "ref") if key in row)]))
            if row.get("old_text"):
                lines.append(
                    tr("    was: ", "    이전: ") + sync.in_context(row["old_under"], row["old_text"])
                )
            if "text" in row:
                lines.append(f"    {sync.in_context(row['under'], row['text'])}")
    lines.append(tr("covered: ", "항목이 있는 교훈: ") + str(found["covered"]))
    console.report(as_json, found, "\n".join(lines))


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
    console.report(
        as_json, {"vetoed": refs}, "\n".join(tr(f"vetoed: {ref}", f"제외함: {ref}") for ref in refs)
    )


@group.command()
@click.argument("lesson")
@console.json_option
def unveto(lesson: str, as_json: bool) -> None:
    """Take back a veto. `sync-check` lists them."""
    from memory_loop.lessons.files import find_lesson, lessons_by_ref

    tutor = open_tutor()
    found = (
        lessons_by_ref(tutor.config, [lesson]).get(lesson)
        if parse_ref(lesson)
        else find_lesson(tutor.config, lesson)
    )
    ref = found.ref if found else lesson
    tutor.unveto(ref, found)
    console.report(
        as_json, {"unvetoed": ref}, tr(f"will be proposed again: {ref}", f"다시 제안합니다: {ref}")
    )
