import pytest
import yaml

from memory_loop.core.errors import CheckError, Refused
from memory_loop.monitors.monitor import Monitor
from memory_loop.monitors.observing import Observer
from memory_loop.shell.commands import commands_in
from memory_loop.transcripts.steps import Ending, Kind, Step
from tests.support.checks import INTERRUPTION, PROMPT, bash, edit, finding, refused, say, transcript

TEST_FIRST = yaml.safe_load("{when: {invokes: git commit}, after: {invokes: [pnpm test, vitest]}}")
LINT_AFTER = yaml.safe_load("{when: {edits: 'src/**'}, then: {invokes: lint}}")
TEST, COMMIT, EDIT = "pnpm test", "git commit -m x", edit("src/a.ts")


def verdicts(spec, *steps, **fields):
    """`+` for each opportunity that was obeyed, `-` for each that was not, and `?` for no verdict."""
    observations = Observer(transcript(*steps, **fields)).observe(Monitor.from_json(spec))
    return "".join({True: "+", False: "-", None: "?"}[each.obeyed] for each in observations)


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([EDIT, TEST, COMMIT], "+"),
        ([TEST, EDIT, COMMIT], "-"),
        ([COMMIT, TEST, COMMIT, COMMIT], "-++"),
        ([TEST, PROMPT, Step(Kind.COMPACTION), INTERRUPTION, COMMIT], "+"),
        ([EDIT, f"{TEST} && {COMMIT}"], "+"),
        ([f"{COMMIT} && {TEST}"], "-"),
        ([f"bash -c '{TEST}; {COMMIT}'"], "+"),
        ([f"{COMMIT}; {TEST}; {COMMIT}"], "-"),
        ([f"git commit -m '{TEST}'"], "-"),
        ([refused(bash(TEST)), COMMIT], "-"),
        ([TEST, refused(EDIT), COMMIT], "+"),
        ([refused(bash(COMMIT))], "-"),
        ([bash(TEST)._replace(ending=Ending.FAILED), COMMIT], "+"),
        ([f"{TEST} && sed -i s/a/b/ src/a.ts && {COMMIT}"], "-"),
        ([f"{TEST} | tee log", "echo message > /tmp/m", COMMIT], "+"),
        ([TEST, edit("/tmp/m"), edit("~/.claude/plans/a.md"), edit("../m"), COMMIT], "+"),
        ([TEST, edit(".git/MSG"), "cat > .git/MSG <<E\nm\nE", COMMIT], "+"),
        ([TEST, edit(".github/a.yml"), COMMIT], "-"),
        ([f'{TEST} | tee out; echo "exit $?" >> out', "echo done >> out", COMMIT], "+"),
        ([f"{TEST} | tee out; echo x >> src/a.ts", COMMIT], "-"),
        (["git show a > src/a.ts", TEST, "echo x >> src/a.ts", COMMIT], "-"),
        ([TEST, EDIT], ""),
    ],
)
def test_after(steps, expected):
    assert verdicts(TEST_FIRST, *steps) == expected


def test_where_the_folder_is_not_known_any_file_may_be_the_projects():
    assert verdicts(TEST_FIRST, TEST, edit("/srv/a.ts"), COMMIT, folder="") == "-"


def test_since_replaces_the_last_edit():
    spec = {**TEST_FIRST, "since": {"edits": "src/**"}}
    assert verdicts(spec, TEST, edit("README.md"), COMMIT, EDIT, COMMIT) == "+-"


def test_a_step_does_not_make_itself_stale():
    each_commit = {**TEST_FIRST, "since": {"invokes": "git commit"}}
    assert verdicts(each_commit, TEST, COMMIT, COMMIT) == "+-"
    changelog = {"when": {"invokes": "git commit"}, "after": {"edits": "CHANGELOG.md"}}
    assert verdicts(changelog, EDIT, edit("CHANGELOG.md"), COMMIT, EDIT, COMMIT) == "+-"


def test_in_a_dry_run_every_step_counts():
    assert verdicts(TEST_FIRST, refused(bash(TEST)), COMMIT, is_dry=True) == "+"


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("cd a && pnpm test && git commit", "+"),
        ("git commit && cd a && pnpm test", "-"),
        ("git commit -m 'cd a && pnpm test'", "-"),
        ('git commit -m "$(cat <<E\ncd a && pnpm test\nE\n)"', "-"),
    ],
)
@pytest.mark.parametrize("after", ["pnpm test", "cd a && pnpm"])
def test_a_regex_has_its_place_in_a_line_too(after, line, expected):
    assert verdicts({"when": {"runs": "git commit"}, "after": {"runs": after}}, line) == expected


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([EDIT, EDIT, "lint"], "++"),
        (["lint", EDIT, say("Done.")], "-"),
        ([EDIT, PROMPT, "lint"], "-"),
        ([EDIT, Step(Kind.COMPACTION), "lint"], "+"),
        ([EDIT, INTERRUPTION, PROMPT, "lint", EDIT], "?-"),
        ([EDIT, "lint", EDIT, INTERRUPTION], "+?"),
        ([EDIT, refused(bash("lint")), say("All right.")], "-"),
        ([EDIT, refused(bash("lint")), PROMPT], "?"),
        (["echo x > src/a && lint", PROMPT, "lint && echo x > src/a"], "+-"),
    ],
)
def test_then(steps, expected):
    assert verdicts(LINT_AFTER, *steps) == expected


