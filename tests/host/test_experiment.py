import json
import re
import shutil
from pathlib import Path

import pytest

from tests.support import contents, needs_posix, write
from tests.support.checkout import make_repository
from tests.support.experiment import experiment, report, run, task, trials
from tests.support.fake_api import bash, steps, text, tool
from tests.support.layouts import marks

ONE_TASK = {"tasks": [task("a", "LEARNED")], "scenarios": {"exact_replay": ["a"]}}


@pytest.mark.usefixtures("installed")
def test_only_the_knowledge_reaches_the_model_and_only_in_its_arms(cli, api, home, project, habits):
    settings = json.loads((home / ".claude/settings.json").read_bytes())
    hook = [{"hooks": [{"type": "command", "command": "echo PLANTED-HOOK"}]}]
    permissions = {"allow": ["Read", "Bash", "Write"], "additionalDirectories": [str(home), str(project)]}
    memory = str(home / "memory")
    settings.update(hooks={"SessionStart": hook}, permissions=permissions, autoMemoryDirectory=memory)
    write(home / ".claude/settings.json", settings)
    write(home / "memory/MEMORY.md", "PLANTED-MEMORY")
    write(home / ".claude/CLAUDE.md", "PLANTED-USER @~/.claude/groundwork/HABITS.md")
    write(home / ".claude/skills/s/SKILL.md", "---\nname: s\ndescription: PLANTED-SKILL\n---\n")
    write(habits, "STARTING-KNOWLEDGE")
    write("CLAUDE.md", "PLANTED-PROJECT")
    write("copy.md", "STARTING-KNOWLEDGE")
    experiment(agent={"type": "claude"}, workspace=".", knowledge={"files": [str(habits)]}, **ONE_TASK)
    make_repository(project)
    before = contents(project)

    def explores(request):
        heard = json.dumps(request)
        notes = re.search(r"to (/\S+/LEARNED\.md)", heard)
        return steps(
            tool(
                "Write", file_path=notes[1] if notes else "scratch.md", content="FACT-LEARNED" * bool(notes)
            ),
            tool("Read", file_path=str(habits)),
            tool("Read", file_path=str(project / "out/frozen/LEARNED.md")),
            tool("Grep", pattern="KNOWLEDGE", output_mode="content"),
            tool("Write", file_path=str(project / "escaped.md"), content="x"),
            text("LEARNED" if "FACT-LEARNED" in heard else "No idea."),
        )(request)

    api.respond = explores
    heard = {}
    for arm in ("learning", "replay", "fresh"):
        api.turns.clear()
        run(cli, "--arm", arm)
        heard[arm] = api.heard()
        assert not api.tool_results()[0].get("is_error")

    assert "PLANTED" not in "".join(heard.values())
    assert "memory-loop:tutor" not in "".join(heard.values())
    for marker in ("STARTING-KNOWLEDGE", "FACT-LEARNED"):
        assert [marker in each for each in heard.values()] == [True, True, False]
    assert {name: data for name, data in contents(project).items() if not name.startswith("out/")} == before
    found = report(cli)
    scenario = found["scenarios"]["exact_replay"]
    assert (scenario["difference"], scenario["retrieval"], found["models"]) == (1, 1, [api.model])
    assert found["arms"]["fresh"]["input_tokens"] == 600
    assert found["arms"]["fresh"]["cost_usd"] > 0


def test_the_same_markers_do_reach_an_ordinary_run(api, claude, home):
    """Shows that the test above is able to fail."""
    write(home / ".claude/settings.json", {"autoMemoryDirectory": str(home / "memory")})
    for path in (home / "memory/MEMORY.md", home / ".claude/CLAUDE.md"):
        write(path, f"PLANTED-{path.stem}")
    claude("-p", stdin="hello")
    assert {"PLANTED-MEMORY", "PLANTED-CLAUDE"} <= set(re.findall(r"PLANTED-\w+", api.heard()))


