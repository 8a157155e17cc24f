"""The audit's engine, given a session one hook event at a time. What it must remember is in the notes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from memory_loop.claude_code import hook_steps
from memory_loop.claude_code.live import HookEvent
from memory_loop.core.errors import CheckError
from memory_loop.core.system import paths
from memory_loop.core.text import normalized
from memory_loop.guard.follower import Entry, Follower, Intervention
from memory_loop.monitors.conditions.kind import Hit
from memory_loop.monitors.guarding import BLOCK
from memory_loop.monitors.signs import Role, Sign, without_own_input
from memory_loop.monitors.watch import Watch
from memory_loop.shell.commands import commands_in
from memory_loop.shell.options import program_of
from memory_loop.transcripts.site import Site
from memory_loop.transcripts.steps import Ending, Kind, Step

_RUNNING_KEPT = 50
_ANY_CALL = Step(Kind.CALL)
_LIFTING = (
    ["guard", "off"],
    ["guard", "on"],
    ["monitor", "retire"],
    ["monitor", "reject"],
    ["monitor", "add"],
)


class _Running(NamedTuple):
    """A call that has begun, and that may still be running. If it was denied, no hook will say so."""

    step: int
    agent: str
    is_a_lookup: bool
    cwd: str
    """Where it began. The event at its end names the folder that a `cd` has led to."""
    roles: dict[str, list[int]]
    """By each guard's key, the roles that the call may play."""


class GuardedSession:
    def __init__(self, event: HookEvent, notes: dict[str, Any], guards: Sequence[Entry]) -> None:
        self.trouble: CheckError | None = None
        """Why one guard could not judge this event. The others did."""
        self._event, self._notes, self._guards = event, notes, guards
        self._running = {call: _Running(*fields) for call, fields in notes.get("running", {}).items()}
        self._index = notes["steps"] = notes.get("steps", 0) + 1
        self._roles: dict[str, list[int]] = {}
        began = self._running.get(event.call) if event.name != event.BEFORE else None
        self._cwd = began.cwd if began else event.cwd

    def acts(self) -> list[Intervention]:
        """Take in the event, and give what the guards do about it."""
        event = self._event
        if event.name == event.BEFORE:
            acts = self._before_call()
        elif event.tool:
            self._after_call()
            acts = []
        else:
            acts = self._between_calls()
        self._notes["running"] = dict(list(self._running.items())[-_RUNNING_KEPT:])
        return acts

    def lifted(self, guards: Sequence[Entry]) -> list[str]:
        """The ids of those guards that the coming call would turn off or change."""
        if self._event.name != self._event.BEFORE or "memory" not in self._whole_call.command:
            return []
        for form in (form for command in commands_in(self._whole_call.line) for form in command.forms):
            is_ours = program_of(form) in ("memory-loop", "memory_loop")
            if is_ours and list(form[1:3]) in _LIFTING and not {"--dry-run", "--help", "-h"} & {*form}:
                named = [guard["id"] for guard in guards if guard["id"] in self._whole_call.command]
                # A shell variable may name them, so whatever turns any off is asked about.
                if named or form[2] == "off":
                    return named or [guard["id"] for guard in guards]
        return []

    def _before_call(self) -> list[Intervention]:
        # An agent's calls follow each other, but for look-ups. So an earlier one that never ended never ran.
        is_a_lookup = not (self._call.command or self._call.edits)
        self._drop_running(spared=is_a_lookup)
        acts = [act for guard in self._guards if (act := self._safely(self._judged, guard))]
        if self._roles and not any(act.mode == BLOCK for act in acts):
            self._running[self._event.call] = _Running(
                self._index, self._event.agent, is_a_lookup, self._cwd, self._roles
            )
        return acts

    def _judged(self, follower: Follower) -> Intervention | None:
        tried = self._call._replace(ending=Ending.DENIED)
        signs = [*follower.signs_in(tried), *follower.awaiting_a_result(tried)]
        if follower.guard["is_ordered"]:
            self._roles[follower.key] = sorted({sign.role for sign in signs})
        verdict = self._doubting(follower).take(self._index, tried, signs)
        if verdict and verdict.obeyed is False:
            return follower.act_on_call(verdict)
        if verdict and follower.monitor.after:
            follower.forget_denials()  # the agent has found the way out
        return None

    def _after_call(self) -> None:
        began = self._running.pop(self._event.call, None)
        index = began.step if began else self._index
        for guard in self._guards:
            self._safely(lambda follower: follower.take(index, self._call), guard)

    def _between_calls(self) -> list[Intervention]:
        event = self._event
        if event.name == event.PROMPT:
            self._hear_prompt()
            return []
        self._drop_running()
        if event.name != event.STOP or event.has_agents_at_work:
            return []
        return [act for guard in self._guards if (act := self._safely(self._owed, guard))]

    def _hear_prompt(self) -> None:
        is_mid_turn = bool(self._event.turn) and self._event.turn == self._notes.get("turn")
        self._notes["turn"] = self._event.turn
        if prompt := hook_steps.prompt_of(self._event):
            prompt = prompt._replace(is_mid_turn=is_mid_turn)
            if not is_mid_turn:
                self._give_up_on_running()
            for guard in self._guards:
                self._safely(lambda follower: follower.hear(self._index, prompt), guard)

    def _give_up_on_running(self) -> None:
        """After Esc, no hook says whether the last call was refused, or stopped as it ran."""
        for guard in self._guards:
            self._safely(lambda follower: follower.keep(self._doubting(follower, only_own=True)), guard)
        self._drop_running()

    def _owed(self, follower: Follower) -> Intervention | None:
        verdicts = self._doubting(follower).end_turn(self._index, was_stopped=False)
        violation = next((verdict for verdict in verdicts if verdict.obeyed is False), None)
        return violation and follower.act_on_stop(violation)

    def _safely(self, work: Callable[[Follower], Intervention | None], guard: Entry) -> Intervention | None:
        """Do one guard's work. If its regex is too slow it has missed a step, and forgets the session."""
        try:
            return work(Follower(guard, self._notes, self._call if self._event.tool else _ANY_CALL))
        except CheckError as error:
            self.trouble = error
            self._notes["watches"].pop(guard["key"], None)
            self._notes["whole"] = [key for key in self._notes.get("whole", ()) if key != guard["key"]]
            return None

    def _doubting(self, follower: Follower, *, only_own: bool = False) -> Watch:
        """A new watch for the guard, which allows for whatever the calls that are still running may do."""
        watch = follower.watch()
        for running in self._running.values():
            if only_own and running.agent != self._event.agent:
                continue
            roles = (Role(role) for role in running.roles.get(follower.key, ()) if role != Role.WHEN)
            watch.take(running.step, _ANY_CALL, [Sign(role, Hit(0, ""), is_sure=False) for role in roles])
        return watch

    def _drop_running(self, *, spared: bool = False) -> None:
        """Forget this agent's calls that never ended. With `spared`, its look-ups may still be running."""
        self._running = {
            call: running
            for call, running in self._running.items()
            if running.agent != self._event.agent or (spared and running.is_a_lookup)
        }

    @cached_property
    def _call(self) -> Step:
        return without_own_input(self._whole_call)

    @cached_property
    def _whole_call(self) -> Step:
        place, cwd = self._notes["place"], paths.one_form(normalized(self._cwd))
        return hook_steps.call_of(self._event, Site(place["root"], cwd, tuple(place["checkouts"])))
