"""What docs/architecture.md promises about the source, beyond the layers that import-linter holds."""

import ast
import json
import re
import shutil
import subprocess
import sys
from collections import defaultdict

import pytest

from tests.support import ROOT, write
from tests.support.sessions import Log

SOURCE = ROOT / "scripts/memory_loop"


def sources():
    return {path.relative_to(SOURCE): path.read_text(encoding="utf-8") for path in SOURCE.rglob("*.py")}


def test_each_class_has_a_name_of_its_own():
    homes = defaultdict(set)
    for path, text in sources().items():
        for node in ast.walk(ast.parse(text)):
            if isinstance(node, ast.ClassDef):
                homes[node.name.lstrip("_")].add(path)
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}


def test_only_one_package_knows_claude_codes_tools_messages_and_flags():
    known = re.compile(r"""["'](Bash|Edit|Write|tool_use|tool_result|--safe-mode|--settings|--resume)["']""")
    assert {path.parts[0] for path, text in sources().items() if known.search(text)} == {"claude_code"}


def test_the_engine_of_monitors_imports_nothing_slow():
    program = "import json, sys, memory_loop.monitors.observing; print(json.dumps(list(sys.modules)))"
    # -S hides every installed library.
    done = subprocess.run(
        [sys.executable, "-S", "-c", program], cwd=SOURCE.parent, capture_output=True, check=True
    )
    packages = {name.split(".")[1] for name in json.loads(done.stdout) if name.startswith("memory_loop.")}
    assert packages == {"core", "transcripts", "shell", "monitors"}


@pytest.fixture
def extend(cli, tmp_path):
    """Add one file to a copy of the source, and one entry to the table beside it. Gives that copy's CLI."""

    def with_kind(package, code, name, class_name):
        copy = tmp_path / "copy/memory_loop"
        shutil.copytree(SOURCE, copy, ignore=shutil.ignore_patterns("__pycache__"))
        write(copy / package / "new.py", code)
        table = copy / package / "__init__.py"
        imported = f"from memory_loop.{package.replace('/', '.')}.new import {class_name}"
        entry = rf'{imported}\n\1    "{name}": {class_name}(),\n'
        write(table, re.sub(r"(?m)^([A-Z]+: .* = \{\n)", entry, table.read_text(encoding="utf-8"), count=1))
        return lambda *arguments: cli.process(*arguments, "--json", PYTHONPATH=str(copy.parent))

    return with_kind


TALKER = """
from memory_loop.transcripts.steps import Kind, Step, Transcript


class Talker:
    attempts = 1
    loads_instructions = False

    def objections(self, case):
        return iter(())

    def command_line(self, case):
        return ["talker"]

    def version(self, case):
        return "1"

    def run(self, case, site, rules, budget_usd):
        return Transcript((Step(Kind.MESSAGE, case.prompt.upper()),), answer=case.prompt.upper())
"""


def test_a_new_kind_of_agent_is_one_file_and_one_line(extend, cli):
    extended = extend("trials/agents", TALKER, "talker", "Talker")
    case = {"id": "loud", "prompt": "pnpm", "checks": [{"equals": "PNPM"}], "agent": {"type": "talker"}}
    assert "unknown kind of agent" in cli("correction", "add", write("loud.json", case), code=2).err

    extended("correction", "add", "loud.json")
    extended("correction", "accept", "loud")
    assert [run["status"] for run in json.loads(extended("replay", "run", "loud").out)["runs"]] == ["pass"]


def test_the_manuals_new_condition_is_one_file_and_one_line(extend, cli):
    manual = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    extended = extend("monitors/conditions", re.search(r"(?s)```python\n(.*?)```", manual)[1], "tool", "Tool")
    Log("a").call("WebFetch", url="a").bash("ls").call("WebSearch", query="b").save()
    write("offline.json", {"id": "offline", "when": {"tool": "^Web"}, "never": {"tool": "Search"}})
    assert "unknown key" in cli("audit", "--monitors", "offline.json", code=2).err

    [monitor] = json.loads(extended("audit", "--monitors", "offline.json").out)["monitors"]
    assert (monitor["opportunities"], monitor["violations"]) == (2, 1)

    fetch = json.dumps({"type": "tool", "name": "WebFetch", "input": {}})
    tracing = f"import os; open(os.environ['MEMORY_LOOP_TRACE'], 'w').write({fetch!r})"
    agent = {"type": "command", "argv": [sys.executable, "-c", tracing]}
    write("case.json", {"id": "a", "prompt": "Go.", "checks": [{"not-tool": "^Web"}], "agent": agent})
    assert [run["status"] for run in json.loads(extended("replay", "check", "case.json").out)["runs"]] == [
        "fail"
    ]
