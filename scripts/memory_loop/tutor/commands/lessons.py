"""The commands that opt lesson files in and out, compare them with the items, and veto lessons."""

from __future__ import annotations

import os

import click

from memory_loop.core import console
from memory_loop.core.config import LESSON_STYLES, load_config, resolve_path
from memory_loop.core.errors import Refused
from memory_loop.core.language import Words, tr
from memory_loop.rules.rule import in_context, parse_ref
from memory_loop.tutor.actions import Tutor
from memory_loop.tutor.commands.group import group, open_tutor

section_option = click.option(
    "--section",
    "sections",
    multiple=True,
    metavar="TITLE",
    help="Read only under headings that contain this.",
)
style_option = click.option("--style", type=click.Choice(LESSON_STYLES), help="What makes one lesson.")
_names_argument = click.argument("names", nargs=-1, required=True, metavar="FILE...")

_KINDS = (
    Words("new", "새 교훈"),
    Words("changed", "바뀜"),
    Words("orphaned", "사라짐"),
    Words("unlinked", "연결 없음"),
    Words("vetoed", "제외함"),
)


def reading_choice(sections: tuple[str, ...], style: str | None) -> dict[str, object] | None:
    return {"style": style or "auto", "sections": list(sections)} if sections or style else None


@group.command()
@_names_argument
@section_option
@style_option
@click.option(
    "--renamed-from", metavar="OLD", help="FILE takes over this file's or folder's settings and items."
)
@console.json_option
def track(
    names: tuple[str, ...],
    sections: tuple[str, ...],
    style: str | None,
    renamed_from: str | None,
    as_json: bool,
) -> None:
    """Opt lesson files in, and remember how to read them.

    A folder or a glob stands for the Markdown files that are in it now.
    """
    from memory_loop.rules import files, setup, tracking

    tutor, choice, here = open_tutor(), reading_choice(sections, style), os.getcwd()
    paths = tracking.readable_files(tutor.config, names, here, choice, console.warn)
    if renamed_from:
        moves = _moves(tutor, resolve_path(renamed_from, here), resolve_path(names[0], here), paths)
        _follow(tutor, moves)
        paths = list(dict.fromkeys([*paths, *moves.values()]))
    tracking.track(paths, choice)

    config = load_config(here)
    readings = files.read_lessons(config, paths)
    for trouble in [*setup.troubles(config, readings), *map(setup.gone, setup.missing_files(config))]:
        console.warn(trouble)
    if not all(setup.is_tracked(config, path) for path in paths):
        console.warn(
            tr(
                "this repository's config sets extraLessonFiles, so the file is read only elsewhere.",
                "이 저장소 설정에 extraLessonFiles가 있어 이 파일은 다른 곳에서만 읽습니다.",
            )
        )
    rows = [
        {"file": reading.path, "lessons": len(reading.rules), "read_as": reading.how} for reading in readings
    ]
    lines = [
        tr(f"Tracking {reading.path}: {reading.how}", f"{reading.path} 등록: {reading.how}")
        for reading in readings
    ]
    console.report(as_json, {**rows[0], "files": rows}, "\n".join(lines))


def _moves(tutor: Tutor, old: str, new: str, paths: list[str]) -> dict[str, str]:
    """The new path for each old one: for `old` itself, or if it was a folder, for each of its files."""
    from memory_loop.core.system import disk
    from memory_loop.rules import setup, tracking

    if setup.is_tracked(tutor.config, old) or tutor.items_of(disk.portable_name(old)):
        if len(paths) != 1:
            raise click.UsageError(
                tr(
                    f"{old} was one file, so give one FILE.",
                    f"{old}: 파일 하나였으므로 FILE도 하나만 지정하세요.",
                )
            )
        return {old: paths[0]}
    known = [*tutor.config.lesson_files, *map(os.path.expanduser, sorted(tutor.linked_files()))]
    if moves := tracking.moves(old, new, known):
        return moves
    raise Refused(
        tr(
            f"{old} is not tracked, has no items, and held no such file that is now in {new}. "
            "`memory-loop tutor sync-check` lists the files.",
            f"{old}: 등록된 파일이 아니고 항목도 없으며, 여기서 {new} 폴더로 옮긴 파일도 없습니다. "
            "`memory-loop tutor sync-check`로 확인하세요.",
        )
    )


