"""Tells a run that only looked around from one that tried to act. Pure."""

from __future__ import annotations

from memory_loop.shell import cmdlets
from memory_loop.shell.commands import Command, commands_in
from memory_loop.shell.files import READERS
from memory_loop.shell.options import Arguments, arguments_of
from memory_loop.shell.programs import names
from memory_loop.transcripts.steps import Line, Transcript

_LOOKING = names(
    ": [ basename cd command date df dirname du echo false fd file find hostname id ls popd printenv "
    "printf ps pushd pwd readlink realpath set sleep stat test tr tree true type uname whereis which whoami"
).union(READERS) - {"source", "."}
_LOOKING_SUBCOMMANDS = {
    "git": "blame cat-file check-ignore describe diff diff-tree for-each-ref grep log ls-files "
    "ls-remote ls-tree "
    "merge-base rev-list rev-parse shortlog show show-ref status",
    "git stash": "list show",
    "git worktree": "list",
    "git remote": "get-url show",
    "git reflog": "show",
    "git config": "get list",
    "gh": "status",
    "gh auth": "status",
    **dict.fromkeys(("gh pr", "gh issue", "gh run", "gh repo", "gh release"), "checks diff list status view"),
    **dict.fromkeys(("npm", "pnpm", "yarn"), "info list ls outdated view why"),
    **dict.fromkeys(("pip", "pip3", "uv pip"), "freeze list show"),
    "docker": "images inspect logs ps",
    "kubectl": "describe get logs",
    "go": "list version",
}
# These list things when they are given no name, or one of these flags.
_GIT_LISTINGS = {
    "branch": {"--list", "--contains", "--merged", "--no-merged"},
    "tag": {"--list", "-l", "--contains"},
    "config": {"--get", "--get-all", "--get-regexp"},
    "remote": set(),
    "reflog": set(),
}
_ACTING_FLAGS = {
    "find": {"-delete", "-fprint", "-fprintf", "-fls"},
    "fd": {"-x", "-X", "--exec", "--exec-batch"},
    **{name: {"-i", "--in-place"} for name in ("sed", "gsed")},
    "yq": {"-i", "--inplace"},
    **{name: {"-i"} for name in ("awk", "gawk")},
    "sort": {"-o", "--output"},
    "tree": {"-o"},
    "date": {"-s", "--set"},
    "git": {"--output", "--unset-upstream", "--set-upstream-to", "--edit", "--edit-description"},
}
# These add nothing to the command that they run.
_NEUTRAL = names("bash command env find nice rtk sh time timeout wsl xargs zsh")


def only_looked(transcript: Transcript) -> bool:
    """Whether the agent tried shell commands, all of them harmless look-ups, and edited nothing."""
    lines = [step.line for step in transcript.steps if step.command]
    return bool(lines) and not any(step.edits for step in transcript.steps) and all(map(is_lookup, lines))


def is_lookup(line: Line) -> bool:
    return all(map(_is_harmless, commands_in(line)))


def may_write_files(command: Command) -> bool:
    """Whether the command may change a file of the project. Staging with `git add` changes none."""
    is_staging = any(
        (arguments.program, *arguments.operands[:1]) == ("git", "add")
        for arguments in map(arguments_of, command.forms)
    )
    return not (is_staging or _is_harmless(command))


def does_work(command: Command) -> bool:
    """Whether the command's program does more than look around or stage files, wherever its output goes."""
    return bool(command.forms) and may_write_files(command._replace(outputs=()))


def _is_harmless(command: Command) -> bool:
    if command.is_unreadable or any(not path.startswith("/dev/") for path in command.outputs):
        return False
    runs_another = len(command.forms) > 1 or not command.source
    for arguments in map(arguments_of, command.forms):
        if _ACTING_FLAGS.get(arguments.program, set()) & arguments.flags:
            return False
        if not (_looks(arguments) or (runs_another and arguments.program in _NEUTRAL)):
            return False
    return True


def _looks(arguments: Arguments) -> bool:
    program, operands, flags = arguments.program, arguments.operands, arguments.flags
    if program in _LOOKING or cmdlets.only_looks(program):
        return True
    if not operands and flags and flags <= {"--version", "--help"}:
        return True
    if program == "git" and operands and operands[0] in _GIT_LISTINGS:
        # `git config NAME` reads a setting.
        is_bare = len(operands) <= (2 if operands[0] == "config" else 1)
        if is_bare or flags & _GIT_LISTINGS[operands[0]]:
            return not flags & {"--unset", "--unset-all"}
    if program in ("node", "npm", "pnpm", "yarn", "python", "python3", "env") and not operands:
        return flags in ({"-v"}, {"-V"}) or program == "env"
    return any(
        operand in _LOOKING_SUBCOMMANDS.get(" ".join((program, *operands[:depth])), "").split()
        for depth, operand in enumerate(operands[:2])
    )
