import json

from tests.support import ROOT


def test_every_case_loads_with_its_graders(claude, plugin, tmp_path):
    results = tmp_path / "results.json"
    flags = ["--no-publish", "--trust-plugin", "--runs", "1", "--ablation", "none", "--threshold", "0"]
    claude("plugin", "eval", plugin, *flags, "-j", "2", "--output-dir", tmp_path, "--json", results)

    loaded = {
        (case["name"], grader["name"])
        for case in json.loads(results.read_bytes())["cases"]
        for grader in case["graders"]
    }
    assert loaded == {(path.parents[1].name, path.stem) for path in ROOT.glob("evals/*/graders/*.md")}
    assert len(dict(loaded)) == len(list(ROOT.glob("evals/*/prompt.md"))) >= 20
