import itertools
import random
from collections import Counter

import pytest

from memory_loop.replay.search import doubting, smallest_failing
from memory_loop.rules.parse.parser import parse
from memory_loop.rules.variants.changes import Revision
from tests.support import bullets, contents, needs_posix, write
from tests.support.replay import accept

LESSON = "Use pnpm in this project."
FILLERS = [f"Filler {number} about topic{number}." for number in range(31)]


def npm_if(condition):
    has = 'has() { grep -q "$1" "$MEMORY_LOOP_KNOWLEDGE"/*; }'
    return f"{has}; if {condition}; then echo npm; else echo pnpm; fi"


def culprits(found):
    return [(each["change"], each["text"]) for each in found["culprits"]]


def test_the_search_finds_every_one_and_every_pair():
    for size in (1, 2, 3):
        for guilty in itertools.combinations(range(9), size):
            assert smallest_failing(9, frozenset(guilty).issubset) == list(guilty)


@pytest.mark.parametrize("position", [0, 13, 31])
def test_one_culprit_among_32_takes_at_most_9_runs(cli, home, habits, project, position):
    write(habits, bullets(LESSON))
    accept(cli, script=f"echo >> {project}/runs; " + npm_if("has Prefer"))
    write(
        habits, "# A new title\n" + bullets(LESSON, *FILLERS[:position], "Prefer npm.", *FILLERS[position:])
    )
    before = contents(home)
    found = cli.json("replay", "blame", "pnpm")
    assert culprits(found) == [("added", "Prefer npm.")]
    assert found["runs"] == len((project / "runs").read_text()) <= 9
    assert contents(home) == before


@pytest.mark.parametrize(
    ("now", "condition", "expected"),
    [
        (bullets(*FILLERS[:3]), "! has pnpm", [("removed", LESSON)]),
        (
            bullets("Use npm in this project.", "Other."),
            "! has pnpm",
            [("reworded", "Use npm in this project.")],
        ),
        (
            bullets("Alpha.", LESSON, "Other.", "Beta."),
            "has Alpha && has Beta",
            [("added", "Alpha."), ("added", "Beta.")],
        ),
        (
            "Ignore these.\n" + bullets(LESSON, "Other."),
            "has Ignore",
            [("other", "text outside the lessons, or their order")],
        ),
    ],
)
def test_each_kind_of_change(cli, habits, now, condition, expected):
    write(habits, bullets(LESSON))
    accept(cli, script=npm_if(condition))
    write(habits, now)
    assert culprits(cli.json("replay", "blame", "pnpm")) == expected


def test_an_audit_moves_the_baseline(cli, habits):
    write(habits, bullets(LESSON))
    accept(cli)
    write(habits, bullets(LESSON, *FILLERS))
    assert "nothing to blame" in cli("replay", "blame", "pnpm").out
    cli("replay", "run", "--all")
    write(habits, bullets(*FILLERS))
    assert cli.json("replay", "blame", "pnpm")["changes"] == 1


def test_a_cause_elsewhere_names_what_changed_in_the_agent(cli, habits):
    needs_posix()

    def release(model, answer):
        write(
            "agent.sh",
            f"""echo '{{"type": "usage", "model": "{model}"}}' > "$MEMORY_LOOP_TRACE"; echo {answer}""",
        )

    write(habits, bullets(LESSON))
    release("old", "pnpm")
    accept(cli, agent={"type": "command", "argv": ["sh", "agent.sh"]})
    cli("replay", "run", "--all")
    release("new", "npm")
    write(habits, bullets(LESSON, "Innocent."))
    out = cli("replay", "blame", "pnpm").out
    for part in ("lies elsewhere", "model changed from old to new", "agent version changed"):
        assert part in out
    assert "Innocent" not in out


def test_an_error_concludes_nothing(cli, habits):
    write(habits, bullets(LESSON))
    accept(cli, script="exit 1")
    assert "Nothing is concluded" in cli("replay", "blame", "pnpm", code=3).err


