"""How `--help` lists the commands, and how a usage error reads in Korean."""

from __future__ import annotations

import re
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
        """The commands that `--help` lists, by name. Those that only a skill calls are hidden."""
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


def error_in_korean(error: click.UsageError) -> str:
    """A usage error in Korean, laid out as click does it."""
    lines = [f"오류: {_problem(error)}"]
    if context := error.ctx:
        usage = " ".join([context.command_path, *context.command.collect_usage_pieces(context)])
        lines[:0] = [f"사용법: {usage}", f"도움말은 '{context.command_path} --help'로 볼 수 있습니다.", ""]
    return "\n".join(lines)


def _problem(error: click.UsageError) -> str:
    if isinstance(error, click.NoSuchOption):
        similar = ", ".join(sorted(error.possibilities or ()))
        return f"{error.option_name} 옵션은 없습니다." + (similar and f" 비슷한 옵션: {similar}")
    if isinstance(error, click.BadOptionUsage):
        verdict = "값이 필요합니다" if "requires" in error.message else "값을 지정할 수 없습니다"
        return f"{error.option_name} 옵션에는 {verdict}."
    if isinstance(error, click.BadParameter) and error.param and error.ctx:
        name, wanted = error.param.get_error_hint(error.ctx), _wanted(error.param.type)
        if isinstance(error, click.MissingParameter):
            return f"{name} 값이 빠졌습니다. {wanted}".strip()
        return f"{name} 값이 잘못되었습니다{_as_typed(error)}. {wanted or error.message}"
    return _unclassified(error)


def _unclassified(error: click.UsageError) -> str:
    """Translate an error that click has no class for. An unknown message, or our own, stays as it is."""
    if extra := re.fullmatch(r"Got unexpected extra arguments? \((.*)\)", error.message, re.DOTALL):
        return f"필요 없는 인자가 있습니다: {extra[1]}"
    context = error.ctx
    if context and isinstance(context.command, Commands):
        choices = ", ".join(context.command.shown_commands(context))
        if error.message.startswith("No such command"):
            return f"없는 명령입니다{_as_typed(error)}. 쓸 수 있는 명령: {choices}"
        if error.message.startswith("Missing command"):
            return f"명령이 빠졌습니다. 쓸 수 있는 명령: {choices}"
    return error.format_message()


def _as_typed(error: click.UsageError) -> str:
    """The bad value, in brackets, or "". Click keeps it only as the first quoted thing in its message."""
    quoted = re.search(r"""(['"]).*?\1""", error.message)
    return f"({quoted[0]})" if quoted else ""


def _wanted(kind: click.ParamType) -> str:
    if isinstance(kind, click.Choice):
        return f"{', '.join(kind.choices)} 중 하나를 지정하세요."
    if isinstance(kind, (click.IntRange, click.FloatRange)):
        bounds = [f"{n} {word}" for n, word in ((kind.min, "이상"), (kind.max, "이하")) if n is not None]
        return f"{' '.join(bounds)}의 {'정수' if isinstance(kind, click.IntRange) else '숫자'}를 지정하세요."
    if isinstance(kind, click.Path):
        what = "폴더" if not kind.file_okay else "파일" if not kind.dir_okay else "파일이나 폴더"
        return f"{'실제로 있고 읽을 수 있는 ' if kind.exists else ''}{what} 경로를 지정하세요."
    return ""
