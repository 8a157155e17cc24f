"""The report's forms, and the starting files."""

import json
import re
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from tests.support import configure, write
from tests.support.checkout import commit_all
from tests.support.experiment import experiment, report, run, task, trials


def test_each_task_has_a_row_with_and_without(cli):
    experiment(repeats=2)
    lines = [" ".join(line.split()) for line in run(cli).out.splitlines()]
    table = lines[lines.index("task scenario replay (with) fresh (without) errors") + 1 :][:3]
    assert table == [
        "a exact_replay 2/2 0/2 0",
        "b related_transfer 2/2 0/2 0",
        "c negative_transfer 0/2 2/2 0",
    ]
    rows = [(each["id"], each["replay_passes"], each["fresh_passes"]) for each in report(cli)["tasks"]]
    assert rows == [("a", 2, 0), ("b", 2, 0), ("c", 0, 2)]


def test_markdown_renders_users_text_as_text(cli):
    name = "<b>a|b</b> *c* [d](e) _f_ `g`"
    experiment(name=name)
    run(cli)
    page = (
        MarkdownIt("commonmark").enable("table").render(cli("experiment", "report", "out", "--markdown").out)
    )
    assert "<h1>&lt;b&gt;a|b&lt;/b&gt; *c* [d](e) _f_ `g`</h1>" in page
    assert re.findall("<td>(.*)</td>", page)[10:15] == ["c", "negative_transfer", "0/1", "1/1", "0"]
    cli("experiment", "report", "out", "--markdown", "--json", code=2)


def test_judged_results_are_marked_in_every_form(cli):
    experiment()
    run(cli)
    judged = [
        {**each, "judged": True, "judge_model": "j-1"} if each["task"] == "b" else each for each in trials()
    ]
    write("out/trials.jsonl", "".join(json.dumps(each) + "\n" for each in judged))
    assert [each["judged"] for each in report(cli)["scenarios"].values()] == [False, True, False]
    forms = [
        cli("experiment", "report", "out", *flags).out for flags in (["--markdown"], ["--html", "p.html"])
    ]
    for form in (*forms, Path("p.html").read_text(encoding="utf-8")):
        assert (form.count("(judged)"), "b (judged)" in form, "j-1" in form) == (2, True, True)


def test_a_run_made_in_korean_reports_in_either_language(cli):
    configure(language="ko")
    experiment("exit 1", tasks=[task("a"), task("b"), task("c")])
    shown = run(cli, "--arm", "fresh", code=3).out + cli("experiment", "plan", "e.json").out
    for words in (
        "fresh (지식 없음)",
        "판정할 수 없습니다",
        "종료 코드 1",
        "결론 없음",
        "채점된 시행 쌍이 없음",
    ):
        assert words in shown
    assert "cannot reach a verdict" in report(cli)["warnings"][0]
    assert json.dumps(report(cli), ensure_ascii=False).isascii()


def test_init_offers_the_claude_md_question_with_the_projects_own_files(cli, home, project):
    write(home / ".claude/CLAUDE.md", "Mine.")
    write("CLAUDE.md", "See @docs/style.md\n@README.md\n@package.json")
    for name in ("README.md", "package.json", "lib/CLAUDE.md"):
        write(name, f"This is {name}.")
    write("docs/style.md", "Use tabs.")
    write("trials/keep", "")
    commit_all(project)
    assert "init --claude-md" in cli("experiment", "init").err
    cli("experiment", "init", "--claude-md", "trials/e.yaml")
    plan = cli.json("experiment", "plan", "trials/e.yaml")
    assert plan["runs"] == 8
    assert "These tasks are not filled in yet: everyday-change." in plan["warnings"]
    [left_out] = [fact for fact in plan["isolation"] if fact.startswith("Left out")]
    assert set(re.findall(r"\S+\.\w+", left_out)) == {
        "CLAUDE.md",
        "docs/style.md",
        "lib/CLAUDE.md",
        "trials/e.yaml",
    }
    assert "instructions" in plan["fingerprints"]["replay"]


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"knowledge": {"instructions": ["notes.md"]}}, "does not load"),
        ({"knowledge": {"instructions": []}}, "would not differ"),
        ({"knowledge": {"instructions": ["CLAUDE.md"], "files": ["notes.md"]}}, "cannot be combined"),
        ({"learning": ["b"]}, "cannot be combined"),
        ({"mode": "dry"}, "`mode: sandbox`"),
    ],
)
def test_instructions_that_cannot_be_tested_in_place_are_refused(cli, fields, reason):
    write("CLAUDE.md", "Use tabs.")
    write("notes.md", "Use spaces.")
    sound = {"agent": {"type": "claude"}, "mode": "sandbox", "workspace": ".", "learning": []}
    sound |= {"knowledge": {"instructions": ["CLAUDE.md"]}, "scenarios": {"related_transfer": ["a"]}}
    experiment(**sound | fields)
    assert reason in cli("experiment", "plan", "e.json", code=2).err
