"""The terminal: data to stdout, messages to stderr, and users' text always as text."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from memory_loop.core import language
from memory_loop.core.config import Config, load_config
from memory_loop.core.language import tr
from memory_loop.core.text import printable

if TYPE_CHECKING:
    from rich.console import RenderableType


def _english_for_json(context: click.Context, option: click.Parameter, as_json: bool) -> bool:
    if as_json:
        language.keep_english()
    return as_json


json_option = click.option("--json", "as_json", is_flag=True, callback=_english_for_json, help="Print JSON.")


def drop_unwritable_output() -> None:
    """Discard output that cannot be flushed. Python would retry as it exits, and make the exit code 120."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            with open(os.devnull, "wb") as nowhere:
                os.dup2(nowhere.fileno(), stream.fileno())


def say(text: str = "") -> None:
    try:
        print(printable(text), flush=True)
    except OSError as error:
        error.filename = "stdout"
        raise


def note(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def hint(text: str) -> None:
    """Print a note only for a person at a terminal. A script is spared it."""
    if sys.stderr.isatty():
        note(text)


def warn(text: str) -> None:
    note(tr(f"warning: {text}", f"경고: {text}"))


def say_json(value: object) -> None:
    say(json.dumps(value, indent=2))


def report(as_json: bool, value: object, text: str) -> None:
    if as_json:
        say_json(value)
    elif text:
        say(text)


def settings(directory: str = ".") -> Config:
    """The config for a directory, with its problems shown as warnings."""
    config = load_config(os.path.abspath(directory))
    for problem in config.problems:
        warn(problem)
    return config


def draw(renderable: RenderableType) -> None:
    from rich.console import Console

    Console(markup=False, emoji=False, highlight=False).print(renderable)


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.table import Column, Table

    grid = Table(*(Column(header, overflow="fold") for header in headers), box=None, pad_edge=False)
    for row in rows:
        grid.add_row(*(printable(str(cell)) for cell in row))
    draw(grid)


@contextmanager
def progress(label: str, total: int | None) -> Iterator[Callable[[], None]]:
    """Yield a function to call after each step. The bar is drawn only on a terminal."""
    if not sys.stderr.isatty():
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(label, total=total)
        yield lambda: bar.advance(task)
