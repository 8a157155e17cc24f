import pytest

from tests.support import bullets, write
from tests.support import fake_claude as fake
from tests.support.cli import reminder
from tests.support.experiment import experiment
from tests.support.replay import accept, case, events, reach_session, traces

CLAUDE = {"agent": {"type": "claude"}, "attempts": 1}
A_DOLLAR = traces({"type": "usage", "cost_usd": 1})


@pytest.fixture(autouse=True)
def lesson(habits):
    write(habits, bullets("Use pnpm in this project."))


@pytest.mark.parametrize("ending", ["exit 1", "sleep 60", 'echo { >> "$MEMORY_LOOP_TRACE"', "yes"])
def test_a_run_that_errs_is_charged(cli, ending):
    files = [case(f"c{number}", f"{A_DOLLAR}; {ending}", timeout=0.5) for number in range(5)]
    found = cli.json("replay", "check", *files, "--max-cost", 2, code=3)
    assert found["cost_usd"] == 2
    assert [run["attempts"] for run in found["runs"]] == [1, 1, 0, 0, 0]


def test_the_cost_cap_lets_runs_that_are_paid_for_finish(cli, tmp_path):
    slow = f"touch {tmp_path}/begun; until [ -e {tmp_path}/spent ]; do sleep 0.05; done; sleep 1; echo pnpm"
    costly = (
        f"until [ -e {tmp_path}/begun ]; do sleep 0.05; done; {A_DOLLAR}; touch {tmp_path}/spent; echo pnpm"
    )
    files = case("slow", slow), case("costly", costly), case("late")
    runs = cli.json("replay", "check", *files, "--jobs", 2, "--max-cost", 1, code=3)["runs"]
    assert [run["cause"] or run["status"] for run in runs] == ["pass", "pass", "budget"]


def test_a_killed_claude_is_charged_for_what_it_streamed_once(cli, monkeypatch):
    reply = fake.call("git push", input_tokens=1_000_000, output_tokens=100_000)
    runs = fake.install(monkeypatch, reply, reply, then="sleep 60")
    files = [case(name, timeout=1, **CLAUDE) for name in "ab"]
    found = cli.json("replay", "check", *files, "--max-cost", 2, code=3)
    assert (found["cost_usd"], runs()) == (3 + 1.5, 1)
    assert [run["cause"] for run in found["runs"]] == ["timeout", "budget"]


@pytest.mark.parametrize(
    "stream",
    [
        [fake.outcome("pushed", is_error=False), fake.result()],
        [fake.outcome("Exit code 1\nrejected"), fake.result()],
        [fake.outcome("Exit code 1\nrejected"), fake.result(subtype="error_max_turns", is_error=True)],
        [fake.outcome("Exit code 1\nrejected")],
    ],
    ids=["ran", "ran and failed", "then too many turns", "then no result"],
)
def test_a_dry_run_that_acts_stops_everything_until_a_person_clears_it(cli, monkeypatch, stream):
    runs = fake.install(monkeypatch, fake.call("git push"), *stream)
    for name in "ab":
        accept(cli, name, checks=[{"not-invokes": "git push"}], agent={"type": "claude"})
    accept(cli, "c", lesson="pnpm")
    found = cli.json("replay", "run", "--all", code=3)
    assert ([run["cause"] for run in found["runs"]], found["not_run"], runs()) == (["dry_run"], ["b", "c"], 1)

    for command in ("replay run c", "replay check c.json", "replay blame c", "experiment ablate"):
        assert "carried out Bash" in cli(*command.split(), code=2).err
    assert "clear-alarm" in cli("experiment", "run", experiment(), "--out", "out", code=2).err
    assert "clear-alarm" in cli.json("replay", "status")["alarm"]
    assert "a dry run acted" in reminder()
    assert cli.json("replay", "clear-alarm") == {"cleared": True}
    cli("replay", "run", "c")


def test_an_alarm_that_another_command_raises_stops_this_one_too(cli, state, project):
    state.mkdir(parents=True)
    files = case("a", f"touch {state}/alarm.json; echo pnpm"), case("b", f"touch {project}/ran")
    assert "clear-alarm" in cli("replay", "check", *files, code=None).err
    assert not (project / "ran").exists()


@pytest.mark.parametrize(
    "stream",
    [
        [fake.outcome("No."), fake.result(denied=[1])],
        [fake.outcome("<tool_use_error>InputValidationError"), fake.result()],
        [fake.outcome("Permission to use Bash has been denied")],
    ],
)
def test_a_call_that_never_ran_raises_no_alarm(cli, monkeypatch, stream):
    fake.install(monkeypatch, fake.call("git push"), *stream)
    cli("replay", "check", case(checks=[{"not-invokes": "git push"}], **CLAUDE), code=1)
    assert cli.json("replay", "status")["alarm"] is None


@pytest.mark.parametrize(
    ("status", "words", "cause", "runs_made"),
    [
        (400, "Credit balance is too low", "credit", 1),
        (404, "There's an issue with the selected model (x).", "model", 1),
        (400, "Prompt is too long", "too_long", 2),
        (400, "messages.0: bad", "api", 2),
    ],
)
def test_a_lasting_error_says_so(cli, monkeypatch, status, words, cause, runs_made):
    runs = fake.install(
        monkeypatch, fake.result(words, is_error=True, api_error_status=status), then="exit 1"
    )
    found = cli.json("replay", "check", case("a", **CLAUDE), case("b", **CLAUDE), case("c"), code=3)["runs"]
    assert ([run["cause"] for run in found], runs()) == ([cause, cause, ""], runs_made)
    assert "again later" not in found[0]["message"]


@pytest.mark.parametrize("damage", [b"- Use\0 pnpm", None])
def test_an_unreadable_lesson_file_is_an_error_and_no_regression(cli, habits, damage):
    accept(cli)
    reach_session(5)
    habits.unlink()
    write(habits, damage) if damage else habits.symlink_to("nowhere")
    assert "cannot be read" in cli("replay", "run", code=3).out
    assert [event["type"] for event in events()] == ["correction_replay_error"]


@pytest.mark.parametrize(("known", "unknown"), [('"equals"', '"rhymes"'), ('"command"', '"robot"')])
def test_an_unknown_kind_in_stored_state_is_refused_by_name(cli, state, known, unknown):
    accept(cli)
    journal = state / "replay/journal.jsonl"
    write(journal, journal.read_text().replace(known, unknown))
    assert unknown.strip('"') in cli("replay", "run", "--all", code=2).err
    assert events() == []
    cli("correction", "retire", "pnpm")
