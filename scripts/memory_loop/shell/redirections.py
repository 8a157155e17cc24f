"""What a command reads from and writes to, by its redirections and its pipe."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from memory_loop.shell import cmdlets, tidy
from memory_loop.shell.options import Argv, program_of
from memory_loop.shell.words import unescaped, value_of

if TYPE_CHECKING:
    from tree_sitter import Node


class Streams(NamedTuple):
    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    stdin: str | None = None
    substitutions: tuple[str, ...] = ()
    """The scripts in a heredoc's body, which run as it is expanded."""


def redirected(
    around: Streams, redirects: Iterable[Node], heredocs: Sequence[tidy.Heredoc], variables: Mapping[str, str]
) -> tuple[Streams, list[Node]]:
    """Apply redirections to the streams `around`.

    Also gives the command's own words that the grammar took for targets, as in `git 2>x push`.
    """
    streams, strays = around._replace(substitutions=()), []
    for redirect in redirects:
        targets = redirect.children_by_field_name("destination")
        operator = next((child.type for child in redirect.children if not child.is_named), "")
        if not targets or operator.endswith("-"):
            strays += targets
            continue
        strays += targets[1:]
        target = value_of(targets[0], variables)
        if (marker := tidy.HEREDOC.fullmatch(target)) and int(marker[1]) < len(heredocs):
            streams = _fed(streams, heredocs[int(marker[1])])
        elif target.startswith(tidy.HERESTRING):
            streams = streams._replace(stdin=target.removeprefix(tidy.HERESTRING))
        elif targets[0].type == "process_substitution" or (operator.endswith("&") and target.isdigit()):
            continue
        elif operator == "<":
            streams = streams._replace(inputs=(*streams.inputs, target), stdin=None)
        else:
            streams = streams._replace(outputs=(*streams.outputs, target))
    return streams, strays


def printed_by(forms: Sequence[Argv], stdin: str | None) -> str | None:
    """What a command prints, where the line spells that out."""
    if not forms:
        return None
    program, words = program_of(forms[-1]), forms[-1][1:]
    if program == "echo":
        flags = words[0] if words and re.fullmatch("-[neE]+", words[0]) else ""
        text = " ".join(words[bool(flags) :])
        return unescaped(text) if "e" in flags else text
    if program == "printf" and words:
        template, *values = words[words[0] == "--" :] or [""]
        pieces = re.split(r"%[-\d.]*[sbd]", unescaped(template))
        slots = len(pieces) - 1
        rounds = [values[start : start + slots] for start in range(0, len(values), slots)] if slots else []
        return "".join(
            piece + value
            for given in rounds or [[]]
            for piece, value in zip(pieces, given + [""] * len(pieces))
        )
    if program in ("tee", *cmdlets.WRITERS) or (program == "cat" and (not words or "-" in words)):
        return stdin
    return None


def _fed(streams: Streams, heredoc: tidy.Heredoc) -> Streams:
    if not heredoc.expands:
        return streams._replace(stdin=heredoc.text)
    scripts = (*streams.substitutions, *tidy.substitutions(heredoc.text))
    return streams._replace(stdin=re.sub(r"\\([$`\\])", r"\1", heredoc.text), substitutions=scripts)