def _follow(tutor: Tutor, moves: dict[str, str]) -> None:
    from memory_loop.core.system import disk
    from memory_loop.rules import tracking

    count = 0
    for old, new in moves.items():
        tracking.rename(old, new)
        count += tutor.follow_rename(disk.portable_name(old), disk.portable_name(new))
    console.note(tr(f"Items that followed: {count}", f"함께 옮긴 항목: {count}개"))


@group.command()
@_names_argument
@console.json_option
def untrack(names: tuple[str, ...], as_json: bool) -> None:
    """Stop reading these lesson files, folders or globs. The files and their items are kept."""
    from memory_loop.core.system import disk
    from memory_loop.rules import tracking

    tutor = open_tutor()
    paths = tracking.untrack(tutor.config, names, os.getcwd())
    kept = [item.id for path in paths for item in tutor.items_of(disk.portable_name(path))]
    if kept:
        console.note(
            tr(
                f"These items are kept, until `memory-loop tutor archive ID`: {', '.join(kept)}",
                f"다음 항목은 `memory-loop tutor archive ID`로 보관할 때까지 남습니다: {', '.join(kept)}",
            )
        )
    lines = [tr(f"No longer tracking {path}", f"{path} 등록 해제") for path in paths]
    console.report(as_json, {"untracked": paths, "items": kept}, "\n".join(lines))


@group.command("sync-check")
@click.option("--habits", "paths", multiple=True, metavar="FILE", help="Read this, not the tracked files.")
@section_option
@style_option
@console.json_option
def sync_check(paths: tuple[str, ...], sections: tuple[str, ...], style: str | None, as_json: bool) -> None:
    """Compare the lesson files with the items. Changes nothing."""
    from memory_loop.rules import files, setup
    from memory_loop.tutor import sync

    tutor = open_tutor()
    named = [resolve_path(path, ".") for path in paths]
    readings = files.read_lessons(tutor.config, named, reading_choice(sections, style))
    for trouble in setup.troubles(tutor.config, readings):
        console.warn(trouble)
    state = tutor.store.state()
    report = sync.compare(state, readings).to_json()
    report["vetoed"] = [
        {"ref": ref, "text": text, "under": state.vetoed_under.get(ref, [])}
        for ref, text in sorted(state.vetoes.items())
    ]
    report["files"] = [
        {
            "file": reading.path,
            "lessons": len(reading.rules),
            "read_as": reading.how,
            "warnings": setup.troubles(tutor.config, [reading]),
        }
        for reading in readings
    ]

    lines = [f"{reading.path}: {reading.how}" for reading in readings if not reading.error]
    for kind in _KINDS:
        for row in report[kind.english]:
            lines.append(" ".join([f"{kind}:", *(row[key] for key in ("item_id", "ref") if key in row)]))
            if row.get("old_text"):
                lines.append(tr("    was: ", "    이전: ") + in_context(row["old_under"], row["old_text"]))
            if "text" in row:
                lines.append(f"    {in_context(row['under'], row['text'])}")
    lines.append(tr("covered: ", "항목이 있는 교훈: ") + str(report["covered"]))
    console.report(as_json, report, "\n".join(lines))


@group.command()
@click.argument("names", nargs=-1, required=True, metavar="LESSON...")
@console.json_option
def veto(names: tuple[str, ...], as_json: bool) -> None:
    """Stop proposing these lessons. LESSON is a ref, or a phrase from the lesson."""
    from memory_loop.tutor.sync import find_lesson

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
    from memory_loop.tutor.sync import find_lesson, lessons_by_ref

    tutor = open_tutor()
    rule = (
        lessons_by_ref(tutor.config, [lesson]).get(lesson)
        if parse_ref(lesson)
        else find_lesson(tutor.config, lesson)
    )
    ref = rule.ref if rule else lesson
    tutor.unveto(ref, rule)
    console.report(
        as_json, {"unvetoed": ref}, tr(f"will be proposed again: {ref}", f"다시 제안합니다: {ref}")
    )
