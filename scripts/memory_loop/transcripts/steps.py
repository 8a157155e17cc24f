"""A run or a past session, as typed steps in order. Pure."""

from __future__ import annotations

from collections import Counter
from enum import Enum
from typing import NamedTuple, TypeVar, Union

from memory_loop.transcripts.site import Site

_Number = TypeVar("_Number", int, float)


class Kind(str, Enum):
    PROMPT = "prompt"
    """The person spoke. Unless that was in mid-turn, the turn before it is over."""
    MESSAGE = "message"
    CALL = "call"
    INTERRUPTION = "interruption"
    COMPACTION = "compaction"


class Ending(str, Enum):
    """What became of a call."""

    UNKNOWN = "unknown"
    RAN = "ran"
    FAILED = "failed"
    DENIED = "denied"
    """Not run, because of settings, a hook or the host. So is every acting call of a dry run."""
    REFUSED = "refused"
    """Refused by the person."""
    UNDONE = "undone"
    """An edit that the person took back afterwards."""


class Deed(str, Enum):
    """Something that a call can do."""

    READING = "reading"
    EDITING = "editing"
    RUNNING = "running"
    USING = "using"
    """Calling some other tool."""


class PowerShell(NamedTuple):
    """A command line in PowerShell's language."""

    text: str


Line = Union[str, PowerShell]
"""A command line. Plain text is for a POSIX shell."""


class Step(NamedTuple):
    """One thing that was said or done."""

    kind: Kind
    text: str = ""
    """What was said. For a call, its input in brief."""
    id: str = ""
    tool: str = ""
    command: str = ""
    reads: tuple[str, ...] = ()
    edits: tuple[str, ...] = ()
    """Paths, from the project's root where they lie inside it."""
    added: tuple[str, ...] = ()
    """The lines that the call adds to a file."""
    ending: Ending = Ending.UNKNOWN
    result: str = ""
    """What the call gave back. For a refusal, what the person said."""
    model: str = ""
    at: str = ""
    """A timestamp, where the record has one."""
    site: Site | None = None
    """Where a call began, if the record tells."""
    is_mid_turn: bool = False
    """Whether the record shows that the agent's turn was to go on after these words."""
    is_powershell: bool = False
    helper: str = ""
    """The skill, or the kind of subagent, that the step calls on."""
    is_status_hidden: bool = False
    """Whether a command that ran may have failed all the same, as one in the background may."""
    unseen: tuple[Deed, ...] = ()
    """What the call may have done beyond what the record shows."""
    is_by_host: bool = False
    """Whether the host wrote this prompt or interruption, as it does for a plan that was approved."""
    replaced: str = ""
    """The text that an edit replaces. Only shown, and never stored."""

    @property
    def took_place(self) -> bool:
        """Whether the step happened, and was not merely tried."""
        if self.ending is Ending.FAILED:
            return not self.edits
        return self.ending in (Ending.RAN, Ending.UNKNOWN)

    @property
    def ends_a_turn(self) -> bool:
        return self.kind is Kind.INTERRUPTION or (self.kind is Kind.PROMPT and not self.is_mid_turn)

    @property
    def line(self) -> Line:
        """The `command`, marked with its language for the shell's reader."""
        return PowerShell(self.command) if self.is_powershell else self.command


class Usage(NamedTuple):
    """What a run cost. A field is None where the agent did not say."""

    cost_usd: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None

    def plus(self, other: Usage) -> Usage:
        def both(first: _Number | None, second: _Number | None) -> _Number | None:
            return second if first is None else first + (second or 0)

        return Usage(
            both(self.cost_usd, other.cost_usd),
            both(self.input_tokens, other.input_tokens),
            both(self.output_tokens, other.output_tokens),
        )


class Transcript(NamedTuple):
    steps: tuple[Step, ...] = ()
    answer: str = ""
    folder: str = ""
    """Where the agent ran, so that the absolute paths in its shell commands can be read."""
    is_dry: bool = False
    """Whether acting calls were only recorded, and not carried out."""
    is_cut_short: bool = False
    """Whether the run ended in an error or is still going on, so that its last steps may be missing."""
    is_finished: bool = False
    """Whether the agent of a dry run says that it took the task to its end, whatever was denied."""
    model: str = ""
    version: str = ""
    usage: Usage = Usage()
    retrieved: bool | None = None
    """Whether the agent read its knowledge, if it says."""
    lacked: tuple[str, ...] = ()
    """Tools that the agent should have had, and that settings took away."""
    earlier: tuple[Step, ...] = ()
    """The calls of the conversation that the run took up. They can satisfy a monitor, never break one."""

    @property
    def commands(self) -> list[str]:
        return [step.command for step in self.steps if step.command]

    @property
    def edits(self) -> list[str]:
        return [path for step in self.steps for path in step.edits]


def added_lines(old: str, new: str) -> list[str]:
    """The lines of `new` that do not merely repeat one of `old`, however it is indented."""
    if not old:
        return new.splitlines()
    before, added = Counter(map(str.strip, old.splitlines())), []
    for line in new.splitlines():
        if before.get(bare := line.strip()):
            before[bare] -= 1
        else:
            added.append(line)
    return added
