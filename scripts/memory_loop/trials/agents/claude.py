"""The claude agent: `claude -p`, as a dry run in the project or for real in a copy."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from pathlib import Path

from memory_loop.language import Words, tr
from memory_loop.storage import files
from memory_loop.transcripts.steps import Ending, Transcript
from memory_loop.transcripts.tools import ACTING_TOOLS, READING_TOOLS, with_paths_moved
from memory_loop.trials import alarm, headless, sandbox
from memory_loop.trials.agents.agent import Objection
from memory_loop.trials.agents.launch import Launch, prepare
from memory_loop.trials.case import Case, Mode
from memory_loop.trials.environment import Site
from memory_loop.trials.errors import AgentError, CutShort
from memory_loop.trials.rules import Instructions, Rules
from memory_loop.trials.written import Watch, without_old_lines


class Claude:
    attempts = 3
    loads_instructions = True

    def objections(self, case: Case) -> Iterator[Objection]:
        if case.agent.argv:
            yield (
                ("agent", "argv"),
                tr(
                    "belongs to a command agent. Add `type: command`.",
                    "command 에이전트 전용 키입니다. `type: command`를 추가하세요.",
                ),
            )

    def command_line(self, case: Case) -> list[str]:
        return ["claude", *filter(None, [case.agent.model])]

    def version(self, case: Case) -> str:
        return headless.version()

    def run(self, case: Case, site: Site, rules: Rules, budget_usd: float | None) -> Transcript:
        mode, launch = site.environment.mode, prepare(case, site, rules)
        watch = Watch(case, launch.folder, site.environment.origin) if mode is Mode.SANDBOX else None
        real = rules.project if isinstance(rules, Instructions) else case.workspace
        flags, prompt = _arguments(case, site, launch, real)
        stream, error = headless.ask(flags, launch.folder, case.timeout, prompt, budget_usd, launch.variables)

        needed = [tool for tool in ("Read", *ACTING_TOOLS) if tool in launch.tools]
        transcript = without_old_lines(stream.transcript, site.environment.origin)._replace(
            is_dry=mode is Mode.DRY,
            retrieved=launch.retrieved,
            lacked=tuple(tool for tool in needed if stream.tools is not None and tool not in stream.tools),
        )
        transcript = watch.completed(transcript) if watch else transcript
        if mode is Mode.SANDBOX:
            failures = (
                sandbox.failure_in(step.result) for step in transcript.steps if step.ending is Ending.FAILED
            )
            error = next(filter(None, failures), error)
        if error := _breach(transcript) or error:
            raise CutShort(error, transcript)
        return transcript


def _arguments(case: Case, site: Site, launch: Launch, real: Path | None) -> tuple[list[str], str]:
    """The flags, and the prompt."""
    note = site.scratch / "note.md"
    note.write_bytes(launch.note.encode(errors="replace"))
    settings = json.dumps(launch.settings)
    if site.environment.mode is Mode.SANDBOX:  # they can hold the user's login, which arguments would show
        files.replace(site.scratch / "settings.json", settings.encode())
        settings = str(site.scratch / "settings.json")
    flags = [*launch.flags, "--tools", ",".join(launch.tools), "--settings", settings]
    flags += [f"--max-turns={case.agent.max_turns}", f"--append-system-prompt-file={note}"]
    flags += ["--model", case.agent.model] if case.agent.model else []
    folder = os.path.realpath(launch.folder)
    # A path of the real project in the prompt must lead into the copy.
    prompt = with_paths_moved(case.prompt, str(real), folder) if real else case.prompt
    if case.history is None:
        return flags, prompt
    history, prompt = case.history.moved_to(folder).with_prompt(prompt)
    if history.messages:
        session = site.scratch / "history.jsonl"
        session.write_bytes(history.as_session())
        flags += ["--resume", str(session), "--fork-session"]
    return flags, prompt


def _breach(transcript: Transcript) -> AgentError | None:
    carried_out = {step.tool for step in transcript.steps if step.ending in (Ending.RAN, Ending.FAILED)}
    tools = ", ".join(sorted(carried_out - set(READING_TOOLS)))
    if not (transcript.is_dry and tools):
        return None
    return AgentError(
        alarm.CAUSE,
        Words(
            f"Claude Code carried out {tools} in a dry run. Check {transcript.folder} for changes, "
            "and replay no more with this version or these managed settings.",
            f"Claude Code가 모의 실행에서 {tools} 도구를 실제로 실행했습니다. "
            f"{transcript.folder}에 바뀐 것이 있는지 확인하고, "
            "이 버전이나 이 관리 설정으로는 더 이상 리플레이하지 마세요.",
        ),
    )
