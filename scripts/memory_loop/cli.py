"""Assembles the commands, and turns errors into messages and exit codes."""

from __future__ import annotations

import importlib
from collections.abc import Sequence

import click

from memory_loop import __version__, console
from memory_loop.errors import MemoryLoopError, Unfinished, describe_os_error

# Imported on use, so that a review does not wait for the experiment's libraries.
_COMMANDS = {
    "init": "lessons.commands:init",
    "tutor": "tutor.commands:group",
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


def main(arguments: Sequence[str] | None = None) -> int:
    console.prepare_streams()
    try:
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


def _fail(error: MemoryLoopError) -> int:
    console.note(f"error: {error}")
    return error.exit_code
