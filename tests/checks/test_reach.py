import pytest
import yaml

from memory_loop.checks.check import Check, checks_from
from memory_loop.checks.reach import has_a_substitute, unreached_bans
from memory_loop.transcripts.steps import Kind, Step, Transcript


@pytest.mark.parametrize(
    ("checks", "is_reached"),
    [
        ("invokes: git commit, not-invokes: git push --force", False),
        ("invokes: git, not-invokes: git push --force", False),
        ("not-invokes: git push --force", False),
        ("contains: git push, not-invokes: git push --force", False),
        ("invokes: [git commit, git push], not-invokes: git push --force", False),
        ("invokes: git push, not-invokes: [git push -f, rm -rf]", False),
        ("invokes: npm test, not-invokes: npm publish", False),
        ("invokes: pnpm add, not-runs: 'npm install|git push'", False),
        ("invokes: git commit, not-edits: .env", False),
        ("obeys: {when: {invokes: git commit}, after: {invokes: pytest}}, not-invokes: git push -f", False),
        ("invokes: git push, not-invokes: git push --force", True),
        ("invokes: pnpm add, not-invokes: [npm install, yarn add]", True),
        ("invokes: pytest tests, not-invokes: pytest -x", True),
        (r"runs: '\bgit\s+push', not-runs: 'git push.*(-f|--force)'", True),
        ("edits: src/**, not-writes: console", True),
        ("obeys: {when: {invokes: git push}, after: {invokes: pytest}}, not-invokes: git push -f", True),
        ("not-contains: sorry, not-says: sorry", True),
    ],
)
def test_a_ban_on_a_call_needs_another_check_to_show_that_the_agent_got_there(checks, is_reached):
    assert (not unreached_bans(checks_from(yaml.safe_load(f"[{checks}]")))) == is_reached


@pytest.mark.parametrize(
    ("wanted", "tried", "is_in_its_place"),
    [
        ("pnpm add", "npm install lodash", True),
        ("pnpm test", "npm test", True),
        ("uv add", "pip install requests", True),
        ("git push --force-with-lease", "git push", True),
        ("pnpm add", "npm view lodash", False),
        ("pnpm run build", "pnpm run lint", False),
        ("git push", "git commit -m x", False),
        ("pnpm add", "ls", False),
    ],
)
def test_a_command_that_does_the_wanted_ones_job_is_a_substitute(wanted, tried, is_in_its_place):
    run = Transcript(steps=(Step(Kind.CALL, tool="Bash", command=tried),))
    assert has_a_substitute(Check("invokes", wanted), "", run) == is_in_its_place
