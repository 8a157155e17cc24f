from pathlib import Path

import pytest

from tests.support import contents, needs_posix, wait_until, write
from tests.support.checkout import commit_all
from tests.support.experiment import REMEMBERS, experiment, report, run, task, trials
from tests.support.replay import shell


def test_three_arms_and_three_scenarios(cli, home):
    experiment(repeats=4, tasks=[task("a"), task("b", uses=[{"contains": "fact a"}]), task("c", "nothing")])
    assert cli.json("experiment", "plan", "e.json")["runs"] == 25
    run(cli, "--jobs", 3)
    found = report(cli)
    scenarios = found["scenarios"]
    assert [each["verdict"] for each in scenarios.values()] == ["helps", "helps", "hurts"]
    related = scenarios["related_transfer"]
    assert (related["replay_pass_rate"], related["fresh_pass_rate"], related["difference"]) == (1, 0, 1)
    assert (related["retrieval"], related["utilization"], related["fresh_utilization"]) == (
        "unavailable",
        1,
        0,
    )
    assert (scenarios["negative_transfer"]["worse"], scenarios["exact_replay"]["utilization"]) == (
        ["c"],
        "unavailable",
    )
    assert (found["readiness"], found["warnings"], len(trials())) == ("ready", [], 25)
    assert found["arms"]["fresh"] == {
        "runs": 12,
        "cost_usd": None,
        "input_tokens": None,
        "output_tokens": None,
    }
    assert contents(home) == {}


def test_the_order_is_seeded_and_interleaved(cli, project):
    orders = []
    for number, seed in enumerate((1, 1, 2)):
        experiment(repeats=3, seed=seed)
        run(cli)
        orders.append([(each["arm"], each["task"]) for each in trials()][1:])
        (project / "out").rename(f"out{number}")
    assert orders[0] == orders[1] != orders[2]
    assert {arm for arm, _ in orders[0][::2]} == {"replay", "fresh"}
    assert all(first[0] != second[0] for first, second in zip(orders[0][::2], orders[0][1::2]))


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"scenarios": {"exact_replay": ["b"]}}, "task 'b' is not a learning task"),
        ({"scenarios": {"related_transfer": ["a"]}}, "task 'a' is a learning task"),
        ({"scenarios": {"negative_transfer": ["a"]}}, "task 'a' is a learning task"),
        ({"scenarios": {"related_transfer": ["b"], "negative_transfer": ["b"]}}, "task 'b' is already in"),
        ({"scenarios": {"related_transfer": ["x"]}}, "task 'x' is not under"),
        ({"scenarios": {}}, "nothing would be measured"),
        ({"learning": ["a", "x"]}, "task 'x'"),
        ({"tasks": [task("a"), task("a")]}, "two tasks are called 'a'"),
        ({"learning": [], "scenarios": {"related_transfer": ["b"]}}, "would not differ"),
        ({"knowledge": {"files": ["absent.md"]}}, "knowledge.files[0]"),
        ({"knowledge": {"files": [], "external": {}}}, "either"),
        ({"tasks": [task("a", uses=[{"regex": "("}])]}, "tasks[0].uses[0].regex"),
    ],
)
def test_a_bad_design_is_refused(cli, fields, message):
    experiment(**fields)
    assert message in run(cli, code=2).err
    assert not Path("out").exists()


def test_plan_starts_no_agent_and_says_what_cannot_be_reached(cli, project):
    experiment(f"touch {project}/ran")
    assert "exact_replay cannot reach a verdict" in cli("experiment", "plan", "e.json").out
    assert not (project / "ran").exists()


def test_init_writes_a_file_that_plans(cli):
    cli("experiment", "init")
    assert cli.json("experiment", "plan", "experiment.yaml")["runs"] == 25
    cli("experiment", "init", code=2)


def test_only_knowledge_gets_from_one_trial_to_another(cli, project):
    write("repo/file", "clean")
    notes = write("notes", "start\n")
    vandal = """
    echo "$MEMORY_LOOP_KNOWLEDGE_ACCESS" $(cat file) $(cat "${MEMORY_LOOP_KNOWLEDGE:-/none}"/* 2>/dev/null)
    echo dirty > file
    if [ -n "$MEMORY_LOOP_KNOWLEDGE" ]; then cd "$MEMORY_LOOP_KNOWLEDGE"; chmod u+w notes; cat >> notes; fi
    """
    experiment(vandal, workspace="repo", knowledge={"files": ["notes"]}, repeats=2)
    run(cli)
    answers = {"read-write clean start", "read clean start fact a", "none clean"}
    assert {each["answer"] for each in trials()} == answers
    assert (notes.read_text(), (project / "repo/file").read_text()) == ("start\n", "clean")
    assert any("6 replay trials changed" in warning for warning in report(cli)["warnings"])


