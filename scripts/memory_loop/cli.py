"""Assembles the commands, and turns errors and signals into messages and exit codes."""

from __future__ import annotations

import importlib
import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import click

from memory_loop import __version__
from memory_loop.core import console, language, system, usage
from memory_loop.core.config import load_config
from memory_loop.core.errors import MemoryLoopError, Unfinished, describe_os_error
from memory_loop.core.language import tr
from memory_loop.core.usage import Commands

# Imported on use, so that a review does not wait for the experiment's libraries.
_COMMANDS = {
    "init": "rules.commands:init",
    "demo": "demo.commands:demo",
    "status": "ledger.commands:status",
    "rules": "rules.commands:rules",
    "audit": "audit.commands:group",
    "monitor": "monitors.commands:group",
    "guard": "guard.commands:group",
    "tutor": "tutor.commands:group",
    "correction": "replay.commands.correction:group",
    "replay": "replay.commands.replay:group",
    "experiment": "experiment.commands:group",
    "improve": "improve.commands:group",
    "prune": "pruning.commands:prune",
    "doctor": "doctor.commands:doctor",
}
# These belong in a group that cannot import them.
_SUBCOMMANDS = {"experiment": "pruning.commands:ablate"}
_SECTIONS = {
    "Quiz yourself": ("tutor", "init"),
    "Replay your corrections": ("replay", "correction"),
    "Audit past sessions, and guard the next": ("audit", "monitor", "guard"),
    "Decide what to keep": ("status", "rules", "experiment", "prune"),
}

GRACE_SECONDS = 8.0
_UNHANDLED = (signal.SIG_DFL, signal.default_int_handler)


class _LazyGroup(Commands):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        command = _imported(_COMMANDS[cmd_name]) if cmd_name in _COMMANDS else None
        if isinstance(command, click.Group) and cmd_name in _SUBCOMMANDS:
            command.add_command(_imported(_SUBCOMMANDS[cmd_name]))
        return command


def _imported(place: str) -> click.Command:
    module, name = place.split(":")
    command: click.Command = getattr(importlib.import_module(f"memory_loop.{module}"), name)
    return command


@click.group(
    "memory-loop",
    cls=_LazyGroup,
    sections=_SECTIONS,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="memory-loop")
def cli() -> None:
    """Test your lessons: do you still know them, does your agent obey them, and do they help?

    \b
    Start here:
      memory-loop demo        See it all work on sample rules
      memory-loop tutor quiz  Be quizzed (in Claude Code: /memory-loop:tutor)
      memory-loop replay run  Replay what you saved with /memory-loop:correct
    """
    _choose_language()


def _choose_language() -> None:
    language.choose(korean=load_config(os.getcwd()).speaks_korean(False))


def main(arguments: Sequence[str] | None = None) -> int:
    system.prepare_process()
    try:
        with signals_as_interrupt():
            return _run(sys.argv[1:] if arguments is None else arguments)
    except (click.Abort, KeyboardInterrupt):
        message = tr(
            "interrupted. What had finished is stored.", "중단했습니다. 끝난 작업은 저장되어 있습니다."
        )
        return _fail(Unfinished(message))
    except MemoryLoopError as error:
        return _fail(error)
    except OSError as error:
        return _fail(Unfinished(describe_os_error(error)))
    finally:
        console.drop_unwritable_output()
        language.reset()


def _run(arguments: Sequence[str]) -> int:
    try:
        return cli.main(arguments, prog_name="memory-loop", standalone_mode=False) or 0
    except click.UsageError as error:
        _choose_language()  # parsing may have stopped before that, or before it reached --json
        # From 8.2 on, click shows a bare group's help by raising an error.
        is_help = error.message.startswith("Usage:")
        if language.in_korean() and "--json" not in arguments and not is_help:
            console.note(usage.error_in_korean(error))
        else:
            error.show()
        return error.exit_code


def _fail(error: MemoryLoopError) -> int:
    with suppress(OSError):  # stderr may be on the same full disk
        console.note(tr(f"error: {error}", f"오류: {error}"))
    return error.exit_code


@contextmanager
def signals_as_interrupt() -> Iterator[None]:
    """Turn SIGINT, SIGTERM and SIGHUP into KeyboardInterrupt, so that running agents are ended too.

    Agents have their own process groups. A finalizer or a library can swallow the exception, so the process
    exits after a grace period in any case. That is safe because every store survives a kill.
    """
    deadline = threading.Timer(GRACE_SECONDS, os._exit, [Unfinished.exit_code])
    deadline.daemon = True
    first_signal = threading.Lock()

    def interrupt(number: int, frame: object) -> None:
        if first_signal.acquire(blocking=False):
            deadline.start()
        raise KeyboardInterrupt

    names = ("SIGINT", "SIGTERM", "SIGHUP") if threading.current_thread() is threading.main_thread() else ()
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    old_handlers = {
        signum: signal.signal(signum, interrupt)
        for signum in numbers
        if signal.getsignal(signum) in _UNHANDLED
    }
    try:
        yield
    finally:
        deadline.cancel()
        for number, handler in old_handlers.items():
            signal.signal(number, handler)