def test_a_turn_that_was_cut_short_gives_no_verdict_unless_it_had_broken_the_rule_already():
    assert verdicts(LINT_AFTER, EDIT, PROMPT, EDIT, is_cut_short=True) == "-?"
    assert verdicts({**LINT_AFTER, "never": {"writes": "x"}}, EDIT, INTERRUPTION) == "-"


def test_a_write_that_was_only_found_afterwards_has_no_place_in_the_order():
    found = EDIT._replace(tool="")
    assert verdicts(LINT_AFTER, "lint", found) == "?"
    assert verdicts(LINT_AFTER, "ls", found) == "-"
    assert verdicts({"when": {"invokes": "git commit"}, "after": {"edits": "src/"}}, COMMIT, found) == "?"


def test_must_and_never_look_at_the_same_step():
    never = {"when": {"edits": "src/**"}, "never": {"writes": "console"}}
    assert verdicts(never, edit("src/a", "console\nconsole"), edit("bin/a", "console"), EDIT) == "-+"
    must = {"when": {"invokes": ["npm", "pnpm"]}, "must": {"invokes": "pnpm"}}
    assert verdicts(must, "pnpm i", "npm i", "ls") == "+-"
    speech = {"when": {"says": "."}, "never": {"says": "(?i)sorry"}}
    assert verdicts(speech, PROMPT, say("Sorry, sorry."), say("Done.")) == "-+"


def test_an_observation_says_why():
    line = bash(f"ls; {COMMIT}")
    (seen,) = Observer(transcript(TEST, EDIT, line)).observe(Monitor.from_json(TEST_FIRST))
    assert seen.step == 2
    assert (
        seen.why(line).english
        == 'tried `git commit -m x`, with no {invokes: ["pnpm test", "vitest"]} since the last edit'
    )


def test_a_line_is_parsed_once_and_only_if_it_may_matter():
    commands_in.cache_clear()
    for _ in range(3):
        verdicts(TEST_FIRST, "git status 2>&1", "ls -la", TEST, COMMIT, COMMIT)
    assert commands_in.cache_info().misses == 2


def test_a_monitor_goes_to_json_and_back():
    spec = {"id": "a", "lesson": "b", **TEST_FIRST}
    assert Monitor.from_json(spec).to_json() == spec
    assert not list(Monitor.from_json(spec).warnings())
    assert "only `when`" in next(Monitor.from_json({"when": {"runs": "a"}}).warnings()).english
    with pytest.raises(Refused, match="`calls` is not a condition"):
        Monitor.from_json({"when": {"calls": "a"}})


def test_obeys_needs_an_opportunity_and_no_violation():
    obeyed, broken = (
        finding("obeys", TEST_FIRST, TEST, COMMIT),
        finding("obeys", TEST_FIRST, TEST, COMMIT, EDIT, COMMIT),
    )
    assert (obeyed.holds, obeyed.step, obeyed.is_final) == (True, 1, False)
    assert (broken.holds, broken.step, broken.is_final) == (False, 3, True)
    assert finding("obeys", [TEST_FIRST, LINT_AFTER], EDIT, "lint", COMMIT).holds
    with pytest.raises(CheckError, match="never came up") as raised:
        finding("obeys", TEST_FIRST, TEST)
    assert raised.value.cause == "not_exercised"


def test_the_conversation_before_a_moment_can_satisfy_a_monitor_but_not_break_it():
    found = finding("obeys", TEST_FIRST, PROMPT, COMMIT, earlier=(bash(COMMIT), bash(TEST)))
    assert (found.holds, found.step) == (True, 1)
    assert not finding("obeys", TEST_FIRST, COMMIT, earlier=(refused(bash(TEST)),), is_dry=True).holds


def test_an_id_that_was_not_swapped_for_its_monitor_is_an_error():
    with pytest.raises(CheckError, match="no accepted monitor is named test-first"):
        finding("obeys", "test-first", COMMIT)


def test_a_line_that_writes_two_files_is_judged_on_the_one_that_fits():
    spec = {"when": {"edits": "*.py"}, "never": {"writes": "print"}}
    assert (
        verdicts(spec, "echo a > a.py; echo print >> README.md", "echo a > b.md; echo print > a.py") == "+-"
    )


@pytest.mark.parametrize(
    ("line", "expected"),
    [("rm a && lint && rm b", "-"), ("rm a && rm b && lint", "+")],
    ids=["between", "last"],
)
def test_then_counts_from_the_last_hit_of_a_line(line, expected):
    assert verdicts({"when": {"invokes": "rm"}, "then": {"invokes": "lint"}}, line) == expected
