"""`memory-loop doctor`: what is wrong with this installation, and the fix for each thing."""

from __future__ import annotations

import importlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import click

from memory_loop import clock, console
from memory_loop.config import Config, load_config, state_home
from memory_loop.errors import FOUND_A_PROBLEM, MemoryLoopError, describe_os_error
from memory_loop.lessons.files import read_lessons, troubles
from memory_loop.replay import store as replay_store
from memory_loop.text import counted
from memory_loop.tutor.store import Store

_LIBRARIES = (
    "filelock",
    "jinja2",
    "jsonschema",
    "markdown_it",
    "regex",
    "rich",
    "tree_sitter",
    "tree_sitter_bash",
    "yaml",
)


class Remark(NamedTuple):
    message: str
    is_finding: bool = True
    """False for what is worth knowing but needs no fix."""


def _config(config: Config) -> Iterator[Remark]:
    yield from map(Remark, config.problems)
    clock.today(config.day_start_hour)


def _dependencies(config: Config) -> Iterator[Remark]:
    for library in _LIBRARIES:
        try:
            importlib.import_module(library)
        except ImportError as error:
            yield Remark(f"{error}. Reinstall the package, or for the plugin delete ~/.cache/memory-loop.")
    if not shutil.which("python3"):
        yield Remark("python3 is not on PATH, so the hooks cannot run. Install Python 3.9 or later.")


def _write_access(config: Config) -> Iterator[Remark]:
    home = Path(state_home())
    nearest = next(folder for folder in (home, *home.parents) if folder.exists())
    for folder in filter(Path.exists, (nearest, home / "tutor", home / "replay")):
        try:
            with tempfile.TemporaryFile(dir=folder, buffering=0) as probe:
                probe.write(b"probe")
        except OSError as error:
            yield Remark(
                f"cannot write in {folder}: {error.strerror}. Make it writable, set MEMORY_LOOP_HOME, or in "
                "Claude Code's sandbox add it to sandbox.filesystem.allowWrite."
            )


def _lesson_files(config: Config) -> Iterator[Remark]:
    readings = read_lessons(config)
    for reading in readings:
        yield from (Remark(trouble, not reading.lessons) for trouble in troubles([reading]))


def _tutor_state(config: Config) -> Iterator[Remark]:
    warnings: list[str] = []
    store = Store.in_home(state_home(), warnings.append)
    if damage := store.damage():
        yield Remark(damage)
    store.history()
    # The logs are append-only, so a damaged line stays, harmless, for good.
    yield from (Remark(warning, is_finding=False) for warning in warnings if warning != damage)


def _replay(config: Config) -> Iterator[Remark]:
    warnings: list[str] = []
    replay_store.Store(state_home(), warnings.append).corrections()
    yield from (Remark(warning, is_finding=False) for warning in warnings)


_CHECKS: dict[str, Callable[[Config], Iterator[Remark]]] = {
    "config": _config,
    "dependencies": _dependencies,
    "write access": _write_access,
    "lesson files": _lesson_files,
    "tutor state": _tutor_state,
    "replay": _replay,
}


def _remarks(check: Callable[[Config], Iterator[Remark]], config: Config) -> Iterator[Remark]:
    try:
        yield from check(config)
    except MemoryLoopError as error:
        yield Remark(str(error))
    except OSError as error:
        yield Remark(describe_os_error(error))
    except ImportError as error:
        yield Remark(f"not checked: {error}. Mend the dependencies first.", is_finding=False)


def _repair() -> str:
    store = Store.in_home(state_home(), console.warn)
    if not store.damage():
        return "Nothing to repair."
    history, kept = store.repair()
    message = f"Rebuilt {store.items_path} with {counted(len(history.state.items), 'item')}."
    lost = sorted({review.entry.item_id for review in history.reviews} - set(history.state.items))
    if lost:
        message += f" The logs have reviews but no text for: {', '.join(lost)}. Add those again."
    return f"{message} The damaged file is kept as {kept}." if kept else message


@click.command()
@click.option("--repair", is_flag=True, help="Rebuild a corrupt or missing items.json from the logs.")
@console.json_option
def doctor(repair: bool, as_json: bool) -> int:
    """Check the config, dependencies, lesson files and state. Exits 1 on a finding."""
    if repair:
        console.note(_repair())
    config = load_config(os.getcwd())
    lines = []
    report: dict[str, list[dict[str, str]]] = {"findings": [], "notes": []}
    for name, check in _CHECKS.items():
        remarks = list(_remarks(check, config))
        lines.append(f"{'FIX' if any(remark.is_finding for remark in remarks) else 'ok':<4} {name}")
        for message, is_finding in remarks:
            report["findings" if is_finding else "notes"].append({"check": name, "message": message})
            lines.append(f"     {message}")
    console.report(as_json, report, "\n".join(lines))
    return FOUND_A_PROBLEM if report["findings"] else 0
