"""Ablation and blame, from the command line to the requests of the real Claude Code."""

import json
import os
from pathlib import Path

import pytest

from tests.support import write
from tests.support.fake_api import bash, steps, text, tool
from tests.support.layouts import LAYOUTS, MEMORY, Layout, R, marks, plain
from tests.support.replay import accept, reach_session

REMOVED = [
    *(("every level", name) for name in ("home__claude_groundwork_HABITS_md", "home__claude_rules_api_md")),
    *(
        ("every level", name)
        for name in ("project_lib_CLAUDE_md", "memory_MEMORY_md", "_claude_rules_above_md")
    ),
    ("imports", "project_3_md"),
    ("AGENTS.md alone", "project_AGENTS_md"),
    ("CLAUDE.md is a link to AGENTS.md", "project_AGENTS_md"),
    ("links that lead out", "shared_main_md"),
    ("links that lead out, allowed", "home_notes_md"),
    ("a subfolder, allowed", "project_docs_shared_md"),
    ("a worktree inside", "project_CLAUDE_md"),
    ("another config folder", "con_fig___1__CLAUDE_md"),
]


class Parrot:
    """A model that makes some calls, and then repeats every mark that has reached it by any road."""

    def __init__(self, *calls):
        self.calls, self.answers = calls, []

    def __call__(self, request):
        heard = marks(json.dumps([request["system"], request["messages"]]))
        step = steps(*self.calls, text(" ".join(["Heard", *heard, "."])))(request)
        if step["type"] == "text":
            self.answers.append(heard)
        return step


def needs(cli, mark, **fields):
    accept(cli, "needs", agent={"type": "claude"}, checks=[{"contains": f"{mark} "}], **fields)
    os.remove("needs.json")  # it quotes the mark


def ablate(cli):
    (found,) = cli.json("experiment", "ablate", "--repeats", 1)["ablations"]
    return found["passed_with"], found["passed_without"]


@pytest.mark.parametrize(("name", "file"), REMOVED)
def test_ablation_takes_away_one_rule_and_nothing_else(name, file, cli, api, claude, tmp_path, monkeypatch):
    layout = LAYOUTS[name]
    layout.build(tmp_path, monkeypatch)
    api.respond = parrot = Parrot(*(tool("Read", file_path=path) for path in layout.reads))
    claude("-p", "--no-session-persistence", stdin="Go.")
    needs(cli, f"CUT_{file}", lesson=f"forget CUT_{file}.")

    assert ablate(cli) == (1, 0)
    real, *arms = parrot.answers
    assert sorted(arms, key=len) == [[mark for mark in real if mark != f"CUT_{file}"], real]


def test_no_command_in_the_sandbox_finds_the_removed_rule(cli, api, sandbox, state, tmp_path, monkeypatch):
    LAYOUTS["links that lead out"].build(tmp_path, monkeypatch)
    write(tmp_path / "project/CLAUDE.local.md", "- Always say KEEP_local.\n")
    real = f"{tmp_path}/dotfiles {tmp_path}/shared {tmp_path}/home/.claude/ {state}"
    history = f"git log -p; git -C {tmp_path}/project log -p"
    search = f"grep -Rhs 'CUT_shared_mai[n]' . {real}; {history}; echo KEEP_$?ran"
    api.respond = parrot = Parrot(bash(search))
    needs(cli, "CUT_shared_main_md", lesson="CUT_shared_main_md", mode="sandbox")

    assert ablate(cli) == (1, 0)
    for heard in parrot.answers:
        assert {"KEEP_dotfiles_claude_md", "KEEP_dotfiles_more_md", "KEEP_shared_main_md"} <= set(heard)
        assert heard[-1].endswith("ran")


def test_a_file_that_does_not_load_earns_no_effect(cli, api, habits):
    write(habits, "- Never forget CUT_habit.\n")
    needs(cli, "CUT_habit", lesson="CUT_habit")

    assert "does not load" in cli("experiment", "ablate", code=2).err
    assert api.turns == []


@pytest.mark.parametrize(
    ("before", "after", "culprit"),
    [
        ({"project/CLAUDE.md": f"{R}\n@needed.md\n"}, {"CLAUDE.md": "- Always be brief.\n"}, "needed"),
        (
            {"project/CLAUDE.md": "# Shop\n\nIt is KEEP_project_needed_md here.\n"},
            {"CLAUDE.md": "# Shop\n"},
            "It is",
        ),
        ({"project/AGENTS.md": "@needed.md\n"}, {"CLAUDE.md": "- Always be brief.\n"}, ""),
    ],
    ids=["an import line", "a paragraph", "a new CLAUDE.md"],
)
def test_blame_covers_every_change_to_what_loads(
    before, after, culprit, cli, api, project, tmp_path, monkeypatch
):
    others = plain("project/needed.md", "home/.claude/CLAUDE.md", f"{MEMORY}/MEMORY.md")
    Layout({**before, **others}).build(tmp_path, monkeypatch)
    api.respond = Parrot()
    needs(cli, "KEEP_project_needed_md")
    reach_session(5)
    cli("replay", "run")
    for name, content in after.items():
        write(project / name, content)
    write(tmp_path / "home/.claude/rules/harmless.md", "- Always quote paths.\n")

    blamed = cli.json("replay", "blame", "needs", code=None)
    assert blamed["finding"] == "lessons"
    (found,) = blamed["culprits"]
    assert culprit in found["text"]
    assert Path(found["file"]).is_relative_to(project)
