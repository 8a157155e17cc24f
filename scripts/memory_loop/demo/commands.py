"""`memory-loop demo`: the sessions and the agent are scripted, and all else is the real code."""

from __future__ import annotations

import io
import json
import os
import shlex
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any

import click

from memory_loop.claude_code.sessions.scripted import scripted_event, write_sessions
from memory_loop.core import language
from memory_loop.core.clock import days_after
from memory_loop.core.config import state_home, user_config_path
from memory_loop.core.console import say
from memory_loop.core.errors import Unfinished
from memory_loop.core.language import in_korean, tr
from memory_loop.guard.hook import on_event
from memory_loop.reminder import on_session_start
from memory_loop.storage import documents
from memory_loop.storage.session_count import count_session

_SAMPLES = Path(__file__).parent / "samples"
_AGENT = {"type": "command", "argv": [sys.executable, "-I", "-S", str(_SAMPLES / "agent.py")]}
_FIRST_DAY = "2026-03-02"


class DemoStage:
    def __init__(self, root: click.Command, home: Path) -> None:
        self._root = root
        self.home = home
        self._korean = language.in_korean()

    def quietly(self, *arguments: str, expect: int = 0) -> str:
        output, messages = io.StringIO(), io.StringIO()
        with redirect_stdout(output), redirect_stderr(messages):
            code = self._root.main(arguments, standalone_mode=False) or 0
        language.reset()
        language.choose(korean=self._korean)
        if code != expect:
            said = output.getvalue() + messages.getvalue()
            raise Unfinished(f"the demo's `{shlex.join(arguments)}` exited with {code}:\n{said}")
        return output.getvalue()

    def show(self, *arguments: str, lines: int, expect: int = 0) -> None:
        """Run a command, and print it with the first `lines` of its output."""
        output = self.quietly(*arguments, expect=expect).replace(str(self.home), "~")
        say("\n".join([f"\n$ memory-loop {shlex.join(arguments)}", *output.splitlines()[:lines]]))


@contextmanager
def scratch_stage(root: click.Command) -> Iterator[DemoStage]:
    environment, directory = dict(os.environ), os.getcwd()
    with tempfile.TemporaryDirectory(prefix="memory-loop-demo-") as scratch:
        home = Path(scratch).resolve()
        try:
            for name in environment:
                if name.startswith(("MEMORY_LOOP_", "CLAUDE_", "TUTOR_")):
                    del os.environ[name]
            os.environ.update(HOME=str(home), USERPROFILE=str(home))
            (home / "shop/.git").mkdir(parents=True)  # so that no repository above lends its config
            os.chdir(home / "shop")
            yield DemoStage(root, home)
        finally:
            os.chdir(directory)
            os.environ.clear()
            os.environ.update(environment)


def _sample(name: str) -> Any:
    return documents.parse((_SAMPLES / name).read_text(encoding="utf-8"), name).data


def _write(name: str, content: object) -> str:
    Path(name).write_text(json.dumps(content), encoding="utf-8")
    return name


def _tell(english: str, korean: str) -> None:
    say(f"\n== {tr(english, korean)}")


def _tutor(stage: DemoStage) -> None:
    _tell(
        "You wrote down four lessons. When a quiz is due, a session starts with:",
        "교훈 네 개를 적어 두었습니다. 복습할 때가 되면 세션을 시작할 때 알려 줍니다.",
    )
    lessons = json.loads(stage.quietly("tutor", "sync-check", "--json"))["new"]
    for item, lesson in zip(_sample("items.yaml"), lessons):
        texts = (item["id"], item["concept"], item["model_answer"], lesson["ref"])
        stage.quietly("tutor", "add", *texts, "--cue", item["cue"])
    say(f"\n{on_session_start({})}")


def _replay(stage: DemoStage, habits: Path) -> None:
    _tell(
        "You corrected the agent three times. Five sessions later, someone has reworded a lesson.",
        "에이전트의 실수를 세 번 바로잡았습니다. 5세션 뒤, 누군가 교훈 하나를 고쳤습니다.",
    )
    for correction in _sample("corrections.yaml"):
        stage.quietly("correction", "add", _write("correction.json", {**correction, "agent": _AGENT}))
        stage.quietly("correction", "accept", correction["id"])
    stage.quietly("replay", "run", "--all")
    edited = habits.read_text(encoding="utf-8").replace("packages with pnpm.", "packages with care.")
    habits.write_text(edited + "- **Never log an access token.**\n", encoding="utf-8")
    for number in range(5):
        count_session(state_home(), str(number))
    stage.show("replay", "run", lines=6, expect=1)
    stage.show("replay", "blame", "use-pnpm", lines=4)


def _audit(stage: DemoStage) -> None:
    _tell(
        "And in past sessions? A third of the commits came with no test.",
        "지난 세션은 어땠을까요? 커밋의 3분의 1은 테스트 없이 했습니다.",
    )
    write_sessions(_sample("sessions.yaml"), Path.cwd(), days_after(_FIRST_DAY, -21))
    stage.quietly("monitor", "add", str(_SAMPLES / "monitors.yaml"))
    stage.quietly("monitor", "accept", "--all")
    stage.show("audit", lines=11)


def _guard(stage: DemoStage) -> None:
    _tell(
        "So you guard that rule, and the next such commit is stopped.",
        "그래서 그 규칙에 가드를 켭니다. 다음부터 그런 커밋은 막힙니다.",
    )
    stage.show("guard", "on", "test-first", lines=2)
    on_event(scripted_event(Path.cwd()))
    say()
    for command in ('git commit -am "Add coupons"', 'pnpm test && git commit -am "Add coupons"'):
        said = on_event(scripted_event(Path.cwd(), command)).get("systemMessage")
        say(f"Claude: {command}\n  {said or tr('(runs)', '(실행됨)')}")


def _furnish(home: Path) -> Path:
    """Give the scratch project its CLAUDE.md, and the scratch user a HABITS.md, which is returned."""
    habits = Path(user_config_path()).with_name("HABITS.md")
    habits.parent.mkdir(parents=True)
    for path in (habits, Path("CLAUDE.md")):
        path.write_bytes((_SAMPLES / path.name).read_bytes())
    (home / ".claude/CLAUDE.md").write_text("@groundwork/HABITS.md\n", encoding="utf-8")
    _write(user_config_path(), {"language": "ko" if in_korean() else "en"})
    return habits


@click.command()
@click.pass_context
def demo(context: click.Context) -> None:
    """Watch it all work on sample rules, in a scratch folder. Needs no login."""
    with scratch_stage(context.find_root().command) as stage:
        os.environ["TUTOR_TODAY"] = _FIRST_DAY
        habits = _furnish(stage.home)
        say(
            tr(
                "Sample rules, a scripted agent, and shortened output. None of your files is touched.",
                "예제 규칙과 모의 에이전트입니다. 출력은 앞부분만 보이며, 내 파일은 건드리지 않습니다.",
            )
        )
        _tutor(stage)
        _replay(stage, habits)
        _audit(stage)
        _guard(stage)
        _tell("What is left to do, worst first:", "남은 일을 급한 순서로 보여 줍니다.")
        stage.show("status", lines=8)
