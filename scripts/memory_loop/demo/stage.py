"""A scratch home in which the demo runs real commands."""

from __future__ import annotations

import io
import os
import shlex
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path

import click

from memory_loop import console, language
from memory_loop.errors import Unfinished


class Stage:
    def __init__(self, root: click.Command, home: Path) -> None:
        self._root = root
        self.home = home
        self._korean = language.in_korean()

    def quietly(self, *arguments: str, expect: int = 0) -> str:
        output, messages = io.StringIO(), io.StringIO()
        with redirect_stdout(output), redirect_stderr(messages):
            code = self._root.main(arguments, standalone_mode=False) or 0
        language.reset()
        language.choose(korean=self._korean)
        if code != expect:
            said = output.getvalue() + messages.getvalue()
            raise Unfinished(f"the demo's `{shlex.join(arguments)}` exited with {code}:\n{said}")
        return output.getvalue()

    def show(self, *arguments: str, expect: int = 0) -> None:
        console.say(f"\n$ memory-loop {shlex.join(arguments)}")
        console.say(self.quietly(*arguments, expect=expect).replace(str(self.home), "~").rstrip())


@contextmanager
def scratch_stage(root: click.Command) -> Iterator[Stage]:
    environment, directory = dict(os.environ), os.getcwd()
    with tempfile.TemporaryDirectory(prefix="memory-loop-demo-") as scratch:
        home = Path(scratch).resolve()
        try:
            for name in environment:
                if name.startswith(("MEMORY_LOOP_", "CLAUDE_", "TUTOR_")):
                    del os.environ[name]
            os.environ.update(HOME=str(home), USERPROFILE=str(home))
            (home / "shop/.git").mkdir(parents=True)  # so that no repository above lends its config
            os.chdir(home / "shop")
            yield Stage(root, home)
        finally:
            os.chdir(directory)
            os.environ.clear()
            os.environ.update(environment)
