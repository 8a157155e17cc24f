"""`memory-loop init` and `memory-loop rules`."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

import click

from memory_loop.claude_code.loading import Loaded
from memory_loop.claude_code.settings import user_instructions
from memory_loop.core import console
from memory_loop.core.config import Config, load_config, resolve_path
from memory_loop.core.errors import Refused
from memory_loop.core.language import Words, tr
from memory_loop.core.text import clip, counted, one_line
from memory_loop.rules import files, marks, rulebook, setup
from memory_loop.rules.identity import lookup
from memory_loop.rules.rule import CONTEXT, RULE, Reading, Rule
from memory_loop.rules.stale import stale_in

_LOADED = {
    Loaded.ALWAYS: Words("always loaded", "항상 불러옴"),
    Loaded.ON_DEMAND: Words("loaded on demand", "필요할 때 불러옴"),
    Loaded.NEVER: Words("not loaded here", "여기서는 불러오지 않음"),
}
_KINDS = {RULE: Words("rule", "규칙"), CONTEXT: Words("context", "설명")}
_SHOWN_BYTES = {RULE: 400, CONTEXT: 80}


@click.command()
@console.json_option
def init(as_json: bool) -> None:
    """Start a HABITS.md. Never overwrites one."""
    config = console.settings()
    created = setup.start_habits(config)
    line = setup.import_line(config.habits_path)
    path, importer = config.habits_path, user_instructions()
    if created:
        console.note(tr(f"Created {path}", f"{path} 파일을 만들었습니다."))
    else:
        console.note(tr(f"Kept the existing {path}", f"이미 있는 {path} 파일은 그대로 두었습니다."))
    console.note(
        tr(
            f"For Claude to load it, add this line to {importer}:",
            f"Claude가 불러오게 하려면 {importer}에 이 줄을 추가하세요:",
        )
    )
    console.report(
        as_json, {"file": path, "created": created, "import": line, "import_into": str(importer)}, line
    )


@click.command()
@click.argument("names", nargs=-1, metavar="[FILE]...")
@click.option("--mark-rule", multiple=True, metavar="BLOCK", help="From now on, read this block as a rule.")
@click.option("--mark-context", multiple=True, metavar="BLOCK", help="From now on, read it as context.")
@click.option("--unmark", multiple=True, metavar="BLOCK", help="Take back a mark.")
@console.json_option
def rules(
    names: tuple[str, ...],
    mark_rule: tuple[str, ...],
    mark_context: tuple[str, ...],
    unmark: tuple[str, ...],
    as_json: bool,
) -> None:
    """Show how files were read: which blocks are rules, and which are context.

    With no FILE, it takes the files that Claude Code loads in this project, and the tracked ones. BLOCK is a
    ref, or a phrase from the block. Marks are kept in your config; the file is never edited.
    """
    project, paths = Path.cwd(), [resolve_path(name, ".") for name in names]
    config = console.settings()
    readings = _read(config, project, paths)
    wanted = {
        **dict.fromkeys(unmark),
        **dict.fromkeys(mark_rule, RULE),
        **dict.fromkeys(mark_context, CONTEXT),
    }
    if wanted:
        _mark(readings, wanted)
        readings = _read(load_config(str(project)), project, paths)
    for warning in (*files.troubles(readings), *([] if paths else rulebook.load_warnings(config, project))):
        console.warn(warning)
    readable = [reading for reading in readings if not reading.error]
    if as_json:
        stale = [entry._asdict() for entry in stale_in(readable, project)]
        console.say_json({**to_json(readable), "stale": stale})
    elif not wanted:
        show(readable)
        for name, file, line in stale_in(readable, project):
            console.warn(
                tr(f"{file}:{line}: `{name}` does not exist.", f"{file}:{line}: `{name}` 항목이 없습니다.")
            )


def _read(config: Config, project: Path, paths: list[str]) -> list[Reading]:
    """Read `paths`, or else all of the project's files of rules. A file named in `paths` must be readable."""
    if not paths:
        return rulebook.read_rules(config, project)
    loaded = {
        os.path.realpath(source.path): source.loaded for source in rulebook.rule_sources(config, project)
    }
    readings = [
        files.parse_reading(
            config, unparsed._replace(loaded=loaded.get(os.path.realpath(unparsed.path), Loaded.NEVER))
        )
        for unparsed in files.read_sources(config, paths)
    ]
    for reading in readings:
        if reading.error:
            raise Refused(reading.error)
    return readings


def _mark(readings: list[Reading], wanted: dict[str, str | None]) -> None:
    by_file = {reading.file: reading for reading in readings}
    # All are looked up first, so that a wrong name changes nothing.
    for entry, kind in [(lookup.find_entry(readings, name), kind) for name, kind in wanted.items()]:
        had_one = marks.store(by_file[entry.file], entry, kind)
        done = {
            RULE: tr("marked as a rule", "규칙으로 표시함"),
            CONTEXT: tr("marked as context", "설명으로 표시함"),
            None: tr("unmarked", "표시를 지움")
            if had_one
            else tr("had no mark of yours", "직접 표시한 적 없음"),
        }
        console.note(f"{done[kind]}: {entry.in_context}")


def to_json(readings: Sequence[Reading]) -> dict[str, object]:
    return {
        "files": [
            {"path": reading.path, "loaded": reading.loaded.value, "tokens": reading.tokens}
            for reading in readings
        ],
        "rules": [
            {**entry.to_json(), "kind": kind, "end_line": entry.end_line, "tokens": entry.tokens}
            for reading in readings
            for entry, kind in reading.kinds
        ],
    }


def show(readings: Sequence[Reading]) -> None:
    headers = [tr("Line", "줄"), tr("Kind", "종류"), "Ref", tr("Text", "내용")]
    for index, reading in enumerate(readings):
        console.say(("\n" if index else "") + _summary(reading))
        if rows := [_row(entry, kind) for entry, kind in reading.kinds]:
            console.table(headers, rows)
    if readings:
        console.hint(
            tr(
                "\nTo correct a reading: memory-loop rules --mark-rule REF, or --mark-context REF.",
                "\n잘못 읽은 블록을 바로잡으려면: memory-loop rules --mark-rule REF 또는 --mark-context REF",
            )
        )


def _summary(reading: Reading) -> str:
    rule_count, context_tokens = len(reading.rules), sum(block.tokens for block in reading.context)
    cost = tr(
        f"{counted(rule_count, 'rule')}, about {reading.tokens:,} tokens, {context_tokens:,} of them context",
        f"규칙 {rule_count}개, 약 {reading.tokens:,}토큰(설명 {context_tokens:,}토큰)",
    )
    return f"{reading.file} ({_LOADED[reading.loaded]}): {cost}"


def _row(entry: Rule, kind: str) -> list[object]:
    text = clip(one_line(entry.text), _SHOWN_BYTES[kind])
    return [entry.line, _KINDS[kind], entry.digest, entry._replace(text=text).in_context]
