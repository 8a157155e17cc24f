import pytest
from rich.cells import cell_len

from tests.support import bullets, configure, contents, write
from tests.support.replay import OBEYS_THE_LESSON, accept, reach_session

LESSON, REWORDED = "Use pnpm in this project.", "Always use pnpm in this project."
KOREAN = "시간은 UTC로 저장하고, 화면에 보일 때만 현지 시간으로 바꾼다. " * 3


@pytest.fixture(autouse=True)
def lessons(habits):
    write(habits, bullets(LESSON, KOREAN))


def row(cli, day="2026-03-03"):
    first = cli.json("status", day=day)["lessons"][0]
    return (*(first[column]["status"] for column in ("recall", "replay", "effect")), first["next_step"])


def ablate(cli, *arguments, **options):
    return cli.json("experiment", "ablate", *arguments, **options)["ablations"]


def test_a_lessons_life(cli, habits):
    assert row(cli) == ("unmeasured", "unmeasured", "unmeasured", "review it")
    cli.add("pnpm", cli.refs()[0], day="2026-03-01")
    cli.record("pnpm", 4, "2026-03-01")
    assert row(cli)[0] == "unmeasured"
    cli.record("pnpm", 3, "2026-03-02")
    assert row(cli) == ("recalled", "unmeasured", "unmeasured", "add a correction")
    accept(cli, lesson=cli.items()["pnpm"]["source_ref"])
    assert row(cli)[3] == "replay it"
    cli("replay", "run", "--all")
    assert row(cli) == ("recalled", "pass", "unmeasured", "measure it")
    ablate(cli)
    assert row(cli) == ("recalled", "pass", "helps", "keep it")

    write(habits, bullets(REWORDED, KOREAN))
    assert row(cli) == ("stale", "stale", "stale", "review it")
    cli("tutor", "relink", "pnpm", "Always use")
    assert row(cli) == ("stale", "stale", "stale", "replay it")
    cli.record("pnpm", 3, "2026-03-05")
    cli("replay", "run", "--all")
    ablate(cli, "Always use")
    assert row(cli, "2026-03-06") == ("recalled", "pass", "helps", "keep it")

    write(habits, bullets("Always use npm in this project.", KOREAN))
    reach_session(5)
    cli("replay", "run", code=1)
    assert row(cli)[1:] == ("regression", "stale", "look at the regression")


def test_corrections_linked_to_two_wordings_share_one_row(cli, habits):
    accept(cli, "old", lesson="Use pnpm")
    write(habits, bullets(REWORDED))
    accept(cli, "new", lesson="use pnpm")
    assert cli.json("status")["lessons"][0]["replay"]["corrections"] == ["new", "old"]


def test_a_struggling_lesson_wants_rewording(cli):
    cli.add("pnpm", cli.refs()[0], day="2026-03-01")
    for day in range(2, 6):
        cli.record("pnpm", 1, f"2026-03-0{day}")
    assert row(cli)[::3] == ("struggling", "reword it")


def test_passing_without_it_is_reported_as_exactly_that(cli, habits):
    cli("tutor", "veto", "Use pnpm")
    accept(cli, script="echo pnpm", lesson="Use pnpm")
    cli("replay", "run", "--all")
    before = habits.read_bytes()
    out = cli("experiment", "ablate").out
    assert "The agent passed without it in 5 of 5 runs." in out
    assert "no proof" in out
    assert row(cli)[2:] == ("inconclusive", "consider dropping it")
    assert habits.read_bytes() == before


def test_the_arms_differ_in_every_copy_of_that_one_lesson(cli, habits, project):
    write(habits, "# Title\n" + bullets("First.", f"**{LESSON}**", "Last.", LESSON))
    accept(cli, script=f'cat "$MEMORY_LOOP_KNOWLEDGE"/* > $(mktemp {project}/seen.XXXX)', lesson="Use pnpm")
    ablate(cli, "--repeats", 1)
    assert {path.read_text() for path in project.glob("seen.*")} == {
        habits.read_text(),
        "# Title\n- First.\n- Last.\n",
    }


def test_ablate_runs_only_accepted_corrections_and_leaves_replay_alone(cli, state):
    assert "no accepted correction" in cli("experiment", "ablate", code=2).err
    accept(cli, lesson="Use pnpm")
    accept(cli, "retired", lesson="UTC")
    cli("correction", "retire", "retired")
    cli("experiment", "ablate", "UTC", code=2)
    before = contents(state / "replay")
    assert cli.json("experiment", "ablate", "--dry-run")["runs"] == 10
    assert [each["corrections"] for each in ablate(cli)] == [["pnpm"]]
    assert contents(state / "replay") == before


def test_errors_and_the_cost_cap_are_no_evidence(cli):
    accept(
        cli,
        script="""echo '{"type": "usage", "cost_usd": 1}' > "$MEMORY_LOOP_TRACE"; exit 1""",
        lesson="pnpm",
    )
    [found] = ablate(cli, "--max-cost", 3, code=3)
    assert (found["pairs"], found["errors"], found["not_run"]) == (0, 3, 7)
    assert row(cli)[2] == "unmeasured"


@pytest.mark.parametrize(("language", "advice"), [("en", "look at the regression"), ("ko", "회귀 살펴보기")])
def test_it_fits_80_columns_and_changes_nothing(cli, home, language, advice):
    configure(language=language)
    accept(cli, script="echo npm", lesson="Use pnpm")
    cli("replay", "run", "--all", code=1)
    ablate(cli, "--repeats", 10)
    before = contents(home)
    out = cli("status").out
    assert advice in out
    assert max(map(cell_len, out.splitlines())) == 80
    assert contents(home) == before


def test_korean_costs_more_tokens_for_its_length(cli, habits):
    write(habits, bullets("a" * 38, "가" * 38))
    assert [each["tokens"] for each in cli.json("status")["lessons"]] == [10, 39]


def test_a_deleted_lessons_evidence_does_not_pass_to_its_neighbour(cli, habits):
    kept, deleted = "Always run the unit tests before you commit.", "Always run the linter before you commit."
    write(habits, bullets(kept, deleted))
    accept(cli, lesson="linter")
    write(habits, bullets(kept))
    assert cli.json("status")["lessons"][0]["replay"]["corrections"] == []


def test_a_link_survives_one_rewording_after_another(cli, habits):
    write(habits, bullets("Install packages with pnpm, never npm."))
    accept(cli, script="echo pnpm", lesson="pnpm")
    for wording in ("Install dependencies with pnpm, never npm.", "Add dependencies with pnpm, never yarn."):
        write(habits, bullets(wording))
        assert row(cli)[1] != "pass"
        cli("replay", "run", "--all")
        assert row(cli)[1] == "pass"


def test_a_correction_can_be_linked_once_its_lesson_is_written(cli, habits):
    accept(cli, lesson="Quote paths")
    write(habits, bullets("Quote paths."))
    accept(cli, lesson="Quote paths")
    assert cli.json("status")["lessons"][0]["replay"]["corrections"] == ["pnpm"]


def test_a_whole_ablation_outranks_a_later_one_that_was_cut_short(cli):
    accept(
        cli,
        script=f"""echo '{{"type": "usage", "cost_usd": 1}}' > "$MEMORY_LOOP_TRACE"; {OBEYS_THE_LESSON}""",
        lesson="pnpm",
    )
    ablate(cli)
    ablate(cli, "--max-cost", 2, code=3)
    assert row(cli)[2] == "helps"
