"""What PowerShell's own commands do, in the words of a POSIX shell, so that one pattern fits both. Pure."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from memory_loop.core.patterns import lazy_regex
from memory_loop.shell.options import Argv, program_of
from memory_loop.shell.powershell import Call, Unreadable, Word


class _Cmdlet(NamedTuple):
    name: str
    aliases: str
    program: str = ""
    """The POSIX program that does the same."""
    positions: tuple[str, ...] = ("Path",)
    """The parameters that may be given without their names."""


_CMDLETS = (
    _Cmdlet("Set-Location", "cd chdir sl", "cd"),
    _Cmdlet("Push-Location", "pushd", "pushd"),
    _Cmdlet("Pop-Location", "popd", "popd"),
    _Cmdlet("Get-ChildItem", "dir gci ls", "ls", ("Path", "Filter")),
    _Cmdlet("Get-Content", "cat gc type", "cat"),
    _Cmdlet("Select-String", "sls", "grep", ("Pattern", "Path")),
    _Cmdlet("Write-Output", "echo write", "echo", ("Value",)),
    _Cmdlet("Remove-Item", "del erase rd ri rm rmdir", "rm"),
    _Cmdlet("Copy-Item", "copy cp cpi", "cp", ("Path", "Destination")),
    _Cmdlet("Move-Item", "mi move mv", "mv", ("Path", "Destination")),
    _Cmdlet("Rename-Item", "ren rni", "mv", ("Path", "NewName")),
    _Cmdlet("New-Item", "ni"),
    _Cmdlet("Set-Content", "", "", ("Path", "Value")),
    _Cmdlet("Add-Content", "ac", "", ("Path", "Value")),
    _Cmdlet("Clear-Content", "clc"),
    _Cmdlet("Out-File", "", "", ("Path", "Encoding")),
    _Cmdlet("Tee-Object", "tee"),
)
_BY_NAME = {name: cmdlet for cmdlet in _CMDLETS for name in (cmdlet.name.lower(), *cmdlet.aliases.split())}
_EDITORS = ("New-Item", "Set-Content", "Add-Content", "Clear-Content")
WRITERS = (*_EDITORS, "Out-File", "Tee-Object")

# A parameter may be cut short, and then stands for the first of these that it begins.
_SWITCHES = """
    Recurse Force Append Raw NoNewline Confirm WhatIf PassThru Verbose File Directory Hidden Wait NoClobber
    AllMatches SimpleMatch NotMatch CaseSensitive List Quiet NoEmphasis AsByteStream
"""
_VALUED = """
    Path Pattern Destination NewName Value ItemType Name Encoding Filter Include Exclude Depth Context
    TotalCount Head First Tail Last Variable Width ErrorAction WarningAction
"""
_SAME_PARAMETERS = {
    **dict.fromkeys(("literalpath", "filepath", "lp"), "Path"),
    "ea": "ErrorAction",
    "inputobject": "Value",
    "type": "ItemType",
}
_POSIX_FLAGS = {"Recurse": "-r", "Force": "-f"}

_RUNS_TEXT = ("cmd", "iex", "invoke-expression", "saps", "start", "start-process", "set-alias", "new-alias")
_LOOKS = lazy_regex(
    r"(?i)(get|select|where|foreach|sort|format|measure|group|compare|test|resolve|join|split|write"
    r"|convert(to|from))-[a-z]+|out-(string|null|host)|(set|push|pop)-location"
    r"|select|where|foreach|measure|group|f[lt]|gi|gcm|[%?]"
)


class Meaning(NamedTuple):
    forms: tuple[Argv, ...]
    """The call's own words and then, for a cmdlet, those of the POSIX command that does the same."""
    writes: tuple[str, ...] = ()
    text: str | None = None
    """What it is fed or writes, where the line spells that out."""


def only_looks(program: str) -> bool:
    return _LOOKS.fullmatch(program) is not None


