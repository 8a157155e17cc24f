import json

import pytest

from tests.support import ROOT
from tests.support.fake_api import steps, text


@pytest.mark.usefixtures("sandbox")
def test_every_case_loads_and_reaches_the_model_with_the_skill(claude, api, plugin, tmp_path):
    api.respond = steps(text("Use an idempotency key."))
    results = tmp_path / "results.json"
    flags = ["--no-publish", "--trust-plugin", "--runs", "1", "--ablation", "none", "--threshold", "0"]
    flags += ["--allow-tools", "Bash(memory-loop tutor start)"]
    claude("plugin", "eval", plugin, *flags, "-j", "2", "--output-dir", tmp_path, "--json", results)

    cases = {case["name"]: case for case in json.loads(results.read_bytes())["cases"]}
    assert set(cases) == {path.parent.name for path in ROOT.glob("evals/*/prompt.md")}
    assert len(cases) >= 20
    assert sum("## 3. Grade" in json.dumps(turn) for turn in api.turns) == len(cases)
    # The scripted reply gives the answer away, and the grader must notice.
    [run] = cases["no-leak-in-question"]["arms"]["with"]
    assert {grader["name"]: grader["passed"] for grader in run["graders"]}["no-leak"] is False