def test_the_workspace_holds_no_checks_and_no_other_road_to_the_knowledge(cli, project):
    lesson = "- The staging server listens on port 4817.\n"
    write("HABITS.md", lesson)
    write("docs/copy.md", lesson)
    write("docs/quote.md", f"As we know:\n{lesson}")
    write("verify.sh", "test -e golden/answer")
    write("golden/answer", "42")
    checked = {"id": "b", "prompt": "p", "checks": [{"script": ["sh", "verify.sh"]}]}
    experiment(
        "find . -name .git -prune -o -type f -print; git log --name-only --format=; echo exit 1 > verify.sh",
        workspace=".",
        hide=["golden"],
        knowledge={"files": ["HABITS.md"]},
        tasks=[checked],
        learning=[],
        scenarios={"related_transfer": ["b"]},
    )
    commit_all(project)
    run(cli, "--arm", "fresh")
    run(cli)
    for trial in trials():
        assert sorted(trial["answer"].split()) == ["./docs/quote.md", "docs/quote.md"]
        assert trial["status"] == "pass"
    assert any("docs/quote.md" in warning for warning in report(cli)["warnings"])


def test_a_learning_error_is_rolled_back_and_stops_the_run(cli, project):
    script = f'{REMEMBERS}\n[ "$prompt" != "fact b" ] || [ -e {project}/mended ]'
    experiment(script, learning=["a", "b"], scenarios={"exact_replay": ["a"]})
    assert "task 'b'" in run(cli, code=3).err
    assert contents(project / "out/knowledge") == {"notes": b"fact a\n"}
    assert [each["arm"] for each in trials()] == ["learning"] * 2
    write("mended", "")
    run(cli)
    assert trials("replay")[0]["answer"] == "fact a\nfact b"


def test_a_learning_arm_that_wrote_nothing_draws_a_warning(cli):
    experiment("echo x")
    out = run(cli).out
    assert "wrote nothing" in out
    assert "No trial of exact_replay passed" in out


@pytest.mark.parametrize("stall_at", [1, 4])
def test_a_killed_run_resumes_without_repeating_or_losing_a_trial(cli, project, stall_at):
    stall = f"""
    echo >> {project}/calls
    if [ $(wc -l < {project}/calls) -eq {stall_at} ]; then touch {project}/stalled; sleep 5; fi
    """
    experiment(REMEMBERS + stall)
    process = cli.spawn("experiment", "run", "e.json", "--out", "out")
    wait_until((project / "stalled").exists)
    process.kill()
    process.communicate()
    run(cli)
    run(cli)
    assert len({(each["arm"], each["task"]) for each in trials()}) == len(trials()) == 7
    assert len((project / "calls").read_text()) == 8
    assert {each["answer"] for each in trials("replay")} == {"fact a"}


def test_errors_are_counted_left_out_in_pairs_and_retried(cli, project):
    script = (
        f'{REMEMBERS}\n[ "$prompt$MEMORY_LOOP_KNOWLEDGE_ACCESS" != "fact cnone" ] || [ -e {project}/mended ]'
    )
    experiment(script, scenarios={"related_transfer": ["b", "c"]})
    run(cli, code=3)
    scenario = report(cli)["scenarios"]["related_transfer"]
    assert (scenario["errors"], scenario["pairs"], scenario["replay_pass_rate"]) == (1, 1, 1)
    write("mended", "")
    run(cli)
    found = report(cli)
    assert (found["errors"], found["errors_retried"]) == (0, 1)
    assert found["scenarios"]["related_transfer"]["replay_pass_rate"] == 0.5


CHANGES = {
    "snapshot": lambda: write("repo/file", "edited") and {},
    "task_version": lambda: {"tasks": [task("a"), task("b", prompt="other"), task("c", "nothing")]},
    "tests": lambda: {"tasks": [task("a"), task("b", "other"), task("c", "nothing")]},
    "agent": lambda: write("agent.sh", "echo v2") and {},
    "parameters": lambda: {"repeats": 2},
    "limits": lambda: {"timeout": 9},
    "knowledge": lambda: {"knowledge": {"files": ["agent.sh"]}},
    "evaluator": dict,
}


@pytest.mark.parametrize("key", CHANGES)
def test_a_difference_between_arms_is_refused_by_name(cli, monkeypatch, key):
    needs_posix()
    write("repo/file", "clean")
    write("agent.sh", REMEMBERS)
    setting = {"workspace": "repo", "agent": {"type": "command", "argv": ["sh", "agent.sh"]}}
    experiment(**setting)
    run(cli, "--arm", "fresh")
    experiment(**setting, **CHANGES[key]())
    if key == "evaluator":
        monkeypatch.setattr("memory_loop.experiment.fingerprint.EVALUATOR_VERSION", 99)
    assert f"error: {key} differs" in run(cli, code=2).err
    assert len(trials()) == 3


