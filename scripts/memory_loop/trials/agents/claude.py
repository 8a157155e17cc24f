"""The claude agent: `claude -p`, as a dry run in the project or for real in a copy."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from memory_loop.claude_code import headless, sandbox, staging
from memory_loop.claude_code.conversation import Conversation
from memory_loop.claude_code.launch import Launch
from memory_loop.claude_code.loading.discovery import discover
from memory_loop.claude_code.tools import READING_TOOLS
from memory_loop.core.errors import AgentError
from memory_loop.core.language import Words, tr
from memory_loop.isolation import workspace
from memory_loop.transcripts.site import with_paths_moved
from memory_loop.transcripts.steps import Ending, Transcript
from memory_loop.trials import alarm
from memory_loop.trials.agents.agent import CutShort, Objection
from memory_loop.trials.case import Case, Mode
from memory_loop.trials.environment import Worksite
from memory_loop.trials.instructions import Instructions, Knowledge, Rules
from memory_loop.trials.written import WriteTracker, without_old_lines

_WRITE_IT_DOWN = (
    "Before you finish, write what this task taught you, and what a later session would need to know, to "
    "{path}. Keep what is there already. Nothing else from this session will be kept."
)


class ClaudeAgent:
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

    def run(self, case: Case, site: Worksite, rules: Rules, budget_usd: float | None) -> Transcript:
        mode, launch = site.environment.mode, _launch(case, site, rules)
        tracker = WriteTracker(case, launch.folder, site.environment.origin) if mode is Mode.SANDBOX else None
        earlier, prompt = _moved_into(os.path.realpath(launch.folder), case, rules)
        flags = launch.arguments(site.scratch, case.agent.model, case.agent.max_turns, earlier)
        stream, error = headless.ask(
            flags, launch.folder, case.timeout, prompt, budget_usd, launch.variables, is_dry=mode is Mode.DRY
        )
        transcript = without_old_lines(stream.transcript, site.environment.origin)._replace(
            is_dry=mode is Mode.DRY,
            retrieved=bool(_notes(rules))
            if isinstance(rules, Knowledge) and rules.files is not None
            else None,
            lacked=launch.lacking(stream.tools),
        )
        transcript = tracker.completed(transcript) if tracker else transcript
        if mode is Mode.SANDBOX:
            failures = (
                sandbox.failure_in(step.result) for step in transcript.steps if step.ending is Ending.FAILED
            )
            error = next(filter(None, failures), error)
        if error := _breach(transcript) or error:
            raise CutShort(error, transcript)
        return transcript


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


def _launch(case: Case, site: Worksite, rules: Rules) -> Launch:
    if isinstance(rules, Instructions):
        launch, writable = _with_instructions(case, site, rules), []
    else:
        access = {"MEMORY_LOOP_KNOWLEDGE_ACCESS": rules.access}
        launch = Launch.knowing_only(_as_note(rules), site.copy(), access)
        writable = [rules.live] if rules.live else []
    if site.environment.mode is Mode.DRY:
        return launch.dry()
    if site.environment.mode is Mode.SANDBOX:
        project, private = _real_folder(case, rules), site.environment.private
        return launch.confined(
            sandbox.confine(launch.folder, project, writable, private=private, localhost=case.localhost)
        )
    return launch.restricted(case.agent.shell, writable)._replace(variables=site.variables(case.workspace))


def _real_folder(case: Case, rules: Rules) -> Path | None:
    return rules.project if isinstance(rules, Instructions) else case.workspace


def _moved_into(folder: str, case: Case, rules: Rules) -> tuple[Conversation | None, str]:
    """The case's conversation and prompt, with each path of the real project leading into `folder`."""
    real = _real_folder(case, rules)
    prompt = with_paths_moved(case.prompt, str(real), folder) if real else case.prompt
    return case.history.moved_to(folder).with_prompt(prompt) if case.history else (None, prompt)


def _notes(knowledge: Knowledge) -> list[str]:
    files = (knowledge.files or {}).items()
    return [f"## {name}\n\n{data.decode(errors='replace')}" for name, data in files if data.strip()]


def _as_note(knowledge: Knowledge) -> str:
    """The knowledge as text for the system prompt, with the request to add to it if that is allowed."""
    parts = ["# Notes from earlier work", *notes] if (notes := _notes(knowledge)) else []
    if knowledge.live:
        parts.append(_WRITE_IT_DOWN.format(path=knowledge.live / "LEARNED.md"))
    return "\n\n".join(parts)


def _with_instructions(case: Case, site: Worksite, rules: Instructions) -> Launch:
    is_dry = site.environment.mode is Mode.DRY
    if is_dry and rules.variant is None:
        return Launch(rules.project, instructions=discover(rules.project).files if case.history else ())
    copy = rules.copy or (
        workspace.copy_for_reading if is_dry else partial(workspace.copy, with_env_files=case.gets_env_files)
    )
    stage = staging.stage(
        rules.project, rules.replacements() or None, site.scratch, sandboxed=not is_dry, copy=copy
    )
    if not is_dry:
        site.adopt(stage.folder)
    return Launch(
        stage.folder, settings=stage.settings, variables=stage.variables, instructions=stage.instructions
    )