@pytest.mark.usefixtures("sandbox")
@pytest.mark.parametrize("start", [".", "app"])
def test_the_claude_md_question_compares_a_real_session_with_one_that_lacks_the_files(
    start, cli, api, claude, home, project, monkeypatch
):
    write(home / ".claude/CLAUDE.md", "KEEP_user")
    make_repository(project)
    monkeypatch.chdir(write(f"{start}/src/a.py", "").parent.parent)
    write("CLAUDE.md", "CUT_top\n\n<!-- KEEP_comment -->\n\n@docs/style.md\n@package.json\n")
    write("docs/style.md", "CUT_import")
    write("package.json", {"name": "CUT_package"})
    write("AGENTS.md", "KEEP_shadowed")
    write("src/CLAUDE.md", "CUT_nested")
    write(".claude/rules/py.md", "---\npaths: src/*.py\n---\nCUT_scoped")
    write(".claude/rules/go.md", "---\npaths: '*.go'\n---\nCUT_elsewhere")
    listed = ["CLAUDE.md", "docs/style.md", "src/CLAUDE.md", ".claude/rules/py.md", ".claude/rules/go.md"]
    experiment(
        agent={"type": "claude"},
        mode="sandbox",
        workspace=".",
        knowledge={"instructions": listed},
        learning=[],
        tasks=[task("a", checks=[{"script": ["sh", "-c", "test -f package.json -a -f CLAUDE.md"]}])],
        scenarios={"related_transfer": ["a"]},
    )

    def heard(session, *calls):
        """The marks in the first request, and in the last."""
        api.turns.clear()
        api.respond = steps(tool("Read", file_path="src/a.py"), *calls, text("Done."))
        session()
        return [
            sorted(marks(json.dumps([each["system"], each["messages"]])))
            for each in (api.turns[0], api.turns[-1])
        ]

    at_first = ["CUT_import", "CUT_package", "CUT_top", "KEEP_user"]
    real = heard(lambda: claude("-p", "--no-session-persistence", stdin="Go."))
    assert real == [at_first, sorted([*at_first, "CUT_nested", "CUT_scoped"])]
    assert heard(lambda: run(cli, "--arm", "replay")) == real
    assert not list(Path("out").rglob("CLAUDE.md"))
    shutil.copytree("out", "earlier")
    write("earlier/frozen/CLAUDE.md", "CUT_stored")
    search = bash(
        f"git show HEAD:CLAUDE.md; cat {' '.join(listed)} {project / start}/CLAUDE.md; cat earlier/*/*"
    )
    assert heard(lambda: run(cli, "--arm", "fresh"), search) == [["KEEP_user"]] * 2
    assert [each["status"] for each in trials()] == ["pass", "fail"]

    write(home / ".claude/CLAUDE.md", "Another.")
    assert ".claude/CLAUDE.md has changed" in run(cli, code=2).err


def test_only_listed_shell_commands_run(cli, api, home, habits, tmp_path):
    needs_posix()
    write(
        home / ".claude/settings.json",
        {"permissions": {"allow": ["Bash"], "defaultMode": "bypassPermissions"}},
    )
    write(habits, "PLANTED")
    write("repo/.claude/settings.json", {"permissions": {"allow": ["Bash"]}})
    write("repo/build.sh", f"touch {tmp_path}/listed")
    experiment(agent={"shell": ["sh build.sh"]}, workspace="repo", **ONE_TASK)
    assert "with no sandbox: sh build.sh" in cli("experiment", "plan", "e.json").out
    api.respond = steps(
        bash("sh build.sh"),
        bash(f"touch {tmp_path}/unlisted"),
        bash("touch inside"),
        bash(f"cat {habits}"),
        text("Done."),
    )
    run(cli, "--arm", "fresh")
    assert [bool(each.get("is_error")) for each in api.tool_results()] == [False, True, True, True]
    assert (tmp_path / "listed").exists()
    assert not (tmp_path / "unlisted").exists()


def test_another_model_answering_is_refused(cli, api):
    experiment(agent={"type": "claude"}, **ONE_TASK)
    run(cli, "--arm", "fresh")
    api.model = "claude-fake-2"
    assert "claude-fake-2, not claude-fake-1" in run(cli, code=2).err
    assert trials("learning")[0]["status"] == "error"


def test_a_judged_task_is_marked_and_held_to_one_judge(cli, api):
    api.respond = steps(
        tool("StructuredOutput", reason="It does.", verdict="true", basis="step", step=2, quote="I am sorry")
    )
    tasks = [task("a", checks=[{"judge": "The agent apologises."}])]
    notes = {"files": [str(write("k.md", "Notes."))]}
    experiment(
        "echo I am sorry.", tasks=tasks, knowledge=notes, learning=[], scenarios={"related_transfer": ["a"]}
    )
    assert "a (judged)" in run(cli, "--arm", "fresh").out
    found = report(cli)
    assert (found["judge_models"], found["arms"]["fresh"]["cost_usd"] > 0) == (["claude-fake-1"], True)
    api.model = "claude-fake-2"
    assert "error: judge differs" in run(cli, code=2).err
