import json

import pytest
from jsonschema import Draft202012Validator

from memory_loop.storage.documents import SCHEMAS
from tests.support import needs_posix, write
from tests.support.replay import case

HEAD = "id: a\nprompt: p\n"


@pytest.mark.parametrize("path", sorted(SCHEMAS.glob("*.json")), ids=lambda path: path.name)
def test_the_published_schemas_are_schemas(path):
    Draft202012Validator.check_schema(json.loads(path.read_bytes()))


BAD_FILES = {
    "no checks": (HEAD, "'checks' is a required"),
    "empty checks": (HEAD + "checks: []", "c.yaml:3: checks:"),
    "bad regex": (
        HEAD + "checks:\n- contains: x\n- runs: '('",
        "c.yaml:5: checks[1].runs: not a valid regex",
    ),
    "backspace": (HEAD + 'checks:\n- regex: "\\bnpm"', "Use single quotes"),
    "unknown key": (HEAD + "check:\n- contains: x", "c.yaml:3: check: unknown key"),
    "unknown check": (HEAD + "checks:\n- has: x", "checks[0].has: unknown key"),
    "no value": (HEAD + "checks:\n- contains:", "checks[0].contains: has no value"),
    "two checks in one": (HEAD + "checks:\n- contains: x\n  regex: y", "one check"),
    "repeated key": (HEAD + "prompt: q", "c.yaml:3: prompt: is given twice"),
    "bad YAML": (HEAD + "checks: [", "not valid YAML"),
    "bad timeout": (HEAD + "checks: [equals: x]\ntimeout: soon", "c.yaml:4: timeout:"),
    "no argv": (HEAD + "checks: [equals: x]\nagent: {type: command}", "needs argv"),
    "argv for claude": (HEAD + "checks: [equals: x]\nagent: {argv: [x]}", "type: command"),
    "no workspace": (HEAD + "checks: [equals: x]\nworkspace: nowhere", "not a folder"),
    "bad id": ("id: a b\nprompt: p\nchecks: [equals: x]", "c.yaml:1: id:"),
    "toothless": (HEAD + "checks: [runs: 'npm']\nwrong: npm i", "c.yaml:4: wrong: the checks let it pass"),
    "half a character": (HEAD + 'checks: [equals: "\\ud83d"]', "checks[0].equals: has a NUL, or half"),
    "no such character": ('id: "\\U99999999"', "not valid YAML"),
    "empty": ("", "is empty"),
    "endless": ("a: &a [*a]", "nested"),
    "alias bomb": (
        "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12)),
        "aliases",
    ),
}


@pytest.mark.parametrize(("text", "message"), BAD_FILES.values(), ids=BAD_FILES)
def test_a_bad_file_is_refused_by_place(cli, state, text, message):
    assert message in cli("correction", "add", write("c.yaml", text), code=2).err
    assert not state.exists()


@pytest.mark.parametrize("scalar", ["no", "1.10", "010", "null", "2026-01-02", "1:30"])
def test_a_scalar_means_what_was_typed(cli, scalar):
    needs_posix()
    agent = f"agent:\n  type: command\n  argv:\n  - echo\n  - {scalar}"
    text = f"{HEAD}timeout: 2.5\nchecks:\n- equals: {scalar}\n{agent}"
    assert cli.json("replay", "check", write("c.yaml", text))["runs"][0]["answer"] == scalar


def test_only_negative_checks_draw_a_warning(cli):
    assert "idle agent" in cli("correction", "add", case(checks=[{"not-runs": "npm"}])).err


TRACING = """
echo '{"type": "tool", "name": "Bash", "input": {"command": "pnpm add lodash"}}' >> "$MEMORY_LOOP_TRACE"
echo '{"type": "tool", "name": "Edit", "input": {"path": "'$PWD'/src/deep/a.py"}}' >> "$MEMORY_LOOP_TRACE"
touch made.txt
echo " 완료: $(cat) "
"""


@pytest.mark.parametrize(
    ("kind", "holds", "does_not"),
    [
        ("equals", "완료: Add lodash.", "완료"),
        ("contains", "lodash", "Lodash"),
        ("regex", r"^완료: \w+", "^lodash"),
        ("runs", "pnpm add", r"\bnpm"),
        ("edits", "src/**/*.py", "tests/**"),
        ("edits", "**/made.txt", "*.md"),
        ("edits", "a.py", "deep"),
        ("script", ["grep", "-q", "lodash"], ["test", "-e", "absent"]),
        ("script", ["test", "-e", "made.txt"], ["false"]),
    ],
)
def test_each_check_and_its_negation(cli, kind, holds, does_not):
    for name, value, code in (
        (kind, holds, 0),
        (kind, does_not, 1),
        (f"not-{kind}", holds, 1),
        (f"not-{kind}", does_not, 0),
    ):
        cli("replay", "check", case(script=TRACING, checks=[{name: value}]), code=code)


def test_paths_are_relative_to_the_file(cli, project):
    needs_posix()
    write("cases/agent.sh", "cat data; echo changed > data")
    write("cases/verify.sh", "grep -q changed data")
    write("work/data", "pnpm")
    spec = {
        "id": "a",
        "prompt": "p",
        "workspace": "../work",
        "agent": {"type": "command", "argv": ["sh", "agent.sh"]},
        "checks": [{"equals": "pnpm"}, {"script": ["sh", "verify.sh"]}],
    }
    cli("replay", "check", write("cases/a.json", spec))
    assert (project / "work/data").read_text() == "pnpm"


def test_a_bare_file_name_never_reaches_a_real_file(cli, project):
    needs_posix()
    write("notes.txt", "mine")
    write("expected.txt", "Add lodash.")
    checks = [{"script": ["cmp", "notes.txt", "./expected.txt"]}]
    cli("replay", "check", case(agent={"type": "command", "argv": ["tee", "notes.txt"]}, checks=checks))
    assert (project / "notes.txt").read_text() == "mine"
