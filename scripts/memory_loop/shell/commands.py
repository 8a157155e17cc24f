"""The simple commands of a shell line, in the order in which they run."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple, Union

from memory_loop.core.system import paths
from memory_loop.shell import cmdlets, powershell, tidy, wrappers
from memory_loop.shell.options import Argv
from memory_loop.shell.redirections import Streams, printed_by, redirected
from memory_loop.shell.words import parsed, text_of, value_of, words_of
from memory_loop.transcripts.steps import Line, PowerShell

if TYPE_CHECKING:
    from tree_sitter import Node

_MAX_SCRIPT_DEPTH = 30
_MAX_FOLDER_CHARS = 4096
_MAX_ROUNDS = 100
_SUBSHELLS = ("subshell", "command_substitution", "process_substitution")
_SEQUENCES = ("list", "pipeline", "negated_command")
_BLOCKS = ("program", "subshell", "compound_statement")
_SIMPLE = ("command", "declaration_command", "unset_command")
_PLAIN_WORDS = ("word", "raw_string", "number", "simple_expansion", "string_content")


class Command(NamedTuple):
    forms: tuple[Argv, ...]
    """Its words, and then those of what it runs: `sudo git push` is also `git push`."""
    source: str
    """Its tidied text. Empty for a shell that is given a script, whose commands are listed on their own."""
    heredocs: Sequence[tidy.Heredoc]
    folder: str
    """Where `cd` has led, from where the line started."""
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    stdin: str | None
    """What it is fed, where the line spells that out."""
    is_unreadable: bool = False
    """Whether it stands for PowerShell code that may have done anything."""
    waits_for: int = 0
    """The commands that must have exited 0 for this one to run: a bit for each one's place."""
    decides: bool = False
    """Whether it exited 0 if the line did."""

    @property
    def as_typed(self) -> str:
        return tidy.restored(self.source, self.heredocs)


@lru_cache(maxsize=2048)
def commands_in(line: Line) -> tuple[Command, ...]:
    walk = _Walk()
    # Each `a && b` nests one deeper, so the walk keeps a stack of its own rather than recursing.
    stack = [walk.script(line, 0)]
    while stack:
        if (inner := next(stack[-1], None)) is None:
            stack.pop()
        else:
            stack.append(inner)
    return tuple(
        command._replace(decides=True) if walk.succeeded >> place & 1 else command
        for place, command in enumerate(walk.commands)
    )


def is_unreadable(line: Line) -> bool:
    return _has_powershell(line) and any(command.is_unreadable for command in commands_in(line))


def as_posix(line: Line) -> str:
    """A text with the line's words in POSIX form, for the quick tests that spare parsing a POSIX line."""
    if isinstance(line, str) and not _has_powershell(line):
        return line
    return "\n".join(
        " ".join([command.folder, *chain(*command.forms), *(f"<{path}" for path in command.inputs)])
        + "".join(f" >{path}" for path in command.outputs)
        for command in commands_in(line)
    )


def _has_powershell(line: Line) -> bool:
    return isinstance(line, PowerShell) or "pwsh" in line or "powershell" in line


_Visit = Iterator[Union["_Visit"]]
"""The walk of one node. It yields each inner visit that must be finished before it goes on."""


class _Context(NamedTuple):
    heredocs: list[tidy.Heredoc]
    depth: int
    redirects: tuple[Node, ...] = ()
    """The redirections that the grammar hangs on a whole list, and that belong to its last command."""
    streams: Streams = Streams()
    """The streams of the group or pipe around the node."""