def meaning_of(call: Call) -> Meaning:
    """What a call does. Raises Unreadable if it runs, changes or writes something that it does not name."""
    argv = tuple(",".join(word) for word in call.words)
    if not argv:
        return Meaning(())
    name = program_of(argv).lower()
    if "$" in name or name in _RUNS_TEXT:
        raise Unreadable
    cmdlet = _BY_NAME.get(argv[0].lower())
    given = cmdlet and _parameters(cmdlet, call.words[1:])
    if cmdlet and given is not None:
        return _cmdlet_meaning(cmdlet, given, call.stdin)
    if cmdlet and name != cmdlet.program:  # while `rm -rf` is plainly meant as in a POSIX shell
        raise Unreadable
    return Meaning(((name if argv[0].isalpha() else argv[0], *argv[1:]),), text=call.stdin)


def _parameters(cmdlet: _Cmdlet, words: Sequence[Word]) -> dict[str, Word] | None:
    """The value of each parameter, which for a switch is empty. None if a parameter's name is not known."""
    given: dict[str, Word] = {}
    unnamed, rest = [], iter(words)
    for word in rest:
        parameter = re.fullmatch(r"-([A-Za-z]+)(?::(.*))?", word[0], re.DOTALL)
        if not parameter:
            unnamed.append(word)
        elif not (name := _full_name(parameter[1].lower())):
            return None
        elif name in _SWITCHES.split() or (name, cmdlet.name) == ("Name", "Get-ChildItem"):
            given.update({} if (parameter[2] or "").lower() == "$false" else {name: ()})
        else:
            given[name] = (parameter[2], *word[1:]) if parameter[2] else next(rest, ())
    unfilled = [name for name in cmdlet.positions if name not in given] or ["Path"]
    for place, word in enumerate(unnamed):
        name = unfilled[min(place, len(unfilled) - 1)]
        given[name] = (*given.get(name, ()), *word)
    return given


def _full_name(typed: str) -> str:
    known = (name for name in (_SWITCHES + _VALUED).split() if name.lower().startswith(typed))
    return _SAME_PARAMETERS.get(typed) or next(known, "")


def _cmdlet_meaning(cmdlet: _Cmdlet, given: dict[str, Word], stdin: str | None) -> Meaning:
    paths = tuple(path.replace("\\", "/") for path in given.get("Path", ()))
    if cmdlet.name == "New-Item" and given.get("Name"):
        paths = tuple(f"{folder}/{given['Name'][0]}" for folder in paths or ["."])
    operands = (*paths, *given.get("Destination", ()), *given.get("NewName", ()))
    switches = [name for name, value in given.items() if not value]
    cmdlet_form = (cmdlet.name, *(f"-{name}" for name in switches), *operands)
    text = "\n".join(given["Value"]) if "Value" in given else stdin
    # `Env:\NAME` and the like are no files.
    if "WhatIf" in given or "Variable" in given or any(re.match(r"\w\w+:", path) for path in paths):
        return Meaning((cmdlet_form,))
    is_named = paths and not any("$" in path.removeprefix("$env:") for path in paths)
    if not (is_named or only_looks(cmdlet.name)):
        raise Unreadable
    if cmdlet.name == "New-Item" and "".join(given.get("ItemType", ())).lower().startswith("d"):
        return Meaning((cmdlet_form, ("mkdir", *paths)))
    if cmdlet.name in WRITERS:
        return Meaning((cmdlet_form,), paths, _written(cmdlet, text))
    if cmdlet.program == "echo":
        return Meaning((cmdlet_form, ("echo", text or "")))
    if cmdlet.program == "grep":
        operands = ("-e", ",".join(given.get("Pattern", ())), *operands)
    flags = (_POSIX_FLAGS[name] for name in switches if name in _POSIX_FLAGS)
    return Meaning((cmdlet_form, (cmdlet.program, *flags, *operands)))


def _written(cmdlet: _Cmdlet, text: str | None) -> str | None:
    """The text that goes to the file. Only the cmdlets that save a program's output may leave it unknown."""
    if text is not None and not re.fullmatch(r"\$[\w:.]+|\$\(.*\)\S*", text, re.DOTALL):
        return text
    if text is None and cmdlet.name in ("New-Item", "Clear-Content"):
        return ""
    if cmdlet.name in _EDITORS:
        raise Unreadable
    return None
