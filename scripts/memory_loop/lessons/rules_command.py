"""`memory-loop rules`."""

from __future__ import annotations

import os
from pathlib import Path

import click

from memory_loop import console
from memory_loop.config import Config, load_config, resolve_path
from memory_loop.errors import Refused
from memory_loop.language import tr
from memory_loop.lessons import files, lookup, marks, rulebook, rules_view
from memory_loop.lessons.lesson import CONTEXT, RULE, Loaded, Reading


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
        console.say_json(rules_view.to_json(readable))
    elif not wanted:
        rules_view.show(readable)


def _read(config: Config, project: Path, paths: list[str]) -> list[Reading]:
    """A file that was asked for by name must be readable."""
    if not paths:
        return rulebook.read_rules(config, project)
    loaded = {os.path.realpath(each.path): each.loaded for each in rulebook.rule_sources(config, project)}
    readings = [
        files.parse_reading(
            config, each._replace(loaded=loaded.get(os.path.realpath(each.path), Loaded.NEVER))
        )
        for each in files.read_sources(config, paths)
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