def tracing(event):
    return f'{REMEMBERS}\necho "{event}" | tr "\'" \'"\' >> "$MEMORY_LOOP_TRACE"'


def test_the_model_that_really_answered_counts(cli):
    experiment(tracing("{'type': 'usage', 'model': 'for-$MEMORY_LOOP_KNOWLEDGE_ACCESS'}"))
    assert "parameters differs" in run(cli, code=2).err


def test_frozen_knowledge_cannot_change_under_a_resumed_run(cli, project):
    experiment(tracing("{'type': 'usage', 'cost_usd': 1, 'input_tokens': 7}"))
    assert "--max-cost" in run(cli, "--max-cost", 3, code=3).err
    assert report(cli)["arms"]["replay"] == {
        "runs": 1,
        "cost_usd": 1,
        "input_tokens": 7,
        "output_tokens": None,
    }
    write("out/frozen/more", "x")
    assert "knowledge differs" in run(cli, code=2).err


def test_retrieval_comes_from_the_trace(cli):
    hit = """$([ "$prompt$MEMORY_LOOP_KNOWLEDGE_ACCESS" = "fact aread" ] && echo true || echo false)"""
    experiment(tracing(f"{{'type': 'retrieval', 'hit': {hit}}}"))
    run(cli)
    assert [each["retrieval"] for each in report(cli)["scenarios"].values()] == [1, 0, 0]


def test_what_run_refuses(cli):
    experiment()
    assert "--arm learning" in run(cli, "--arm", "replay", code=2).err
    write("mine/knowledge/notes", "precious")
    assert "new folder" in cli("experiment", "run", "e.json", "--out", "mine", code=2).err
    assert "manifest.json" in cli("experiment", "report", "mine", code=2).err


def test_the_page_is_self_contained_and_escapes_users_text(cli):
    experiment(name="<script>alert(1)</script> 실험", agent=shell('echo "<img src=x>" >&2; exit 1'))
    run(cli, "--arm", "fresh", code=3)
    cli("experiment", "report", "out", "--html", "page.html")
    page = Path("page.html").read_text(encoding="utf-8")
    for shown in ("&lt;script&gt;", "&lt;img", "실험", "<svg"):
        assert shown in page
    for absent in ("<script", "<img", "http", "<link"):
        assert absent not in page


def test_the_code_under_test_stays_with_the_agent(cli):
    write("repo/app.sh", "exit 1")
    write("repo/tests/cases.txt", "")
    checks = [{"script": ["sh", "app.sh"]}, {"script": ["cat", "tests/cases.txt"]}]
    experiment(
        "test -e app.sh && echo true > app.sh",
        workspace="repo",
        tasks=[task("a", checks=checks)],
        scenarios={"exact_replay": ["a"]},
    )
    assert "can read and change tests/cases.txt" in run(cli).err
    assert {each["status"] for each in trials()} == {"pass"}


def test_results_inside_the_workspace_do_not_change_it(cli):
    experiment(workspace=".")
    for arm in ("learning", "fresh", "replay"):
        found = cli.json("experiment", "run", "e.json", "--out", "runs/1", "--arm", arm)
        assert found["frozen_knowledge"]
    assert found["scenarios"]["related_transfer"]["difference"] == 1


def test_a_design_may_change_until_a_trial_is_scored(cli):
    experiment("exit 1")
    run(cli, code=3)
    experiment()
    run(cli)
    assert len(trials()) == 7
    assert "exited with 1" in Path("out/earlier-errors.jsonl").read_text()


def test_a_prompt_that_quotes_the_knowledge_draws_a_warning(cli):
    lesson = "The staging server listens on port 4817."
    experiment(
        knowledge={"files": [str(write("k.md", f"- {lesson}"))]},
        tasks=[task("a"), task("b", prompt=lesson), task("c")],
    )
    assert "prompt of b quotes" in cli("experiment", "plan", "e.json").out


def test_an_agent_that_traces_only_its_hits_does_not_retrieve_always(cli):
    read = "{'type': 'tool', 'name': 'Read', 'input': {'file_path': '$MEMORY_LOOP_KNOWLEDGE/notes'}}"
    experiment(
        f"""[ "$(cat)" = "fact c" ] && exit\n{tracing(read)}""", scenarios={"related_transfer": ["b", "c"]}
    )
    run(cli)
    assert report(cli)["scenarios"]["related_transfer"]["retrieval"] == 0.5
