"""`memory-loop demo`: the sessions, the learner and the agent are scripted, and all else is the real code."""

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

from memory_loop.claude_code.sessions.scripted import write_sessions
from memory_loop.core import console, language
from memory_loop.core.clock import days_after
from memory_loop.core.config import state_home, user_config_path
from memory_loop.core.console import say
from memory_loop.core.errors import Unfinished
from memory_loop.core.language import in_korean, tr
from memory_loop.reminder import on_session_start
from memory_loop.storage import documents
from memory_loop.storage.session_count import count_session

_SAMPLES = Path(__file__).parent / "samples"
_AGENT = {"type": "command", "argv": [sys.executable, "-I", "-S", str(_SAMPLES / "agent.py")]}
_FIRST_DAY, _DAYS = "2026-03-02", 35
# The learner's rating at each review of an item, the last one from then on.
_LEARNER = {"pnpm": [3], "idempotent": [3, 1, 2, 1], "utc": [3, 3, 1, 3], "revert": [3]}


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

    def show(self, *arguments: str, expect: int = 0) -> None:
        console.say(f"\n$ memory-loop {shlex.join(arguments)}")
        console.say(self.quietly(*arguments, expect=expect).replace(str(self.home), "~").rstrip())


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


def _part(english: str, korean: str) -> None:
    say(f"\n== {tr(english, korean)} ==")


def _audit(stage: DemoStage) -> None:
    _part(
        "1. Audit: what did the agent really do? Scripted past sessions",
        "1. 감사: 에이전트가 실제로 한 일은? 대본으로 만든 지난 세션",
    )
    write_sessions(_sample("sessions.yaml"), Path.cwd(), days_after(_FIRST_DAY, -21))
    stage.quietly("monitor", "add", str(_SAMPLES / "monitors.yaml"))
    stage.quietly("monitor", "accept", "--all")
    stage.show("audit")


def _tutor(stage: DemoStage) -> None:
    _part(
        "2. Tutor: do you still know them? Five weeks of a scripted learner",
        "2. 튜터: 아직 기억하나요? 대본대로 답하는 학습자의 5주",
    )
    lessons = json.loads(stage.quietly("tutor", "sync-check", "--json"))["new"]
    for item, lesson in zip(_sample("items.yaml"), lessons):
        texts = (item["id"], item["concept"], item["model_answer"], lesson["ref"])
        stage.quietly("tutor", "add", *texts, "--cue", item["cue"])
    say(f"\n{tr('As a session starts:', '세션을 시작하면:')}\n{on_session_start({})}\n")
    ratings = {item: iter(script) for item, script in _LEARNER.items()}
    for ahead in range(_DAYS):
        os.environ["TUTOR_TODAY"] = day = days_after(_FIRST_DAY, ahead)
        for item in stage.quietly("tutor", "due").split():
            rating = next(ratings[item], _LEARNER[item][-1])
            after = json.loads(stage.quietly("tutor", "record", item, str(rating), "--json"))["item"]
            if item in ("idempotent", "revert"):
                box, due = after["box"], after["due"]
                moved = tr(
                    f"rated {rating} -> box {box}, due {due}", f"평가 {rating} -> 상자 {box}, 다음 복습 {due}"
                )
                say(f"{day}  {item:<10}  {moved}")
    stage.show("tutor", "stats")


def _replay(stage: DemoStage, habits: Path) -> None:
    def reach_session(count: int) -> None:
        for number in range(count):
            count_session(state_home(), str(number))

    _part(
        "3. Replay: does the agent still obey them? A scripted agent",
        "3. 리플레이: 에이전트가 아직 지키나요? 대본대로 움직이는 에이전트",
    )
    for correction in _sample("corrections.yaml"):
        stage.quietly("correction", "add", _write("correction.json", {**correction, "agent": _AGENT}))
        stage.quietly("correction", "accept", correction["id"])
    reach_session(5)
    say(tr("\nThree corrections are accepted. Five sessions later:", "\n교정 3개를 승인하고 5세션 뒤:"))
    stage.show("replay", "run")

    edited = habits.read_text(encoding="utf-8").replace("packages with pnpm.", "packages with care.")
    habits.write_text(edited + "- **Never log an access token.**\n", encoding="utf-8")
    reach_session(25)
    say(
        tr(
            "\nSomeone rewords a lesson, and adds one. At session 25:",
            "\n누군가 교훈 하나를 고치고 하나를 추가했습니다. 25번째 세션:",
        )
    )
    stage.show("replay", "run", expect=1)
    stage.show("replay", "blame", "use-pnpm")


def _experiment(stage: DemoStage) -> None:
    _part(
        "4. Experiment: do they help? A scripted agent, so it shows the method only",
        "4. 실험: 도움이 되나요? 대본대로 움직이는 에이전트라 방법만 보여 줍니다",
    )
    file = _write("ports.json", {**_sample("experiment.yaml"), "agent": _AGENT})
    stage.show("experiment", "run", file, "--out", "results")
    stage.show("experiment", "ablate", "force-push")
    stage.show("experiment", "ablate", "imperative")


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
                "Sample rules, in a scratch folder. None of your files is read or written.",
                "임시 폴더의 예제 규칙입니다. 사용자의 파일은 읽지도 쓰지도 않습니다.",
            )
        )
        _audit(stage)
        _tutor(stage)
        _replay(stage, habits)
        _experiment(stage)
        _part("5. The ledger: what to do with each rule", "5. 장부: 규칙마다 할 일")
        stage.show("status")
