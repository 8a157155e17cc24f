"""Assembles the commands, and turns errors into messages and exit codes."""

from __future__ import annotations

import importlib
import os
import signal
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import click

from memory_loop import __version__, console, language
from memory_loop.config import load_config
from memory_loop.errors import MemoryLoopError, Unfinished, describe_os_error
from memory_loop.language import tr

# Imported on use, so that a review does not wait for the experiment's libraries.
_COMMANDS = {
    "init": "lessons.commands:init",
    "demo": "demo.commands:demo",
    "status": "ledger.commands:status",
    "rules": "lessons.rules_command:rules",
    "audit": "audit.commands:group",
    "monitor": "monitors.commands:group",
    "tutor": "tutor.commands:group",
    "correction": "replay.commands.correction:group",
    "replay": "replay.commands.replay:group",
    "experiment": "ledger.commands:experiment",
    "prune": "ledger.commands:prune",
    "doctor": "doctor:doctor",
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module, name = _COMMANDS[cmd_name].split(":")
        command: click.Command = getattr(importlib.import_module(f"memory_loop.{module}"), name)
        return command


@click.group("memory-loop", cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="memory-loop")
def cli() -> None:
    """Test your lessons: do you still know them, does your agent obey them, and do they help?"""
    language.choose(korean=load_config(os.getcwd()).speaks_korean(False))


def main(arguments: Sequence[str] | None = None) -> int:
    console.prepare_streams()
    try:
        with _termination_as_interrupt():
            return cli.main(arguments, prog_name="memory-loop", standalone_mode=False) or 0
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except click.Abort:
        return _fail(Unfinished("interrupted. What had finished is stored."))
    except MemoryLoopError as error:
        return _fail(error)
    except OSError as error:
        return _fail(Unfinished(describe_os_error(error)))
    finally:
        language.reset()


@contextmanager
def _termination_as_interrupt() -> Iterator[None]:
    """Agents run in process groups of their own, and would outlive a plain exit."""
    names = ("SIGTERM", "SIGHUP") if threading.current_thread() is threading.main_thread() else ()
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    unhandled = [number for number in numbers if signal.getsignal(number) is signal.SIG_DFL]
    for number in unhandled:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in unhandled:
            signal.signal(number, signal.SIG_DFL)


def _fail(error: MemoryLoopError) -> int:
    console.note(tr(f"error: {error}", f"오류: {error}"))
    return error.exit_code