class _Walk:
    def __init__(self) -> None:
        self.commands: list[Command] = []
        self.succeeded = 0
        """A bit for each command that is known to have exited 0, if what was last visited did."""
        self._waits_for = 0
        self._has_pipefail = False
        self._folder = ""
        self._rounds = 0
        self._variables: dict[str, str] = {}
        self._functions: dict[str, tuple[Node, _Context]] = {}

    def script(self, script: Line, depth: int, streams: Streams = Streams()) -> _Visit:  # noqa: B008 (immutable)
        folder = self._folder
        if depth > _MAX_SCRIPT_DEPTH:
            return
        if isinstance(script, PowerShell):
            yield self._powershell(script.text, depth)
        else:
            plain, heredocs = tidy.tidied(script)
            yield self._visit(parsed(plain), _Context(heredocs, depth, streams=streams))
        self._folder = folder

    def _powershell(self, script: str, depth: int) -> _Visit:
        try:
            calls = [(call, cmdlets.meaning_of(call)) for call in powershell.calls_in(script)]
        except powershell.Unreadable:
            self.commands.append(Command((), script, (), self._folder, (), (), None, is_unreadable=True))
            return
        for call, meaning in calls:
            last_form = meaning.forms[-1] if meaning.forms else ()
            forms, scripts = wrappers.unwrapped(last_form, meaning.text)
            for inner in scripts:
                yield self.script(inner, depth + 1, Streams(outputs=call.outputs))
            source, outputs = "" if scripts else call.source, (*meaning.writes, *call.outputs)
            self.commands.append(
                Command((*meaning.forms[:-1], *forms), source, (), self._folder, (), outputs, meaning.text)
            )
            self._follow_cd(list(last_form))
        # Only a lone command is sure to give the script its exit status.
        self.succeeded = self._waits_for | (len(calls) == 1) << max(len(self.commands) - 1, 0)

    def _visit(self, node: Node, context: _Context) -> _Visit:
        kind, self.succeeded = node.type, self._waits_for
        if kind in _SIMPLE:
            yield self._command(node, context)
        elif kind == "redirected_statement":
            body = node.child_by_field_name("body")
            redirects = (*(child for child in node.named_children if child != body), *context.redirects)
            context = context._replace(redirects=redirects)
            yield self._visit(body, context) if body else self._command(None, context)
        elif kind in _SEQUENCES:
            yield self._sequence(node, context)
        elif kind == "function_definition":
            name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
            if name and body:
                self._functions[text_of(name)] = (body, context)
        else:
            yield self._group(node, context)

    def _sequence(self, node: Node, context: _Context) -> _Visit:
        streams, parts = context.streams, node.named_children
        before = so_far = self._waits_for
        is_and = any(child.type == "&&" for child in node.children)
        for index, part in enumerate(parts):
            if index and node.type == "pipeline" and self.commands:
                previous = self.commands[-1]
                streams = streams._replace(stdin=printed_by(previous.forms, previous.stdin))
            redirects = context.redirects if index == len(parts) - 1 else ()
            self._waits_for = so_far if is_and else before
            yield self._visit(part, context._replace(redirects=redirects, streams=streams))
            so_far |= self.succeeded
        self._waits_for = before
        if is_and or (node.type == "pipeline" and self._has_pipefail):
            self.succeeded = so_far
        elif node.type != "pipeline":
            self.succeeded = before

    def _group(self, node: Node, context: _Context) -> _Visit:
        folder = self._folder
        if context.redirects:
            yield self._expansions(context.redirects, context)
            streams, _ = redirected(context.streams, context.redirects, context.heredocs, self._variables)
            context = context._replace(redirects=(), streams=streams)
        if node.type.endswith("_substitution"):
            context = context._replace(streams=Streams())
        if node.type == "for_statement":
            yield self._loop(node, context)
        else:
            yield from (
                self._visit(child, context) for child in node.named_children if child.type not in _PLAIN_WORDS
            )
        if node.type not in _BLOCKS or any(child.type == "&" for child in node.children[-2:]):
            self.succeeded = self._waits_for
        if node.type in _SUBSHELLS:
            self._folder = folder
        elif node.type == "variable_assignment" and node.parent and node.parent.type != "command":
            name, value = node.child_by_field_name("name"), node.child_by_field_name("value")
            if name and value and "$(" not in text_of(value):
                self._variables[text_of(name)] = value_of(value, self._variables)

    def _loop(self, node: Node, context: _Context) -> _Visit:
        """Visit a `for` loop's body once for each word, since `for f in a b; do cat $f; done` reads both."""
        variable, body = node.child_by_field_name("variable"), node.child_by_field_name("body")
        values = tuple(node.children_by_field_name("value"))
        yield self._expansions(values, context)
        for word in words_of(values, self._variables) or ["$@"]:
            if variable and body:
                self._variables[text_of(variable)] = "$@" if "$(" in word else word
                yield self._visit(body, context)
            self._rounds += 1
            if self._rounds > _MAX_ROUNDS:
                break

    def _expansions(self, parts: tuple[Node, ...], context: _Context) -> _Visit:
        """Visit the substitutions in some words, which run before the command that they are in."""
        for part in parts:
            if part.type not in _PLAIN_WORDS:
                yield self._visit(part, _Context(context.heredocs, context.depth))

    def _command(self, node: Node | None, context: _Context) -> _Visit:
        """Record a simple command, after all that it runs. No node means a bare redirection: `> out`."""
        children = node.children if node else []
        parts = [child.children[0] if child.type == "command_name" else child for child in children]
        redirects = (*(part for part in parts if part.type.endswith("_redirect")), *context.redirects)
        yield self._expansions((*parts, *context.redirects), context)
        streams, strays = redirected(context.streams, redirects, context.heredocs, self._variables)
        for substitution in streams.substitutions:
            yield self.script(substitution, context.depth + 1)
        words = words_of((*_word_nodes(parts), *strays), self._variables)
        forms, scripts = wrappers.unwrapped(tuple(words), streams.stdin)
        self.succeeded = self._waits_for
        for script in scripts:
            yield self.script(script, context.depth + 1, Streams(outputs=streams.outputs))
        for word in words if self._functions else ():
            if word in self._functions:
                yield self._visit(*self._functions.pop(word))
        source = "" if scripts else " ".join(map(text_of, (*filter(None, [node]), *context.redirects)))
        self.succeeded |= 1 << len(self.commands)
        self.commands.append(
            Command(
                forms,
                source,
                context.heredocs,
                self._folder,
                streams.inputs,
                streams.outputs,
                streams.stdin,
                waits_for=self._waits_for,
            )
        )
        self._has_pipefail |= words[:1] == ["set"] and "pipefail" in words and "+o" not in words
        self._follow_cd(words)

    def _follow_cd(self, words: list[str]) -> None:
        if words[:1] in (["cd"], ["pushd"]):
            target = next((word for word in words[1:] if not word.startswith("-")), "" if words[1:] else "~")
            self._folder = located(target, self._folder)[:_MAX_FOLDER_CHARS] if target else ""
        elif words[:1] == ["popd"]:
            self._folder = ""


def _word_nodes(parts: list[Node]) -> Iterator[Node]:
    end_of_assignment = -1
    for part in parts:
        # The grammar ends `A=$b/$c.d` too soon, and takes the rest for a word.
        if part.type == "variable_assignment" or part.start_byte == end_of_assignment:
            end_of_assignment = part.end_byte
        elif part.type not in ("file_redirect", "subshell"):
            yield part


def located(path: str, folder: str) -> str:
    """A path that was typed in `folder`, as seen from the folder where the line started."""
    for home in ("$HOME", "${HOME}"):
        if path == home or path.startswith(f"{home}/"):
            path = "~" + path.removeprefix(home)
    for here in ("$PWD/", "${PWD}/", "$(pwd)/"):
        path = path.removeprefix(here)
    return path if path.startswith("~") else paths.joined(folder, path)
