"""How `--help` lists a group's commands: under headings, each with the whole of its first sentence."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from typing import Any

import click


class Commands(click.Group):
    def __init__(self, *arguments: Any, sections: Mapping[str, Sequence[str]] | None = None, **options: Any):
        """`sections` gives the names under each heading, in order. The rest come last."""
        super().__init__(*arguments, **options)
        self._sections = sections or {}

    def shown_commands(self, ctx: click.Context) -> dict[str, click.Command]:
        """By name, without those that only a skill calls."""
        commands = {name: self.get_command(ctx, name) for name in self.list_commands(ctx)}
        return {name: command for name, command in commands.items() if command and not command.hidden}

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        commands = self.shown_commands(ctx)
        width = max(map(len, commands))
        placed = {name for names in self._sections.values() for name in names}
        rest = [name for name in commands if name not in placed]
        for heading, names in {**self._sections, "Other commands" if placed else "Commands": rest}.items():
            if rows := [
                (name.ljust(width), commands[name].get_short_help_str(sys.maxsize)) for name in names
            ]:
                with formatter.section(heading):
                    formatter.write_dl(rows)
