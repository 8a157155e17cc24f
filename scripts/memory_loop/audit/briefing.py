"""What the audit skill is told: what the project runs, and its rules that have no monitor. Pure."""

from __future__ import annotations

from collections.abc import Sequence

from memory_loop.audit.usage import ProjectUsage
from memory_loop.core.text import clip, counted, one_line, printable
from memory_loop.rules.project_scripts import GIT_HOOK, ProjectScript
from memory_loop.rules.rule import Rule
from memory_loop.transcripts.masking import masked

# Claude Code replaces a command's output of more than 30,000 characters with a short preview.
PAGE_BYTES = 27_000
_SCRIPT_BYTES = 200
_RULE_BYTES = 4000
_PLACE_BYTES = 1000


def ids_in_use(ids: Sequence[str]) -> list[str]:
    return [clip(f"Monitor ids in use: {' '.join(ids)}", _RULE_BYTES)] if ids else []


def project_facts(usage: ProjectUsage, scripts: Sequence[ProjectScript]) -> list[str]:
    """What the agent did in recent sessions, most frequent first, and what the scripts stand for."""
    lines = [f"Read {counted(usage.sessions, 'recent session')}."]
    for title, counts, size in (
        ("Commands run", usage.commands, 1500),
        ("Run through", usage.wrappers, 200),
        ("Files edited", usage.edited, 1000),
        ("Skills, subagents and MCP tools used", usage.helpers, 1000),
    ):
        listed = ", ".join(f"{name} ({count})" for name, count in counts.most_common(size))
        lines += [f"{title}: {clip(_flat(masked(listed)), size)}"] if listed else []
    words_run = {GIT_HOOK, *(word for command in usage.commands for word in command.split())}
    described = [
        f"  {script.file} {script.name}: {clip(masked(script.body), _SCRIPT_BYTES)}"
        for script in sorted(scripts, key=lambda script: script.name not in words_run)
    ]
    return (
        [*lines, clip("\n".join(["Scripts and git hooks:", *described]), _RULE_BYTES)] if scripts else lines
    )


def host_hooks(hooks: Sequence[tuple[str, str]]) -> list[str]:
    """What Claude Code runs by itself, which may do a rule's job for the agent."""
    lines = [f"  {_flat(when)}: {clip(_flat(masked(command)), _SCRIPT_BYTES)}" for when, command in hooks]
    return [clip("\n".join(["Claude Code's hooks:", *lines]), _PLACE_BYTES)] if lines else []


def page(rules: Sequence[Rule], first: int, opening: Sequence[str]) -> str:
    """One page of the briefing: the `opening`, then the rules from number `first` on, as many as fit."""
    lines = [f"{counted(len(rules), 'rule')} without a monitor.", *opening]
    room = PAGE_BYTES - _size(lines)
    last_place = None
    for number, rule in enumerate(rules[first - 1 :], first):
        place = clip(_flat(" › ".join([rule.file, *rule.under])), _PLACE_BYTES)
        entry = [_line(rule)] if place == last_place else [f"\n[{place}]", _line(rule)]
        room -= _size(entry)
        if room < 0:
            lines.append(f"\nThe next page: memory-loop audit briefing --from {number}")
            break
        lines += entry
        last_place = place
    return "\n".join(lines)


def _line(rule: Rule) -> str:
    text = _flat(rule.text)
    # The part that was cut off could hold the rule's exception.
    if len(text.encode()) > _RULE_BYTES:
        text = f"(too long to show, so draft nothing) {clip(text, 200)}"
    return f"{rule.digest} {text}"


def _flat(text: str) -> str:
    """The text on one line, so that a rule's text cannot pose as another entry."""
    return printable(one_line(text))


def _size(lines: Sequence[str]) -> int:
    return sum(len(line.encode()) + 1 for line in lines)