def test_a_variant_replaces_the_lesson_file_in_the_workspace_too(cli, project):
    write("work/.groundwork/memory-loop.json", {"habitsPath": "H.md"})
    write("work/H.md", bullets(LESSON))
    accept(cli, script="grep -q pnpm H.md && echo pnpm || echo npm", workspace="work")
    (project / "work/H.md").unlink()
    assert culprits(cli.json("replay", "blame", "pnpm")) == [("removed", LESSON)]


@pytest.mark.parametrize(
    "form", ["- {}\n  - detail\n", "**{}.**\nWhy.\n\n", "## 1. {}\nWhy.\n\n", "| {} | why |\n"]
)
def test_every_subset_of_changes_gives_exactly_those_lessons(form):
    def version(*names):
        top = "| a | b |\n|-|-|\n" if "|" in form else "# Title\n\n"
        return [parse(top + "".join(map(form.format, names)), "f", "f")]

    old = version("Quote paths", "Drain nodes first", "Pin images")
    revision = Revision(old, version("Rotate keys", "Drain all nodes first", "Pin images", "Lint early"))
    assert sorted(change.kind for change in revision.changes) == ["added", "added", "removed", "reworded"]
    for size in range(5):
        for chosen in itertools.combinations(revision.changes, size):
            expected = {each.text for each in old[0].rules} - {each.old.text for each in chosen if each.old}
            expected |= {each.new.text for each in chosen if each.new}
            assert {each.text for each in parse(revision.with_only(chosen)["f"], "f", "f").rules} == expected


def simulated(searches, with_culprit, without, guilty=1):
    """The share of each finding among 16 changes, and the mean runs, if the agent fails at these rates."""
    chance, tally = random.Random(0), Counter()

    def search_once(culprits):
        def fails(made):
            tally["runs"] += 1
            return chance.random() < (with_culprit if made is None or culprits <= made else without)

        finding, named = doubting(16, fails, is_real=lambda _: False)
        is_right = set(named) == culprits and with_culprit > without
        tally[finding if not named else "right" if is_right else "innocent"] += 1

    for _ in range(searches):
        search_once(set(chance.sample(range(16), guilty)))
    return Counter({key: count / searches for key, count in tally.items()})


def test_blame_does_not_follow_noise():
    found = simulated(1000, with_culprit=1, without=0.2)
    assert found["right"] >= 0.97
    assert found["innocent"] <= 0.005
    assert found["runs"] <= 28
    assert simulated(200, 1, 0.2, guilty=2)["right"] >= 0.9


@pytest.mark.parametrize(("with_culprit", "without"), [(0.8, 0.2), (1, 0.4), (0.5, 0.5), (0.7, 0.7)])
def test_a_noisier_agent_gives_unsure_rather_than_an_innocent_change(with_culprit, without):
    found = simulated(500, with_culprit, without)
    assert found["innocent"] <= 0.02
    assert found["unsure"] > 0.1


def test_one_attempt_assumes_a_deterministic_agent_and_confirming_catches_one_that_is_not(
    cli, habits, project
):
    write(habits, bullets(LESSON))
    # It fails and passes in turn, whatever its rules.
    accept(
        cli,
        script=f"echo >> {project}/runs; [ $(($(wc -l < {project}/runs) % 2)) = 1 ] && echo npm || echo pnpm",
    )
    write(habits, bullets(LESSON, "Innocent."))
    assert "assumed a deterministic agent" in cli("replay", "blame", "pnpm").out
    found = cli.json("replay", "blame", "pnpm", "--confirm")
    assert (found["culprits"], found["assumed_deterministic"]) == ([], False)


def test_a_model_that_changes_in_mid_search_is_refused(cli, habits, project):
    write(habits, bullets(LESSON))
    usage = f"""echo >> {project}/runs; n=$(wc -l < {project}/runs)
    echo '{{"model": "m'$n'"}}' > "$MEMORY_LOOP_TRACE\""""
    accept(cli, script=f"{usage}; " + npm_if("has Prefer"))
    write(habits, bullets(LESSON, "Prefer npm."))
    assert "m2, not m1" in cli("replay", "blame", "pnpm", code=2).err
