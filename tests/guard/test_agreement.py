"""The guard and the audit give one verdict."""

import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from memory_loop.audit.evaluation import SessionEvaluator
from memory_loop.claude_code.sessions.files import session_at
from memory_loop.claude_code.sessions.places import places_of
from memory_loop.claude_code.sessions.reader import read_session
from memory_loop.monitors.bounds import bounds_of
from memory_loop.monitors.guarding import tag
from memory_loop.monitors.monitor import Monitor
from tests.support import write
from tests.support.guard import Live, guard, told
from tests.support.sessions import RULE

COMMIT, TEST = {"invokes": "git commit"}, {"invokes": ["pytest", "make test"]}
SPECS = {
    "tested": {"when": COMMIT, "after": TEST},
    "green": {"when": COMMIT, "after": {**TEST, "passed": True}, "unless": {"asked": "skip"}},
    "source": {"when": COMMIT, "after": TEST, "since": {"edits": "src/**"}},
    "printed": {"when": {"invokes": "git push"}, "after": {"invokes": "tox", "prints": "^ok"}},
    "read": {
        "when": {"edits": "src/**"},
        "after": [{"reads": "docs/plan.md"}, {"uses": "Skill(look)"}],
        "since": "never",
    },
    "gentle": {"when": {"invokes": "git push"}, "never": {"invokes": "git push --force"}},
    "quiet": {"when": {"edits": "*.py", "except": {"edits": "tests/"}}, "never": {"writes": r"print\("}},
    "uv": {"when": {"runs": "(pip|uv) (install|add)"}, "must": {"invokes": "uv"}},
    "formatted": {"when": {"edits": "*.py"}, "then": {"invokes": "ruff format"}, "unless": {"asked": "skip"}},
    "retested": {"when": {"edits": "src/**"}, "then": {**TEST, "passed": True}},
}
COMMANDS = [
    *(
        "pytest",
        "pytest | tail",
        "echo pytest",
        "make test >out.log",
        "echo done >>out.log",
        "p'y'test 2>&1",
        "tox",
    ),
    *("git commit -m x", "pytest && git commit", "pytest; git -C . commit", "cd /tmp/other && git commit"),
    *("git push", "git push --force", "git commit -m 'git push --force'", "pip install a", "uv add a", "ls"),
    *("sed -i s/a/b/ src/a.py", "echo 'print(1)' > b.py", "cat docs/plan.md", "cat docs/{a,plan}.md"),
    *("ruff format", "echo a | tee src/b.py && ruff format", "pwsh -c 'iex $x'", "cd src && echo a >c"),
]
EDITS = [
    ("Edit", {"file_path": path, "new_string": line})
    for path in ("src/a.py", "tests/b.py", "README.md", "/tmp/other/c.py")
    for line in ("a", "print(1)")
]
CALLS = [
    *(("Bash", {"command": command}) for command in [*COMMANDS, *["pytest", "git commit"] * 5]),
    *EDITS,
    ("Read", {"file_path": "docs/plan.md"}),
    ("Skill", {"skill": "look"}),
    ("mcp__x__migrate", {}),
    ("PowerShell", {"command": "Set-Content src/a.py 1"}),
]
WORDS = ["Go on.", "Go on.", "skip it"]
STEPS = st.tuples(st.sampled_from([*CALLS, *WORDS]), st.sampled_from(["ok", "ok", "ok", "fails", "refused"]))
TURNS = st.lists(
    st.tuples(st.sampled_from(WORDS), st.lists(STEPS, min_size=4, max_size=12)), min_size=1, max_size=3
)


@pytest.mark.parametrize("names", [list(SPECS), ["source"], ["read"], ["tested"]], ids=" ".join)
def test_they_agree_at_every_step_of_random_sessions(cli, project, names):
    write(project / "CLAUDE.md", f"- {RULE}\n")
    guard(cli, *({"id": name, "lesson": RULE, **SPECS[name]} for name in names), mode="remind")
    seen = set()

    @settings(
        max_examples=150 if names[1:] else 60,
        deadline=None,
        derandomize=True,
        suppress_health_check=list(HealthCheck),
    )
    @given(TURNS)
    def agree(turns):
        live, guarded = Live(), set()
        for number, (words, steps) in enumerate(turns):
            live.prompt(words)
            for step, fate in steps:
                if isinstance(step, str):
                    live.prompt(step, mid_turn=True)
                    continue
                said = told(live.call(step[0], fate, **step[1])) or ""
                guarded |= {(name, live.log.calls[-1]) for name in names if tag(name) in said}
            line = live.stop().get("systemMessage", "")
            guarded |= {
                (name, number) for name in names if name in re.findall(r"\w+", line.partition("):")[0])
            }
        assert guarded == audited(live.log.save().path, names)
        seen.update(name for name, _ in guarded)

    agree()
    assert seen == set(names)


def audited(path, names):
    """Each violation: by its call, or if `then` was left out, by the number of its turn."""
    files = session_at(path, print)
    session = read_session(files, places_of(files), lambda call: True)
    evaluator, found = SessionEvaluator(session, "s"), set()
    for name in names:
        bounds = bounds_of(session.transcript.folder, ())
        for verdict in evaluator.observations(Monitor.from_json(SPECS[name]), bounds):
            turn = sum(step.ends_a_turn for step in evaluator.steps[1 : verdict.step])
            if verdict.obeyed is False:
                found.add((name, turn if verdict.is_omission else evaluator.call_at(verdict.step)))
    return found
